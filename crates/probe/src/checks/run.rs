//! The record of the checks on one interface.

use super::declared::Declared;
use crate::client::{Client, RateLimit};
use crate::interface::Interface;
use crate::reply::{FaultType, Reply};
use Judged::{Fail, Pass, Skip};
use a2a_evidence_core::capture::probe::{Observed, ProbedInterface};
use a2a_evidence_core::report::probe::{CheckStatus, Contact};
use a2a_evidence_core::rules::{Rule, live};
use tokio::time::Instant;

pub enum Judged {
    Pass(String),
    Fail(String),
    Skip(String),
}

/// A reply that is not the one expected. Some say nothing about the check.
pub fn unexpected(reply: &Reply) -> Judged {
    match reply {
        Reply::Unauthorized { .. } => Skip(format!("This needs other credentials. {}", reply.describe())),
        _ if reply.kind() == Some(FaultType::ExtensionRequired) => {
            Skip("The agent requires an extension that the prober lacks.".into())
        }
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
    pub rate_limit: RateLimit,
    pub observed: Vec<Observed>,
    /// When the check in progress began.
    pub mark: Instant,
    /// The task that a send started, for other bindings to look at.
    pub task: Option<String>,
    pub extended_card: Option<Vec<u8>>,
}

impl Run<'_> {
    pub fn record(&mut self, check: &Rule, judged: Judged) {
        let (status, detail) = match judged {
            // What a check concludes from here on may rest on a refusal. Earlier results stand.
            _ if self.rate_limit.is_reached() && self.has_recorded(check) => return,
            _ if self.rate_limit.is_reached() => (CheckStatus::Skip, "The agent's rate limit was reached.".to_owned()),
            Pass(detail) => (CheckStatus::Pass, detail),
            Fail(detail) => (CheckStatus::Fail, detail),
            Skip(detail) => (CheckStatus::Skip, detail),
        };
        let duration_ms = std::mem::replace(&mut self.mark, Instant::now()).elapsed().as_millis() as u64;
        self.observed.retain(|earlier| earlier.id != check.id);
        self.observed.push(Observed { id: check.id.to_owned(), status, detail, duration_ms });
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
            contact: if self.rate_limit.is_reached() { Contact::RateLimited } else { self.contact },
            checks: self.observed,
        }
    }
}
