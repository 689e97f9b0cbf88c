//! Collect, then judge. Every interface inspects a card through here.

use crate::capture::{Baseline, Capture, SourceKind};
use crate::fetch::{Location, Network, Session, Target, discovery, keys, local};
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
    pub baseline: Option<Arc<Baseline>>,
    pub network: Arc<Network>,
}

impl Inspector {
    /// Never fails: whatever goes wrong is in the report. Needs a Tokio runtime with I/O and time.
    pub async fn inspect(&self, target: &Target) -> Report {
        judge(&self.collect(target).await, &self.policy)
    }

    /// Retrieves the card, and the key sets that its signatures may use.
    pub async fn collect(&self, target: &Target) -> Capture {
        let session = target.url().map(|url| Session::new(&self.network, target, url));
        let mut attempts = Vec::new();
        let (kind, card) = match (&target.location, &session) {
            (Location::Url(url), Some(session)) => {
                (SourceKind::Url, discovery::find_card(session, url, &mut attempts).await)
            }
            (Location::Url(_), None) => unreachable!("a URL target has a session"),
            (Location::File(path), _) => (SourceKind::File, local::card_from_file(path)),
            (Location::Stdin, _) => (SourceKind::Stdin, local::card_from_stdin()),
        };
        let mut capture = Capture {
            requested_url: target.url().map(text::redact_url),
            attempts,
            supplied_keys: self.keys.clone(),
            baseline: self.baseline.clone(),
            withheld: session
                .as_ref()
                .map_or_else(|| target.credentials.secrets(), |session| session.secrets().to_vec()),
            ..Capture::new(target.label(), kind, card)
        };
        if let Some(session) = &session {
            self.collect_keys(session, &mut capture).await;
        }
        capture
    }

    async fn collect_keys(&self, session: &Session<'_>, capture: &mut Capture) {
        let Ok(document) = &capture.card else { return };
        let urls = card::with_card(&document.bytes, |card| {
            judge::trust(card, capture, self.policy.settings()).urls_to_fetch(card)
        });
        // Together, so that a stalled key set cannot use up the time of the others.
        for (retrieval, attempts) in join_all(urls.iter().flatten().map(|url| keys::fetch(session, url))).await {
            capture.key_sets.push(retrieval);
            capture.attempts.extend(attempts);
        }
    }
}
