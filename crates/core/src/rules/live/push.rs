//! The life of one push configuration.

use crate::report::probe::Operation;
use crate::rules::prelude::*;

pub static PUSH_CREATE: Rule = Rule {
    id: "probe-push-create",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.7; 0.3 §7.5"),
    summary: "A push configuration cannot be created.",
    fix: "Store the configuration, and answer with it.",
    example: in_words("The answer is an internal error.", "The answer has the same URL."),
    check: Live(LiveCheck { tck: Some("PUSH-CREATE-001"), is_required: true, operation: Some(Operation::PushConfigs) }),
    ..USUAL
};

pub static PUSH_GET: Rule = Rule {
    id: "probe-push-get",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.8; 0.3 §7.6"),
    summary: "A push configuration cannot be read back.",
    fix: "Answer with the stored configuration.",
    example: in_words("The answer has another URL.", "It has the same URL."),
    check: Live(LiveCheck { tck: Some("PUSH-GET-001"), is_required: true, operation: Some(Operation::PushConfigs) }),
    ..USUAL
};

pub static PUSH_LIST: Rule = Rule {
    id: "probe-push-list",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.9; 0.3 §7.7"),
    summary: "A push configuration is not among its task's.",
    fix: "List every configuration of the task.",
    example: in_words("The list is empty.", "It has the new configuration."),
    check: Live(LiveCheck { tck: Some("PUSH-LIST-001"), is_required: true, operation: Some(Operation::PushConfigs) }),
    ..USUAL
};

pub static PUSH_DELETE: Rule = Rule {
    id: "probe-push-delete",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.10; 0.3 §7.8"),
    summary: "A push configuration cannot be deleted.",
    fix: "Remove the configuration, and send it nothing more.",
    example: in_words("It can still be read.", "It is gone."),
    check: Live(LiveCheck { tck: Some("PUSH-DEL-001"), is_required: true, operation: Some(Operation::PushConfigs) }),
    ..USUAL
};

pub static PUSH_DELIVERY: Rule = Rule {
    id: "probe-push-delivery",
    severity: Medium,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §4.3.3; 0.3 §9.5"),
    summary: "No notification reaches the listener, or the one that does is no event about its task.",
    fix: "POST each update to the webhook, as a `StreamResponse`.",
    example: in_words("The configuration is stored, and nothing is sent.", "A status update arrives."),
    check: Live(LiveCheck {
        tck: Some("PUSH-DELIVER-002"),
        is_required: true,
        operation: Some(Operation::PushConfigs),
    }),
    ..USUAL
};

pub static PUSH_AUTHENTICATION: Rule = Rule {
    id: "probe-push-authentication",
    severity: Medium,
    effect: Trust,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §4.3.3"),
    summary: "A notification lacks the credentials of its configuration.",
    fix: "Send the configuration's `authentication` in the `Authorization` header.",
    example: in_words("It has no such header.", "It has `Authorization: Bearer` with those credentials."),
    check: Live(LiveCheck { tck: Some("PUSH-DELIVER-001"), is_required: true, operation: None }),
    ..USUAL
};
