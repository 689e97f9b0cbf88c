//! A JWK Set, a DID document or PEM, read key by key so that one bad key does not spoil the rest.

use super::{Algorithm, PublicKey, did, pem};
use crate::json::{self, Json, ParseError, Value};
use crate::report::Code;
use crate::secrets::PRIVATE_JWK_MEMBERS;
use crate::text::quote;
use crate::{encoding, limits};
use jiff::Timestamp;

/// Public keys.
#[derive(Debug)]
pub struct KeySet {
    bytes: Vec<u8>,
    /// Its entries, usable or not.
    pub(crate) keys: Vec<Jwk>,
}

/// Which `kid`s a key answers to besides its own.
#[derive(Debug, PartialEq)]
enum Naming {
    Jwk,
    Did(Vec<String>),
    /// PEM has no names, so any.
    Pem,
}

#[derive(Debug)]
pub struct Jwk {
    pub kid: Option<String>,
    /// The key with its thumbprint, or why it is malformed or weak.
    pub material: Result<(PublicKey, String), String>,
    pub is_private: bool,
    /// Whether its `use`, `key_ops` and the like let it check signatures.
    purpose: Result<(), String>,
    canonical: Vec<u8>,
    pub algorithm: Option<String>,
    /// `exp`, `nbf` and `revoked`, as OpenID Federation adds them to a JWK.
    expires: Option<f64>,
    not_before: Option<f64>,
    is_revoked: bool,
    naming: Naming,
}

/// Why bytes are no usable key set.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeySetError {
    /// They are not strict JSON.
    #[error("it is not valid JSON: {0}")]
    Json(ParseError),
    /// They are PEM without a usable public key.
    #[error("it is PEM, but holds no usable `PUBLIC KEY`; for a certificate, run `openssl x509 -pubkey -noout`")]
    Pem,
    /// They hold no keys.
    #[error("it has no `keys` array")]
    NoKeys,
    /// They hold this many, which is past the limit.
    #[error("it has {0} keys; the limit is {limit}", limit = limits::KEYS)]
    TooManyKeys(usize),
    /// This entry is a private key.
    #[error("key {0} holds private or symmetric material; supply public keys only")]
    Private(usize),
}

impl KeySet {
    /// A set as a server published it.
    pub fn fetched(bytes: Vec<u8>) -> Result<Self, KeySetError> {
        let keys = read_keys(&bytes, false)?;
        Ok(Self { bytes, keys })
    }

    /// Keys that the user trusts: a JWK Set, one JWK, a DID document, or public keys in PEM.
    pub fn supplied(bytes: Vec<u8>) -> Result<Self, KeySetError> {
        let keys = read_keys(&bytes, true)?;
        match keys.iter().position(|key| key.is_private) {
            Some(index) => Err(KeySetError::Private(index + 1)),
            None => Ok(Self { bytes, keys }),
        }
    }

    /// The same keys, written so that layout and order leave no trace.
    pub(crate) fn normalised(mut self) -> Self {
        if !self.is_of_jwks() {
            let text = encoding::decode_lossy(&self.bytes);
            let lines = || text.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n").into_bytes();
            self.bytes = json::parse(&text).map_or_else(|_| lines(), |document| document.to_jcs());
            return self;
        }
        self.keys.sort_by(|a, b| a.canonical.cmp(&b.canonical));
        self.keys.dedup_by(|a, b| a.canonical == b.canonical);
        let keys: Vec<&[u8]> = self.keys.iter().map(|key| &key.canonical[..]).collect();
        self.bytes = [br#"{"keys":["#, &keys.join(&b',')[..], b"]}"].concat();
        self
    }

    pub(crate) fn is_of_jwks(&self) -> bool {
        self.keys.iter().all(|key| key.naming == Naming::Jwk)
    }

    /// How many keys it has, usable or not.
    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// The document that it was read from.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The entries that give away a private key.
    pub(crate) fn private_keys(&self) -> impl Iterator<Item = &Jwk> {
        self.keys.iter().filter(|key| key.is_private)
    }
}

fn read_keys(bytes: &[u8], may_be_single: bool) -> Result<Vec<Jwk>, KeySetError> {
    let text = json::decode(bytes).map_err(KeySetError::Json)?;
    if text.contains("-----BEGIN") && !text.trim_start().starts_with(['{', '[']) {
        return if may_be_single { read_pem(&text) } else { Err(KeySetError::NoKeys) };
    }
    let root = json::parse(&text).map_err(KeySetError::Json)?;
    if did::is_document(&root) {
        return match did::signing_methods(&root) {
            _ if let Some(leaked) = leaked_keys(&root) => Ok(leaked),
            methods if methods.is_empty() => Err(KeySetError::NoKeys),
            methods if methods.len() > limits::KEYS => Err(KeySetError::TooManyKeys(methods.len())),
            methods => Ok(methods.into_iter().map(|method| Jwk::of_method(&root, method)).collect()),
        };
    }
    let keys = match root.get("keys") {
        Some(keys) if keys.is_array() => keys.items(),
        None if may_be_single && root.get("kty").is_some() => std::slice::from_ref(&root),
        _ => return leaked_keys(&root).ok_or(KeySetError::NoKeys),
    };
    if keys.len() > limits::KEYS {
        return leaked_keys(&root).ok_or(KeySetError::TooManyKeys(keys.len()));
    }
    Ok(keys.iter().map(Jwk::read).collect())
}

fn read_pem(text: &str) -> Result<Vec<Jwk>, KeySetError> {
    match pem::public_keys(text) {
        _ if text.contains("PRIVATE KEY-----") => Err(KeySetError::Private(1)),
        keys if keys.is_empty() => Err(KeySetError::Pem),
        keys if keys.len() > limits::KEYS => Err(KeySetError::TooManyKeys(keys.len())),
        keys => Ok(keys.into_iter().map(|key| Jwk::bare(Ok(key), Naming::Pem)).collect()),
    }
}

/// The private keys in a document that is no usable set. None can be used, but all are public.
fn leaked_keys(root: &Json) -> Option<Vec<Jwk>> {
    let mut leaked = Vec::new();
    root.each_value(&mut |_, node| {
        if leaked.len() < limits::KEYS && node.get("kty").is_some() && has_private_member(node) {
            leaked.push(Jwk::read(node));
        }
    });
    Some(leaked).filter(|leaked| !leaked.is_empty())
}

fn has_private_member(jwk: &Json) -> bool {
    PRIVATE_JWK_MEMBERS.iter().any(|name| jwk.get_set(name).is_some_and(|value| !value.is_empty()))
}

impl Jwk {
    fn bare(key: Result<PublicKey, String>, naming: Naming) -> Self {
        let material = key.map(|key| {
            let thumbprint = key.thumbprint();
            (key, thumbprint)
        });
        Self {
            kid: None,
            material,
            is_private: false,
            purpose: Ok(()),
            canonical: Vec::new(),
            algorithm: None,
            expires: None,
            not_before: None,
            is_revoked: false,
            naming,
        }
    }

    fn of_method(document: &Json, method: &Json) -> Self {
        let names = did::names_of(document, method);
        let mut key =
            method.get("publicKeyJwk").map_or_else(|| Self::bare(did::multibase_key(method), Naming::Jwk), Self::read);
        key.kid.get_or_insert_with(|| names[0].clone());
        key.is_revoked |= method.get_set("revoked").is_some();
        if let Some(end) = method.get_str("expires") {
            key.expires = Some(end.parse::<Timestamp>().map_or(0.0, |end| end.as_second() as f64));
        }
        Self { naming: Naming::Did(names), ..key }
    }

    fn read(jwk: &Json) -> Self {
        Self {
            kid: jwk.get_str("kid").map(str::to_owned),
            is_private: has_private_member(jwk),
            purpose: check_metadata(jwk),
            canonical: jwk.to_jcs(),
            algorithm: jwk.get_str("alg").map(str::to_owned),
            expires: jwk.get("exp").and_then(Json::as_f64),
            not_before: jwk.get("nbf").and_then(Json::as_f64),
            is_revoked: jwk.get_set("revoked").is_some_and(|mark| !matches!(mark.value, Value::Bool(false))),
            ..Self::bare(PublicKey::from_jwk(jwk), Naming::Jwk)
        }
    }

    pub fn thumbprint(&self) -> Option<&str> {
        self.material.as_ref().ok().map(|(_, thumbprint)| thumbprint.as_str())
    }

    /// Whether this entry is about the same key as `other`. One without its public members has only its `kid`.
    pub fn is_same_key(&self, other: &Jwk) -> bool {
        self.thumbprint().map_or(self.kid.is_some() && self.kid == other.kid, |own| Some(own) == other.thumbprint())
    }

    pub fn may_verify(&self) -> bool {
        self.purpose.is_ok()
    }

    /// A key without a `kid` answers to its thumbprint.
    pub fn answers_to(&self, kid: &str) -> bool {
        match &self.naming {
            Naming::Jwk => self.kid.as_deref().or(self.thumbprint()) == Some(kid),
            Naming::Did(names) => {
                names.iter().chain(&self.kid).any(|name| name == kid) || self.thumbprint() == Some(kid)
            }
            Naming::Pem => true,
        }
    }

    /// The key and its thumbprint, if it may check this algorithm.
    pub fn for_algorithm(&self, algorithm: Algorithm) -> Result<(&PublicKey, &str), String> {
        self.purpose.clone()?;
        let (key, thumbprint) = self.material.as_ref().map_err(String::clone)?;
        match &self.algorithm {
            Some(own) if Algorithm::from_name(own) != Some(algorithm) => {
                Err(format!("it is for {}, not {algorithm}", quote(own)))
            }
            _ if !key.suits(algorithm) => Err(format!("its type does not suit {algorithm}")),
            _ => Ok((key, thumbprint)),
        }
    }

    /// How the key's own set withdraws it at this time, if it does.
    pub fn withdrawal(&self, now: Timestamp) -> Option<(Code, &'static str)> {
        let now = now.as_second() as f64;
        if self.is_revoked {
            Some((Code::KeyRevoked, "is marked as revoked"))
        } else if self.expires.is_some_and(|end| end <= now) {
            Some((Code::KeyExpired, "has expired"))
        } else if self.not_before.is_some_and(|start| now < start) {
            Some((Code::KeyNotYetValid, "is not valid yet"))
        } else {
            None
        }
    }
}

fn check_metadata(jwk: &Json) -> Result<(), String> {
    let is_verify = |operation: &Json| operation.as_str() == Some("verify");
    let check = |name: &str, holds: &dyn Fn(&Json) -> bool, demand: &str| match jwk.get_set(name) {
        Some(value) if !holds(value) => Err(format!("its `{name}` {demand}")),
        _ => Ok(()),
    };
    check("use", &|usage| usage.as_str() == Some("sig"), "is not `sig`")?;
    check("key_ops", &|operations| operations.items().iter().any(is_verify), "lacks `verify`")?;
    check("alg", &|name| name.as_str().is_some(), "is not a string")?;
    check("exp", &|time| time.as_f64().is_some(), "is not a number of seconds")?;
    check("nbf", &|time| time.as_f64().is_some(), "is not a number of seconds")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(list: &str) -> Vec<Jwk> {
        KeySet::fetched(format!(r#"{{"keys": [{list}]}}"#).into_bytes()).unwrap().keys
    }

    #[test]
    fn a_key_is_valid_from_nbf_until_just_before_exp() {
        let key = &keys(r#"{"nbf": 10, "exp": 20}"#)[0];
        let is_valid = |second| key.withdrawal(Timestamp::from_second(second).unwrap()).is_none();
        assert_eq!([9, 10, 19, 20].map(is_valid), [false, true, true, false]);
    }

    #[test]
    fn an_entry_without_a_key_speaks_only_for_its_own_kid() {
        let keys = keys(r#"{"kid": "a"}, {"kid": "a"}, {"kid": "b"}, {}, {}"#);
        assert_eq!(
            [(0, 1), (0, 2), (3, 4)].map(|(one, other)| keys[one].is_same_key(&keys[other])),
            [true, false, false]
        );
    }

    #[test]
    fn refusals_say_what_is_wrong() {
        let refusal = |text: &str| KeySet::supplied(text.into()).unwrap_err().to_string();
        assert!(refusal(r#"{"keys": {"kid": "a"}}"#).contains("no `keys` array"));
        assert!(refusal(r#"{"keys": [{}, {"d": "AA"}]}"#).starts_with("key 2 "));
    }
}
