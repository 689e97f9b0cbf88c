//! Public keys as files: the key set that a publisher serves, and a verifier's copy.

use super::PrivateKey;
use crate::advice::Advice;
use crate::encoding;
use crate::json::{self, Json, Member, Value};
use crate::signature::{KeySet, KeySetError, PublicKey};
use crate::text::quote;
use jiff::Timestamp;

#[derive(Debug, thiserror::Error)]
pub enum PublicKeyError {
    #[error(transparent)]
    Set(#[from] KeySetError),
    #[error("it already has a key with the `kid` {}", quote(.0))]
    KidTaken(String),
    #[error("it is a private key; {}", Advice::PublicHalf)]
    Private,
    #[error("it holds no usable public key")]
    NoKey,
}

/// The text of a key set with `key` added. The rest of an existing set stays as it is.
pub fn key_set_with(existing: Option<Vec<u8>>, key: &PrivateKey, kid: &str) -> Result<String, PublicKeyError> {
    let set = KeySet::supplied(existing.unwrap_or_else(|| b"{\n  \"keys\": []\n}\n".to_vec()))?;
    if set.keys.iter().any(|other| other.answers_to(kid)) {
        return Err(PublicKeyError::KidTaken(kid.to_owned()));
    }
    let text = encoding::decode_lossy(set.bytes());
    let root = json::parse(&text).map_err(KeySetError::Json)?;
    let old_keys = root.get("keys").ok_or(KeySetError::NoKeys)?;

    let labels = [("kid", kid.to_owned()), ("use", "sig".to_owned()), ("alg", key.algorithm().to_string())];
    let members = labels.into_iter().chain(key.public().jwk_members());
    let jwk = members.map(|(name, value)| Member::new(name, root.with(Value::String(value.into()))));
    let keys: Vec<Json> = old_keys.items().iter().cloned().chain([root.with(Value::Object(jwk.collect()))]).collect();
    let updated = json::with_member(&text, &root, "keys", &keys);
    KeySet::supplied(updated.clone().into_bytes())?;
    Ok(updated)
}

/// The keys of a JWK Set, a single JWK, or a PEM public key, as far as they are valid `now`.
pub fn read_public_keys(bytes: Vec<u8>, now: Timestamp) -> Result<Vec<PublicKey>, PublicKeyError> {
    if encoding::decode_lossy(&bytes).contains("PRIVATE KEY-----") {
        return Err(PublicKeyError::Private);
    }
    let current =
        KeySet::supplied(bytes)?.keys.into_iter().filter(|jwk| jwk.may_verify() && jwk.withdrawal(now).is_none());
    let keys: Vec<PublicKey> = current.filter_map(|jwk| Some(jwk.material.ok()?.0)).collect();
    if keys.is_empty() { Err(PublicKeyError::NoKey) } else { Ok(keys) }
}
