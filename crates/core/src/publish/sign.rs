//! Signs a card under the profile that the default policy accepts for it.

use super::forecast::{SdkForecast, forecasts};
use super::{PrivateKey, key_set_with};
use crate::capture::Capture;
use crate::card::Card;
use crate::json::{self, Json, Member, ParseError, Value};
use crate::judge::judge;
use crate::limits;
use crate::policy::Policy;
use crate::report::{Profile, Report, Verdict};
use crate::signature::{KeySet, Payloads, check_jku};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde::Serialize;

pub struct Signed {
    /// The card's own text, with only `signatures` rewritten.
    pub text: String,
    pub profile: Profile,
    pub replaced: usize,
    /// Signatures by other keys that stay on the card.
    pub kept: usize,
    /// The signed card under the default policy, with this signature alone.
    pub report: Report,
    pub forecasts: Vec<SdkForecast>,
}

impl Signed {
    /// Each SDK that will refuse the signature, and the first finding that fails the card.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let refusals = self.forecasts.iter().filter_map(|forecast| {
            Some(format!("{} will refuse the signature. {}", forecast.sdk, forecast.refusal.as_ref()?))
        });
        let failure = self.report.findings.iter().find(|finding| finding.blocking);
        refusals.chain(failure.map(|finding| format!("The card fails the default policy. {}", finding.message)))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SignError {
    #[error("it is not valid JSON: {0}")]
    Json(ParseError),
    #[error("it is not an Agent Card")]
    NotACard,
    #[error("its `signatures` is not an array; remove it")]
    Signatures,
    #[error("one of its `signatures` is not a JWS, so no client would accept the card; remove it")]
    ForeignEntry,
    #[error("it would have more than {} signatures; remove some", limits::SIGNATURES)]
    TooManySignatures,
    #[error("with the signature it would be larger than the limit of {} KiB", limits::DOCUMENT_BYTES / 1024)]
    TooLarge,
    #[error("{0}")]
    Jku(String),
    #[error("the new signature does not verify: {0}")]
    SelfCheck(String),
}

#[derive(Serialize)]
struct Protected<'a> {
    alg: String,
    typ: &'static str,
    kid: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    jku: Option<&'a str>,
}

pub fn sign(card: &[u8], key: &PrivateKey, kid: &str, jku: Option<&str>) -> Result<Signed, SignError> {
    jku.map(|jku| check_jku(jku, None)).transpose().map_err(SignError::Jku)?;
    let text = json::decode(card).map_err(SignError::Json)?;
    let root = json::parse(&text).map_err(SignError::Json)?;
    let card = Some(Card::new(&root)).filter(Card::is_recognisable).ok_or(SignError::NotACard)?;
    let earlier = match root.get_set("signatures") {
        Some(list) if !list.is_array() => return Err(SignError::Signatures),
        Some(list) if list.items().len() > limits::SIGNATURES => return Err(SignError::TooManySignatures),
        list => list.map_or(&[][..], Json::items),
    };

    let (profile, payloads) = (Profile::standard_for(card.shape), Payloads::new(card));
    let header = Protected { alg: key.algorithm().to_string(), typ: "JOSE", kid, jku };
    let protected = URL_SAFE_NO_PAD.encode(serde_json::to_vec(&header).expect("a header is plain data"));
    let signature = URL_SAFE_NO_PAD.encode(key.sign_jws(payloads.signing_input(&protected, profile).as_bytes()));
    let members = [("protected", protected), ("signature", signature)];
    let entry = root.with(Value::Object(
        members.map(|(name, text)| Member::new(name, root.with(Value::String(text.into())))).into(),
    ));

    let mut entries: Vec<&Json> = earlier.iter().filter(|entry| !is_own(entry, key, kid, &payloads)).collect();
    let kept = entries.len();
    entries.push(&entry);
    let signed = json::with_member(&text, &root, "signatures", &entries);
    let is_jws = |entry: &&Json| {
        entry.get_str("protected").and(entry.get_str("signature")).is_some()
            && entry.get_set("header").is_none_or(Json::is_object)
    };
    if entries.len() > limits::SIGNATURES {
        return Err(SignError::TooManySignatures);
    } else if !entries.iter().all(is_jws) {
        return Err(SignError::ForeignEntry);
    } else if signed.len() > limits::DOCUMENT_BYTES {
        return Err(SignError::TooLarge);
    }

    check(&signed, key, kid)?;
    let report = check(&json::with_member(&text, &root, "signatures", &[&entry]), key, kid)?;
    let forecasts = forecasts(card, &report);
    Ok(Signed { text: signed, profile, replaced: earlier.len() - kept, kept, report, forecasts })
}

/// An earlier signature of ours has our `kid` or thumbprint, or still verifies with our key.
fn is_own(entry: &Json, key: &PrivateKey, kid: &str, payloads: &Payloads) -> bool {
    let (header, jws) = crate::signature::read_entry(entry, Policy::default().settings().headers());
    header.kid.is_some_and(|old| old == kid || old == key.public().thumbprint())
        || jws.is_ok_and(|jws| {
            let holds = |profile| {
                key.public().verifies(
                    jws.algorithm,
                    payloads.signing_input(jws.protected, profile).as_bytes(),
                    &jws.signature,
                )
            };
            Profile::ALL.into_iter().any(holds)
        })
}

/// Judges the text that will be printed, as anyone with the public key would. The key has no dates, so any time will do.
fn check(signed: &str, key: &PrivateKey, kid: &str) -> Result<Report, SignError> {
    let keys = key_set_with(None, key, kid).ok().and_then(|set| KeySet::supplied(set.into_bytes()).ok());
    let capture = Capture {
        supplied_keys: keys.map(Into::into),
        ..Capture::of_bytes("card", signed.as_bytes().to_vec(), Timestamp::UNIX_EPOCH)
    };
    let report = judge(&capture, &Policy::default());
    match report.signature.as_ref().and_then(|summary| summary.signatures.last()) {
        Some(ours) if ours.verdict == Verdict::Verified => Ok(report),
        ours => Err(SignError::SelfCheck(ours.map(|ours| ours.reason.clone()).unwrap_or_default())),
    }
}
