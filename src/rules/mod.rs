//! The rule catalogue. Rules observe; the policy decides what an observation weighs.

pub mod baseline;
pub mod content;
pub mod delivery;
pub mod document;
pub mod endpoints;
pub mod fields;
pub mod gate;
pub mod live;
pub mod migration;
mod rule;
pub mod security;
pub mod signatures;
pub mod signing;
pub mod values;

pub use rule::{Basis, Effect, Example, Rule, Scope, Severity};

use crate::capture::Capture;
use crate::card::endpoints::Endpoint;
use crate::card::exposure::Exposed;
use crate::card::{Card, Typed};
use crate::diff::Change;
use crate::json::{Json, NodeId};
use crate::limits;
use crate::signature::Assessment;
use std::collections::{BTreeMap, BTreeSet};

/// What every topic file needs.
mod prelude {
    pub use super::rule::Basis::{Advisory, Cites, Policy};
    pub use super::rule::Effect::{Availability, Compliance, Gate, Housekeeping, Trust};
    pub use super::rule::Severity::{Critical, High, Info, Low, Medium};
    pub use super::rule::{in_card, in_words};
    pub use super::{Context, Observations, Place, Rule, Scope};
    pub use crate::json::Json;
    pub use crate::text::{quote, quote_list};
}

pub struct Topic {
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

pub static TOPICS: &[Topic] = &[
    Topic { title: "Document", rules: document::RULES },
    Topic { title: "Fields", rules: fields::RULES },
    Topic { title: "Values", rules: values::RULES },
    Topic { title: "Versions", rules: migration::RULES },
    Topic { title: "Endpoints", rules: endpoints::RULES },
    Topic { title: "Declared security", rules: security::RULES },
    Topic { title: "Signatures", rules: signatures::RULES },
    Topic { title: "Signing practice", rules: signing::RULES },
    Topic { title: "Delivery", rules: delivery::RULES },
    Topic { title: "Content", rules: content::RULES },
    Topic { title: "Live checks", rules: live::RULES },
    Topic { title: "Baseline", rules: baseline::RULES },
    Topic { title: "Policy", rules: gate::RULES },
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    TOPICS.iter().flat_map(|topic| topic.rules).copied()
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}

/// The rule with this ID, or a message that suggests one.
pub fn lookup(id: &str) -> Result<&'static Rule, String> {
    find(id).ok_or_else(|| {
        let next = match crate::text::closest(id, all().map(|rule| rule.id)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`a2a-evidence rules` lists them".to_owned(),
        };
        format!("there is no rule {}; {next}", crate::text::quote(id))
    })
}

/// Whose signature a card must have.
#[derive(Clone, Copy, Debug)]
pub enum Demand<'a> {
    AnyKey,
    /// Supplied or pinned. No other can verify.
    NamedKeys,
    /// By thumbprint.
    BaselineKeys(&'a BTreeSet<String>),
}

/// Everything that card rules read.
pub struct Context<'a> {
    pub card: Card<'a>,
    pub typed: &'a [Typed<'a>],
    pub endpoints: &'a [Endpoint<'a>],
    pub exposed: &'a [Exposed<'a>],
    pub signatures: &'a Assessment<'a>,
    /// Since the baseline, if there is one.
    pub changes: &'a [Change],
    /// How the card for 0.3 clients departs from this one.
    pub departures: &'a [String],
    pub demand: Option<Demand<'a>>,
    pub capture: &'a Capture,
    pub allowed_hosts: Option<&'a BTreeSet<String>>,
    pub is_pinned: bool,
    /// The origin of a pin that was probably meant for this card.
    pub missed_pin: Option<&'a str>,
    pub has_supplied_keys: bool,
    /// False for a 0.3 card, and for a hybrid that offers nothing newer.
    pub has_v1_clients: bool,
}

/// Runs every rule that reads a parsed card.
pub fn check_card(context: &Context, out: &mut Observations) {
    fields::check(context, out);
    values::check(context, out);
    migration::check(context, out);
    endpoints::check(context, out);
    security::check(context, out);
    signatures::check(context, out);
    signing::check(context, out);
    delivery::check(context.capture, signatures::uses_fetched_key(context), out);
    delivery::check_other_version(context, out);
    content::check(context, out);
    baseline::check(context, out);
    if let Some(probe) = &context.capture.probe {
        live::check(context, probe, out);
    }
}

/// What an observation points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// No one spot: the document or its delivery.
    Document,
    /// A byte offset in text that could not be parsed.
    Offset(usize),
    Value(NodeId),
    /// The member name that a value stands under.
    Name(NodeId),
    /// A field that this object lacks.
    Absent(NodeId, &'static str),
}

impl Place {
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Value(id) | Self::Name(id) | Self::Absent(id, _) => Some(id),
            Self::Document | Self::Offset(_) => None,
        }
    }
}

impl From<&Json<'_>> for Place {
    fn from(node: &Json) -> Self {
        Self::Value(node.id)
    }
}

#[derive(Debug)]
pub struct Observation {
    pub rule: &'static Rule,
    pub place: Place,
    pub message: String,
    pub fix: Option<String>,
    /// It would vanish if a key that met a transient fault had been retrieved and had verified.
    pub awaits_key: bool,
}

impl Observation {
    pub fn fix(&mut self, fix: impl Into<String>) {
        self.fix = Some(fix.into());
    }
}

#[derive(Default)]
pub struct Observations {
    list: Vec<Observation>,
    counts: Vec<(&'static Rule, usize)>,
    /// Takes what is past the limit, so that a rule need not know.
    unlisted: Option<Observation>,
}

impl Observations {
    pub fn add(
        &mut self,
        rule: &'static Rule,
        place: impl Into<Place>,
        message: impl Into<String>,
    ) -> &mut Observation {
        let observation =
            Observation { rule, place: place.into(), message: message.into(), fix: None, awaits_key: false };
        let (_, count) = match self.counts.iter().position(|(counted, _)| std::ptr::eq(*counted, rule)) {
            Some(index) => &mut self.counts[index],
            None => self.counts.push_mut((rule, 0)),
        };
        *count += 1;
        if *count <= limits::FINDINGS_PER_RULE {
            self.list.push_mut(observation)
        } else {
            self.unlisted.insert(observation)
        }
    }

    pub fn has(&self, rule: &Rule) -> bool {
        self.counts.iter().any(|(counted, _)| counted.id == rule.id)
    }

    pub fn withdraw(&mut self, rule: &Rule) {
        self.list.retain(|observation| observation.rule.id != rule.id);
    }

    /// The observations, and by rule ID how many more there were.
    pub fn into_parts(self) -> (Vec<Observation>, BTreeMap<&'static str, (&'static Rule, usize)>) {
        let past_limit = self.counts.into_iter().filter(|(_, count)| *count > limits::FINDINGS_PER_RULE);
        (self.list, past_limit.map(|(rule, count)| (rule.id, (rule, count - limits::FINDINGS_PER_RULE))).collect())
    }
}
