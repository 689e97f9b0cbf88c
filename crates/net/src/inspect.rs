//! Collect, then judge. Every interface inspects a card through here.

use crate::http::Session;
use crate::keys::{self, KeyCache};
use crate::route::{Network, Route};
use crate::target::{ChosenBy, Location, Target};
use crate::{discovery, local};
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::capture::{Baseline, Capture, Document};
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_core::judge::key_sets_to_fetch;
use a2a_evidence_core::lock::Lock;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::{Failure, Reason, Report, SourceKind};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::signature::KeySet;
use futures_util::future::join_all;
use jiff::Timestamp;
use std::sync::Arc;
use url::Url;

/// A policy, with the keys and the network settings to apply it with.
///
/// Build one with `..Inspector::default()`, since fields may be added.
#[derive(Clone, Debug, Default)]
pub struct Inspector {
    /// What passes.
    pub policy: Arc<Policy>,
    /// When set, these are the only keys, and none is fetched.
    pub keys: Option<Arc<KeySet>>,
    /// An approved card. Changes since then that need approval fail.
    pub baseline: Option<Arc<Baseline>>,
    /// Each target is held to its entry there, in place of `baseline`. One without an entry fails.
    pub lock: Option<Arc<Lock>>,
    /// How cards and keys are retrieved.
    pub network: Arc<Network>,
    /// For one run over many cards. It never notices a rotation.
    pub key_cache: Option<KeyCache>,
}

/// Whether the card's origin will be asked for its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keys {
    Fetched,
    AtHand,
}

impl Inspector {
    /// Collects and judges. Never fails: whatever goes wrong is in the report.
    ///
    /// Needs a Tokio runtime with I/O and time.
    pub async fn inspect(&self, target: &Target) -> Report {
        self.collect(target).await.judge().into_report()
    }

    /// The same without a runtime or a socket. Only supplied, pinned and locked keys can verify.
    pub fn inspect_offline(&self, target: &Target) -> Report {
        self.collect_offline(target).judge().into_report()
    }

    /// [`Self::inspect_offline`] for a card in memory that has no origin, and that the report calls `name`.
    pub fn inspect_bytes(&self, name: &str, bytes: &[u8]) -> Report {
        self.inspect_offline(&Target::bytes(name, bytes))
    }

    /// The first half of an inspection: retrieves the card, and the key sets that its signatures may use.
    pub async fn collect(&self, target: &Target) -> Collected {
        if self.needs_network(target)
            && let Some(route) = Route::to(self.network.clone(), target)
        {
            return collect_on(&route, self, target).await;
        }
        self.collect_offline(target)
    }

    /// The same without a runtime or a socket.
    pub fn collect_offline(&self, target: &Target) -> Collected {
        self.collect_locally(target, Keys::AtHand)
    }

    fn collect_locally(&self, target: &Target, keys: Keys) -> Collected {
        let (kind, card) = match &target.location {
            _ if target.has_foreign_url() => (
                SourceKind::File,
                Err(Failure::new(Reason::InvalidTarget, "The target's URL is not an HTTP or HTTPS URL.")),
            ),
            Location::Bytes { bytes, .. } => (SourceKind::File, local::card_from_memory(bytes)),
            Location::File(path) => (SourceKind::File, local::card_from_file(path)),
            Location::Stdin => (SourceKind::Stdin, local::card_from_stdin()),
            Location::Url(_) => (SourceKind::Url, Err(Failure::new(Reason::Offline, Advice::Offline.phrase()))),
            Location::Unusable(unusable) => (SourceKind::File, Err(unusable.1.clone())),
        };
        self.collected(target, kind, card, keys)
    }

    /// Whether [`Self::collect`] could find more than [`Self::collect_offline`].
    pub fn needs_network(&self, target: &Target) -> bool {
        let may_fetch_keys = self.keys.is_none() || self.policy.key_urls().next().is_some();
        target.url().is_some() && (matches!(target.location, Location::Url(_)) || may_fetch_keys)
    }

    fn approves_a_second_card_of(&self, target: &Target) -> bool {
        match &self.lock {
            Some(lock) => target
                .address()
                .is_some_and(|address| lock.entry(&address).is_some_and(|entry| entry.has_other_version())),
            None => self.baseline.as_ref().is_some_and(|baseline| baseline.other_version.is_some()),
        }
    }

    fn collected(&self, target: &Target, kind: SourceKind, card: Result<Document, Failure>, keys: Keys) -> Collected {
        let mut capture = Capture {
            publisher: target.publisher.clone(),
            requested_url: target.url().map(redact_url),
            supplied_keys: self.keys.clone(),
            baseline: self.baseline.clone(),
            ..Capture::new(target.label(), kind, card, target.time.unwrap_or_else(Timestamp::now))
        };
        if let Some(lock) = &self.lock {
            lock.apply(target.address().as_deref(), &mut capture, keys == Keys::AtHand || self.network.offline);
        }
        Collected { capture, policy: self.policy.clone() }
    }
}

/// [`Inspector::collect`] over connections that others share. `route` must be for the target's origin.
pub async fn collect_on(route: &Route, inspector: &Inspector, target: &Target) -> Collected {
    let target = &match target.with_token(&inspector.network).await {
        Ok(ready) => ready,
        Err(failure) if matches!(target.location, Location::Url(_)) => {
            return inspector.collected(target, SourceKind::Url, Err(failure), Keys::Fetched);
        }
        Err(failure) => return inspector.collected(target, SourceKind::File, Err(failure), Keys::Fetched),
    };
    let session = Session::new(route, target);
    let mut collected = match &target.location {
        Location::Url(url) => {
            let found = discovery::discover(&session, url, inspector.approves_a_second_card_of(target)).await;
            if found.card.as_ref().is_err_and(|failure| failure.reason == Reason::Unauthorized) {
                target.credentials.note_refusal();
            }
            let mut collected = inspector.collected(target, SourceKind::Url, found.card, Keys::Fetched);
            (collected.capture.attempts, collected.capture.other_version) = (found.attempts, found.other_version);
            collected
        }
        _ => inspector.collect_locally(target, Keys::Fetched),
    };
    let capture = &mut collected.capture;
    capture.withheld = session.secrets().to_vec();
    collect_keys(&session, inspector, None, capture).await;
    if let Some(other) = capture.of_other_version() {
        collect_keys(&session, inspector, Some(&other), capture).await;
    }
    collected
}

/// Adds the key sets that the captured card needs, or the one `beside` it, and that the capture lacks.
pub async fn collect_keys(
    session: &Session<'_>,
    inspector: &Inspector,
    beside: Option<&Capture>,
    capture: &mut Capture,
) {
    let mut urls = key_sets_to_fetch(beside.unwrap_or(capture), &inspector.policy);
    urls.retain(|url| !capture.key_sets.iter().any(|had| had.is_of(url)));
    let fetch = async |url: &Url| {
        // The user chose a pin's URL, and it has no claim to the credentials of another origin.
        let is_elsewhere =
            url.origin() != session.route.origin && inspector.policy.key_urls().any(|pinned| pinned == url);
        let own_route = is_elsewhere.then(|| Route::new(inspector.network.clone(), url, ChosenBy::User));
        let own_session = own_route.as_ref().map(|route| session.without_credentials_on(route));
        let session = own_session.as_ref().unwrap_or(session);
        match &inspector.key_cache {
            Some(cache) => cache.fetch(session, url).await,
            None => keys::fetch(session, url).await,
        }
    };
    // Together, so that a stalled key set cannot use up the time of the others.
    for (retrieval, attempts) in join_all(urls.iter().map(fetch)).await {
        capture.key_sets.push(retrieval);
        capture.attempts.extend(attempts);
    }
}
