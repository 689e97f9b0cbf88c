//! A signing key. Nothing here can print or serialise one, except `generate`.

use super::{PublicHalf, Signer, SignerError};
use crate::advice::Advice;
use crate::encoding;
use crate::json::{self, Json};
use crate::signature::pem::{EC_PUBLIC_KEY, P256, P384};
use crate::signature::{Algorithm, Curve, PublicKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT;
use ring::rand::{SecureRandom, SystemRandom};
use ring::rsa::KeyPairComponents;
use ring::signature::*;
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use x509_cert::der::asn1::{AnyRef, ObjectIdentifier, OctetStringRef};
use x509_cert::der::pem::{self, LineEnding};
use x509_cert::der::{Decode, Encode, Tag};

/// Each curve that can sign.
static CURVES: [(Curve, ObjectIdentifier, &EcdsaSigningAlgorithm); 2] =
    [(Curve::P256, P256, &ECDSA_P256_SHA256_FIXED_SIGNING), (Curve::P384, P384, &ECDSA_P384_SHA384_FIXED_SIGNING)];

/// PKCS#8 version 1 up to an Ed25519 seed (RFC 8410). ring writes version 2, which OpenSSL 3.0 cannot read.
const ED25519_PKCS8_START: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    Es256,
    EdDsa,
}

pub struct PrivateKey {
    pair: Pair,
    public: PublicHalf,
}

enum Pair {
    Ec(Curve, Box<EcdsaKeyPair>),
    Ed25519(Ed25519KeyPair),
    Rsa(RsaKeyPair),
}

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("it is encrypted; {}", Advice::GivePassphrase)]
    Encrypted,
    #[error("the passphrase does not open it")]
    WrongPassphrase,
    #[error("its encryption is not PBES2 with AES; convert it with `openssl pkcs8 -topk8 -in KEY -out NEW.pem`")]
    OldEncryption,
    #[error("it is a public key or a certificate; the private key is needed")]
    Public,
    #[error("it is an OpenSSH key; {}", Advice::MakeKey)]
    OpenSsh,
    #[error("it holds no private key as PEM or a JWK, or a damaged one; {}", Advice::MakeKey)]
    NoKey,
    #[error("it holds several private keys; keep the one to sign with")]
    Several,
    #[error("it is not a whole P-256, P-384, Ed25519 or 2048- to 4096-bit RSA key for signing")]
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

    /// Reads a JWK, PKCS#8 that may be encrypted, or OpenSSL's older EC and RSA forms.
    pub fn read(bytes: &[u8], passphrase: Option<&str>) -> std::result::Result<Self, KeyError> {
        let text = encoding::decode_lossy(bytes);
        if let Ok(root) = json::parse(&text) {
            return Self::from_json(&root);
        }
        let pair = match PrivateKeyDer::from_pem_slice(text.as_bytes()) {
            _ if text.contains("4,ENCRYPTED") => return Err(KeyError::OldEncryption),
            _ if text.contains("ENCRYPTED PRIVATE KEY") => decrypt(&text, passphrase.ok_or(KeyError::Encrypted)?)?,
            Ok(PrivateKeyDer::Pkcs8(der)) => Pair::from_pkcs8(der.secret_pkcs8_der()),
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok().map(Pair::Rsa),
            Ok(PrivateKeyDer::Sec1(der)) => CURVES
                .iter()
                .find_map(|(_, curve, _)| Pair::from_pkcs8(&sec1_as_pkcs8(der.secret_sec1_der(), *curve).ok()?)),
            _ if text.contains("BEGIN OPENSSH") => return Err(KeyError::OpenSsh),
            _ if ["PUBLIC KEY-", "CERTIFICATE-"].iter().any(|sign| text.contains(sign)) => {
                return Err(KeyError::Public);
            }
            _ => return Err(KeyError::NoKey),
        };
        pair.and_then(|pair| Some(Self { public: PublicHalf::new(pair.public_key()?, None, None)?, pair }))
            .ok_or(KeyError::Unsupported)
    }

    /// One JWK, or a set with one private key.
    fn from_json(root: &Json) -> std::result::Result<Self, KeyError> {
        let keys = root.get("keys").map_or(std::slice::from_ref(root), Json::items);
        let jwk = match keys.iter().filter(|jwk| jwk.get_set("d").is_some()).collect::<Vec<_>>()[..] {
            [only] => only,
            [] if keys.iter().any(|jwk| jwk.get_str("kty") == Some("oct")) => return Err(KeyError::Unsupported),
            [] if keys.iter().any(|jwk| jwk.get("kty").is_some()) => return Err(KeyError::Public),
            [] => return Err(KeyError::NoKey),
            _ => return Err(KeyError::Several),
        };
        let read = || {
            let key =
                PublicKey::from_jwk(jwk).ok().filter(|_| jwk.get_str("use").is_none_or(|usage| usage == "sig"))?;
            Some(Self {
                pair: Pair::from_jwk(jwk, &key)?,
                public: PublicHalf::new(key, jwk.get_str("alg"), jwk.get_str("kid"))?,
            })
        };
        read().ok_or(KeyError::Unsupported)
    }
}

impl Signer for PrivateKey {
    fn public(&self) -> &PublicHalf {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> std::result::Result<Vec<u8>, SignerError> {
        let signature = match &self.pair {
            Pair::Ec(_, pair) => {
                pair.sign(&SystemRandom::new(), message).ok().map(|signature| signature.as_ref().to_vec())
            }
            Pair::Ed25519(pair) => Some(pair.sign(message).as_ref().to_vec()),
            Pair::Rsa(_) => self.sign_as(self.public.algorithm, message),
        };
        signature.ok_or_else(|| SignerError::Failed("the key is damaged".to_owned()))
    }

    fn sign_as(&self, algorithm: Algorithm, message: &[u8]) -> Option<Vec<u8>> {
        let Pair::Rsa(pair) = &self.pair else { return None };
        let padding: &dyn RsaEncoding = match algorithm {
            Algorithm::RS384 => &RSA_PKCS1_SHA384,
            Algorithm::RS512 => &RSA_PKCS1_SHA512,
            Algorithm::PS256 => &RSA_PSS_SHA256,
            Algorithm::PS384 => &RSA_PSS_SHA384,
            Algorithm::PS512 => &RSA_PSS_SHA512,
            _ => &RSA_PKCS1_SHA256,
        };
        let mut signature = vec![0; pair.public().modulus_len()];
        pair.sign(padding, &SystemRandom::new(), message, &mut signature).ok().map(|()| signature)
    }
}

impl Pair {
    fn from_pkcs8(der: &[u8]) -> Option<Self> {
        let on_curve = |&(curve, _, scheme)| {
            Some(Self::Ec(curve, EcdsaKeyPair::from_pkcs8(scheme, der, &SystemRandom::new()).ok()?.into()))
        };
        let ed25519 = || Ed25519KeyPair::from_pkcs8_maybe_unchecked(der).ok().map(Self::Ed25519);
        CURVES.iter().find_map(on_curve).or_else(ed25519).or_else(|| RsaKeyPair::from_pkcs8(der).ok().map(Self::Rsa))
    }

    fn from_jwk(jwk: &Json, public: &PublicKey) -> Option<Self> {
        let bytes = |name| URL_SAFE_NO_PAD_INDIFFERENT.decode(jwk.get_str(name)?).ok();
        let number = |name| Some(bytes(name)?.into_iter().skip_while(|byte| *byte == 0).collect::<Vec<u8>>());
        match public {
            PublicKey::Ec { curve, point } => {
                let (.., scheme) = CURVES.iter().find(|(known, ..)| known == curve)?;
                let pair =
                    EcdsaKeyPair::from_private_key_and_public_key(scheme, &bytes("d")?, point, &SystemRandom::new());
                Some(Self::Ec(*curve, pair.ok()?.into()))
            }
            PublicKey::Ed25519(point) => {
                Ed25519KeyPair::from_seed_and_public_key(&bytes("d")?, point).ok().map(Self::Ed25519)
            }
            PublicKey::Rsa { modulus, exponent } => {
                let public_key = RsaPublicKeyComponents { n: modulus, e: exponent };
                let [d, p, q, dp, dq, qi] = ["d", "p", "q", "dp", "dq", "qi"].map(number);
                let components = KeyPairComponents { public_key, d: d?, p: p?, q: q?, dP: dp?, dQ: dq?, qInv: qi? };
                RsaKeyPair::from_components(&components).ok().map(Self::Rsa)
            }
        }
    }

    fn public_key(&self) -> Option<PublicKey> {
        match self {
            Self::Ec(curve, pair) => Some(PublicKey::Ec { curve: *curve, point: pair.public_key().as_ref().to_vec() }),
            Self::Ed25519(pair) => Some(PublicKey::Ed25519(pair.public_key().as_ref().to_vec())),
            Self::Rsa(pair) => {
                let components = RsaPublicKeyComponents::<Vec<u8>>::from(pair.public());
                PublicKey::rsa(&components.n, &components.e).ok()
            }
        }
    }
}

fn decrypt(text: &str, passphrase: &str) -> std::result::Result<Option<Pair>, KeyError> {
    // The reader of plain keys takes every layout that files have, and looks only at the label.
    let relabelled = text.replace("ENCRYPTED PRIVATE KEY", "PRIVATE KEY");
    let der = PrivateKeyDer::from_pem_slice(relabelled.as_bytes()).map_err(|_| KeyError::NoKey)?;
    let info = pkcs8::EncryptedPrivateKeyInfoRef::from_der(der.secret_der()).map_err(|_| KeyError::OldEncryption)?;
    Ok(Pair::from_pkcs8(info.decrypt(passphrase).map_err(|_| KeyError::WrongPassphrase)?.as_bytes()))
}

fn sec1_as_pkcs8(sec1: &[u8], curve: ObjectIdentifier) -> x509_cert::der::Result<Vec<u8>> {
    let fields = [0_u8.to_der()?, [EC_PUBLIC_KEY, curve].to_der()?, OctetStringRef::new(sec1)?.to_der()?].concat();
    AnyRef::new(Tag::Sequence, &fields)?.to_der()
}
