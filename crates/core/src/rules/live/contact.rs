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

pub static WORKING: Rule = Rule {
    id: "probe-working",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1; 0.3 §7"),
    summary: "The agent, or the platform that runs it, answers at least half of the methods with a server error.",
    fix: "Look at the agent's own logs. The card is not at fault.",
    example: in_words("Every method but `GetTask` gets 500.", "Each gets its result or an A2A error."),
    check: Live(LiveCheck { tck: None, is_required: true, operation: None }),
    ..USUAL
};
