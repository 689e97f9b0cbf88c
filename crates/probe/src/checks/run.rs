//! The record of the checks on one interface.

use super::declared::Declared;
use crate::call::Method;
use crate::client::Client;
use crate::interface::Interface;
use crate::ledger::Ledger;
use crate::reply::{FaultType, Reply};
use Judged::{Fail, Pass, Skip};
use a2a_evidence_core::capture::probe::{Observed, ProbedInterface};
use a2a_evidence_core::report::probe::{CheckStatus, Contact};
use a2a_evidence_core::rules::{Rule, live};
use std::sync::Arc;
use tokio::time::Instant;

pub const NEEDS_AN_EXTENSION: &str = "The agent requires an extension. Give its URI in the header `A2A-Extensions`.";

pub enum Judged {
    Pass(String),
    Fail(String),
    Skip(String),
}

impl Judged {
    /// Says what was odd about the request, which the reply alone does not show.
    pub fn after(self, request: &str) -> Self {
        match self {
            Fail(why) => Fail(format!("{request} {why}")),
            other => other,
        }
    }
}

/// A reply that is not the one expected. Some say nothing about the check.
pub fn unexpected(reply: &Reply) -> Judged {
    match reply {
        Reply::Unauthorized { .. } => Skip(format!("This needs other credentials. {}", reply.describe())),
        _ if reply.kind() == Some(FaultType::ExtensionRequired) => Skip(NEEDS_AN_EXTENSION.into()),
        _ => Fail(reply.describe()),
    }
}

pub fn expect(reply: &Reply, is_expected: bool) -> Judged {
    if is_expected { Pass(reply.describe()) } else { unexpected(reply) }
}

pub struct Run<'a> {
    pub interface: &'a Interface,
    pub declared: &'a Declared,
    pub client: Option<Client<'a>>,
    pub contact: Contact,
    pub ledger: Arc<Ledger>,
    pub observed: Vec<Observed>,
    /// When the check in progress began.
    pub mark: Instant,
    /// The task that a send started, for other bindings to look at.
    pub task: Option<String>,
    pub extended_card: Option<Vec<u8>>,
}

impl Run<'_> {
    pub fn record(&mut self, check: &Rule, judged: Judged) {
        match self.ledger.halt() {
            // What a check concludes from here on may rest on a call that was not made. Earlier results stand.
            Some(_) if self.has_recorded(check) => {}
            Some(halt) => self.write(check, Skip(halt.describe())),
            None => self.write(check, judged),
        }
    }

    /// For a check of many calls, whose failure stands even if later ones were not made.
    pub fn conclude(&mut self, check: &Rule, judged: Judged) {
        if matches!(judged, Fail(_)) { self.write(check, judged) } else { self.record(check, judged) }
    }

    /// The checks that every reply is held to.
    pub fn conclude_from_the_ledger(&mut self) {
        let is_an_agent = matches!(self.contact, Contact::SpeaksA2a);
        for check in [
            &live::READABLE,
            &live::CONFORMS,
            &live::CONTENT_TYPE,
            &live::ERROR_SHAPE,
            &live::ERROR_STATUS,
            &live::ERROR_INFO,
        ] {
            match self.ledger.first_fault(check) {
                Some(Some(fault)) if is_an_agent || check.id == live::ERROR_SHAPE.id => {
                    self.conclude(check, Fail(fault))
                }
                Some(None) if is_an_agent => self.conclude(check, Pass("No answer departs from this.".into())),
                None if is_an_agent => self.conclude(check, Skip("No such answer was seen.".into())),
                _ => {}
            }
        }
        if is_an_agent {
            self.record(&live::WORKING, self.working());
        }
    }

    /// One failing method has a check of its own. An agent whose methods mostly fail is down.
    fn working(&self) -> Judged {
        let mut tried = self.ledger.server_errors();
        tried.retain(|method, _| match method {
            Method::SubscribeToTask => self.declared.streaming,
            Method::GetTaskPushNotificationConfig => self.declared.push,
            Method::GetExtendedAgentCard => self.declared.extended_card,
            other => *other != Method::Malformed,
        });
        match Vec::from_iter(tried.values().flatten())[..] {
            ref failing @ [first, _, ..] if 2 * failing.len() >= tried.len() => Fail(format!(
                "{} of the {} methods that were tried get a server error. {first}",
                failing.len(),
                tried.len()
            )),
            _ => Pass("Its methods answer.".into()),
        }
    }

    fn write(&mut self, check: &Rule, judged: Judged) {
        let (status, detail) = match judged {
            Pass(detail) => (CheckStatus::Pass, detail),
            Fail(detail) => (CheckStatus::Fail, detail),
            Skip(detail) => (CheckStatus::Skip, detail),
        };
        let duration_ms = std::mem::replace(&mut self.mark, Instant::now()).elapsed().as_millis() as u64;
        self.observed.retain(|earlier| earlier.id != check.id);
        self.observed.push(Observed { id: check.id.to_owned(), status, detail, duration_ms });
    }

    /// Adds to what is said of a check, whatever came of it.
    pub fn remark(&mut self, check: &Rule, sentence: &str) {
        match self.observed.iter_mut().find(|observed| observed.id == check.id) {
            Some(observed) => observed.detail = format!("{} {sentence}", observed.detail),
            None => self.write(check, Skip(sentence.to_owned())),
        }
    }

    pub fn has_recorded(&self, check: &Rule) -> bool {
        self.observed.iter().any(|observed| observed.id == check.id)
    }

    pub fn has_failed(&self, check: &Rule) -> bool {
        self.observed.iter().any(|observed| observed.id == check.id && observed.status == CheckStatus::Fail)
    }

    pub fn skip(&mut self, checks: &[&Rule], why: &str) {
        checks.iter().for_each(|check| self.record(check, Skip(why.to_owned())));
    }

    /// Every check that applies is in the report, so that none is taken for passed.
    pub fn skip_the_rest(&mut self, why: &str) {
        let rest = live::checks().filter(|check| !self.declared.rules_out(check) && !self.has_recorded(check));
        self.skip(&rest.collect::<Vec<_>>(), why);
    }

    pub fn finish(mut self) -> ProbedInterface {
        self.observed.sort_by_key(|observed| live::checks().position(|check| check.id == observed.id));
        let Interface { endpoint, url, binding, version, .. } = self.interface.clone();
        ProbedInterface {
            endpoint,
            url,
            binding,
            version,
            contact: match self.ledger.halt() {
                Some(Reply::Interrupted) => Contact::Interrupted,
                Some(_) => Contact::RateLimited,
                None => self.contact,
            },
            checks: self.observed,
        }
    }
}
