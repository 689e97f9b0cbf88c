//! What the operator holds cards to: the policies by name, and the lock file.

use crate::lock;
use a2a_evidence_core::lock::Lock;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::text::quote;
use a2a_evidence_net::load::load_lock;
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub struct Standards {
    /// Each as it is, and with a signature required. The presets come first.
    policies: Vec<(String, [Arc<Policy>; 2])>,
    lock_file: Option<(PathBuf, Mutex<LoadedLock>)>,
}

struct LoadedLock {
    lock: Arc<Lock>,
    version: Option<(SystemTime, u64)>,
    /// Why the file's latest version is not in use.
    fault: Option<String>,
}

fn version_of(path: &Path) -> Option<(SystemTime, u64)> {
    let found = path.metadata().ok()?;
    Some((found.modified().ok()?, found.len()))
}

/// The policy as it is, and with a signature required.
pub fn variants(policy: Policy) -> [Arc<Policy>; 2] {
    [policy.clone().into(), policy.requiring_signature().into()]
}

impl Standards {
    pub fn new(named: Vec<(String, Policy)>, lock_path: Option<PathBuf>) -> Result<Self> {
        let presets = Policy::PRESETS.map(|name| (name.to_owned(), Policy::preset(name).expect("a listed preset")));
        let mut policies: Vec<(String, _)> = Vec::new();
        for (name, policy) in presets.into_iter().chain(named) {
            if policies.iter().any(|(known, _)| *known == name) {
                bail!("there is already a policy {}; choose another name", quote(&name));
            }
            policies.push((name, variants(policy)));
        }
        let load = |path: PathBuf| -> Result<_> {
            let loaded = LoadedLock { version: version_of(&path), lock: load_lock(&path)?.into(), fault: None };
            Ok((path, Mutex::new(loaded)))
        };
        Ok(Self { policies, lock_file: lock_path.map(load).transpose()? })
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.policies.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// The policy for a request that names none.
    pub(crate) fn usual_policy(&self, skips_lock: bool) -> &'static str {
        if self.has_lock() && !skips_lock { "interop" } else { "default" }
    }

    pub(crate) fn policy(&self, name: &str, require_signature: bool) -> Result<Arc<Policy>> {
        match self.policies.iter().find(|(known, _)| known == name) {
            Some((_, variants)) => Ok(variants[usize::from(require_signature)].clone()),
            None => bail!("there is no preset or named policy {}; use one of {}", quote(name), self.names().join(", ")),
        }
    }

    pub(crate) fn has_lock(&self) -> bool {
        self.lock_file.is_some()
    }

    pub(crate) fn lock(&self, skips_lock: bool) -> Option<Arc<Lock>> {
        if skips_lock { None } else { Some(lock(&self.lock_file.as_ref()?.1).lock.clone()) }
    }

    pub(crate) fn lock_fault(&self) -> Option<String> {
        lock(&self.lock_file.as_ref()?.1).fault.clone()
    }

    /// Takes up a changed lock file. While that cannot be read, the last good one stays in use. Blocks.
    pub(crate) fn reload_lock(&self) {
        let Some((path, loaded)) = &self.lock_file else { return };
        let version = version_of(path);
        if lock(loaded).version == version {
            return;
        }
        let read = load_lock(path);
        let mut loaded = lock(loaded);
        loaded.version = version;
        loaded.fault = read.map(|read| loaded.lock = read.into()).err().map(|error| format!("{error:#}"));
        match &loaded.fault {
            Some(error) => tracing::warn!(kind = "lock", error),
            None => tracing::info!(kind = "lock"),
        }
    }
}
