//! The life of a task that the probe starts.

use crate::report::probe::Operation;
use crate::rules::prelude::*;

pub static SEND: Rule = Rule {
    id: "probe-send",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.1; 0.3 §7.1"),
    summary: "Sending a message yields no valid task or message.",
    fix: "Answer with a task that has an `id` and a valid state, or with a message that has an ID, a role and parts.",
    example: in_words("The result is a bare string.", "The result is a task."),
    check: Live(LiveCheck { tck: Some("CORE-SEND-001"), is_required: true, operation: Some(Operation::SendMessage) }),
    ..USUAL
};

pub static GET: Rule = Rule {
    id: "probe-get-task",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.3; 0.3 §7.3"),
    summary: "A task that the agent has just started cannot be read back.",
    fix: "Store tasks where every instance of the agent can read them.",
    example: in_words("The new task is not found.", "It comes back with the same ID."),
    check: Live(LiveCheck { tck: Some("CORE-GET-001"), is_required: true, operation: Some(Operation::GetTask) }),
    ..USUAL
};

pub static HISTORY: Rule = Rule {
    id: "probe-history-length",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.2.4; 0.3 §7.3.1"),
    summary: "A task has more history than was asked for.",
    fix: "Honour `historyLength`.",
    example: in_words("`historyLength: 1` gets three messages.", "It gets the latest one."),
    check: Live(LiveCheck { tck: Some("CORE-HIST-002"), is_required: true, operation: Some(Operation::GetTask) }),
    ..USUAL
};

pub static SUBSCRIBE: Rule = Rule {
    id: "probe-subscribe",
    severity: Medium,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.6; 0.3 §7.9"),
    summary: "Subscribing to a running task does not start with that task.",
    fix: "Send the task as it stands as the first event.",
    example: in_words("The first event is about another task.", "It is the task itself."),
    check: Live(LiveCheck {
        tck: Some("STREAM-SUB-001"),
        is_required: true,
        operation: Some(Operation::SubscribeToTask),
    }),
    ..USUAL
};

pub static CANCEL: Rule = Rule {
    id: "probe-cancel",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.5; 0.3 §7.4"),
    summary: "Cancelling yields neither the task nor the not-cancelable error.",
    fix: "Answer with the updated task, or with the not-cancelable error.",
    example: in_words("The answer is an internal error.", "The answer is the cancelled task."),
    check: Live(LiveCheck { tck: Some("CORE-CANCEL-001"), is_required: true, operation: Some(Operation::CancelTask) }),
    ..USUAL
};

pub static STREAM_ORDER: Rule = Rule {
    id: "probe-stream-order",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.2, §3.5.2; 0.3 §7.2"),
    summary: "A streamed reply is not one message, or one task followed by its updates.",
    fix: "Send the task first, then only its own updates, and nothing after its last state.",
    example: in_words("An artifact follows the completed state.", "The artifact comes before it."),
    check: Live(LiveCheck {
        tck: Some("CORE-STREAM-003"),
        is_required: true,
        operation: Some(Operation::SendStreamingMessage),
    }),
    ..USUAL
};

pub static STREAM_END: Rule = Rule {
    id: "probe-stream-termination",
    severity: Medium,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.2; 0.3 §7.2.2"),
    summary: "A stream stays open after its task has ended, or closes before.",
    fix: "Close the stream when the task ends or waits for input.",
    example: in_words("The stream closes while the task is working.", "It closes after the completed state."),
    check: Live(LiveCheck {
        tck: Some("CORE-STREAM-003"),
        is_required: true,
        operation: Some(Operation::SendStreamingMessage),
    }),
    ..USUAL
};

pub static SAME_TASK: Rule = Rule {
    id: "probe-same-task",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §5.1; 0.3 §3.4"),
    summary: "A task started through one interface looks different through another.",
    fix: "Serve all interfaces from one task store.",
    example: in_words("A task from JSON-RPC is not found through gRPC.", "It has the same context and state."),
    check: Live(LiveCheck { tck: Some("BIND-EQUIV-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static SUBSCRIBERS: Rule = Rule {
    id: "probe-subscribers",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.6, §3.5.2"),
    summary: "Subscribers to one task get different events, or their streams do not end with the task.",
    fix: "Send every event to each open stream, and close them all when the task ends.",
    example: in_words("Only the first subscriber hears that the task has completed.", "Both do."),
    check: Live(LiveCheck {
        tck: Some("STREAM-ORDER-002"),
        is_required: true,
        operation: Some(Operation::SubscribeToTask),
    }),
    ..USUAL
};
