//! Where to look for a card, and when an answer settles the search.

use super::Session;
use super::http::Retrieval;
use crate::capture::{Attempt, Document, Purpose};
use crate::card::{self, Card};
use crate::failure::{Failure, Reason};
use crate::json;
use crate::text::{self, quote, redact_url};
use url::Url;

const CARD_WORDS: [&str; 3] = ["\"skills\"", "\"supportedInterfaces\"", "\"defaultInputModes\""];
const WELL_KNOWN: [&str; 2] = [".well-known/agent-card.json", ".well-known/agent.json"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// A `.json` URL: the card is there or nowhere.
    Exact,
    /// The typed path, which is as likely to be the agent's endpoint as its card.
    Typed,
    WellKnown,
    /// The origin's own card, which may belong to another agent.
    Origin,
}

fn locations(target: &Url) -> Vec<(Url, Role)> {
    if target.path().to_ascii_lowercase().ends_with(".json") {
        return vec![(target.clone(), Role::Exact)];
    }
    let below = |base: &str, role| {
        WELL_KNOWN.map(|name| {
            let mut url = target.clone();
            url.set_path(&format!("{base}/{name}"));
            (url, role)
        })
    };
    match target.path().trim_end_matches('/') {
        "" => below("", Role::WellKnown).into(),
        path => [(target.clone(), Role::Typed)]
            .into_iter()
            .chain(below(path, Role::WellKnown))
            .chain(below("", Role::Origin))
            .collect(),
    }
}

/// A card, and the URL that gives another one to other clients, if it says so.
pub type Found = (Document, Option<Url>);

/// What a client that sends no `A2A-Version` gets from `url`, unless that is `card` or a plain refusal.
pub async fn find_other_version(
    session: &Session<'_>,
    url: &Url,
    card: &Document,
    attempts: &mut Vec<Attempt>,
) -> Option<Result<Document, Failure>> {
    let mut retrieval = session.get(url, Purpose::OtherVersion).await;
    let status = retrieval.attempts.last().and_then(|attempt| attempt.status);
    attempts.append(&mut retrieval.attempts);
    let origin = |document: &Document| document.delivery.as_ref().map(|delivery| delivery.final_url().origin());
    match retrieval.result {
        Ok(other) if other.bytes == card.bytes && origin(&other) == origin(card) => None,
        Err(failure) if matches!(status, Some(400..=499)) && !failure.reason.is_transient() => None,
        other => Some(other),
    }
}

pub async fn find_card(session: &Session<'_>, target: &Url, attempts: &mut Vec<Attempt>) -> Result<Found, Failure> {
    let locations = locations(target);
    // What the typed path gave, in case no other location has a card.
    let mut typed_answer = None;
    let mut typed_attempt = 0;
    for (url, role) in &locations {
        let mut retrieval = session.get(url, Purpose::Card).await;
        let broken_json = screen(&mut retrieval, *role, target);
        let was_answered = retrieval.attempts.last().is_some_and(|attempt| attempt.status.is_some());
        attempts.append(&mut retrieval.attempts);
        let failure = match retrieval.result {
            Ok(document) => return Ok((document, retrieval.varies_by_version.then(|| url.clone()))),
            Err(failure) => failure,
        };
        let is_absent = matches!(failure.reason, Reason::NotFound | Reason::WebPage);
        match role {
            Role::Typed if was_answered && !(failure.reason == Reason::TooLarge && retrieval.is_json) => {
                typed_attempt = attempts.len() - 1;
                typed_answer = broken_json
                    .map(|document| Ok((document, None)))
                    .or((!is_absent && failure.reason != Reason::WrongDocument).then_some(Err(failure)));
            }
            Role::WellKnown | Role::Origin if is_absent => {}
            Role::Origin if failure.reason == Reason::OtherAgent => {
                typed_answer.get_or_insert(Err(failure));
                break;
            }
            Role::WellKnown if failure.reason == Reason::Unauthorized && locations[0].1 == Role::Typed => {
                let message = format!("{failure} If the card is public at the origin, leave the path out.");
                return Err(Failure { message, ..failure });
            }
            _ => return Err(failure),
        }
    }
    if let Some(Ok(_)) = typed_answer {
        attempts[typed_attempt].failure = None;
    }
    typed_answer.unwrap_or_else(|| {
        let message = format!(
            "None of the {} locations tried has a card. If it is elsewhere, give its full URL.",
            locations.len()
        );
        Err(Failure::new(Reason::NotFound, message))
    })
}

/// Rejects an answer that does not count as this location's card. Returns it if it claimed to be
/// JSON and was not, since that may be a broken card.
fn screen(retrieval: &mut Retrieval, role: Role, target: &Url) -> Option<Document> {
    let web_page =
        || Failure::new(Reason::WebPage, "The answer is a web page, not a card. Give the URL of the card's JSON.");
    let not_a_card = |message: &str| Failure::new(Reason::WrongDocument, message);
    let document = match &retrieval.result {
        Ok(document) => document,
        Err(failure) => {
            if failure.reason == Reason::TooLarge && retrieval.is_html {
                retrieval.reject(web_page());
            }
            return None;
        }
    };
    let served_as_json = document.delivery.as_ref().is_some_and(|delivery| delivery.is_json());
    // The common case needs no second parse: whatever is served as JSON here is judged.
    if served_as_json && matches!(role, Role::Exact | Role::WellKnown) {
        return None;
    }
    let body = text::decode_lossy(&document.bytes);
    let syntax_error = json::parse(&body).err().filter(|_| served_as_json);
    // A broken card at the typed path is the card. Moving on would pass a gate on another document.
    if role == Role::Typed && syntax_error.is_some() && CARD_WORDS.iter().any(|word| body.contains(word)) {
        return None;
    }
    let facts = card::with_card(&document.bytes, |card| (card.is_recognisable(), advertises(card, target)));
    let broken_json = (role == Role::Typed && syntax_error.is_some()).then(|| document.clone());
    let failure = match (facts, role) {
        (Some((false, _)), Role::Typed) => not_a_card("The answer is JSON, but not a card."),
        (Some((_, false)), Role::Origin) => Failure::new(
            Reason::OtherAgent,
            format!(
                "The origin has a card, but it advertises no endpoint at or below {}, so it may be another agent's. To inspect it, give its own URL.",
                quote(redact_url(target).as_str())
            ),
        ),
        (Some(_), _) => return None,
        (None, _) if let Some(error) = &syntax_error => not_a_card(&format!("The answer is not valid JSON: {error}.")),
        (None, _)
            if body.trim_start().starts_with('<') || (retrieval.is_html && !body.trim_start().starts_with('{')) =>
        {
            web_page()
        }
        (None, _) => not_a_card("The answer is neither served as JSON nor a valid JSON object."),
    };
    retrieval.reject(failure);
    broken_json
}

/// Whether the card has an endpoint at or below `target`, by origin and whole path segments.
fn advertises(card: Card, target: &Url) -> bool {
    let base = target.path().trim_end_matches('/');
    card.endpoints().iter().filter_map(|endpoint| endpoint.url().ok()).any(|url| {
        url.origin() == target.origin()
            && url.path().strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}
