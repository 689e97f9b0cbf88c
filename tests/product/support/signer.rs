//! Signs with josekit, on OpenSSL, so that no test checks our cryptography against itself.

use super::{Value, json, patched};
use base64::Engine;
use josekit::jwk::Jwk;
use josekit::jwk::alg::ec::EcCurve;
use josekit::jwk::alg::ed::EdCurve;
use josekit::jws::{self, JwsSigner};
use std::sync::LazyLock;

static RSA_KEY: LazyLock<Jwk> = LazyLock::new(|| Jwk::generate_rsa_key(2048).unwrap());

pub fn base64url(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes)
}

pub struct Signer {
    pub private: Jwk,
    alg: &'static str,
    kid: &'static str,
}

impl Signer {
    pub fn es256() -> Self {
        Self::new("ES256", "k1")
    }

    pub fn new(alg: &'static str, kid: &'static str) -> Self {
        let private = match alg {
            "ES256" => Jwk::generate_ec_key(EcCurve::P256).unwrap(),
            "ES384" => Jwk::generate_ec_key(EcCurve::P384).unwrap(),
            "ES512" => Jwk::generate_ec_key(EcCurve::P521).unwrap(),
            "EdDSA" | "Ed25519" => Jwk::generate_ed_key(EdCurve::Ed25519).unwrap(),
            _ => RSA_KEY.clone(),
        };
        Self { private, alg, kid }
    }

    pub fn jwk(&self) -> Value {
        patched(json!(self.private.to_public_key().unwrap()), json!({"kid": self.kid}))
    }

    pub fn private_jwk(&self) -> Value {
        patched(json!(self.private), json!({"kid": self.kid}))
    }

    pub fn thumbprint(&self) -> String {
        use sha2::Digest;
        let members = patched(self.jwk(), json!({"kid": null, "use": null, "alg": null}));
        base64url(sha2::Sha256::digest(serde_json_canonicalizer::to_vec(&members).unwrap()))
    }

    /// Adds a signature over the card's plain RFC 8785 form. `header` changes the usual parameters.
    pub fn sign(&self, card: Value, header: Value) -> Value {
        let payload = patched(card.clone(), json!({"signatures": null}));
        self.sign_as(card, &payload, header)
    }

    /// Adds to `card` a signature over `payload`.
    pub fn sign_as(&self, mut card: Value, payload: &Value, header: Value) -> Value {
        let header = patched(json!({"alg": self.alg, "kid": self.kid, "typ": "JOSE"}), header);
        let mut signatures = card["signatures"].as_array().cloned().unwrap_or_default();
        signatures.push(self.entry(&header.to_string(), payload));
        card["signatures"] = signatures.into();
        card
    }

    pub fn entry(&self, header: &str, payload: &Value) -> Value {
        self.entry_over(header, &serde_json_canonicalizer::to_vec(payload).unwrap())
    }

    pub fn entry_over(&self, header: &str, payload: &[u8]) -> Value {
        let protected = base64url(header);
        let input = format!("{protected}.{}", base64url(payload));
        json!({"protected": protected, "signature": base64url(self.signer().sign(input.as_bytes()).unwrap())})
    }

    fn signer(&self) -> Box<dyn JwsSigner> {
        let key = &self.private;
        match self.alg {
            "ES256" => Box::new(jws::ES256.signer_from_jwk(key).unwrap()),
            "ES384" => Box::new(jws::ES384.signer_from_jwk(key).unwrap()),
            "ES512" => Box::new(jws::ES512.signer_from_jwk(key).unwrap()),
            "RS256" => Box::new(jws::RS256.signer_from_jwk(key).unwrap()),
            "RS384" => Box::new(jws::RS384.signer_from_jwk(key).unwrap()),
            "RS512" => Box::new(jws::RS512.signer_from_jwk(key).unwrap()),
            "PS256" => Box::new(jws::PS256.signer_from_jwk(key).unwrap()),
            "PS384" => Box::new(jws::PS384.signer_from_jwk(key).unwrap()),
            "PS512" => Box::new(jws::PS512.signer_from_jwk(key).unwrap()),
            _ => Box::new(jws::EdDSA.signer_from_jwk(key).unwrap()),
        }
    }
}
