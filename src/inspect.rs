//! Collect, then judge. Every interface inspects a card through here.

use crate::capture::{Baseline, Capture, Document, SourceKind};
use crate::failure::{Failure, Reason};
use crate::fetch::keys::{self, KeyCache};
use crate::fetch::{Location, Network, Route, Session, Target, discovery, local};
use crate::judge::{self, judge};
use crate::policy::Policy;
use crate::report::Report;
use crate::signature::KeySet;
use crate::{card, text};
use futures_util::future::join_all;
use std::sync::Arc;

/// A policy, with the keys and the network settings to apply it with.
#[derive(Clone, Debug, Default)]
pub struct Inspector {
    pub policy: Arc<Policy>,
    /// When set, these are the only keys, and none is fetched.
    pub keys: Option<Arc<KeySet>>,
    #[doc(hidden)]
    pub baseline: Option<Arc<Baseline>>,
    pub network: Arc<Network>,
    /// For one run over many cards. It never notices a rotation.
    #[doc(hidden)]
    pub key_cache: Option<Arc<KeyCache>>,
}

impl Inspector {
    /// Never fails: whatever goes wrong is in the report. Needs a Tokio runtime with I/O and time.
    pub async fn inspect(&self, target: &Target) -> Report {
        judge(&self.collect(target).await, &self.policy)
    }

    /// Inspects a card that is already in memory, and that the report calls `name`. Needs no runtime.
    pub fn inspect_bytes(&self, name: &str, bytes: &[u8]) -> Report {
        judge(&self.collect_bytes(name, bytes), &self.policy)
    }
}

#[doc(hidden)]
impl Inspector {
    /// Retrieves the card, and the key sets that its signatures may use.
    pub async fn collect(&self, target: &Target) -> Capture {
        match target.url().filter(|_| self.needs_network(target)) {
            Some(url) => self.collect_on(&Route::new(self.network.clone(), url, target.is_typed), target).await,
            None => self.collect_local(target),
        }
    }

    pub fn needs_network(&self, target: &Target) -> bool {
        matches!(target.location, Location::Url(_)) || (target.published_at.is_some() && self.keys.is_none())
    }

    /// Reads a card without fetching anything, and without a runtime.
    pub fn collect_local(&self, target: &Target) -> Capture {
        let (kind, card) = match &target.location {
            Location::File(path) => (SourceKind::File, local::card_from_file(path)),
            Location::Stdin => (SourceKind::Stdin, local::card_from_stdin()),
            Location::Url(_) => (SourceKind::Url, Err(Failure::new(Reason::Offline, "A URL cannot be read locally."))),
            Location::Unusable(unusable) => (SourceKind::File, Err(unusable.1.clone())),
        };
        self.capture(target, kind, card)
    }

    /// A card that is already in memory. It has no origin, so no key is fetched.
    pub fn collect_bytes(&self, name: &str, bytes: &[u8]) -> Capture {
        self.capture(&Target::typed(Location::File(name.into())), SourceKind::File, local::card_from_memory(bytes))
    }

    /// `route` must be for the target's origin.
    pub async fn collect_on(&self, route: &Route, target: &Target) -> Capture {
        let session = Session::new(route, target);
        let mut capture = match &target.location {
            Location::Url(url) => {
                let mut attempts = Vec::new();
                let found = discovery::find_card(&session, url, &mut attempts).await;
                let other_version = match &found {
                    Ok((card, Some(url))) => discovery::find_other_version(&session, url, card, &mut attempts).await,
                    _ => None,
                };
                Capture {
                    attempts,
                    other_version,
                    ..self.capture(target, SourceKind::Url, found.map(|(card, _)| card))
                }
            }
            _ => self.collect_local(target),
        };
        capture.withheld = session.secrets().to_vec();
        self.collect_keys(&session, None, &mut capture).await;
        if let Some(other) = capture.of_other_version() {
            self.collect_keys(&session, Some(&other), &mut capture).await;
        }
        capture
    }

    fn capture(&self, target: &Target, kind: SourceKind, card: Result<Document, Failure>) -> Capture {
        Capture {
            requested_url: target.url().map(text::redact_url),
            supplied_keys: self.keys.clone(),
            baseline: self.baseline.clone(),
            ..Capture::new(target.label(), kind, card)
        }
    }

    /// Adds the key sets that the captured card needs, or the one `beside` it, and that the capture lacks.
    pub async fn collect_keys(&self, session: &Session<'_>, beside: Option<&Capture>, capture: &mut Capture) {
        let subject = beside.unwrap_or(capture);
        let (Ok(document), None) = (&subject.card, &self.keys) else { return };
        let urls = card::with_card(&document.bytes, |card| {
            judge::trust(card, subject, self.policy.settings()).urls_to_fetch(card)
        });
        let fetch = async |url| match &self.key_cache {
            Some(cache) => cache.fetch(session, url).await,
            None => keys::fetch(session, url).await,
        };
        // Together, so that a stalled key set cannot use up the time of the others.
        let fetches: Vec<_> =
            urls.iter().flatten().filter(|url| !capture.key_sets.iter().any(|had| had.is_of(url))).map(fetch).collect();
        for (retrieval, attempts) in join_all(fetches).await {
            capture.key_sets.push(retrieval);
            capture.attempts.extend(attempts);
        }
    }
}
