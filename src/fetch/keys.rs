//! Retrieves key sets, once for all the cards of a run that share one.

use super::Session;
use crate::capture::{Attempt, Purpose};
use crate::digest::sha256_hex;
use crate::failure::{Failure, Reason};
use crate::signature::{KeyRetrieval, KeySet};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tokio::sync::OnceCell;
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

/// Forgets a set only after this much of other sets has been used since.
const GENERATION_BYTES: usize = 8 * 1024 * 1024;
const BYTES_PER_ENTRY: usize = 2048;

#[derive(Debug, Default)]
pub struct KeyCache(Mutex<Generations>);

#[derive(Debug, Default)]
struct Generations {
    recent: HashMap<(Url, String), Arc<OnceCell<Fetched>>>,
    older: HashMap<(Url, String), Arc<OnceCell<Fetched>>>,
    recent_bytes: usize,
}

impl KeyCache {
    pub async fn fetch(&self, session: &Session<'_>, url: &Url) -> Fetched {
        let cell = self.cell((url.clone(), session.standing()));
        let first_fetch = async || {
            let fetched = fetch(session, url).await;
            self.lock().recent_bytes += fetched.0.result.as_ref().map_or(0, |set| 2 * set.bytes().len());
            // One card's lack of time must not cost the others their key.
            if fetched.0.result.is_err() && session.is_out_of_time() { Err(fetched) } else { Ok(fetched) }
        };
        match tokio::time::timeout_at(session.deadline(), cell.get_or_try_init(first_fetch)).await {
            Ok(Ok(shared)) => shared.clone(),
            Ok(Err(own)) => own,
            // The time is up, so this records the timeout at once.
            Err(_) => fetch(session, url).await,
        }
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn cell(&self, key: (Url, String)) -> Arc<OnceCell<Fetched>> {
        let mut cache = self.lock();
        if let Some(cell) = cache.recent.get(&key) {
            return cell.clone();
        }
        let cell = cache.older.remove(&key).unwrap_or_default();
        if cache.recent_bytes > GENERATION_BYTES {
            cache.older = std::mem::take(&mut cache.recent);
            cache.recent_bytes = 0;
        }
        let held = cell.get().and_then(|(retrieval, _)| retrieval.result.as_ref().ok());
        cache.recent_bytes += BYTES_PER_ENTRY + held.map_or(0, |set| 2 * set.bytes().len());
        cache.recent.insert(key, cell.clone());
        cell
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_keeps_one_generation_and_forgets_the_one_before() {
        let cache = KeyCache::default();
        let cell = |number: usize| cache.cell((format!("https://{number}.example").parse().unwrap(), String::new()));
        let (used_again, left_alone) = (cell(0), cell(1));
        for number in 2..10_000 {
            cell(number);
            if number % 4000 == 0 {
                cell(0);
            }
        }
        assert!(Arc::ptr_eq(&used_again, &cell(0)));
        assert!(!Arc::ptr_eq(&left_alone, &cell(1)));
    }
}
