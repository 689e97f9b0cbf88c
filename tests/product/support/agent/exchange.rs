//! One JSON-RPC request, and the ways of answering it.

use crate::support::*;

const REASONS: [&str; 9] = [
    "TASK_NOT_FOUND",
    "TASK_NOT_CANCELABLE",
    "PUSH_NOTIFICATION_NOT_SUPPORTED",
    "UNSUPPORTED_OPERATION",
    "CONTENT_TYPE_NOT_SUPPORTED",
    "INVALID_AGENT_RESPONSE",
    "EXTENDED_AGENT_CARD_NOT_CONFIGURED",
    "EXTENSION_SUPPORT_REQUIRED",
    "VERSION_NOT_SUPPORTED",
];

pub struct Exchange<'a> {
    pub request: &'a Request,
    pub card: &'a Value,
    pub fault: &'a str,
    call: Value,
}

impl<'a> Exchange<'a> {
    pub fn new(request: &'a Request, card: &'a Value, fault: &'a str) -> Self {
        Self { request, card, fault, call: serde_json::from_slice(&request.body).unwrap_or_default() }
    }

    pub fn method(&self) -> &str {
        self.call["method"].as_str().unwrap_or_default()
    }

    pub fn params(&self) -> &Value {
        &self.call["params"]
    }

    pub fn task_id(&self) -> &str {
        self.params()["taskId"].as_str().or(self.params()["id"].as_str()).unwrap_or_default()
    }

    pub fn declares(&self, capability: &str) -> bool {
        self.card["capabilities"][capability] == true
    }

    fn envelope(&self, member: &str, value: Value) -> String {
        json!({"jsonrpc": "2.0", "id": self.call["id"], member: value}).to_string()
    }

    pub fn result(&self, value: Value) -> Reply {
        let media_type = match self.fault {
            "content-type" => "text/html",
            "none, insisting on its media type" => "application/a2a+json",
            _ => "application/json",
        };
        Reply::body(media_type, self.envelope("result", value))
    }

    pub fn error(&self, code: i32) -> Reply {
        let reason = usize::try_from(-32001 - code).ok().and_then(|index| REASONS.get(index));
        let mut error = json!({"code": code, "message": "No."});
        match (reason, self.fault) {
            (None, _) | (_, "error-info") => {}
            (Some(reason), "error-shape") => error["data"] = json!(reason),
            (Some(reason), _) => {
                let kind = "type.googleapis.com/google.rpc.ErrorInfo";
                error["data"] = json!([{"@type": kind, "reason": reason, "domain": "a2a-protocol.org"}]);
            }
        }
        let status = if self.fault == "error-status" && code == -32009 { 500 } else { 200 };
        Reply::body("application/json", self.envelope("error", error)).with_status(status)
    }

    pub fn events(&self, events: &[Value]) -> Reply {
        let line = |event: &Value| format!(": ping\r\ndata: {}\r\n\r\n", self.envelope("result", event.clone()));
        Reply::body("text/event-stream", events.iter().map(line).collect::<String>())
    }
}
