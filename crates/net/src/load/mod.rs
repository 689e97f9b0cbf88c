//! Settings from the files that a user names. Each error says which file, and why.

mod credentials;

pub use credentials::{add_certificate, add_oauth_client, credentials_of};

use crate::{Roots, local};
use a2a_evidence_core::capture::Baseline;
use a2a_evidence_core::lock::Lock;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::secrets::has_random_run;
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_core::{encoding, limits};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    match encoding::decode(&local::read_file(path, limit)?) {
        Some(text) => Ok(text.into_owned()),
        None => bail!("it is not UTF-8; save it as UTF-8"),
    }
}

/// A preset's name always means the preset, whatever files the working folder holds.
pub fn load_policy(name_or_path: &Path) -> Result<Policy> {
    if let Some(preset) = name_or_path.to_str().and_then(Policy::preset) {
        return Ok(preset);
    }
    let path = name_or_path;
    if !path.exists() {
        bail!("there is no policy {}; use default, strict, interop or a TOML file", path.display());
    }
    let read_pinned = |name: &str| {
        local::read_file(&path.with_file_name("").join(name), limits::DOCUMENT_BYTES).map_err(|error| error.to_string())
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let load = || -> Result<Policy> {
        match read_text(path, limits::SETTINGS_BYTES)? {
            // A failed download or template must not turn a strict gate into the default one.
            text if text.trim().is_empty() => bail!("it is empty"),
            text => Ok(Policy::from_toml(&text, &name, &read_pinned)?),
        }
    };
    load().with_context(|| format!("cannot use the policy {}", path.display()))
}

/// Reads a file of keys or certificates. A key that was given in place of its path is not repeated.
pub fn load_key_file<T, E>(
    path: &Path,
    what: &str,
    limit: usize,
    read: impl FnOnce(Vec<u8>) -> Result<T, E>,
) -> Result<T>
where
    anyhow::Error: From<E>,
{
    let given = path.to_string_lossy();
    if !path.exists() && given.len() >= 40 && !given.contains('.') && has_random_run(&given) {
        bail!("there is no such key file; if that was the key itself, save it and give the file's path");
    }
    let load = || -> Result<T> { Ok(read(local::read_file(path, limit).map_err(anyhow::Error::new)?)?) };
    load().with_context(|| format!("cannot use the {what} {}", path.display()))
}

pub fn load_keys(path: &Path) -> Result<Arc<KeySet>> {
    load_key_file(path, "key set", limits::DOCUMENT_BYTES, KeySet::supplied).map(Arc::new)
}

pub fn load_roots(paths: &[PathBuf]) -> Result<Roots> {
    let mut roots = Roots::default();
    for path in paths {
        load_key_file(path, "certificate file", limits::SETTINGS_BYTES, |bytes| roots.add_pem(&bytes))?;
    }
    Ok(roots)
}

pub fn load_baseline(path: &Path, policy: &Policy) -> Result<Baseline> {
    let load = || -> Result<_> { Ok(Baseline::read(local::read_file(path, limits::EVIDENCE_BYTES)?, policy)?) };
    load().with_context(|| format!("cannot use the baseline {}", path.display()))
}

pub fn load_lock(path: &Path) -> Result<Lock> {
    let load = || -> Result<_> { Ok(Lock::read(&local::read_file(path, limits::LOCK_BYTES)?)?) };
    load().with_context(|| format!("cannot use the lock file {}", path.display()))
}
