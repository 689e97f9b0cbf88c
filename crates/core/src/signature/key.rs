//! One public key: reading it from a JWK, naming it, and the cryptographic check.

use super::Algorithm;
use crate::json::Json;
use crate::text::quote;
use base64::Engine;
use base64::engine::general_purpose::{URL_SAFE_NO_PAD, URL_SAFE_NO_PAD_INDIFFERENT};
use p521::ecdsa::signature::Verifier;

use crate::digest::sha256;
use ring::{agreement, rand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PublicKey {
    /// An uncompressed SEC1 point.
    Ec {
        curve: Curve,
        point: Vec<u8>,
    },
    Ed25519(Vec<u8>),
    /// Big-endian, without leading zeros.
    Rsa {
        modulus: Vec<u8>,
        exponent: Vec<u8>,
    },
}

impl Curve {
    fn name(self) -> &'static str {
        match self {
            Curve::P256 => "P-256",
            Curve::P384 => "P-384",
            Curve::P521 => "P-521",
        }
    }

    pub(super) fn coordinate_bytes(self) -> usize {
        match self {
            Curve::P256 => 32,
            Curve::P384 => 48,
            Curve::P521 => 66,
        }
    }
}

impl PublicKey {
    /// The key of a JWK, or why it is malformed or too weak to use.
    pub fn from_jwk(jwk: &Json) -> Result<Self, String> {
        let bytes = |name: &str| {
            let text = jwk.get_str(name).ok_or_else(|| format!("it has no `{name}`"))?;
            URL_SAFE_NO_PAD_INDIFFERENT.decode(text).map_err(|_| format!("its `{name}` is not base64url"))
        };
        let curve_name = jwk.get_str("crv").unwrap_or_default();
        let unsupported = || format!("its curve {} is not supported", quote(curve_name));
        match jwk.get_str("kty").ok_or("it has no `kty`")? {
            "EC" => {
                let mut curves = [Curve::P256, Curve::P384, Curve::P521].into_iter();
                let curve = curves.find(|curve| curve.name() == curve_name).ok_or_else(unsupported)?;
                let (x, y, size) = (bytes("x")?, bytes("y")?, curve.coordinate_bytes());
                if x.len() != size || y.len() != size {
                    return Err(format!("its `x` and `y` are not {size} bytes each"));
                }
                Ok(Self::Ec { curve, point: [&[4], &x[..], &y[..]].concat() })
            }
            "OKP" if curve_name == "Ed25519" => Self::ed25519(bytes("x")?),
            "OKP" => Err(unsupported()),
            "RSA" => Self::rsa(&bytes("n")?, &bytes("e")?),
            other => Err(format!("its type {} is not supported", quote(other))),
        }
    }

    pub fn ed25519(point: Vec<u8>) -> Result<Self, String> {
        match <[u8; 32]>::try_from(&point[..]) {
            Err(_) => Err("its `x` is not 32 bytes".into()),
            Ok(encoded) if is_weak_ed25519(encoded) => Err("it is a weak point that anyone can sign for".into()),
            Ok(_) => Ok(Self::Ed25519(point)),
        }
    }

    pub fn rsa(modulus: &[u8], exponent: &[u8]) -> Result<Self, String> {
        // Some encoders add a sign byte. Removing it also keeps a revoked key's thumbprint fixed.
        let trim = |number: &[u8]| number.iter().copied().skip_while(|byte| *byte == 0).collect::<Vec<u8>>();
        let (modulus, exponent) = (trim(modulus), trim(exponent));
        let bit_length =
            |number: &[u8]| number.first().map_or(0, |first| number.len() * 8 - first.leading_zeros() as usize);
        let is_odd = |number: &[u8]| number.last().is_some_and(|byte| byte % 2 == 1);
        let bits = bit_length(&modulus);
        if !(2048..=8192).contains(&bits) {
            return Err(format!("its modulus has {bits} bits, outside 2048 to 8192"));
        }
        if !is_odd(&modulus) || !is_odd(&exponent) || !(2..=33).contains(&bit_length(&exponent)) {
            return Err("its modulus or exponent is not that of an RSA key".into());
        }
        Ok(Self::Rsa { modulus, exponent })
    }

    /// The members that RFC 7638 hashes, in its order.
    pub fn jwk_members(&self) -> Vec<(&'static str, String)> {
        let encode = |bytes: &[u8]| URL_SAFE_NO_PAD.encode(bytes);
        match self {
            Self::Ec { curve, point } => {
                let (x, y) = point[1..].split_at(curve.coordinate_bytes());
                vec![("crv", curve.name().into()), ("kty", "EC".into()), ("x", encode(x)), ("y", encode(y))]
            }
            Self::Ed25519(x) => vec![("crv", "Ed25519".into()), ("kty", "OKP".into()), ("x", encode(x))],
            Self::Rsa { modulus, exponent } => {
                vec![("e", encode(exponent)), ("kty", "RSA".into()), ("n", encode(modulus))]
            }
        }
    }

    /// The RFC 7638 SHA-256 thumbprint.
    pub fn thumbprint(&self) -> String {
        let members = self.jwk_members().into_iter().map(|(name, value)| format!(r#""{name}":"{value}""#));
        let canonical = format!("{{{}}}", members.collect::<Vec<_>>().join(","));
        URL_SAFE_NO_PAD.encode(sha256(canonical))
    }

    pub fn suits(&self, algorithm: Algorithm) -> bool {
        use Algorithm::*;
        match self {
            Self::Ec { curve, .. } => {
                matches!((curve, algorithm), (Curve::P256, ES256) | (Curve::P384, ES384) | (Curve::P521, ES512))
            }
            Self::Ed25519(_) => algorithm == EdDSA,
            Self::Rsa { .. } => matches!(algorithm, RS256 | RS384 | RS512 | PS256 | PS384 | PS512),
        }
    }

    pub fn verifies(&self, algorithm: Algorithm, message: &[u8], signature: &[u8]) -> bool {
        use Algorithm::*;
        use ring::signature::*;
        let plain = |scheme, key: &[u8]| UnparsedPublicKey::new(scheme, key).verify(message, signature).is_ok();
        match (self, algorithm) {
            (Self::Ec { curve: Curve::P256, point }, ES256) => plain(&ECDSA_P256_SHA256_FIXED, point),
            (Self::Ec { curve: Curve::P384, point }, ES384) => plain(&ECDSA_P384_SHA384_FIXED, point),
            (Self::Ec { curve: Curve::P521, point }, ES512) => {
                let key = p521::ecdsa::VerifyingKey::from_sec1_bytes(point);
                let signature = p521::ecdsa::Signature::from_slice(signature);
                key.and_then(|key| key.verify(message, &signature?)).is_ok()
            }
            (Self::Ed25519(point), EdDSA) => plain(&ED25519, point),
            (Self::Rsa { modulus, exponent }, _) => {
                let scheme = match algorithm {
                    RS256 => &RSA_PKCS1_2048_8192_SHA256,
                    RS384 => &RSA_PKCS1_2048_8192_SHA384,
                    RS512 => &RSA_PKCS1_2048_8192_SHA512,
                    PS256 => &RSA_PSS_2048_8192_SHA256,
                    PS384 => &RSA_PSS_2048_8192_SHA384,
                    PS512 => &RSA_PSS_2048_8192_SHA512,
                    ES256 | ES384 | ES512 | EdDSA => return false,
                };
                RsaPublicKeyComponents { n: modulus, e: exponent }.verify(scheme, message, signature).is_ok()
            }
            _ => false,
        }
    }

    /// The algorithms that it can be used with, the usual one first.
    pub fn algorithms(&self) -> impl Iterator<Item = Algorithm> {
        use Algorithm::*;
        [ES256, ES384, ES512, EdDSA, RS256, PS256, RS384, PS384, RS512, PS512]
            .into_iter()
            .filter(|algorithm| self.suits(*algorithm))
    }

    /// Checks a DSSE signature, which names no algorithm and has ECDSA in DER.
    pub fn verifies_envelope(&self, message: &[u8], signature: &[u8]) -> bool {
        let converted = self.signature_from_der(signature);
        self.algorithms().any(|algorithm| self.verifies(algorithm, message, converted.as_deref().unwrap_or(signature)))
    }

    /// Tells a corrupt key from a wrong signature. As slow as a verification, so it is asked
    /// only after one has failed.
    pub fn is_off_curve(&self) -> bool {
        let Self::Ec { curve, point } = self else { return false };
        let scheme = match curve {
            Curve::P256 => &agreement::ECDH_P256,
            Curve::P384 => &agreement::ECDH_P384,
            Curve::P521 => return p521::ecdsa::VerifyingKey::from_sec1_bytes(point).is_err(),
        };
        // ring validates a point only as part of an operation.
        agreement::EphemeralPrivateKey::generate(scheme, &rand::SystemRandom::new()).is_ok_and(|own| {
            agreement::agree_ephemeral(own, &agreement::UnparsedPublicKey::new(scheme, point), |_| ()).is_err()
        })
    }
}

/// Points of small order accept signatures made without a private key. A y of p or more is a
/// second spelling of another point, and would have its own thumbprint.
fn is_weak_ed25519(mut encoded: [u8; 32]) -> bool {
    const Y_OF_ORDER_8: [&str; 2] =
        ["JuiVj8KyJ7BFw_SJ8u-Y8NXfrAXTxjM5sTgCiG1T_AU", "xxdqcD1N2E-6PAt2DRBnDyogU_osOczGTsf9d5KsA3o"];
    encoded[31] &= 0x7f;
    let is_zero_or_one = encoded[0] <= 1 && encoded[1..] == [0; 31];
    let is_minus_one_or_more = encoded[0] >= 0xec && encoded[1..31] == [0xff; 30] && encoded[31] == 0x7f;
    is_zero_or_one || is_minus_one_or_more || Y_OF_ORDER_8.contains(&URL_SAFE_NO_PAD.encode(encoded).as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ed25519_key_is_read_as_one() {
        let x = URL_SAFE_NO_PAD.encode([9; 32]);
        let is_read = |curve| {
            let jwk = format!(r#"{{"kty": "OKP", "crv": "{curve}", "x": "{x}"}}"#);
            PublicKey::from_jwk(&crate::json::parse(&jwk).unwrap()).is_ok()
        };
        assert_eq!(["Ed25519", "X25519", "Ed448", ""].map(is_read), [true, false, false, false]);
    }

    #[test]
    fn the_neighbours_of_weak_points_are_not_weak() {
        for (first, middle, last) in [(2, 0, 0), (1, 9, 0), (0xeb, 0xff, 0x7f), (0xec, 9, 0x7f), (0xec, 0xff, 0x7e)] {
            assert!(PublicKey::ed25519([&[first][..], &[middle; 30], &[last]].concat()).is_ok());
        }
    }

    #[test]
    fn rsa_needs_an_odd_modulus_and_an_odd_exponent() {
        let is_read = |(modulus, exponent)| PublicKey::rsa(&[modulus; 256], &[exponent]).is_ok();
        assert_eq!([(0xff, 3), (0xfe, 3), (0xff, 4)].map(is_read), [true, false, false]);
    }
}
