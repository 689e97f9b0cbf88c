//! An inspector, built from a language's options.

use crate::credentials::{self, parse_origin};
use crate::error::contained;
use crate::options::{Contents, Options};
use crate::{Error, Language, Outcome, Running, runtime};
use a2a_evidence_core::limits;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::Threshold;
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_net::load::{load_lock, load_policy, load_roots};
use a2a_evidence_net::{Credentials, Network, Target, TargetError, parse_url};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use url::{Origin, Url};

pub struct Inspector {
    inner: a2a_evidence_net::Inspector,
    resolvers_policy: Arc<Policy>,
    credentials: HashMap<Origin, Credentials>,
    own_origins: HashSet<Origin>,
    language: Language,
}

pub struct Scan {
    inspector: a2a_evidence_net::Inspector,
    target: Target,
    language: Language,
    runtime: tokio::runtime::Handle,
}

/// On whose behalf a URL is scanned. It picks the policy when the options name none.
#[derive(Clone, Copy)]
pub enum Role {
    Caller,
    Resolver,
}

impl Inspector {
    /// `options` is a JSON object, spelled as `language` does.
    pub fn new(options: &str, language: Language) -> Result<Self, Error> {
        contained(|| {
            let mut options = Options::parse(options, language)?;
            let lock = options.text("lock")?.map(|path| load_lock(Path::new(&path))).transpose()?.map(Arc::new);
            let [policy, resolvers_policy] = policies(&mut options, lock.is_some())?;
            let (keys, network) = (keys(&mut options)?, network(&mut options)?.into());
            let inner = a2a_evidence_net::Inspector { policy, keys, lock, network, ..Default::default() };
            let (credentials, own_origins) = (credentials::by_origin(&mut options)?, own_origins(&mut options)?);
            options.finish().map(|()| Self { inner, resolvers_policy, credentials, own_origins, language })
        })
    }

    /// Opens no socket. The report calls the card `name`.
    pub fn inspect(&self, card: &[u8], url: Option<&str>, name: Option<&str>) -> Result<Outcome, Error> {
        contained(|| {
            let mut target = Target::bytes(name.unwrap_or("card.json"), card);
            target.published_at = url.map(web_url).transpose()?;
            Ok(Outcome::new(self.inner.collect_offline(&target).judge(), self.language))
        })
    }

    /// Checks the URL, and gets a scan of it ready.
    pub fn scan(&self, url: &str, role: Role) -> Result<Scan, Error> {
        contained(|| {
            let (target, mut inspector) = (self.target(web_url(url)?)?, self.inner.clone());
            if let Role::Resolver = role {
                inspector.policy = self.resolvers_policy.clone();
            }
            Ok(Scan { inspector, target, language: self.language, runtime: runtime::handle()? })
        })
    }

    fn target(&self, url: Url) -> Result<Target, Error> {
        let credentials = self.credentials.get(&url.origin()).cloned().unwrap_or_default();
        credentials.for_url(&url).map_err(unusable_url)?;
        let is_own = self.own_origins.contains(&url.origin());
        Ok(if is_own { Target::trusted(url) } else { Target::untrusted(url) }.with_credentials(credentials))
    }
}

impl Scan {
    /// `done` is called on another thread, and may block.
    pub fn start(self, done: impl FnOnce(Result<Outcome, Error>) + Send + 'static) -> Running {
        let Self { inspector, target, language, runtime } = self;
        runtime::start(&runtime, async move { Outcome::new(inspector.collect(&target).await.judge(), language) }, done)
    }
}

fn web_url(text: &str) -> Result<Url, Error> {
    parse_url(text.trim()).map_err(|error| match error {
        TargetError::Scheme(_) => unusable_url("it is not an HTTP or HTTPS URL"),
        error => unusable_url(error),
    })
}

fn unusable_url(why: impl std::fmt::Display) -> Error {
    Error::Value(format!("cannot use the URL: {why}"))
}

/// The caller's and a resolver's. Where the options leave it open, a resolver asks for a signature under `interop`.
fn policies(options: &mut Options, has_lock: bool) -> Result<[Arc<Policy>; 2], Error> {
    let (named, requires_signature) = (options.text("policy")?, options.take("require_signature", "a boolean")?);
    let threshold = options.text("fail_on")?.map(|name| {
        let known = Threshold::ALL.into_iter().find(|level| level.name() == name);
        let names = || format!("use one of {}", Threshold::ALL.map(Threshold::name).join(", "));
        known.ok_or_else(|| options.unusable("fail_on", names()))
    });
    let threshold = threshold.transpose()?;
    let load = |name: &str, by_default: bool| -> Result<Arc<Policy>, Error> {
        let mut policy = load_policy(Path::new(name))?;
        if requires_signature.unwrap_or(by_default) {
            policy = policy.requiring_signature();
        }
        if let Some(threshold) = threshold {
            policy = policy.failing_on(threshold);
        }
        Ok(policy.into())
    };
    match named.as_deref().or(has_lock.then_some("interop")) {
        Some(name) => load(name, false).map(|policy| [policy.clone(), policy]),
        None => Ok([load("default", false)?, load("interop", true)?]),
    }
}

fn keys(options: &mut Options) -> Result<Option<Arc<KeySet>>, Error> {
    let Some(bytes) = options.take("jwks", "the text of a key set")?.map(Contents::into_bytes) else { return Ok(None) };
    if bytes.len() > limits::DOCUMENT_BYTES {
        return Err(options.unusable("jwks", format_args!("it is larger than {} KiB", limits::DOCUMENT_BYTES >> 10)));
    }
    if bytes.ends_with(b".json") || bytes.ends_with(b".pem") || bytes.starts_with(b"https://") {
        return Err(options.unusable("jwks", "give the text of the key set, not where it is"));
    }
    Ok(Some(KeySet::supplied(bytes).map_err(|why| options.unusable("jwks", why))?.into()))
}

fn network(options: &mut Options) -> Result<Network, Error> {
    let mut network = Network::default();
    network.roots = load_roots(&options.list::<PathBuf>("ca_cert", "a path")?)?;
    network.allow_private = options.flag("allow_private")?;
    match options.take::<f64>("timeout", "a number of seconds")? {
        Some(seconds) if limits::TIMEOUT_SECONDS.contains(&seconds) => {
            network.timeout = Duration::from_secs_f64(seconds)
        }
        Some(_) => return Err(options.unusable("timeout", "give a number of seconds above 0 and up to 3600")),
        None => {}
    }
    network.retries = match options.take::<i64>("retries", "a whole number")?.unwrap_or_default().try_into() {
        Ok(retries @ ..=limits::RETRIES) => retries,
        _ => return Err(options.unusable("retries", format_args!("give a number from 0 to {}", limits::RETRIES))),
    };
    Ok(network)
}

fn own_origins(options: &mut Options) -> Result<HashSet<Origin>, Error> {
    let given = options.list::<String>("own_origins", "an origin")?;
    let origins: Result<_, _> = given.iter().map(|text| parse_origin(text).map(|url| url.origin())).collect();
    origins.map_err(|why| options.unusable("own_origins", why))
}
