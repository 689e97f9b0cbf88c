//! The live checks. The prober runs them; here a failed one becomes a finding.

mod access;
mod capabilities;
mod contact;
mod protocol;
mod push;
mod replies;
mod task;
mod turns;

pub use access::*;
pub use capabilities::*;
pub use contact::*;
pub use protocol::*;
pub use push::*;
pub use replies::*;
pub use task::*;
pub use turns::*;

use super::prelude::*;
use super::shared::report_nested;
use crate::report::probe::CheckStatus;

pub(super) const RULES: &[&Rule] = &[
    &REACHABLE,
    &SPEAKS,
    &WORKING,
    &AUTH_ENFORCED,
    &AUTH_VERIFIED,
    &AUTH_HIDES_TASKS,
    &AUTH_DECLARED,
    &CREDENTIALS,
    &AUTH_METADATA,
    &READABLE,
    &CONFORMS,
    &CONTENT_TYPE,
    &ERROR_SHAPE,
    &ERROR_STATUS,
    &ERROR_INFO,
    &UNKNOWN_TASK,
    &CANCEL_UNKNOWN,
    &UNKNOWN_METHOD,
    &MALFORMED,
    &VERSION,
    &VERSION_DEFAULT,
    &VERSION_PATCH,
    &LIST,
    &STREAMING_PRESENT,
    &STREAMING_REFUSED,
    &PUSH_PRESENT,
    &PUSH_REFUSED,
    &EXTENDED_PRESENT,
    &EXTENDED_PROTECTED,
    &EXTENDED_REFUSED,
    &SEND,
    &SEND_IMMEDIATE,
    &SEND_BLOCKING,
    &SEND_MEDIA_TYPE,
    &EXTENSION_REQUIRED,
    &GET,
    &HISTORY,
    &TASK_IDS,
    &CONTEXT,
    &CONTEXT_MISMATCH,
    &CONTINUE_UNKNOWN,
    &ENDED_TASK,
    &LIST_PAGES,
    &PUSH_CREATE,
    &PUSH_GET,
    &PUSH_LIST,
    &PUSH_DELETE,
    &PUSH_DELIVERY,
    &PUSH_AUTHENTICATION,
    &SUBSCRIBE,
    &SUBSCRIBERS,
    &CANCEL,
    &STREAM_ORDER,
    &STREAM_END,
    &SAME_TASK,
    &EXTENDED_CARD_FAILS,
];

static EXTENDED_CARD_FAILS: Rule = Rule {
    id: "extended-card-fails",
    severity: High,
    effect: Gate,
    scope: Scope::ExtendedCard,
    basis: Policy,
    summary: "The extended card, inspected like any card, fails the policy. Waive or adjust the rule that it breaks.",
    fix: "Correct the extended card. The report's `probe.extendedCard` has its findings.",
    example: in_words("The extended card lacks `skills`.", "It passes the same policy as the public card."),
    check: OnCard(&|facts, out| facts.extended.into_iter().for_each(|report| report_nested(report, out))),
    ..USUAL
};

/// The rules that the prober checks, in the order of a report.
pub fn checks() -> impl Iterator<Item = &'static Rule<'static>> {
    RULES.iter().copied().filter(|rule| rule.live_check().is_some())
}

/// Reports where the prober saw `rule` broken.
pub(super) fn report_failures(rule: &Rule, facts: &Facts, out: &mut Observations) {
    let root = facts.card.root;
    let requirement = root.field("securityRequirements").or(root.field("security"));
    for interface in facts.capture.probe.iter().flat_map(|probe| &probe.interfaces) {
        let place = match (requirement, facts.endpoints.get(interface.endpoint)) {
            (Some(list), _) if [AUTH_ENFORCED.id, AUTH_VERIFIED.id].contains(&rule.id) => Place::Name(list.id),
            (_, Some(endpoint)) => endpoint.node.into(),
            (_, None) => Place::Document,
        };
        for observed in
            interface.checks.iter().filter(|observed| observed.id == rule.id && observed.status == CheckStatus::Fail)
        {
            let name = quote(&format!("{} {}", interface.binding, interface.version));
            out.add(place, format!("{name} at {}: {}", quote(&interface.url), observed.detail));
        }
    }
}
