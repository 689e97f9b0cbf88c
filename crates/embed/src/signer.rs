//! Signing, for a server that signs the card which it serves.

use crate::error::contained;
use crate::options::{Contents, Options};
use crate::{Error, Language};
use a2a_evidence_core::limits;
use a2a_evidence_core::publish::{self, KeyType, PrivateKey, SignError, Signer as _};
use a2a_evidence_core::signature::check_jku;

pub struct Signer {
    key: PrivateKey,
    pub kid: String,
    jku: Option<String>,
    /// The text of the public key set.
    pub jwks: String,
    language: Language,
}

pub struct SignedCard {
    pub text: String,
    /// Who will refuse it, and why.
    pub warnings: Vec<String>,
}

/// A new private key, in PEM.
pub fn generate_key(algorithm: &str) -> Result<String, Error> {
    contained(|| match algorithm {
        "ES256" => Ok(PrivateKey::generate(KeyType::Es256)),
        "EdDSA" | "Ed25519" => Ok(PrivateKey::generate(KeyType::EdDsa)),
        _ => Err(Error::Value("the algorithm must be ES256 or EdDSA".to_owned())),
    })
}

impl Signer {
    /// `options` is a JSON object with `key`, and perhaps `passphrase`, `kid` and `jku`.
    pub fn new(options: &str, language: Language) -> Result<Self, Error> {
        contained(|| {
            let mut options = Options::parse(options, language)?;
            let pem = options.take("key", "a private key, as the text of PEM or a JWK")?.map(Contents::into_bytes);
            let pem =
                pem.ok_or_else(|| Error::Type("`key` must be a private key, as the text of PEM or a JWK".to_owned()))?;
            let key = PrivateKey::read(&pem, options.text("passphrase")?.as_deref())
                .map_err(|why| options.unusable("key", why))?;
            let kid = options.text("kid")?.unwrap_or_else(|| key.public().kid.clone());
            let jku = options.text("jku")?;
            jku.as_deref().map(|jku| check_jku(jku, None)).transpose().map_err(Error::Value)?;
            let jwks = publish::key_set_with(None, key.public(), &kid).map_err(|why| options.unusable("kid", why))?;
            options.finish().map(|()| Self { key, kid, jku, jwks, language })
        })
    }

    pub fn sign(&self, card: &[u8]) -> Result<SignedCard, Error> {
        contained(|| {
            let signed = match card.len() {
                ..=limits::DOCUMENT_BYTES => publish::sign(card, &self.key, &self.kid, self.jku.as_deref()),
                _ => Err(SignError::TooLarge),
            };
            let signed = signed.map_err(|why| Error::Value(format!("cannot sign the card: {why}")))?;
            let reworded = |warning: String| self.language.wording().apply(&warning).into_owned();
            Ok(SignedCard { warnings: signed.warnings().map(reworded).collect(), text: signed.text })
        })
    }
}
