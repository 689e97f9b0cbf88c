//! Public keys as files: the key set that a publisher serves, and a verifier's copy.

use super::PrivateKey;
use super::private_key::{CURVES, EC_PUBLIC_KEY};
use crate::advice::Advice;
use crate::encoding;
use crate::json::{self, Json, Member, Value};
use crate::signature::{KeySet, KeySetError, PublicKey};
use crate::text::quote;
use jiff::Timestamp;
use rustls_pki_types::SubjectPublicKeyInfoDer;
use rustls_pki_types::pem::PemObject;
use x509_cert::der::Decode;
use x509_cert::der::asn1::{ObjectIdentifier, UintRef};
use x509_cert::spki::SubjectPublicKeyInfoRef;

const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");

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
    let text = encoding::decode_lossy(&bytes);
    let keys: Vec<PublicKey> = if text.contains("PRIVATE KEY-----") {
        return Err(PublicKeyError::Private);
    } else if text.contains("-----BEGIN") {
        SubjectPublicKeyInfoDer::pem_slice_iter(text.as_bytes()).filter_map(|der| from_spki(&der.ok()?)).collect()
    } else {
        let current =
            KeySet::supplied(bytes)?.keys.into_iter().filter(|jwk| jwk.may_verify() && jwk.withdrawal(now).is_none());
        current.filter_map(|jwk| Some(jwk.material.ok()?.0)).collect()
    };
    if keys.is_empty() { Err(PublicKeyError::NoKey) } else { Ok(keys) }
}

fn from_spki(der: &[u8]) -> Option<PublicKey> {
    let info = SubjectPublicKeyInfoRef::from_der(der).ok()?;
    let bits = info.subject_public_key.as_bytes()?;
    match info.algorithm.oid {
        ED25519 => PublicKey::ed25519(bits.to_vec()).ok(),
        RSA => match Vec::<UintRef>::from_der(bits).ok()?[..] {
            [n, e] => PublicKey::rsa(n.as_bytes(), e.as_bytes()).ok(),
            _ => None,
        },
        EC_PUBLIC_KEY => {
            let (curve, ..) = CURVES.iter().find(|(_, oid, ..)| info.algorithm.parameters_oid() == Ok(*oid))?;
            Some(PublicKey::Ec { curve: *curve, point: bits.to_vec() })
        }
        _ => None,
    }
}
