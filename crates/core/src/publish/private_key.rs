//! A signing key. Nothing here can print or serialise one, except `generate`.

use crate::advice::Advice;
use crate::encoding;
use crate::signature::pem::{EC_PUBLIC_KEY, P256, P384};
use crate::signature::{Algorithm, Curve, PublicKey};
use ring::rand::{SecureRandom, SystemRandom};
use ring::signature::*;
use x509_cert::der::asn1::{AnyRef, ObjectIdentifier, OctetStringRef};
use x509_cert::der::pem::{self, LineEnding};
use x509_cert::der::{Encode, Tag};

/// Each curve that can sign: its identifier, and its JWS and DER signature schemes.
pub static CURVES: [(Curve, ObjectIdentifier, &EcdsaSigningAlgorithm, &EcdsaSigningAlgorithm); 2] = [
    (Curve::P256, P256, &ECDSA_P256_SHA256_FIXED_SIGNING, &ECDSA_P256_SHA256_ASN1_SIGNING),
    (Curve::P384, P384, &ECDSA_P384_SHA384_FIXED_SIGNING, &ECDSA_P384_SHA384_ASN1_SIGNING),
];

/// PKCS#8 version 1 up to an Ed25519 seed (RFC 8410). ring writes version 2, which OpenSSL 3.0 cannot read.
const ED25519_PKCS8_START: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    Es256,
    EdDsa,
}

pub struct PrivateKey {
    pair: Pair,
    public: PublicKey,
}

enum Pair {
    Ec { for_jws: Box<EcdsaKeyPair>, for_envelopes: Box<EcdsaKeyPair> },
    Ed25519(Ed25519KeyPair),
    Rsa(RsaKeyPair),
}

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("it is encrypted; decrypt it with `openssl pkey -in KEY -out PLAIN.pem`")]
    Encrypted,
    #[error("it is a public key or a certificate; the private key is needed")]
    Public,
    #[error("it is an OpenSSH key; {}", Advice::MakeKey)]
    OpenSsh,
    #[error("it holds no PEM private key, or a damaged one; {}", Advice::MakeKey)]
    NotPem,
    #[error("it is not a P-256, P-384, Ed25519 or 2048- to 4096-bit RSA key")]
    Unsupported,
}

impl PrivateKey {
    /// A new key, as PKCS#8 PEM.
    pub fn generate(key_type: KeyType) -> String {
        let random = SystemRandom::new();
        let der = match key_type {
            KeyType::Es256 => {
                EcdsaKeyPair::generate_pkcs8(CURVES[0].2, &random).map(|document| document.as_ref().to_vec())
            }
            KeyType::EdDsa => {
                let mut seed = [0; 32];
                random.fill(&mut seed).map(|()| [&ED25519_PKCS8_START[..], &seed].concat())
            }
        };
        pem::encode_string("PRIVATE KEY", LineEnding::LF, &der.expect("the system has randomness"))
            .expect("a key fits in PEM")
    }

    /// Reads PKCS#8, or OpenSSL's older EC and RSA forms.
    pub fn from_pem(bytes: &[u8]) -> std::result::Result<Self, KeyError> {
        use rustls_pki_types::PrivateKeyDer;
        use rustls_pki_types::pem::PemObject;
        let text = encoding::decode_lossy(bytes);
        let key = match PrivateKeyDer::from_pem_slice(text.as_bytes()) {
            _ if text.contains("ENCRYPTED PRIVATE KEY") || text.contains("4,ENCRYPTED") => {
                return Err(KeyError::Encrypted);
            }
            Ok(PrivateKeyDer::Pkcs8(der)) => Self::from_pkcs8(der.secret_pkcs8_der()),
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok().and_then(Self::rsa),
            Ok(PrivateKeyDer::Sec1(der)) => CURVES
                .iter()
                .find_map(|(_, curve, ..)| Self::from_pkcs8(&sec1_as_pkcs8(der.secret_sec1_der(), *curve).ok()?)),
            _ if text.contains("BEGIN OPENSSH") => return Err(KeyError::OpenSsh),
            _ if ["PUBLIC KEY-", "CERTIFICATE-", "\"keys\""].iter().any(|sign| text.contains(sign)) => {
                return Err(KeyError::Public);
            }
            _ => return Err(KeyError::NotPem),
        };
        key.ok_or(KeyError::Unsupported)
    }

    fn from_pkcs8(der: &[u8]) -> Option<Self> {
        let on_curve = CURVES.iter().find_map(|&(curve, _, fixed, asn1)| {
            let load = |scheme| EcdsaKeyPair::from_pkcs8(scheme, der, &SystemRandom::new()).ok().map(Box::new);
            let (for_jws, for_envelopes) = (load(fixed)?, load(asn1)?);
            let public = PublicKey::Ec { curve, point: for_jws.public_key().as_ref().to_vec() };
            Some(Self { pair: Pair::Ec { for_jws, for_envelopes }, public })
        });
        let ed25519 = || {
            let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(der).ok()?;
            Some(Self { public: PublicKey::Ed25519(pair.public_key().as_ref().to_vec()), pair: Pair::Ed25519(pair) })
        };
        on_curve.or_else(ed25519).or_else(|| Self::rsa(RsaKeyPair::from_pkcs8(der).ok()?))
    }

    fn rsa(pair: RsaKeyPair) -> Option<Self> {
        let components = RsaPublicKeyComponents::<Vec<u8>>::from(pair.public());
        Some(Self { public: PublicKey::rsa(&components.n, &components.e).ok()?, pair: Pair::Rsa(pair) })
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    pub fn algorithm(&self) -> Algorithm {
        match self.public {
            PublicKey::Ec { curve: Curve::P256, .. } => Algorithm::ES256,
            PublicKey::Ec { .. } => Algorithm::ES384,
            PublicKey::Ed25519(_) => Algorithm::EdDSA,
            PublicKey::Rsa { .. } => Algorithm::RS256,
        }
    }

    pub fn sign_jws(&self, message: &[u8]) -> Vec<u8> {
        self.sign(message, false)
    }

    /// As in-toto's tools expect: ECDSA in DER, and RSA with PSS.
    pub fn sign_envelope(&self, message: &[u8]) -> Vec<u8> {
        self.sign(message, true)
    }

    fn sign(&self, message: &[u8], is_envelope: bool) -> Vec<u8> {
        let random = SystemRandom::new();
        let signature = match &self.pair {
            Pair::Ec { for_jws, for_envelopes } => (if is_envelope { for_envelopes } else { for_jws })
                .sign(&random, message)
                .map(|signature| signature.as_ref().to_vec()),
            Pair::Ed25519(pair) => Ok(pair.sign(message).as_ref().to_vec()),
            Pair::Rsa(pair) => {
                let padding: &dyn RsaEncoding = if is_envelope { &RSA_PSS_SHA256 } else { &RSA_PKCS1_SHA256 };
                let mut signature = vec![0; pair.public().modulus_len()];
                pair.sign(padding, &random, message, &mut signature).map(|()| signature)
            }
        };
        // An empty signature verifies nowhere, so the caller's own check reports a corrupt key.
        signature.unwrap_or_default()
    }
}

fn sec1_as_pkcs8(sec1: &[u8], curve: ObjectIdentifier) -> x509_cert::der::Result<Vec<u8>> {
    let fields = [0_u8.to_der()?, [EC_PUBLIC_KEY, curve].to_der()?, OctetStringRef::new(sec1)?.to_der()?].concat();
    AnyRef::new(Tag::Sequence, &fields)?.to_der()
}
