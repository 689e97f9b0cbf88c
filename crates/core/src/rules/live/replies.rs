//! What every reply is held to, whichever check asked for it.

use crate::rules::prelude::*;

pub static READABLE: Rule = Rule {
    id: "probe-reply-readable",
    severity: High,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §4.1, §4.2, §5.6; 0.3 §6"),
    summary: "A reply has a value that official clients refuse or misread.",
    fix: "Build replies with an SDK's types, or validate them against the version's schema.",
    example: in_words("`\"text\": 5`, or a timestamp of `\"yesterday\"`.", "`\"text\": \"5\"`, and an ISO 8601 time."),
    check: Live(LiveCheck { tck: Some("DM-TASK-001"), is_required: true, operation: None }),
    ..USUAL
};

pub static CONFORMS: Rule = Rule {
    id: "probe-reply-conforms",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.1.4, §5.5 to §5.7"),
    summary: "A reply breaks a MUST of the data model, though official clients can read it.",
    fix: "Write every required field, in camelCase, with enumerations by name and times in UTC.",
    example: in_words(
        "A page has no `nextPageToken`, or a message has `\"parts\": []`.",
        "The last page has `\"nextPageToken\": \"\"`.",
    ),
    check: Live(LiveCheck { tck: Some("DM-SERIAL-004"), is_required: true, operation: None }),
    ..USUAL
};

pub static CONTENT_TYPE: Rule = Rule {
    id: "probe-content-type",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §9.1, §11.1; 0.3 §3.2"),
    summary: "A JSON reply is served under another media type.",
    fix: "Serve it as `application/json`, or over HTTP+JSON as `application/a2a+json`.",
    example: in_words("JSON is served as `text/html`.", "It is served as `application/json`."),
    check: Live(LiveCheck { tck: Some("JSONRPC-FMT-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static ERROR_SHAPE: Rule = Rule {
    id: "probe-error-shape",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §9.5, §10.6, §11.6; 0.3 §8"),
    summary: "An error lacks its message, has malformed details, lacks `ErrorInfo` over gRPC or HTTP+JSON, or misuses a code of A2A.",
    fix: "Give each error a message and, in v1.0, a list of details with a `google.rpc.ErrorInfo`.",
    example: in_words(
        "The details are the bare string `\"TASK_NOT_FOUND\"`.",
        "They are a list with an `ErrorInfo` that has that reason.",
    ),
    check: Live(LiveCheck { tck: Some("JSONRPC-ERR-001"), is_required: true, operation: None }),
    ..USUAL
};

pub static ERROR_STATUS: Rule = Rule {
    id: "probe-error-status",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §5.4"),
    summary: "An A2A error comes with another code or status than the specification gives it.",
    fix: "Use the mapping of section 5.4.",
    example: in_words("`UNSUPPORTED_OPERATION` comes with 500.", "It comes with 400."),
    check: Live(LiveCheck { tck: Some("HTTP_JSON-STATUS-001"), is_required: true, operation: None }),
    ..USUAL
};

pub static ERROR_INFO: Rule = Rule {
    id: "probe-error-info",
    severity: Low,
    effect: Compliance,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §9.5"),
    summary: "An A2A error over JSON-RPC has no `ErrorInfo`.",
    fix: "Put a `google.rpc.ErrorInfo` with the reason into `data`.",
    example: in_words("-32001 has no `data`.", "Its `data` has the reason `TASK_NOT_FOUND`."),
    check: Live(LiveCheck { tck: Some("JSONRPC-ERR-003"), is_required: false, operation: None }),
    ..USUAL
};
