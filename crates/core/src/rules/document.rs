//! A document that is no card at all.

use super::prelude::*;
use crate::card::Card;
use crate::card::other_documents::OtherDocument;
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
    check: OnDocument(&|document, out| {
        if let Err(error @ ParseError { problem: Problem::Syntax(_), .. }) = document.parsed {
            out.add(Place::Offset(error.offset), format!("This is not valid JSON: {error}."));
        }
    }),
    ..USUAL
};

static JSON_DUPLICATE_MEMBER: Rule = Rule {
    id: "json-duplicate-member",
    severity: Critical,
    effect: Gate,
    scope: Scope::ValidSyntax,
    basis: Cites("RFC 8785 §3.1"),
    summary: "An object repeats a member name, so readers disagree about its value.",
    fix: "Keep one of the two members.",
    example: in_words(r#"{"version": "1.0.0", "version": "2.0.0"}"#, r#"{"version": "2.0.0"}"#),
    check: OnDocument(&|document, out| {
        if let Err(error @ ParseError { problem: Problem::Duplicate(_), .. }) = document.parsed {
            out.add(Place::Offset(error.offset), format!("Readers disagree about this card: {error}."));
        }
    }),
    ..USUAL
};

static NOT_AN_OBJECT: Rule = Rule {
    id: "card-not-an-object",
    severity: Critical,
    effect: Gate,
    scope: Scope::Parsed,
    basis: Cites("A2A 1.0 §4.4.1"),
    summary: "The document is JSON, but not an object.",
    fix: "Publish one card as a JSON object, not wrapped in an array or encoded as a string.",
    example: in_words(r#"[{"name": "Tide Clerk"}]"#, r#"{"name": "Tide Clerk"}"#),
    check: OnDocument(&|document, out| {
        if let Ok(root) = document.parsed
            && !root.is_object()
        {
            out.add(Place::Document, format!("The document is {}; a card is an object.", root.type_name()));
        }
    }),
    ..USUAL
};

static OTHER_DOCUMENT: Rule = Rule {
    id: "card-other-document",
    severity: Critical,
    effect: Gate,
    scope: Scope::Parsed,
    basis: Cites("A2A 1.0 §4.4.1"),
    summary: "The document is something else, such as a key set or an error message, or has the card inside it.",
    is_fixable: true,
    fix: "Give the card itself, not a file that goes with it.",
    example: in_words(r#"{"keys": [{"kty": "EC"}]}"#, r#"{"name": "Tide Clerk"}"#),
    check: OnDocument(&|document, out| {
        let Ok(root) = document.parsed else { return };
        match Card::new(root).other_document() {
            Some(OtherDocument::Known(kind)) => {
                _ = out.add(Place::Document, format!("The document is {kind}, not a card."))
            }
            Some(OtherDocument::Unrelated) => out
                .add(Place::Document, "The document is not a card: it has no endpoint, skills, capabilities or modes.")
                .fix("Check the address or the file. An agent's card is at `/.well-known/agent-card.json`."),
            Some(OtherDocument::Wrapper(card)) => {
                let is_sigstore = root.get("attestations").or(root.get("verificationMaterial")).is_some();
                let whose =
                    if is_sigstore { " This is a Sigstore wrapper, whose signature is not verified here." } else { "" };
                let message = format!("The card is inside {}, where no client looks for it.{whose}", quote(&card.name));
                out.add(Place::Name(card.value.id), message)
                    .mend(Mend::risky([Edit::replace(root, &card.value)]))
                    .fix("Publish the card itself as the whole document.");
            }
            None => {}
        }
    }),
    ..USUAL
};
