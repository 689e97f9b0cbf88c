//! Requests that every agent must refuse, and the one listing that it must serve.

use crate::report::probe::Operation;
use crate::rules::prelude::*;

pub static UNKNOWN_METHOD: Rule = Rule {
    id: "probe-unknown-method",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §9.5; 0.3 §8.1"),
    summary: "A method that does not exist is not refused as such.",
    fix: "Answer with -32601, 404 or `UNIMPLEMENTED`.",
    example: in_words("Any method name gets a result.", "An unknown one gets -32601."),
    check: Live(LiveCheck { tck: Some("JSONRPC-ERR-001"), is_required: true, operation: None }),
    ..USUAL
};

pub static MALFORMED: Rule = Rule {
    id: "probe-malformed-request",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.2; 0.3 §8.1"),
    summary: "A malformed request is not refused as the client's fault.",
    fix: "Answer with -32700, 400 or `INVALID_ARGUMENT`.",
    example: in_words("Broken JSON gets 500 and a stack trace.", "It gets -32700."),
    check: Live(LiveCheck { tck: Some("CORE-ERR-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static VERSION: Rule = Rule {
    id: "probe-version-negotiation",
    severity: Low,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.6.2"),
    summary: "A request for an unsupported `A2A-Version` is served all the same.",
    fix: "Answer with the version-not-supported error.",
    example: in_words("`A2A-Version: 99.0` gets an ordinary answer.", "It gets -32009."),
    check: Live(LiveCheck { tck: Some("VER-SERVER-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static LIST: Rule = Rule {
    id: "probe-list-tasks",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.4"),
    summary: "Tasks cannot be listed, or the list is malformed.",
    fix: "Implement `ListTasks`, with `tasks` and `nextPageToken`.",
    example: in_words("`ListTasks` gets -32601.", "It gets an empty page."),
    check: Live(LiveCheck { tck: Some("CORE-LIST-002"), is_required: true, operation: Some(Operation::ListTasks) }),
    ..USUAL
};
