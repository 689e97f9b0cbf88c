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
    check: Live(LiveCheck { tck: Some("CORE-ERR-001"), is_required: true, operation: None }),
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
    severity: Medium,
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
    check: Live(LiveCheck { tck: Some("CORE-LIST-004"), is_required: true, operation: Some(Operation::ListTasks) }),
    ..USUAL
};

pub static VERSION_DEFAULT: Rule = Rule {
    id: "probe-version-default",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.6.2"),
    summary: "A request without `A2A-Version` is served as v1.0, though it means 0.3.",
    fix: "Answer it as 0.3, or with the version-not-supported error.",
    example: in_words("`GetTask` without the header gets an ordinary answer.", "It gets -32009."),
    check: Live(LiveCheck { tck: Some("VER-SERVER-003"), is_required: true, operation: None }),
    ..USUAL
};

pub static VERSION_PATCH: Rule = Rule {
    id: "probe-version-patch",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.6"),
    summary: "A patch number in `A2A-Version` gets the request refused.",
    fix: "Compare only the major and minor numbers.",
    example: in_words("`A2A-Version: 1.0.0` gets -32009.", "It is served as 1.0."),
    check: Live(LiveCheck { tck: Some("VER-CLIENT-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static CANCEL_UNKNOWN: Rule = Rule {
    id: "probe-cancel-unknown",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.5; 0.3 §7.4"),
    summary: "Cancelling a task that does not exist is not answered with the task-not-found error.",
    fix: "Answer with -32001, 404 or `NOT_FOUND`.",
    example: in_words("The answer is that the method does not exist.", "The answer is -32001."),
    check: Live(LiveCheck { tck: Some("CORE-CANCEL-003"), is_required: true, operation: Some(Operation::CancelTask) }),
    ..USUAL
};

pub static LIST_PAGES: Rule = Rule {
    id: "probe-list-pages",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.4"),
    summary: "A list of tasks ignores its page size, cursor or filter, is out of order, or has artifacts that were not asked for.",
    fix: "Page with `nextPageToken`, the latest update first, and leave `artifacts` out by default.",
    example: in_words("`pageSize: 1` gets both tasks.", "It gets the later one, and a token for the other."),
    check: Live(LiveCheck { tck: Some("CORE-LIST-002"), is_required: true, operation: Some(Operation::ListTasks) }),
    ..USUAL
};
