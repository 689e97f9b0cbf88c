//! Whatever can sign: a key in memory, or a service that holds one.

use super::PublicHalf;
use crate::signature::Algorithm;

pub trait Signer: Send + Sync {
    fn public(&self) -> &PublicHalf;

    /// Under the public half's algorithm. ECDSA may be in either form.
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SignerError>;

    /// The same RSA key under another padding, if it is at hand.
    fn sign_as(&self, _algorithm: Algorithm, _message: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SignerError {
    #[error("{0}")]
    Failed(String),
    #[error("the signer's {bytes} bytes are no {algorithm} signature by that public key; {hint}")]
    Mismatch { bytes: usize, algorithm: String, hint: &'static str },
}

/// A signature in the form of JWS, which is known to hold.
pub fn checked_signature(signer: &dyn Signer, message: &[u8]) -> Result<Vec<u8>, SignerError> {
    let (PublicHalf { key, algorithm, .. }, given) = (signer.public(), signer.sign(message)?);
    let mut forms = key.signature_from_der(&given).into_iter().chain([given.clone()]);
    forms.find(|signature| key.verifies(*algorithm, message, signature)).ok_or_else(|| {
        let hint = match given.is_ascii() {
            true => "they are text, so decode them from base64 or hexadecimal",
            false => "check the key and the algorithm, and that the input is hashed exactly once",
        };
        SignerError::Mismatch { bytes: given.len(), algorithm: algorithm.to_string(), hint }
    })
}
