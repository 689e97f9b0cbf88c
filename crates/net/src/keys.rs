//! Retrieves key sets, once for all the cards of a run that share one.

use crate::Session;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::report::{Attempt, Failure, Purpose, Reason};
use a2a_evidence_core::signature::{KeyRetrieval, KeySet};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use std::sync::Arc;
use url::Url;

type Fetched = (KeyRetrieval, Vec<Attempt>);

pub async fn fetch(session: &Session<'_>, url: &Url) -> Fetched {
    let mut retrieval = session.get(url, Purpose::Keys).await;
    let result = retrieval.result.clone().and_then(|document| {
        let not_a_key_set =
            |error| Failure::new(Reason::WrongDocument, format!("The answer is not a usable key set: {error}."));
        KeySet::fetched(document.bytes).map(Arc::new).map_err(not_a_key_set)
    });
    if let Err(failure) = &result {
        retrieval.reject(failure.clone());
    }
    (KeyRetrieval { url_sha256: sha256_hex(url.as_str().as_bytes()), result }, retrieval.attempts)
}

const CACHE_BYTES: u64 = 16 * 1024 * 1024;
const BYTES_PER_ENTRY: usize = 2048;

/// The key sets that a run has retrieved. Clones share them.
#[derive(Clone, Debug)]
pub struct KeyCache(Cache<(Url, String), Fetched>);

impl Default for KeyCache {
    fn default() -> Self {
        let bytes = |_: &_, (retrieval, _): &Fetched| {
            (BYTES_PER_ENTRY + retrieval.result.as_ref().map_or(0, |set| 2 * set.bytes().len())) as u32
        };
        Self(Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(CACHE_BYTES).weigher(bytes).build())
    }
}

impl KeyCache {
    pub(crate) async fn fetch(&self, session: &Session<'_>, url: &Url) -> Fetched {
        // One card's lack of time must not cost the others their key, so that result is not shared.
        let mut own = None;
        while own.is_none() && !session.is_out_of_time() {
            let first_fetch = async {
                let fetched = fetch(session, url).await;
                if fetched.0.result.is_err() && session.is_out_of_time() {
                    own = Some(fetched);
                    return None;
                }
                Some(fetched)
            };
            let shared = self.0.optionally_get_with((url.clone(), session.standing()), first_fetch);
            if let Ok(Some(shared)) = tokio::time::timeout_at(session.deadline(), shared).await {
                return shared;
            }
        }
        match own {
            Some(own) => own,
            // The time is up, so this records the timeout at once.
            None => fetch(session, url).await,
        }
    }
}
