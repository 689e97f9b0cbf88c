//! From an agent's settings to what its checks need.

use crate::standards::variants;
use crate::store::record::{Agent, CredentialSources, DAY, Monitored};
use crate::{Service, lock};
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_net::fleet::targets_file::TargetSettings;
use a2a_evidence_net::load::{credentials_of, load_baseline, load_keys, load_policy};
use a2a_evidence_net::{Credentials, Inspector, Target};
use anyhow::{Context, Result};
use moka::future::Cache;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub struct Setup {
    /// Without the lock, which may change between checks.
    pub inspector: Inspector,
    pub target: Target,
    settings: Agent,
}

pub struct Setups {
    /// By agent. Each holds parsed keys, and perhaps an OAuth token.
    in_use: Cache<i64, Arc<Setup>>,
    /// Thousands of agents may name one file.
    policies: Mutex<HashMap<PathBuf, [Arc<Policy>; 2]>>,
    key_sets: Mutex<HashMap<PathBuf, Arc<KeySet>>>,
}

impl Default for Setups {
    fn default() -> Self {
        let in_use = Cache::builder().time_to_idle(Duration::from_secs(2 * DAY as u64)).build();
        Self { in_use, policies: Mutex::default(), key_sets: Mutex::default() }
    }
}

impl Setup {
    /// The error is a sentence for the operator.
    pub async fn for_checks(service: &Service, monitored: &Monitored) -> Result<Arc<Self>, String> {
        let unchecked = |cause| format!("It is not being checked: {cause}.");
        if monitored.is_damaged {
            return Err(unchecked(
                "its stored settings or state cannot be read; edit it and save, to start afresh".into(),
            ));
        }
        let in_use = &service.setups.in_use;
        if let Some(setup) = in_use.get(&monitored.id).await.filter(|setup| setup.settings == monitored.agent) {
            return Ok(setup);
        }
        let setup = Arc::new(Self::of(service, &monitored.agent).map_err(|error| unchecked(format!("{error:#}")))?);
        in_use.insert(monitored.id, setup.clone()).await;
        Ok(setup)
    }
    /// Fails, and never falls back on less, when something that the settings name is not there.
    pub fn of(service: &Service, agent: &Agent) -> Result<Self> {
        let (standards, files) = (&service.config.standards, &service.setups);
        let policy = match (&agent.policy, &agent.policy_file) {
            (None, Some(path)) => {
                let variants = cached(&files.policies, path, |path| load_policy(path).map(variants))?;
                variants[usize::from(agent.require_signature)].clone()
            }
            (named, _) => {
                let name = named.as_deref().unwrap_or(standards.usual_policy(agent.skip_lock));
                standards.policy(name, agent.require_signature)?
            }
        };
        let keys = match (&agent.jwks, &agent.jwks_file) {
            (Some(text), _) => {
                Some(KeySet::supplied(text.clone().into_bytes()).context("the key set cannot be used")?.into())
            }
            (None, Some(path)) => Some(cached(&files.key_sets, path, load_keys)?),
            (None, None) => None,
        };
        let baseline = agent.baseline_file.as_ref().map(|path| load_baseline(path, &policy)).transpose()?.map(Arc::new);
        let credentials = agent.credentials.clone().map(credentials).transpose()?.unwrap_or_default();
        credentials.for_url(&agent.url)?;
        Ok(Self {
            inspector: Inspector { policy, keys, baseline, ..service.inspector.clone() },
            target: Target::trusted(agent.url.clone()).with_credentials(credentials),
            settings: agent.clone(),
        })
    }
}

fn credentials(sources: CredentialSources) -> Result<Credentials> {
    let settings = TargetSettings {
        bearer_token_env: sources.bearer_token_env,
        api_key_env: sources.api_key_env,
        header_env: sources.header_env,
        oauth_token_url: sources.oauth_token_url,
        oauth_client_id: sources.oauth_client_id,
        oauth_scope: sources.oauth_scope,
        oauth_secret_env: sources.oauth_secret_env,
        client_cert: sources.client_cert,
        client_key: sources.client_key,
        ..TargetSettings::default()
    };
    credentials_of(&settings, Path::new(""))
}

fn cached<T: Clone>(
    cache: &Mutex<HashMap<PathBuf, T>>,
    path: &Path,
    load: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let mut cache = lock(cache);
    if !cache.contains_key(path) {
        cache.insert(path.to_owned(), load(path)?);
    }
    Ok(cache[path].clone())
}
