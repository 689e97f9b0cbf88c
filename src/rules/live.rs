//! The live checks. The prober runs them; here a failed one becomes a finding.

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

pub static REACHABLE: Check = Check {
    rule: Rule {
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
    },
    tck: Some("CARD-PROTO-002"),
    is_required: true,
    operation: None,
};

pub static SPEAKS: Check = Check {
    rule: Rule {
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
    },
    tck: Some("CARD-PROTO-001"),
    is_required: true,
    operation: Some(Operation::GetTask),
};

pub static AUTH_ENFORCED: Check = Check {
    rule: Rule {
        id: "probe-auth-enforced",
        severity: High,
        effect: Trust,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §7.4; 0.3 §4.4"),
        summary: "The card requires credentials, and the agent answers without them.",
        fix: "Enforce the requirement on every method and binding, or remove it from the card.",
        example: in_words("A request without a token gets an A2A answer.", "It gets 401."),
    },
    tck: Some("AUTH-SERVER-002"),
    is_required: true,
    operation: None,
};

pub static AUTH_DECLARED: Check = Check {
    rule: Rule {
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
    },
    tck: None,
    is_required: true,
    operation: None,
};

pub static CREDENTIALS: Check = Check {
    rule: Rule {
        id: "probe-credentials-accepted",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §7.4; 0.3 §4.4"),
        summary: "The agent refused the credentials that were given, so nothing behind them was checked.",
        fix: "Give valid credentials. Every binding must accept the same ones.",
        example: in_words("An expired `--bearer-token`.", "A current one."),
    },
    tck: Some("BIND-EQUIV-004"),
    is_required: true,
    operation: None,
};

pub static UNKNOWN_TASK: Check = Check {
    rule: Rule {
        id: "probe-unknown-task",
        severity: High,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.3, §5.4; 0.3 §8.2"),
        summary: "A request for a task that does not exist is not answered with the task-not-found error.",
        fix: "Answer with -32001, 404 or `NOT_FOUND`.",
        example: in_words("The answer is -32603, an internal error.", "The answer is -32001."),
    },
    tck: Some("CORE-GET-002"),
    is_required: true,
    operation: Some(Operation::GetTask),
};

pub static ERROR_SHAPE: Check = Check {
    rule: Rule {
        id: "probe-error-shape",
        severity: Low,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §9.5, §10.6, §11.6; 0.3 §8"),
        summary: "An error lacks its message or `ErrorInfo`, or uses a code that A2A reserves for something else.",
        fix: "Give each error a message and, in v1.0, a `google.rpc.ErrorInfo` with its reason.",
        example: in_words("A 401 carries the code -32001.", "An unknown task has the reason `TASK_NOT_FOUND`."),
    },
    tck: Some("CORE-ERR-001"),
    is_required: false,
    operation: None,
};

pub static UNKNOWN_METHOD: Check = Check {
    rule: Rule {
        id: "probe-unknown-method",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §9.5; 0.3 §8.1"),
        summary: "A method that does not exist is not refused as such.",
        fix: "Answer with -32601, 404 or `UNIMPLEMENTED`.",
        example: in_words("Any method name gets a result.", "An unknown one gets -32601."),
    },
    tck: Some("JSONRPC-ERR-001"),
    is_required: true,
    operation: None,
};

pub static MALFORMED: Check = Check {
    rule: Rule {
        id: "probe-malformed-request",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.3.2; 0.3 §8.1"),
        summary: "A malformed request is not refused as the client's fault.",
        fix: "Answer with -32700, 400 or `INVALID_ARGUMENT`.",
        example: in_words("Broken JSON gets 500 and a stack trace.", "It gets -32700."),
    },
    tck: Some("CORE-ERR-002"),
    is_required: true,
    operation: None,
};

pub static VERSION: Check = Check {
    rule: Rule {
        id: "probe-version-negotiation",
        severity: Low,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.6.2"),
        summary: "A request for an unsupported `A2A-Version` is served all the same.",
        fix: "Answer with the version-not-supported error.",
        example: in_words("`A2A-Version: 99.0` gets an ordinary answer.", "It gets -32009."),
    },
    tck: Some("VER-SERVER-002"),
    is_required: true,
    operation: None,
};

pub static LIST: Check = Check {
    rule: Rule {
        id: "probe-list-tasks",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.4"),
        summary: "Tasks cannot be listed, or the list is malformed.",
        fix: "Implement `ListTasks`, with `tasks` and `nextPageToken`.",
        example: in_words("`ListTasks` gets -32601.", "It gets an empty page."),
    },
    tck: Some("CORE-LIST-002"),
    is_required: true,
    operation: Some(Operation::ListTasks),
};

pub static STREAMING_PRESENT: Check = Check {
    rule: Rule {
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
    },
    tck: Some("STREAM-SUB-004"),
    is_required: true,
    operation: Some(Operation::SubscribeToTask),
};

pub static STREAMING_REFUSED: Check = Check {
    rule: Rule {
        id: "probe-streaming-refused",
        severity: Low,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.3.4; 0.3 §8.2"),
        summary: "The card does not declare streaming, and the agent does not say that it is unsupported.",
        fix: "Answer with the unsupported-operation error, or declare `streaming`.",
        example: in_words("Subscribing opens a stream.", "It gets -32004."),
    },
    tck: Some("CORE-CAP-002"),
    is_required: true,
    operation: Some(Operation::SubscribeToTask),
};

pub static PUSH_PRESENT: Check = Check {
    rule: Rule {
        id: "probe-push-present",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.8, §3.3.4; 0.3 §7.6"),
        summary: "The card declares push notifications, and the agent does not have them.",
        fix: "Give the server a store for push configurations, or set `pushNotifications` to `false`.",
        example: in_words("Reading a configuration gets -32003.", "For an unknown task it gets -32001."),
    },
    tck: Some("PUSH-GET-002"),
    is_required: true,
    operation: Some(Operation::PushConfigs),
};

pub static PUSH_REFUSED: Check = Check {
    rule: Rule {
        id: "probe-push-refused",
        severity: Low,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.3.4; 0.3 §8.2"),
        summary: "The card does not declare push notifications, and the agent does not say that they are unsupported.",
        fix: "Answer with the push-not-supported error, or declare `pushNotifications`.",
        example: in_words("Reading a configuration gets a result.", "It gets -32003."),
    },
    tck: Some("CORE-CAP-001"),
    is_required: true,
    operation: Some(Operation::PushConfigs),
};

pub static EXTENDED_PRESENT: Check = Check {
    rule: Rule {
        id: "probe-extended-card-present",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.11; 0.3 §7.10"),
        summary: "The card declares an extended card, and the agent does not give one.",
        fix: "Configure the extended card, or stop declaring it.",
        example: in_words("The request gets -32007.", "With credentials, it gets a card."),
    },
    tck: Some("CARD-EXT-002"),
    is_required: true,
    operation: Some(Operation::GetExtendedAgentCard),
};

pub static EXTENDED_PROTECTED: Check = Check {
    rule: Rule {
        id: "probe-extended-card-protected",
        severity: High,
        effect: Trust,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §13.3; 0.3 §7.10"),
        summary: "The extended card is given to anyone.",
        fix: "Require credentials for it.",
        example: in_words("A request without credentials gets the extended card.", "It gets 401."),
    },
    tck: Some("CARD-EXT-001"),
    is_required: true,
    operation: None,
};

pub static EXTENDED_REFUSED: Check = Check {
    rule: Rule {
        id: "probe-extended-card-refused",
        severity: Low,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.3.4; 0.3 §7.10"),
        summary: "The card declares no extended card, and the agent does not say that it is unsupported.",
        fix: "Answer with the unsupported-operation error, or declare the extended card.",
        example: in_words("The request gets an internal error.", "It gets -32004."),
    },
    tck: Some("CORE-CAP-003"),
    is_required: true,
    operation: Some(Operation::GetExtendedAgentCard),
};

pub static SEND: Check = Check {
    rule: Rule {
        id: "probe-send",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.1; 0.3 §7.1"),
        summary: "Sending a message yields no valid task or message.",
        fix: "Answer with a task that has an `id` and a valid state, or with a message that has an ID, a role and parts.",
        example: in_words("The result is a bare string.", "The result is a task."),
    },
    tck: Some("CORE-SEND-001"),
    is_required: true,
    operation: Some(Operation::SendMessage),
};

pub static GET: Check = Check {
    rule: Rule {
        id: "probe-get-task",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.3; 0.3 §7.3"),
        summary: "A task that the agent has just started cannot be read back.",
        fix: "Store tasks where every instance of the agent can read them.",
        example: in_words("The new task is not found.", "It comes back with the same ID."),
    },
    tck: Some("CORE-GET-001"),
    is_required: true,
    operation: Some(Operation::GetTask),
};

pub static HISTORY: Check = Check {
    rule: Rule {
        id: "probe-history-length",
        severity: Low,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.2.4; 0.3 §7.3.1"),
        summary: "A task has more history than was asked for.",
        fix: "Honour `historyLength`.",
        example: in_words("`historyLength: 1` gets three messages.", "It gets the latest one."),
    },
    tck: Some("CORE-HIST-002"),
    is_required: true,
    operation: Some(Operation::GetTask),
};

pub static PUSH_CREATE: Check = Check {
    rule: Rule {
        id: "probe-push-create",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.7; 0.3 §7.5"),
        summary: "A push configuration cannot be created.",
        fix: "Store the configuration, and answer with it.",
        example: in_words("The answer is an internal error.", "The answer has the same URL."),
    },
    tck: Some("PUSH-CREATE-001"),
    is_required: true,
    operation: Some(Operation::PushConfigs),
};

pub static PUSH_GET: Check = Check {
    rule: Rule {
        id: "probe-push-get",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.8; 0.3 §7.6"),
        summary: "A push configuration cannot be read back.",
        fix: "Answer with the stored configuration.",
        example: in_words("The answer has another URL.", "It has the same URL."),
    },
    tck: Some("PUSH-GET-001"),
    is_required: true,
    operation: Some(Operation::PushConfigs),
};

pub static PUSH_LIST: Check = Check {
    rule: Rule {
        id: "probe-push-list",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.9; 0.3 §7.7"),
        summary: "A push configuration is not among its task's.",
        fix: "List every configuration of the task.",
        example: in_words("The list is empty.", "It has the new configuration."),
    },
    tck: Some("PUSH-LIST-001"),
    is_required: true,
    operation: Some(Operation::PushConfigs),
};

pub static PUSH_DELETE: Check = Check {
    rule: Rule {
        id: "probe-push-delete",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.10; 0.3 §7.8"),
        summary: "A push configuration cannot be deleted.",
        fix: "Remove the configuration, and send it nothing more.",
        example: in_words("It can still be read.", "It is gone."),
    },
    tck: Some("PUSH-DEL-001"),
    is_required: true,
    operation: Some(Operation::PushConfigs),
};

pub static SUBSCRIBE: Check = Check {
    rule: Rule {
        id: "probe-subscribe",
        severity: Medium,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.6; 0.3 §7.9"),
        summary: "Subscribing to a running task does not start with that task.",
        fix: "Send the task as it stands as the first event.",
        example: in_words("The first event is about another task.", "It is the task itself."),
    },
    tck: Some("STREAM-SUB-001"),
    is_required: true,
    operation: Some(Operation::SubscribeToTask),
};

pub static CANCEL: Check = Check {
    rule: Rule {
        id: "probe-cancel",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.5; 0.3 §7.4"),
        summary: "Cancelling yields neither the task nor the not-cancelable error.",
        fix: "Answer with the updated task, or with the not-cancelable error.",
        example: in_words("The answer is an internal error.", "The answer is the cancelled task."),
    },
    tck: Some("CORE-CANCEL-001"),
    is_required: true,
    operation: Some(Operation::CancelTask),
};

pub static STREAM_ORDER: Check = Check {
    rule: Rule {
        id: "probe-stream-order",
        severity: High,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.2, §3.5.2; 0.3 §7.2"),
        summary: "A streamed reply is not one message, or one task followed by its updates.",
        fix: "Send the task first, then only its own updates, and nothing after its last state.",
        example: in_words("An artifact follows the completed state.", "The artifact comes before it."),
    },
    tck: Some("CORE-STREAM-003"),
    is_required: true,
    operation: Some(Operation::SendStreamingMessage),
};

pub static STREAM_END: Check = Check {
    rule: Rule {
        id: "probe-stream-termination",
        severity: Medium,
        effect: Availability,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §3.1.2; 0.3 §7.2.2"),
        summary: "A stream stays open after its task has ended, or closes before.",
        fix: "Close the stream when the task ends or waits for input.",
        example: in_words("The stream closes while the task is working.", "It closes after the completed state."),
    },
    tck: Some("CORE-STREAM-003"),
    is_required: true,
    operation: Some(Operation::SendStreamingMessage),
};

pub static SAME_TASK: Check = Check {
    rule: Rule {
        id: "probe-same-task",
        severity: Medium,
        effect: Compliance,
        scope: Scope::Probed,
        basis: Cites("A2A 1.0 §5.1; 0.3 §3.4"),
        summary: "A task started through one interface looks different through another.",
        fix: "Serve all interfaces from one task store.",
        example: in_words("A task from JSON-RPC is not found through gRPC.", "It has the same context and state."),
    },
    tck: Some("BIND-EQUIV-002"),
    is_required: true,
    operation: None,
};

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
