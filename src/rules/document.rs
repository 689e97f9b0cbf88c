//! A document that is no card at all.

use super::prelude::*;
use crate::card::Card;
use crate::json::{ParseError, Problem};

pub const RULES: &[&Rule] = &[&JSON_INVALID, &JSON_DUPLICATE_MEMBER, &NOT_AN_OBJECT, &OTHER_DOCUMENT];

static JSON_INVALID: Rule = Rule {
    id: "json-invalid",
    severity: Critical,
    effect: Gate,
    scope: Scope::Document,
    basis: Cites("RFC 8259"),
    summary: "The document is not valid JSON.",
    fix: "Correct the syntax, or write the card with a JSON library.",
    example: in_words(r#"{"name": "Tide Clerk",}"#, r#"{"name": "Tide Clerk"}"#),
};

static JSON_DUPLICATE_MEMBER: Rule = Rule {
    id: "json-duplicate-member",
    severity: Critical,
    effect: Gate,
    scope: Scope::Document,
    basis: Cites("RFC 8785 §3.1"),
    summary: "An object repeats a member name, so readers disagree about its value.",
    fix: "Keep one of the two members.",
    example: in_words(r#"{"version": "1.0.0", "version": "2.0.0"}"#, r#"{"version": "2.0.0"}"#),
};

static NOT_AN_OBJECT: Rule = Rule {
    id: "card-not-an-object",
    severity: Critical,
    effect: Gate,
    scope: Scope::Document,
    basis: Cites("A2A 1.0 §4.4.1"),
    summary: "The document is JSON, but not an object.",
    fix: "Publish one card as a JSON object, not wrapped in an array or encoded as a string.",
    example: in_words(r#"[{"name": "Tide Clerk"}]"#, r#"{"name": "Tide Clerk"}"#),
};

static OTHER_DOCUMENT: Rule = Rule {
    id: "card-other-document",
    severity: Critical,
    effect: Gate,
    scope: Scope::Document,
    basis: Cites("A2A 1.0 §4.4.1"),
    summary: "The document is a key set, a bundle, a report or an attestation.",
    fix: "Give the card itself. A key set goes to `--jwks`, a bundle to `replay`, and an attestation to `verify-attestation`.",
    example: in_words("`scan jwks.json`", "`scan card.json --jwks jwks.json`"),
};

pub fn unparsable(error: &ParseError, out: &mut Observations) {
    let place = Place::Offset(error.offset);
    match error.problem {
        Problem::Duplicate(_) => {
            out.add(&JSON_DUPLICATE_MEMBER, place, format!("Readers disagree about this card: {error}."))
        }
        _ => out.add(&JSON_INVALID, place, format!("This is not valid JSON: {error}.")),
    };
}

pub fn not_a_card(root: &Json, out: &mut Observations) {
    match Card::new(root).other_kind() {
        Some(kind) => out.add(&OTHER_DOCUMENT, Place::Document, format!("The document is {kind}, not a card.")),
        None => out.add(
            &NOT_AN_OBJECT,
            Place::Document,
            format!("The document is {}; a card is an object.", root.type_name()),
        ),
    };
}
