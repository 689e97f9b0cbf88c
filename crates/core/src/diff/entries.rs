//! What `signatures` holds besides proof. No signature covers it, and a model reads it like any text.

use super::change::Change;
use super::compare::show;
use crate::card::Card;
use crate::json::{self, Json, Member, Value};
use crate::report::{Class, Verdict};
use crate::signature::{Assessment, protected_text};
use crate::{limits, secrets};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use std::collections::HashSet;

/// All that the entries say, apart from what changes whenever a card is signed again.
pub fn remarks(card: Card) -> Vec<Vec<u8>> {
    entries(card).iter().map(remark).collect()
}

/// What a lock file keeps of the entries: their own text, and which of them prove nothing.
pub fn notes(card: Card, assessment: &Assessment) -> Vec<String> {
    noted(card, assessment).map(|(_, note)| note).collect()
}

fn noted<'a>(card: Card<'a>, assessment: &Assessment) -> impl Iterator<Item = (&'a Json<'a>, String)> {
    entries(card).iter().enumerate().flat_map(|(index, entry)| {
        let text = remark_parts(entry)
            .iter()
            .filter(|part| *part != b"{}")
            .map(|part| String::from_utf8_lossy(part))
            .collect::<String>();
        let is_idle = !assessment.signatures.get(index).is_some_and(|checked| checked.outcome.is_genuine());
        let idle = is_idle.then(|| format!("Entry {} {IS_IDLE}", index + 1));
        idle.into_iter().chain((!text.is_empty()).then_some(text)).map(move |note| (entry, note))
    })
}

const IS_IDLE: &str = "is not known to hold.";

/// `is_explained`: another change already says why a signature does not hold.
pub fn new_notes(known: &[String], new: Card, assessment: &Assessment, is_explained: bool) -> Vec<Change> {
    let is_news = |note: &String| !(known.contains(note) || (is_explained && note.ends_with(IS_IDLE)));
    let change = |(entry, note): (&Json, String)| Change {
        after: Some(secrets::mask(&note).into_owned()),
        ..Change::new(Class::Review, entry.id, "A signature entry holds new text, or proves nothing.".to_owned())
    };
    noted(new, assessment).filter(|(_, note)| is_news(note)).map(change).collect()
}

pub fn new_text(old: Card, new: Card) -> Vec<Change> {
    let known: HashSet<Vec<u8>> = remarks(old).into_iter().chain([Vec::new()]).collect();
    let with_news = entries(new).iter().enumerate().filter(|(_, entry)| !known.contains(&remark(entry)));
    with_news.map(|(index, entry)| change(old, index, entry, "A signature entry holds new text.")).collect()
}

/// The entries without text of their own that are new and prove nothing.
pub fn new_idle_entries(old: Card, new: Card, assessment: &Assessment, is_same_content: bool) -> Vec<Change> {
    let earlier: Vec<Vec<u8>> = entries(old).iter().map(Json::to_jcs).collect();
    let known: HashSet<Vec<u8>> = remarks(old).into_iter().chain([Vec::new()]).collect();
    let mut changes = Vec::new();
    for (index, (entry, checked)) in entries(new).iter().zip(&assessment.signatures).enumerate() {
        let is_extra = index >= earlier.len().max(1);
        let is_idle = !checked.outcome.is_genuine() && (is_extra || assessment.verdict() == Verdict::Verified);
        // Some clients check only the first entry, so one that moves up is news too.
        let is_as_before = match index {
            0 => (is_same_content || earlier.len() == entries(new).len()) && earlier.first() == Some(&entry.to_jcs()),
            _ => earlier.contains(&entry.to_jcs()) && !is_extra,
        };
        if is_idle && !is_as_before && known.contains(&remark(entry)) {
            changes.push(change(
                old,
                index,
                entry,
                "A signature entry that is not known to hold was added, or comes first.",
            ));
        }
    }
    changes
}

fn change(old: Card, index: usize, entry: &Json, message: &str) -> Change {
    let (before, after) = (entries(old).get(index).map(|old| show("", old)), Some(show("", entry)));
    Change { before, after, ..Change::new(Class::Review, entry.id, message.to_owned()) }
}

/// A `signatures` that is refused whole counts as one entry.
fn entries<'a>(card: Card<'a>) -> &'a [Json<'a>] {
    match card.root.get_set("signatures") {
        Some(list) if list.is_array() && list.items().len() <= limits::SIGNATURES => list.items(),
        other => other.map_or(&[], std::slice::from_ref),
    }
}

/// Empty for an entry that is only a signature.
fn remark(entry: &Json) -> Vec<u8> {
    remark_parts(entry).concat()
}

fn remark_parts(entry: &Json) -> Vec<Vec<u8>> {
    let header_text = entry.get_str("protected").and_then(|protected| protected_text(protected).ok());
    let header = header_text.as_deref().and_then(|text| json::parse(text).ok()).filter(Json::is_object);
    let Some(header) = header.filter(|_| entry.get_str("signature").is_some_and(could_be_a_signature)) else {
        return vec![entry.to_jcs()];
    };
    let is_proof = |member: &Member| match &*member.name {
        "protected" | "signature" => true,
        "header" => member.value.is_null() || member.value.is_empty(),
        _ => false,
    };
    let rest = entry.keep_members(|member| (!is_proof(member)).then(|| member.clone()));
    let parameters = header.keep_members(|member| (!is_routine(member)).then(|| member.clone()));
    if rest.is_empty() && parameters.is_empty() { Vec::new() } else { vec![rest.to_jcs(), parameters.to_jcs()] }
}

fn is_routine(parameter: &Member) -> bool {
    match (&*parameter.name, &parameter.value.value) {
        ("iat" | "nbf" | "exp", _) => parameter.value.as_f64().is_some(),
        ("alg" | "typ" | "kid" | "jku" | "jti" | "nonce", Value::Null) => true,
        // A new `kid` or `jku` is a change of its own.
        ("kid" | "jku", Value::String(text)) => !text.contains(char::is_whitespace),
        ("alg" | "typ", Value::String(text)) => text.len() <= 26 && !text.contains(char::is_whitespace),
        ("jti" | "nonce", Value::String(text)) => text.chars().all(|c| c.is_ascii_hexdigit() || c == '-'),
        _ => false,
    }
}

/// Words can be base64url too. Unlike random bytes, they keep mostly to one case.
fn could_be_a_signature(text: &str) -> bool {
    let count = |is_case: fn(&u8) -> bool| text.bytes().filter(is_case).count();
    URL_SAFE_NO_PAD.decode(text).is_ok_and(|bytes| matches!(bytes.len(), 64 | 96 | 132 | 256..=1024))
        && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 6 >= text.len()
}
