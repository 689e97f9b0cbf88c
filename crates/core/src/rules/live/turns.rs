//! The ways of sending a message, and messages that name a context or a task.

use crate::report::probe::Operation;
use crate::rules::prelude::*;

pub static SEND_IMMEDIATE: Rule = Rule {
    id: "probe-send-immediate",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.2.2"),
    summary: "A send with `returnImmediately` is answered only when its task has ended.",
    fix: "Answer as soon as the task exists.",
    example: in_words(
        "The answer comes after five seconds, with a completed task.",
        "It comes at once, with a working one.",
    ),
    check: Live(LiveCheck {
        tck: Some("CORE-EXECUTION-MODE-002"),
        is_required: true,
        operation: Some(Operation::SendMessage),
    }),
    ..USUAL
};

pub static SEND_BLOCKING: Rule = Rule {
    id: "probe-send-blocking",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.2.2"),
    summary: "A send without `returnImmediately` is answered while its task is still running.",
    fix: "Wait until the task has ended, or needs input.",
    example: in_words("The answer is a working task.", "It is a completed one."),
    check: Live(LiveCheck {
        tck: Some("CORE-EXECUTION-MODE-001"),
        is_required: true,
        operation: Some(Operation::SendMessage),
    }),
    ..USUAL
};

pub static SEND_MEDIA_TYPE: Rule = Rule {
    id: "probe-send-media-type",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.1"),
    summary: "A part of a media type that the card does not list is not refused as such.",
    fix: "Answer with the content-type-not-supported error.",
    example: in_words("An unknown binary type starts a task.", "It gets -32005."),
    check: Live(LiveCheck { tck: Some("CORE-SEND-003"), is_required: true, operation: None }),
    ..USUAL
};

pub static EXTENSION_REQUIRED: Rule = Rule {
    id: "probe-extension-required",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.4"),
    summary: "The card requires an extension, and a message that does not activate it is taken.",
    fix: "Answer with the extension-support-required error, or stop requiring it.",
    example: in_words("The message starts a task.", "It gets -32008."),
    check: Live(LiveCheck { tck: Some("CORE-CAP-004"), is_required: true, operation: None }),
    ..USUAL
};

pub static TASK_IDS: Rule = Rule {
    id: "probe-task-ids",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.4.2; 0.3 §6.1"),
    summary: "Two new tasks have one ID.",
    fix: "Make a new ID for each task.",
    example: in_words("Every task is `task-1`.", "Each has a UUID."),
    check: Live(LiveCheck { tck: Some("CORE-MULTI-003"), is_required: true, operation: None }),
    ..USUAL
};

pub static CONTEXT: Rule = Rule {
    id: "probe-context",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.4.1, §3.4.3"),
    summary: "A task has no context, or another one than its message or its earlier turn had.",
    fix: "Return each task's `contextId`. Keep the one that a client gives, or refuse the message.",
    example: in_words("The client's `contextId` is replaced by a new one.", "It is kept."),
    check: Live(LiveCheck { tck: Some("CORE-MULTI-002a"), is_required: true, operation: None }),
    ..USUAL
};

pub static CONTEXT_MISMATCH: Rule = Rule {
    id: "probe-context-mismatch",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.4.3"),
    summary: "A message that names a task and another context than its own is taken.",
    fix: "Refuse it as invalid.",
    example: in_words("The message continues the task.", "It gets -32602."),
    check: Live(LiveCheck { tck: Some("CORE-MULTI-006"), is_required: true, operation: None }),
    ..USUAL
};

pub static CONTINUE_UNKNOWN: Rule = Rule {
    id: "probe-continue-unknown",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.4.2"),
    summary: "A message for a task that does not exist is not answered with the task-not-found error.",
    fix: "Only the agent makes task IDs. Answer with -32001, 404 or `NOT_FOUND`.",
    example: in_words("A task is started under that ID.", "The answer is -32001."),
    check: Live(LiveCheck { tck: Some("CORE-MULTI-004"), is_required: true, operation: None }),
    ..USUAL
};

pub static ENDED_TASK: Rule = Rule {
    id: "probe-ended-task",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.1, §3.1.5, §3.1.6; 0.3 §7.1"),
    summary: "A task that has ended takes a message, a cancellation or a subscriber, or refuses with the wrong error.",
    fix: "Answer a cancellation with the not-cancelable error, and the others with the unsupported-operation error.",
    example: in_words("A message starts a completed task again.", "It gets -32004."),
    check: Live(LiveCheck { tck: Some("CORE-SEND-002"), is_required: true, operation: None }),
    ..USUAL
};
