//! Whether an answer counts as a location's card.

use super::locations::Role;
use crate::http::Retrieval;
use a2a_evidence_core::capture::Document;
use a2a_evidence_core::card::{self, Card};
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::quote;
use a2a_evidence_core::{encoding, json};
use url::Url;

const CARD_WORDS: [&str; 3] = ["\"skills\"", "\"supportedInterfaces\"", "\"defaultInputModes\""];

pub enum Screened {
    /// A card to judge, or a failure that names its cause.
    Stands,
    Rejected(Failure),
    /// It claims to be JSON and is not, so it may be a broken card.
    BrokenJson(Failure),
}

pub fn screen(retrieval: &Retrieval, role: Role, target: &Url) -> Screened {
    let document = match &retrieval.result {
        Ok(document) => document,
        Err(failure) if failure.reason == Reason::TooLarge && retrieval.is_html => return web_page(),
        Err(_) => return Screened::Stands,
    };
    // The common case needs no second parse: whatever is served as JSON here is judged.
    if retrieval.is_json && matches!(role, Role::Exact | Role::WellKnown | Role::Platform) {
        return Screened::Stands;
    }
    let screen_object = |card: Card| match role {
        Role::GivenPath if !card.is_recognisable() => {
            Screened::Rejected(not_a_card("The answer is JSON, but not a card."))
        }
        Role::Origin if !advertises(card, target) => other_agent(target),
        _ => Screened::Stands,
    };
    card::with_card(&document.bytes, screen_object).unwrap_or_else(|| screen_other(retrieval, document, role))
}

/// For an answer that is no JSON object.
fn screen_other(retrieval: &Retrieval, document: &Document, role: Role) -> Screened {
    let body = encoding::decode_lossy(&document.bytes);
    if retrieval.is_json
        && let Err(error) = json::parse(&body)
    {
        let failure = not_a_card(&format!("The answer is not valid JSON: {error}."));
        return match role {
            // A broken card at the given path is the card. Moving on would pass a gate on another document.
            Role::GivenPath if CARD_WORDS.iter().any(|word| body.contains(word)) => Screened::Stands,
            Role::GivenPath => Screened::BrokenJson(failure),
            _ => Screened::Rejected(failure),
        };
    }
    if body.trim_start().starts_with('<') || (retrieval.is_html && !body.trim_start().starts_with('{')) {
        return web_page();
    }
    Screened::Rejected(not_a_card("The answer is neither served as JSON nor a valid JSON object."))
}

fn not_a_card(message: &str) -> Failure {
    Failure::new(Reason::WrongDocument, message)
}

fn web_page() -> Screened {
    Screened::Rejected(Failure::new(
        Reason::WebPage,
        "The answer is a web page, not a card. Give the URL of the card's JSON.",
    ))
}

fn other_agent(target: &Url) -> Screened {
    let message = format!(
        "The origin has a card, but it advertises no endpoint at or below {}, so it may be another agent's. To inspect it, give its own URL.",
        quote(redact_url(target).as_str())
    );
    Screened::Rejected(Failure::new(Reason::OtherAgent, message))
}

/// Whether the card has an endpoint at or below `target`, by origin and whole path segments.
fn advertises(card: Card, target: &Url) -> bool {
    let base = target.path().trim_end_matches('/');
    card.endpoints().iter().filter_map(|endpoint| endpoint.url().ok()).any(|url| {
        url.origin() == target.origin()
            && url.path().strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}
