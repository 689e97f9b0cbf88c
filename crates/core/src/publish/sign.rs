//! Signs a card under the profile that the default policy accepts for it.

use super::{PublicHalf, Signer, SignerError, checked_signature, key_set_with};
use crate::advice::Advice;
use crate::capture::Capture;
use crate::card::Card;
use crate::json::{self, Json, ParseError, Piece};
use crate::judge::judge;
use crate::limits;
use crate::policy::Policy;
use crate::report::{CardReading, Client, ClientReport, Profile, Report, SignatureReading, Verdict};
use crate::signature::{KeySet, Payloads, check_jku};
use crate::text::quote_list;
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
    /// The signed card under the default policy, with this key alone.
    pub report: Report,
    has_schemes: bool,
}

/// What an SDK will make of the signed card.
pub struct Forecast {
    pub is_refusal: bool,
    pub text: String,
}

impl Signed {
    pub fn forecasts(&self) -> impl Iterator<Item = Forecast> {
        let forecast = |ClientReport { client, card, signature, pointers }: &ClientReport| {
            let blame =
                if pointers.is_empty() { String::new() } else { format!(", because of {}", quote_list(pointers)) };
            let outcome = match (card, signature) {
                (CardReading::Refuses, _) => format!("will refuse the card{blame}."),
                (_, Some(SignatureReading::Refuses)) => format!("will refuse the signature{blame}."),
                (_, None) => "will pass over this signature. Whether it accepts the card rests on the other keys' signatures.".to_owned(),
                (CardReading::Misreads, _) => format!("will accept the signature, but misread the card{blame}."),
                _ if *client == Client::JavaScript && self.has_schemes => {
                    "will accept it. Its default resolver loses `securitySchemes`, so clients must verify the card's JSON.".to_owned()
                }
                _ => "will accept it.".to_owned(),
            };
            Forecast {
                is_refusal: *signature == Some(SignatureReading::Refuses),
                text: format!("{} {outcome}", client.label()),
            }
        };
        // A card without `url` is not meant for 0.3 clients.
        let is_addressed = |one: &&ClientReport| one.client != Client::LegacyPython || one.pointers != ["/url"];
        self.report.clients.iter().filter(is_addressed).map(forecast)
    }

    /// Each SDK that will refuse the signature, and the first finding that fails the card.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let refusals = self.forecasts().filter(|forecast| forecast.is_refusal);
        let refusals = refusals.map(|forecast| format!("{} {}", forecast.text, Advice::PrepareForSdks));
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
    #[error(transparent)]
    Signer(#[from] SignerError),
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

pub fn sign(card: &[u8], signer: &dyn Signer, kid: &str, jku: Option<&str>) -> Result<Signed, SignError> {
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
    let public = signer.public();
    let others: Vec<&Json> = earlier.iter().filter(|entry| !is_own(entry, public, kid, &payloads)).collect();
    let is_jws = |entry: &&Json| {
        entry.get_str("protected").and(entry.get_str("signature")).is_some()
            && entry.get_set("header").is_none_or(Json::is_object)
    };
    if others.len() >= limits::SIGNATURES {
        return Err(SignError::TooManySignatures);
    } else if !others.iter().all(is_jws) {
        return Err(SignError::ForeignEntry);
    }

    let header = Protected { alg: public.algorithm.to_string(), typ: "JOSE", kid, jku };
    let protected = URL_SAFE_NO_PAD.encode(serde_json::to_vec(&header).expect("a header is plain data"));
    let signature = URL_SAFE_NO_PAD.encode(checked_signature(signer, &payloads.signing_input(&protected, profile))?);
    let entry = Piece::object([("protected", (&*protected).into()), ("signature", (&*signature).into())]);
    let entries = Piece::Array(others.iter().map(|other| Piece::from(*other)).chain([entry]).collect());
    let signed = json::with_member(&text, &root, "signatures", entries);
    if signed.len() > limits::DOCUMENT_BYTES {
        return Err(SignError::TooLarge);
    }
    let (report, kept) = (check(&signed, public, kid)?, others.len());
    Ok(Signed {
        text: signed,
        profile,
        replaced: earlier.len() - kept,
        kept,
        report,
        has_schemes: !card.schemes().is_empty(),
    })
}

/// An earlier signature of ours has our `kid` or thumbprint, or still verifies with our key.
fn is_own(entry: &Json, PublicHalf { key, .. }: &PublicHalf, kid: &str, payloads: &Payloads) -> bool {
    let (header, jws) = crate::signature::read_entry(entry, Policy::default().settings().headers());
    header.kid.is_some_and(|old| old == kid || old == key.thumbprint())
        || jws.is_ok_and(|jws| {
            let holds =
                |profile| key.verifies(jws.algorithm, &payloads.signing_input(&jws.protected, profile), &jws.signature);
            Profile::ALL.into_iter().any(holds)
        })
}

/// Judges the text that will be printed, as anyone with the public key would. The key has no dates, so any time will do.
fn check(signed: &str, key: &PublicHalf, kid: &str) -> Result<Report, SignError> {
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
