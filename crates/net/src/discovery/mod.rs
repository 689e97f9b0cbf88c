//! The search for a target's card, and for the one that other clients would get.

mod locations;
mod screen;

use crate::http::{Retrieval, Session};
use a2a_evidence_core::capture::Document;
use a2a_evidence_core::report::{Attempt, Failure, Purpose, Reason};
use locations::{Role, lead, locations};
use screen::{Screened, screen};
use url::Url;

type Answer = Result<Document, Failure>;

pub struct Discovered {
    pub card: Answer,
    pub other_version: Option<Answer>,
    pub attempts: Vec<Attempt>,
}

struct Search<'a> {
    session: &'a Session<'a>,
    target: &'a Url,
    had_other_version: bool,
    attempts: Vec<Attempt>,
    /// The locations that were passed over, and whose answers depend on `A2A-Version`.
    passed_over: Vec<(Url, Role)>,
    /// The card's own location, if its answer does.
    varying: Option<Url>,
}

/// `had_other_version`: the server is known to have had a second card, so it is asked even if it no longer says so.
pub async fn discover(session: &Session<'_>, target: &Url, had_other_version: bool) -> Discovered {
    let mut search =
        Search { session, target, had_other_version, attempts: Vec::new(), passed_over: Vec::new(), varying: None };
    let card = search.card().await;
    let other_version = match &card {
        Ok(card) => search.other_version(card).await,
        Err(_) => None,
    };
    Discovered { card, other_version, attempts: search.attempts }
}

impl Search<'_> {
    /// Tries each location until one has a card, or fails in a way that may hide one.
    async fn card(&mut self) -> Answer {
        let locations = locations(self.target);
        let has_path = locations.iter().any(|(_, role)| *role == Role::GivenPath);
        // The answer in case no later location has a card.
        let mut fallback: Option<Answer> = None;
        let mut broken_attempt = None;
        for (url, role) in &locations {
            let (retrieval, broken_json) = self.ask(url, *role, Purpose::Card).await;
            let Err(failure) = retrieval.result else {
                self.varying = (retrieval.varies_by_version || self.had_other_version).then(|| url.clone());
                return retrieval.result;
            };
            if retrieval.varies_by_version {
                self.passed_over.push((url.clone(), *role));
            }
            let is_absent = matches!(failure.reason, Reason::NotFound | Reason::WebPage);
            let may_be_a_large_card = failure.reason == Reason::TooLarge && retrieval.is_json;
            match role {
                // An agent's endpoint may answer a GET with anything.
                Role::GivenPath if self.last_status().is_some() && !may_be_a_large_card => {
                    if let Some(document) = broken_json {
                        (fallback, broken_attempt) = (Some(Ok(document)), Some(self.attempts.len() - 1));
                    } else if !is_absent && failure.reason != Reason::WrongDocument {
                        fallback = Some(Err(failure));
                    }
                }
                Role::WellKnown | Role::Platform | Role::Origin if is_absent => {}
                Role::Exact if failure.reason == Reason::NotFound => {
                    return Err(Failure::new(failure.reason, format!("{failure} {}", lead(self.target))));
                }
                Role::Origin if failure.reason == Reason::OtherAgent => {
                    fallback.get_or_insert(Err(failure));
                    break;
                }
                Role::WellKnown if failure.reason == Reason::Unauthorized && has_path => {
                    let message = format!("{failure} If the card is public at the origin, leave the path out.");
                    return Err(Failure::new(failure.reason, message));
                }
                _ => return Err(failure),
            }
        }
        if let Some(used) = broken_attempt {
            self.attempts[used].failure = None;
        }
        fallback.unwrap_or_else(|| {
            let message = format!("None of the {} locations tried has a card. {}", locations.len(), lead(self.target));
            Err(Failure::new(Reason::NotFound, message))
        })
    }

    /// What a client that sends no `A2A-Version` gets, unless that is `card` or a plain refusal.
    async fn other_version(&mut self, card: &Document) -> Option<Answer> {
        let origin = |document: &Document| document.delivery.as_ref().map(|delivery| delivery.final_url().origin());
        let is_another = |other: &Document| other.bytes != card.bytes || origin(other) != origin(card);
        for (url, role) in std::mem::take(&mut self.passed_over) {
            match self.ask(&url, role, Purpose::OtherVersion).await.0.result {
                Ok(other) if is_another(&other) => return Some(Ok(other)),
                Err(failure) if failure.reason.is_transient() || failure.reason == Reason::TooLarge => {
                    return Some(Err(failure));
                }
                _ => {}
            }
        }
        // Not screened: whatever those clients get in place of this card is judged as theirs.
        let mut retrieval = self.session.get(self.varying.as_ref()?, Purpose::OtherVersion).await;
        self.attempts.append(&mut retrieval.attempts);
        match retrieval.result {
            Ok(other) if !is_another(&other) => None,
            Err(failure) if matches!(self.last_status(), Some(400..=499)) && !failure.reason.is_transient() => None,
            other => Some(other),
        }
    }

    /// The screened answer, and its body if that may be a broken card.
    async fn ask(&mut self, url: &Url, role: Role, purpose: Purpose) -> (Retrieval, Option<Document>) {
        let mut retrieval = self.session.get(url, purpose).await;
        let mut broken_json = None;
        match screen(&retrieval, role, self.target) {
            Screened::Stands => {}
            Screened::Rejected(failure) => retrieval.reject(failure),
            Screened::BrokenJson(failure) => {
                broken_json = retrieval.result.clone().ok();
                retrieval.reject(failure);
            }
        }
        self.attempts.append(&mut retrieval.attempts);
        (retrieval, broken_json)
    }

    fn last_status(&self) -> Option<u16> {
        self.attempts.last().and_then(|attempt| attempt.status)
    }
}
