//! Many targets at once.

pub mod catalog;
mod engine;
pub mod folder;
pub mod targets_file;

pub use engine::{Concurrency, run};

use crate::target::ChosenBy;
use crate::{Credentials, Inspector, Location, Target};
use a2a_evidence_core::address;
use a2a_evidence_core::digest::{Sha256, hex, sha256};
use a2a_evidence_core::report::FleetPlace;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use url::Url;

/// How to inspect a target. Most targets of a run share one.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub inspector: Inspector,
    pub published_at: Option<Url>,
    pub chosen_by: ChosenBy,
    pub credentials: Credentials,
    pub publisher: Option<String>,
}

#[derive(Debug)]
pub struct Entry {
    pub location: Location,
    pub setup: Arc<Setup>,
}

/// The whole list, as every shard sees it.
pub struct Fleet {
    pub entries: Vec<Entry>,
    /// These two go into each report's `fleet`.
    pub shard_size: Option<usize>,
    pub run: Option<u32>,
    id: String,
    /// The labels that masking has made equal for different targets.
    ambiguous: HashSet<String>,
    /// The digest of each setup, by its address.
    setups: HashMap<usize, String>,
}

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl Setup {
    /// Of all that affects a judgement, besides the card.
    fn digest(&self) -> String {
        let Inspector { policy, keys, baseline, lock, .. } = &self.inspector;
        let parts = [
            env!("CARGO_PKG_VERSION").as_bytes(),
            policy.sha256().as_bytes(),
            lock.as_ref().map_or("", |lock| lock.sha256()).as_bytes(),
            self.publisher.as_deref().unwrap_or_default().as_bytes(),
            keys.as_ref().map_or(&[][..], |keys| keys.bytes()),
            baseline.as_ref().map_or(&[][..], |baseline| &baseline.bytes),
            &serde_json::to_vec(&baseline.as_ref().map(|baseline| &baseline.signing)).expect("plain data"),
            baseline
                .as_ref()
                .and_then(|baseline| baseline.other_version.as_ref())
                .map_or(&[][..], |other| &other.bytes),
            self.published_at
                .as_ref()
                .map_or("", |url| &url[url::Position::BeforeHost..url::Position::AfterPath])
                .as_bytes(),
        ];
        hex(&sha256(parts.map(sha256).concat())[..8])
    }
}

impl Entry {
    pub fn target(&self) -> Target {
        let Setup { published_at, chosen_by, credentials, publisher, .. } = &*self.setup;
        Target {
            location: self.location.clone(),
            published_at: published_at.clone(),
            chosen_by: *chosen_by,
            credentials: credentials.clone(),
            time: None,
            publisher: publisher.clone(),
        }
    }
}

impl Fleet {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut digest = Sha256::default();
        let mut setups = HashMap::new();
        let (mut masked, mut ambiguous) = (HashMap::new(), HashSet::new());
        for entry in &entries {
            // Labels mask query values, which may be all that tells two targets apart.
            let query = if let Location::Url(url) = &entry.location { url.query().unwrap_or_default() } else { "" };
            if !query.is_empty() && *masked.entry(entry.location.label()).or_insert(query) != query {
                ambiguous.insert(entry.location.label());
            }
            let setup = setups.entry(Arc::as_ptr(&entry.setup) as usize).or_insert_with(|| entry.setup.digest());
            [&entry.location.label(), query, setup].iter().for_each(|part| digest.update([part, "\n"].concat()));
        }
        Self { entries, shard_size: None, run: None, id: hex(&digest.finish()[..8]), ambiguous, setups }
    }

    /// The target as reports name it. Targets that masking makes alike end in their number in the list.
    pub fn label(&self, index: usize) -> String {
        let label = self.entries[index].location.label();
        if self.ambiguous.contains(&label) { format!("{label}#{}", index + 1) } else { label }
    }

    pub fn place(&self, index: usize) -> FleetPlace {
        let setup = self.setups[&(Arc::as_ptr(&self.entries[index].setup) as usize)].clone();
        let mut place = FleetPlace::new(self.id.clone(), self.entries.len(), index, setup);
        if let Location::Url(url) = &self.entries[index].location {
            // Too short to give a credential away.
            place.query = url.query().map(|query| hex(&sha256(query)[..4]));
        }
        (place.shard_size, place.run) = (self.shard_size, self.run);
        place
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write I/N with I from 1 to N, as in 1/4"),
        }
    }
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// By host, so that one shard keeps to a host's limit. The hash is fixed across releases and machines.
    pub fn holds(self, location: &Location) -> bool {
        if self.count == 1 {
            return true;
        }
        let digest = match location {
            Location::Url(url) => sha256(address::host_name(url)),
            other => sha256(other.label().replace('\\', "/")),
        };
        digest[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte)) % self.count == self.number - 1
    }
}
