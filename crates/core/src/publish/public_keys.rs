//! Public keys as files: the key set that a publisher serves, and a verifier's copy.

use crate::advice::Advice;
use crate::encoding;
use crate::json::{self, Piece};
use crate::signature::{Algorithm, KeySet, KeySetError, PublicKey};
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
    #[error("it holds several keys; give the `kid` of one, or a file with that key alone")]
    Several,
    #[error("the key does not suit the algorithm {}", quote(.0))]
    Algorithm(String),
}

/// What is published of a signing key.
#[derive(Clone)]
pub struct PublicHalf {
    pub key: PublicKey,
    pub algorithm: Algorithm,
    /// The key's own, or else its thumbprint.
    pub kid: String,
}

impl PublicHalf {
    /// `None` when the key does not suit the algorithm.
    pub(super) fn new(key: PublicKey, algorithm: Option<&str>, kid: Option<&str>) -> Option<Self> {
        let algorithm =
            key.algorithms().find(|own| algorithm.is_none_or(|name| Algorithm::from_name(name) == Some(*own)))?;
        Some(Self {
            algorithm,
            kid: kid.filter(|kid| !kid.is_empty()).map_or_else(|| key.thumbprint(), str::to_owned),
            key,
        })
    }

    /// From PEM, a JWK or a key set. `kid` picks one of several.
    pub fn read(bytes: Vec<u8>, kid: Option<&str>, algorithm: Option<&str>) -> Result<Self, PublicKeyError> {
        let mut keys = public_set(bytes)?.keys;
        keys.retain(|jwk| jwk.may_verify());
        if let Some(kid) = kid.filter(|_| keys.len() > 1) {
            keys.retain(|jwk| jwk.answers_to(kid));
        }
        let jwk = keys.pop().ok_or(PublicKeyError::NoKey)?;
        let (key, _) = jwk.material.map_err(|_| PublicKeyError::NoKey)?;
        let algorithm = algorithm.or(jwk.algorithm.as_deref());
        let unsuited = || PublicKeyError::Algorithm(algorithm.unwrap_or_default().to_owned());
        if keys.is_empty() {
            Self::new(key, algorithm, jwk.kid.as_deref()).ok_or_else(unsuited)
        } else {
            Err(PublicKeyError::Several)
        }
    }
}

/// The text of a key set with `key` added. The rest of an existing set stays as it is.
pub fn key_set_with(existing: Option<Vec<u8>>, public: &PublicHalf, kid: &str) -> Result<String, PublicKeyError> {
    let set = KeySet::supplied(existing.unwrap_or_else(|| b"{\n  \"keys\": []\n}\n".to_vec()))?;
    if set.keys.iter().any(|other| other.answers_to(kid)) {
        return Err(PublicKeyError::KidTaken(kid.to_owned()));
    }
    let text = encoding::decode_lossy(set.bytes());
    let root = json::parse(&text).map_err(KeySetError::Json)?;
    let old_keys = root.get("keys").ok_or(KeySetError::NoKeys)?;

    let labels = [("kid", kid.to_owned()), ("use", "sig".to_owned()), ("alg", public.algorithm.to_string())];
    let jwk = Piece::object(
        labels.into_iter().chain(public.key.jwk_members()).map(|(name, value)| (name, Piece::from(&*value))),
    );
    let keys = Piece::Array(old_keys.items().iter().map(Piece::from).chain([jwk]).collect());
    let updated = json::with_member(&text, &root, "keys", keys);
    KeySet::supplied(updated.clone().into_bytes())?;
    Ok(updated)
}

/// The keys of a JWK Set, a single JWK, or a PEM public key, as far as they are valid `now`.
pub fn read_public_keys(bytes: Vec<u8>, now: Timestamp) -> Result<Vec<PublicKey>, PublicKeyError> {
    let current = public_set(bytes)?.keys.into_iter().filter(|jwk| jwk.may_verify() && jwk.withdrawal(now).is_none());
    let keys: Vec<PublicKey> = current.filter_map(|jwk| Some(jwk.material.ok()?.0)).collect();
    if keys.is_empty() { Err(PublicKeyError::NoKey) } else { Ok(keys) }
}

fn public_set(bytes: Vec<u8>) -> Result<KeySet, PublicKeyError> {
    if encoding::decode_lossy(&bytes).contains("PRIVATE KEY-----") {
        return Err(PublicKeyError::Private);
    }
    Ok(KeySet::supplied(bytes)?)
}
