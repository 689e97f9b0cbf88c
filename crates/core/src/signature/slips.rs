//! Honest mistakes of signers. A signature that holds only with one of them is explained, and never accepted.

use super::payload::signing_input;
use super::writers::Spelling;
use super::{Payloads, writers};
use crate::card::fields::{FieldType, Message};
use crate::card::{Card, in_memory, v1};
use crate::digest::sha256;
use crate::json::{Json, Member, Value};
use crate::report::Profile;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE, URL_SAFE_NO_PAD};
use std::collections::HashSet;

/// Each guess costs a verification over the whole card. The largest real card has half of this.
const LARGEST_PAYLOAD: usize = 64 * 1024;

pub struct Slip {
    pub cause: String,
    pub fix: &'static str,
}

const USE_A_JWS_LIBRARY: &str = "Sign `protected`, a full stop, and the payload in base64url, as a JWS library does.";
const CANONICALISE: &str = "Write the payload with an RFC 8785 library, and sign again.";

/// `holds` tells whether the signature is over these bytes.
pub fn find(payloads: &Payloads, expected: Profile, protected: &str, holds: impl Fn(&[u8]) -> bool) -> Option<Slip> {
    if payloads.bytes(Profile::Jcs).len() > LARGEST_PAYLOAD {
        return None;
    }
    let mut tried: HashSet<Vec<u8>> = Profile::ALL.iter().map(|profile| payloads.bytes(*profile).to_vec()).collect();
    let mut is_payload =
        |bytes: Vec<u8>| !tried.contains(&bytes) && (holds(&signing_input(protected, &bytes)), tried.insert(bytes)).0;
    let slip = |cause: &str, fix| Some(Slip { cause: cause.to_owned(), fix });

    let wire_form = in_memory::on_the_wire(payloads.card.root);
    if wire_form.is_some_and(|root| {
        Profile::ALL.into_iter().any(|profile| is_payload(Payloads::new(Card::new(&root)).bytes(profile).to_vec()))
    }) {
        return slip(
            "The JavaScript SDK signed the card's wire form, and its in-memory form was served.",
            in_memory::HOW_TO_SERVE,
        );
    }
    let with_empty_fields =
        with_required_fields(payloads.content(Profile::Specification), FieldType::Message(&v1::CARD));
    if is_payload(with_empty_fields.to_jcs()) {
        let cause = "The signer signed required fields that were empty, as section 8.4.1 asks, and they were left out of the published card.";
        return slip(cause, "Give the missing fields values, and sign again. SDK servers leave empty fields out.");
    }
    let whole = payloads.content(Profile::Jcs);
    for (signatures, shown) in [(Value::Array([].into()), "[]"), (Value::Null, "null")] {
        let members = whole.members().iter().cloned().chain([Member::new("signatures", whole.with(signatures))]);
        let kept = whole.with(Value::Object(members.collect()));
        if is_payload(kept.to_jcs()) || is_payload(serde_json::to_vec(&kept).expect("plain data")) {
            let cause = format!(
                "The signer kept `\"signatures\": {shown}` in the payload. The card is otherwise as it was signed."
            );
            return slip(&cause, "Leave `signatures` out of the payload, and sign again.");
        }
    }
    let as_signed = |mistake: &str, fix| slip(&format!("The card is as it was signed, but the signer {mistake}."), fix);
    let mut spellings = writers::usual_spellings(whole);
    if !payloads.agree(Profile::Specification, Profile::Jcs) {
        spellings.extend(writers::usual_spellings(payloads.content(Profile::Specification)));
    }
    if let Some(Spelling { habits, .. }) =
        spellings.iter().find(|spelling| is_payload(spelling.text.clone().into_bytes()))
    {
        return as_signed(&format!("{habits}, where RFC 8785 does not"), CANONICALISE);
    }
    let (payload, encoded) = (payloads.bytes(expected), |text: String| format!("{protected}.{text}").into_bytes());
    let pythons = spellings.iter().filter(|spelling| spelling.is_pythons).map(|spelling| spelling.text.as_bytes());
    let bare = [payload, payloads.bytes(Profile::Jcs)]
        .into_iter()
        .chain(pythons)
        .map(|text| (text.to_vec(), "signed the bare payload, without the protected header"));
    let others = [
        (
            URL_SAFE_NO_PAD.encode(payload).into_bytes(),
            "signed the encoded payload alone, without the protected header",
        ),
        ([protected.as_bytes(), b".", payload].concat(), "did not encode the payload in base64url"),
        (encoded(URL_SAFE.encode(payload)), "padded the encoded payload with `=`"),
        (encoded(STANDARD.encode(payload)), "encoded the payload in plain base64, not base64url"),
        (sha256(signing_input(protected, payload)).to_vec(), "hashed the input before a function that hashes it again"),
    ];
    let mut inputs = HashSet::from([signing_input(protected, payload)]);
    let (_, mistake) = bare.chain(others).find(|(input, _)| inputs.insert(input.clone()) && holds(input))?;
    as_signed(mistake, USE_A_JWS_LIBRARY)
}

/// The value with each absent required field at its default.
fn with_required_fields<'a>(node: &'a Json<'a>, kind: FieldType) -> Json<'a> {
    match kind {
        _ if !kind.fits(node) => node.clone(),
        FieldType::List(element) => node.keep_items(|item| Some(with_required_fields(item, *element))),
        FieldType::Map(element) => {
            node.keep_members(|entry| Some(Member::new(&entry.name, with_required_fields(&entry.value, *element))))
        }
        FieldType::Message(message) => filled(node, message),
        _ => node.clone(),
    }
}

fn filled<'a>(object: &'a Json<'a>, message: &Message) -> Json<'a> {
    let present = object.members().iter().map(|member| match message.field(&member.name) {
        Some(field) => Member::new(field.name, with_required_fields(&member.value, field.kind)),
        None => member.clone(),
    });
    let absent = message.fields.iter().filter(|field| field.is_required() && object.get(field.name).is_none());
    let defaults = absent.map(|field| {
        let value = match field.kind {
            FieldType::Text(_) => Value::String("".into()),
            FieldType::List(_) => Value::Array([].into()),
            _ => Value::Object([].into()),
        };
        Member::new(field.name, object.with(value))
    });
    object.with(Value::Object(present.chain(defaults).collect()))
}
