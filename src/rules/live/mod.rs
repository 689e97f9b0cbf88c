//! The live checks. The prober runs them; here a failed one becomes a finding.

mod capabilities;
mod contact;
mod protocol;
mod push;
mod task;

pub use capabilities::*;
pub use contact::*;
pub use protocol::*;
pub use push::*;
pub use task::*;

use super::prelude::*;
use crate::capture::probe::{CheckStatus, Probe};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Check {
    pub rule: Rule,
    /// The matching requirement of a2a-tck, which covers v1.0.
    pub tck: Option<&'static str>,
    /// A MUST of the specification, as opposed to a SHOULD.
    pub is_required: bool,
    /// The row of the coverage matrix that it speaks for.
    pub operation: Option<Operation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Operation {
    SendMessage,
    SendStreamingMessage,
    GetTask,
    ListTasks,
    CancelTask,
    SubscribeToTask,
    PushConfigs,
    GetExtendedAgentCard,
}

impl Operation {
    pub const ALL: [Self; 8] = [
        Self::SendMessage,
        Self::SendStreamingMessage,
        Self::GetTask,
        Self::ListTasks,
        Self::CancelTask,
        Self::SubscribeToTask,
        Self::PushConfigs,
        Self::GetExtendedAgentCard,
    ];
}

macro_rules! catalogue {
    ($($check:ident),* $(,)?) => {
        pub static CHECKS: &[&Check] = &[$(&$check),*];
        pub const RULES: &[&Rule] = &[$(&$check.rule,)* &EXTENDED_CARD_FAILS];
    };
}

catalogue![
    REACHABLE,
    SPEAKS,
    AUTH_ENFORCED,
    AUTH_DECLARED,
    CREDENTIALS,
    UNKNOWN_TASK,
    ERROR_SHAPE,
    UNKNOWN_METHOD,
    MALFORMED,
    VERSION,
    LIST,
    STREAMING_PRESENT,
    STREAMING_REFUSED,
    PUSH_PRESENT,
    PUSH_REFUSED,
    EXTENDED_PRESENT,
    EXTENDED_PROTECTED,
    EXTENDED_REFUSED,
    SEND,
    GET,
    HISTORY,
    PUSH_CREATE,
    PUSH_GET,
    PUSH_LIST,
    PUSH_DELETE,
    SUBSCRIBE,
    CANCEL,
    STREAM_ORDER,
    STREAM_END,
    SAME_TASK,
];

pub static EXTENDED_CARD_FAILS: Rule = Rule {
    id: "extended-card-fails",
    severity: High,
    effect: Gate,
    scope: Scope::ExtendedCard,
    basis: Policy,
    summary: "The extended card, inspected like any card, fails the policy. Waive or adjust the rule that it breaks.",
    fix: "Correct the extended card. The report's `probe.extendedCard` has its findings.",
    example: in_words("The extended card lacks `skills`.", "It passes the same policy as the public card."),
};

pub fn find(id: &str) -> Option<&'static Check> {
    CHECKS.iter().copied().find(|check| check.rule.id == id)
}

pub fn check(context: &Context, probe: &Probe, out: &mut Observations) {
    let root = context.card.root;
    let requirement = root.field("securityRequirements").or(root.field("security"));
    for interface in &probe.interfaces {
        let endpoint =
            context.endpoints.get(interface.endpoint).map_or(Place::Document, |endpoint| endpoint.node.into());
        for observed in interface.checks.iter().filter(|observed| observed.status == CheckStatus::Fail) {
            let Some(check) = find(&observed.id) else { continue };
            let place = requirement
                .filter(|_| check.rule.id == AUTH_ENFORCED.rule.id)
                .map_or(endpoint, |list| Place::Name(list.id));
            let name = quote(&format!("{} {}", interface.binding, interface.version));
            out.add(&check.rule, place, format!("{name} at {}: {}", quote(&interface.url), observed.detail));
        }
    }
}
