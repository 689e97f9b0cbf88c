//! An ECDSA signature is two numbers: side by side in JWS, and in DER nearly everywhere else.

use super::PublicKey;
use x509_cert::der::asn1::UintRef;
use x509_cert::der::{Decode, Encode};

impl PublicKey {
    /// `None` unless this is an ECDSA key and `der` is such a signature.
    pub fn signature_from_der(&self, der: &[u8]) -> Option<Vec<u8>> {
        let Self::Ec { curve, .. } = self else { return None };
        let numbers: [UintRef; 2] = Vec::from_der(der).ok()?.try_into().ok()?;
        let padded = |number: UintRef| {
            Some([&vec![0; curve.coordinate_bytes().checked_sub(number.as_bytes().len())?], number.as_bytes()].concat())
        };
        Some([padded(numbers[0])?, padded(numbers[1])?].concat())
    }

    /// Other keys' signatures have only one form.
    pub fn signature_in_der(&self, signature: Vec<u8>) -> Vec<u8> {
        let Self::Ec { curve, .. } = self else { return signature };
        let numbers = signature.chunks(curve.coordinate_bytes()).map(UintRef::new).collect::<Result<Vec<_>, _>>();
        numbers.and_then(|numbers| numbers.to_der()).expect("two short numbers fit in DER")
    }
}
