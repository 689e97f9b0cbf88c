//! A report as an in-toto statement about the card's digest, in a DSSE envelope.

use crate::json;
use crate::publish::{Signer, SignerError, checked_signature};
use crate::report::Report;
use crate::signature::{Algorithm, PublicKey};
use crate::text::quote;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use serde::{Deserialize, Serialize};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
/// The name of the second subject, when there is one.
const BUNDLE: &str = "bundle";
const PREDICATE_TYPE: &str = "urn:a2a-evidence:report:v1";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    /// A hint that no one has signed, so verification ignores it.
    #[serde(default)]
    keyid: String,
    sig: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement<P> {
    #[serde(rename = "_type")]
    statement_type: String,
    subject: Vec<Subject>,
    predicate_type: String,
    predicate: P,
}

#[derive(Serialize, Deserialize)]
struct Subject {
    name: String,
    digest: Digest,
}

#[derive(Serialize, Deserialize)]
struct Digest {
    sha256: String,
}

#[derive(Debug, thiserror::Error)]
pub enum AttestationError {
    #[error("it is not a DSSE envelope: {0}")]
    Malformed(String),
    #[error("no signature on it matches the given key; it was changed, or another key signed it")]
    Forged,
    #[error("it is signed by the given key, but is not an a2a-evidence report about one card")]
    OtherStatement,
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

/// One line of JSON. `None` when no card was retrieved, since the statement then has no subject.
pub fn attest(
    report: &Report,
    bundle_sha256: Option<String>,
    signer: &dyn Signer,
) -> Result<Option<String>, SignerError> {
    let Some(card) = &report.card else { return Ok(None) };
    let subject = Subject { name: report.source.target.clone(), digest: Digest { sha256: card.sha256.clone() } };
    let statement = Statement {
        statement_type: STATEMENT_TYPE.to_owned(),
        subject: [subject]
            .into_iter()
            .chain(bundle_sha256.map(|sha256| Subject { name: BUNDLE.to_owned(), digest: Digest { sha256 } }))
            .collect(),
        predicate_type: PREDICATE_TYPE.to_owned(),
        predicate: report,
    };
    let payload = serde_json::to_vec(&statement).expect("reports are plain data");
    let (key, message) = (&signer.public().key, signed_bytes(PAYLOAD_TYPE, &payload));
    let own = key.signature_in_der(checked_signature(signer, &message)?);
    // For RSA, in-toto's tools expect PSS and cosign PKCS #1. The former refuse two signatures under one `keyid`.
    let all = [Algorithm::PS256, Algorithm::RS256].map(|algorithm| signer.sign_as(algorithm, &message));
    let all = if let [Some(pss), Some(pkcs1)] = all { vec![pss, pkcs1] } else { vec![own] };
    let signatures = [key.thumbprint(), String::new()]
        .into_iter()
        .zip(all)
        .map(|(keyid, sig)| Signature { keyid, sig: STANDARD.encode(sig) })
        .collect();
    Ok(Some(json::line(&Envelope {
        payload_type: PAYLOAD_TYPE.to_owned(),
        payload: STANDARD.encode(payload),
        signatures,
    })))
}

/// What an authentic envelope says.
pub struct Attested<'k> {
    pub report: Report,
    pub bundle_sha256: Option<String>,
    pub signer: &'k PublicKey,
}

/// Checks one envelope against `keys`.
pub fn verify<'k>(envelope: &str, keys: &'k [PublicKey]) -> Result<Attested<'k>, AttestationError> {
    let envelope: Envelope = serde_json::from_str(envelope)
        .map_err(|error| AttestationError::Malformed(quote(&error.to_string().replace('`', "'"))))?;
    // DSSE lets a signer use either alphabet.
    let decode =
        |text: &str| STANDARD_PAD_INDIFFERENT.decode(text).or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(text)).ok();
    let payload =
        decode(&envelope.payload).ok_or_else(|| AttestationError::Malformed("its payload is not base64".to_owned()))?;
    if envelope.signatures.len() > crate::limits::SIGNATURES {
        return Err(AttestationError::Malformed(format!("it has more than {} signatures", crate::limits::SIGNATURES)));
    }
    let message = signed_bytes(&envelope.payload_type, &payload);
    let signatures: Vec<Vec<u8>> = envelope.signatures.iter().filter_map(|signature| decode(&signature.sig)).collect();
    let has_signed = |key: &&PublicKey| signatures.iter().any(|signature| key.verifies_envelope(&message, signature));
    let signer = keys.iter().find(has_signed).ok_or(AttestationError::Forged)?;

    let statement: Statement<Report> =
        serde_json::from_slice(&payload).map_err(|_| AttestationError::OtherStatement)?;
    let types = [envelope.payload_type, statement.statement_type, statement.predicate_type];
    match (&statement.subject[..], &statement.predicate.card) {
        ([subject, rest @ ..], Some(card))
            if rest.len() <= 1
                && rest.iter().all(|other| other.name == BUNDLE)
                && subject.digest.sha256 == card.sha256
                && types == [PAYLOAD_TYPE, STATEMENT_TYPE, PREDICATE_TYPE] =>
        {
            let bundle_sha256 = rest.first().map(|bundle| bundle.digest.sha256.clone());
            Ok(Attested { report: statement.predicate, bundle_sha256, signer })
        }
        _ => Err(AttestationError::OtherStatement),
    }
}
