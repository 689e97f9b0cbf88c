//! The first request: is anything there, does it speak A2A, and whom does it let in?

use crate::report::probe::Operation;
use crate::rules::prelude::*;

pub static REACHABLE: Rule = Rule {
    id: "probe-reachable",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §8.3.1; 0.3 §5.6.1"),
    summary: "An advertised endpoint cannot be reached, although the card could.",
    fix: "Advertise the URL that clients really use. This is usually an internal host, port or scheme left in the card.",
    example: in_words(
        "The card is behind a proxy, and advertises the port inside the container.",
        "It advertises the proxy's URL.",
    ),
    check: Live(LiveCheck { tck: Some("CARD-PROTO-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static SPEAKS: Rule = Rule {
    id: "probe-speaks-a2a",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §5.3, §8.3.1; 0.3 §5.6.4"),
    summary: "The endpoint answers, but not in the binding and version that the card declares.",
    fix: "Serve that binding and version at exactly this URL, or correct the card.",
    example: in_words(
        "Every request is answered with `{}`.",
        "A request for an unknown task is answered with an A2A error.",
    ),
    check: Live(LiveCheck { tck: Some("CARD-PROTO-001"), is_required: true, operation: Some(Operation::GetTask) }),
    ..USUAL
};

pub static AUTH_ENFORCED: Rule = Rule {
    id: "probe-auth-enforced",
    severity: High,
    effect: Trust,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §7.4; 0.3 §4.4"),
    summary: "The card requires credentials, and the agent answers without them.",
    fix: "Enforce the requirement on every method and binding, or remove it from the card.",
    example: in_words("A request without a token gets an A2A answer.", "It gets 401."),
    check: Live(LiveCheck { tck: Some("AUTH-SERVER-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static AUTH_DECLARED: Rule = Rule {
    id: "probe-auth-declared",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §7.3; 0.3 §4.3"),
    summary: "The agent demands credentials that its card does not require, so clients send none.",
    fix: "Declare the scheme in `securitySchemes`, and require it.",
    example: in_words(
        "The card has no requirement, and the agent answers 401.",
        "The card requires the bearer scheme that the agent checks.",
    ),
    check: Live(LiveCheck { tck: None, is_required: true, operation: None }),
    ..USUAL
};

pub static CREDENTIALS: Rule = Rule {
    id: "probe-credentials-accepted",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §7.4; 0.3 §4.4"),
    summary: "The agent refused the credentials that were given, so nothing behind them was checked.",
    fix: "Give valid credentials. Every binding must accept the same ones.",
    example: in_words("An expired bearer token.", "A current one."),
    check: Live(LiveCheck { tck: Some("BIND-EQUIV-004"), is_required: true, operation: None }),
    ..USUAL
};

pub static UNKNOWN_TASK: Rule = Rule {
    id: "probe-unknown-task",
    severity: High,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.3, §5.4; 0.3 §8.2"),
    summary: "A request for a task that does not exist is not answered with the task-not-found error.",
    fix: "Answer with -32001, 404 or `NOT_FOUND`.",
    example: in_words("The answer is -32603, an internal error.", "The answer is -32001."),
    check: Live(LiveCheck { tck: Some("CORE-GET-002"), is_required: true, operation: Some(Operation::GetTask) }),
    ..USUAL
};

pub static ERROR_SHAPE: Rule = Rule {
    id: "probe-error-shape",
    severity: Low,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §9.5, §10.6, §11.6; 0.3 §8"),
    summary: "An error lacks its message or `ErrorInfo`, or uses a code that A2A reserves for something else.",
    fix: "Give each error a message and, in v1.0, a `google.rpc.ErrorInfo` with its reason.",
    example: in_words("A 401 carries the code -32001.", "An unknown task has the reason `TASK_NOT_FOUND`."),
    check: Live(LiveCheck { tck: Some("CORE-ERR-001"), is_required: false, operation: None }),
    ..USUAL
};
