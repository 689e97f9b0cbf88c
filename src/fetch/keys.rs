//! Retrieves one key set.

use super::Session;
use crate::capture::{Attempt, Purpose};
use crate::digest::sha256_hex;
use crate::failure::{Failure, Reason};
use crate::signature::{KeyRetrieval, KeySet};
use std::sync::Arc;
use url::Url;

pub async fn fetch(session: &Session<'_>, url: &Url) -> (KeyRetrieval, Vec<Attempt>) {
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
