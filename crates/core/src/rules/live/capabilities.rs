//! Declared capabilities are there, and undeclared ones are refused.

use crate::report::probe::Operation;
use crate::rules::prelude::*;

pub static STREAMING_PRESENT: Rule = Rule {
    id: "probe-streaming-present",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.6, §3.3.4; 0.3 §7.9"),
    summary: "The card declares streaming, and the agent does not have it.",
    fix: "Implement the streaming methods, or set `streaming` to `false`.",
    example: in_words(
        "Subscribing gets the unsupported-operation error.",
        "Subscribing to an unknown task gets the task-not-found error.",
    ),
    check: Live(LiveCheck {
        tck: Some("STREAM-SUB-004"),
        is_required: true,
        operation: Some(Operation::SubscribeToTask),
    }),
    ..USUAL
};

pub static STREAMING_REFUSED: Rule = Rule {
    id: "probe-streaming-refused",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.4; 0.3 §8.2"),
    summary: "The card does not declare streaming, and the agent does not say that it is unsupported.",
    fix: "Answer with the unsupported-operation error, or declare `streaming`.",
    example: in_words("Subscribing opens a stream.", "It gets -32004."),
    check: Live(LiveCheck {
        tck: Some("CORE-CAP-002"),
        is_required: true,
        operation: Some(Operation::SubscribeToTask),
    }),
    ..USUAL
};

pub static PUSH_PRESENT: Rule = Rule {
    id: "probe-push-present",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.8, §3.3.4; 0.3 §7.6"),
    summary: "The card declares push notifications, and the agent does not have them.",
    fix: "Give the server a store for push configurations, or set `pushNotifications` to `false`.",
    example: in_words("Reading a configuration gets -32003.", "For an unknown task it gets -32001."),
    check: Live(LiveCheck { tck: Some("PUSH-GET-002"), is_required: true, operation: Some(Operation::PushConfigs) }),
    ..USUAL
};

pub static PUSH_REFUSED: Rule = Rule {
    id: "probe-push-refused",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.4; 0.3 §8.2"),
    summary: "The card does not declare push notifications, and the agent does not say that they are unsupported.",
    fix: "Answer with the push-not-supported error, or declare `pushNotifications`.",
    example: in_words("Reading a configuration gets a result.", "It gets -32003."),
    check: Live(LiveCheck { tck: Some("CORE-CAP-001"), is_required: true, operation: Some(Operation::PushConfigs) }),
    ..USUAL
};

pub static EXTENDED_PRESENT: Rule = Rule {
    id: "probe-extended-card-present",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.11; 0.3 §7.10"),
    summary: "The card declares an extended card, and the agent does not give one.",
    fix: "Configure the extended card, or stop declaring it.",
    example: in_words("The request gets -32007.", "With credentials, it gets a card."),
    check: Live(LiveCheck { tck: None, is_required: true, operation: Some(Operation::GetExtendedAgentCard) }),
    ..USUAL
};

pub static EXTENDED_PROTECTED: Rule = Rule {
    id: "probe-extended-card-protected",
    severity: High,
    effect: Trust,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §13.3; 0.3 §7.10"),
    summary: "The extended card is given to anyone.",
    fix: "Require credentials for it.",
    example: in_words("A request without credentials gets the extended card.", "It gets 401."),
    check: Live(LiveCheck { tck: Some("CARD-EXT-001"), is_required: true, operation: None }),
    ..USUAL
};

pub static EXTENDED_REFUSED: Rule = Rule {
    id: "probe-extended-card-refused",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.4; 0.3 §7.10"),
    summary: "The card declares no extended card, and the agent does not say that it is unsupported.",
    fix: "Answer with the unsupported-operation error, or declare the extended card.",
    example: in_words("The request gets an internal error.", "It gets -32004."),
    check: Live(LiveCheck {
        tck: Some("CORE-CAP-003"),
        is_required: true,
        operation: Some(Operation::GetExtendedAgentCard),
    }),
    ..USUAL
};
