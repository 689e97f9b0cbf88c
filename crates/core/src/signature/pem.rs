//! Public keys in PEM.

use super::key::{Curve, PublicKey};
use rustls_pki_types::SubjectPublicKeyInfoDer;
use rustls_pki_types::pem::PemObject;
use x509_cert::der::Decode;
use x509_cert::der::asn1::{ObjectIdentifier, UintRef};
use x509_cert::spki::SubjectPublicKeyInfoRef;

const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
pub const EC_PUBLIC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
pub const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
pub const P384: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.34");
const P521: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.35");

/// The usable keys among the text's `PUBLIC KEY` blocks.
pub fn public_keys(text: &str) -> Vec<PublicKey> {
    SubjectPublicKeyInfoDer::pem_slice_iter(text.as_bytes()).filter_map(|der| from_spki(&der.ok()?)).collect()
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
            let (curve, length) = match info.algorithm.parameters_oid().ok()? {
                P256 => (Curve::P256, 65),
                P384 => (Curve::P384, 97),
                P521 => (Curve::P521, 133),
                _ => return None,
            };
            (bits.len() == length && bits[0] == 4).then(|| PublicKey::Ec { curve, point: bits.to_vec() })
        }
        _ => None,
    }
}
