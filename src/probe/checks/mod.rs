//! Runs the checks on one interface. Each is written once, over `Client`.

mod capabilities;
mod contact;
mod protocol;
mod push;
mod stream;
mod task;

pub use task::compare_bindings;

use super::Options;
use super::client::{Client, RateLimit};
use super::interface::{Interface, Plan};
use super::reply::{Kind, Reply};
use super::turn::Turn;
use crate::capture::probe::{CheckStatus, Contact, Observed, ProbedInterface};
use crate::card::{Card, security};
use crate::fetch::{Route, Target};
use crate::rules::live::{self, Check};
use std::sync::Arc;
use tokio::time::Instant;
use url::Url;

/// What the card promises.
pub struct Declared {
    streaming: bool,
    push: bool,
    extended_card: bool,
    requires_credentials: bool,
    has_schemes: bool,
    mentions_mutual_tls: bool,
}

impl Declared {
    pub fn by(card: Card) -> Self {
        let is_on = |name| {
            card.root.field("capabilities").and_then(|flags| flags.field(name)).is_some_and(|flag| flag.is_true())
        };
        let requirements: Vec<_> = security::requirements(card.root).collect();
        let mut definitions = card.schemes().iter().flat_map(|scheme| security::definitions(&scheme.value));
        Self {
            streaming: is_on("streaming"),
            push: is_on("pushNotifications"),
            extended_card: is_on("extendedAgentCard")
                || card.root.field("supportsAuthenticatedExtendedCard").is_some_and(|flag| flag.is_true()),
            // An empty alternative admits anyone.
            requires_credentials: !requirements.is_empty()
                && requirements.iter().all(|requirement| !requirement.schemes.is_empty()),
            has_schemes: !card.schemes().is_empty(),
            mentions_mutual_tls: definitions.any(|definition| definition.wrapper.name == "mtlsSecurityScheme"),
        }
    }

    /// A capability is checked to be there or to be refused, never both.
    fn rules_out(&self, check: &Check) -> bool {
        let streaming = if self.streaming { &live::STREAMING_REFUSED } else { &live::STREAMING_PRESENT };
        let push = if self.push { &live::PUSH_REFUSED } else { &live::PUSH_PRESENT };
        let extended = if self.extended_card { &live::EXTENDED_REFUSED } else { &live::EXTENDED_PRESENT };
        [streaming, push, extended].iter().any(|other| other.rule.id == check.rule.id)
    }
}

pub enum Judged {
    Pass(String),
    Fail(String),
    Skip(String),
}

use Judged::{Fail, Pass, Skip};

/// A reply that is not the one expected. Some say nothing about the check.
fn unexpected(reply: &Reply) -> Judged {
    match reply {
        Reply::Unauthorized { .. } => Skip(format!("This needs other credentials. {}", reply.describe())),
        _ if reply.kind() == Some(Kind::ExtensionRequired) => {
            Skip("The agent requires an extension that the prober lacks.".into())
        }
        _ => Fail(reply.describe()),
    }
}

fn expect(reply: &Reply, is_expected: bool) -> Judged {
    if is_expected { Pass(reply.describe()) } else { unexpected(reply) }
}

pub struct Run<'a> {
    interface: &'a Interface,
    declared: &'a Declared,
    client: Option<Client<'a>>,
    contact: Contact,
    rate_limit: RateLimit,
    observed: Vec<Observed>,
    /// When the check in progress began.
    mark: Instant,
    /// The task that a send started, for other bindings to look at.
    task: Option<String>,
    pub extended_card: Option<Vec<u8>>,
}

pub async fn run<'a>(
    interface: &'a Interface,
    declared: &'a Declared,
    route: &'a Route,
    target: &Target,
    options: &'a Options,
    turn: Arc<Turn>,
) -> Run<'a> {
    let mut run = Run {
        interface,
        declared,
        client: None,
        contact: Contact::Untested,
        rate_limit: RateLimit::default(),
        observed: Vec::new(),
        mark: Instant::now(),
        task: None,
        extended_card: None,
    };
    let plan = match &interface.plan {
        Ok(plan) => plan,
        Err(why) => {
            run.record(&live::REACHABLE, Skip(why.clone()));
            return run;
        }
    };
    let client_at = |url: &Url| {
        let mut client = Client::new(Plan { url: url.clone(), ..plan.clone() }, route, target, &options.access);
        (client.rate_limit, client.wire.turn) = (run.rate_limit.clone(), turn.clone());
        client
    };
    let guesses = std::iter::once(&plan.url).chain(&plan.other_url).map(client_at).collect();
    let obstacle = match contact::check(&mut run, guesses).await {
        Err(obstacle) => obstacle,
        Ok(mut client) => {
            protocol::check(&mut run, &client).await;
            capabilities::check(&mut run, &client).await;
            if let Some(text) = &options.message {
                task::check(&mut run, &client, text, options).await;
                stream::check(&mut run, &client, text).await;
            }
            // What is left to do is done one interface at a time.
            client.wire.turn = Arc::default();
            run.client = Some(client);
            "This needs `--send`.".to_owned()
        }
    };
    drop(turn);
    run.skip_the_rest(&obstacle);
    run
}

impl Run<'_> {
    fn record(&mut self, check: &Check, judged: Judged) {
        let (status, detail) = match judged {
            // What a check concludes from here on may rest on a refusal. Earlier results stand.
            _ if self.rate_limit.is_reached() && self.has_recorded(check) => return,
            _ if self.rate_limit.is_reached() => (CheckStatus::Skip, "The agent's rate limit was reached.".to_owned()),
            Pass(detail) => (CheckStatus::Pass, detail),
            Fail(detail) => (CheckStatus::Fail, detail),
            Skip(detail) => (CheckStatus::Skip, detail),
        };
        let duration_ms = std::mem::replace(&mut self.mark, Instant::now()).elapsed().as_millis() as u64;
        self.observed.retain(|earlier| earlier.id != check.rule.id);
        self.observed.push(Observed { id: check.rule.id.to_owned(), status, detail, duration_ms });
    }

    fn has_recorded(&self, check: &Check) -> bool {
        self.observed.iter().any(|observed| observed.id == check.rule.id)
    }

    fn has_failed(&self, check: &Check) -> bool {
        self.observed.iter().any(|observed| observed.id == check.rule.id && observed.status == CheckStatus::Fail)
    }

    fn skip(&mut self, checks: &[&Check], why: &str) {
        checks.iter().for_each(|check| self.record(check, Skip(why.to_owned())));
    }

    /// Every check that applies is in the report, so that none is taken for passed.
    fn skip_the_rest(&mut self, why: &str) {
        let rest = live::CHECKS.iter().filter(|check| !self.declared.rules_out(check) && !self.has_recorded(check));
        self.skip(&rest.copied().collect::<Vec<_>>(), why);
    }

    pub fn finish(mut self) -> ProbedInterface {
        self.observed.sort_by_key(|observed| live::CHECKS.iter().position(|check| check.rule.id == observed.id));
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
