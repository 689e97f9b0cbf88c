//! The cards and keys that were approved, in one file.

mod entry;
pub(crate) mod file;
mod review;

pub use file::Entry;
pub use review::Review;

use crate::capture::{Capture, Locking};
use crate::digest::sha256_hex;
use crate::text::{quote, quote_up_to};
use crate::{encoding, json};
use file::{FORMAT, FORMAT_VERSION, LockFile};
use serde::Deserialize;
use std::collections::BTreeMap;

/// The agents that were reviewed. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Lock {
    entries: BTreeMap<String, Entry>,
    sha256: String,
}

/// Why bytes are no lock file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LockError {
    /// They are something else.
    #[error("it is not a lock file")]
    NotALock,
    /// A merge left its markers in it.
    #[error("it has an unresolved merge conflict")]
    Conflict,
    /// It has this later format version.
    #[error("it has format version {0}, and this release reads up to {FORMAT_VERSION}; upgrade a2a-evidence")]
    Newer(u64),
    /// It is not well formed.
    #[error("it is damaged: {0}")]
    Damaged(String),
}

/// The same for all spellings of one agent's address.
fn identity(address: &str) -> String {
    let (place, query) = address.split_at(address.find('?').unwrap_or(address.len()));
    let place = place.trim_start_matches("./").trim_end_matches('/');
    let base = place.strip_suffix("/.well-known/agent-card.json").filter(|_| place.contains("://"));
    [base.unwrap_or(place), query].concat()
}

impl Lock {
    /// Reads a lock file of this or an earlier release.
    pub fn read(bytes: &[u8]) -> Result<Self, LockError> {
        let text = encoding::decode(bytes).ok_or_else(|| LockError::Damaged("it is not UTF-8".to_owned()))?;
        let file: LockFile<Entry> = serde_json::from_str(&text).map_err(|error| explain(&text, &error))?;
        check_label(&file.format, file.format_version)?;
        let mut lock = Self { entries: BTreeMap::new(), sha256: sha256_hex(bytes) };
        for entry in file.agents {
            if let Some(twin) = lock.entries.insert(identity(&entry.address), entry) {
                return Err(LockError::Damaged(format!("it has two entries for {}", quote(&twin.address))));
            }
        }
        Ok(lock)
    }

    /// The text of the file.
    pub fn write(&self) -> Result<String, LockError> {
        let mut agents: Vec<&Entry> = self.entries().collect();
        agents.sort_unstable_by_key(|entry| entry.address());
        json::try_pretty(&LockFile { format: FORMAT.to_owned(), format_version: FORMAT_VERSION, agents })
            .map_err(damaged)
    }

    /// Of the file that it was read from.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// Every approved agent.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// The entry for an agent's address, or for the URL of its card at the usual place.
    pub fn entry(&self, address: &str) -> Option<&Entry> {
        self.entries.get(&identity(address))
    }

    /// Adds the entry, or replaces the one for its address.
    pub fn approve(&mut self, entry: Entry) {
        self.entries.insert(identity(&entry.address), entry);
    }

    /// Holds a capture to the entry for `address`, or marks it as having none.
    ///
    /// The entry lends its keys only where none can be fetched, since it cannot know that one was withdrawn.
    pub fn apply(&self, address: Option<&str>, capture: &mut Capture, is_offline: bool) {
        let entry = address.and_then(|address| self.entry(address));
        let lends_keys = (is_offline || capture.card_url().is_none()) && capture.supplied_keys.is_none();
        capture.baseline = entry.map(|entry| entry.baseline(lends_keys).into());
        capture.lock = if entry.is_some() { Locking::Entry } else { Locking::NoEntry };
    }
}

fn check_label(format: &str, version: u64) -> Result<(), LockError> {
    match version {
        _ if format != FORMAT => Err(LockError::NotALock),
        ..=FORMAT_VERSION => Ok(()),
        _ => Err(LockError::Newer(version)),
    }
}

fn explain(text: &str, error: &serde_json::Error) -> LockError {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Label {
        format: String,
        format_version: u64,
    }
    match serde_json::from_str::<Label>(text) {
        Ok(label) => check_label(&label.format, label.format_version).err().unwrap_or_else(|| damaged(error)),
        Err(_) if text.contains("\n<<<<<<< ") => LockError::Conflict,
        Err(_) if text.contains(FORMAT) => damaged(error),
        Err(_) => LockError::NotALock,
    }
}

fn damaged(error: impl ToString) -> LockError {
    LockError::Damaged(quote_up_to(&error.to_string().replace('`', "'"), 200))
}
