//! JSON-RPC, in v1.0 and 0.3.

use super::http::over_http;
use crate::call::{Call, Method, new_id, with_ids_of};
use crate::channel::Channel;
use crate::reply::{Answer, Fault, FaultType, Replies, Reply};
use crate::wire::Request;
use a2a_evidence_core::text::quote;
use serde_json::{Value, json};

pub async fn call<'a>(channel: &Channel<'a>, call: &Call) -> Replies<'a> {
    let (method, mut params) =
        if channel.is_v1() { (format!("{:?}", call.method), call.params.clone()) } else { as_legacy(call) };
    if let Some(tenant) = channel.plan.tenant.as_ref().filter(|_| channel.is_v1()) {
        params["tenant"] = json!(tenant);
    }
    let id = new_id();
    let mut envelope = json!({"jsonrpc": "2.0", "id": id, "method": method});
    if !params.is_null() {
        envelope["params"] = params;
    }
    let body = if call.method == Method::Malformed {
        br#"{"jsonrpc": "2.0", "#.to_vec()
    } else {
        envelope.to_string().into_bytes()
    };
    let request = Request {
        method: reqwest::Method::POST,
        url: channel.plan.url.clone(),
        headers: vec![("content-type", "application/json")],
        body,
    };
    over_http(channel, call, request, move |_, body, text| read(&id, body, text)).await
}

fn as_legacy(call: &Call) -> (String, Value) {
    let params = &call.params;
    let of_config = json!({"id": params["taskId"], "pushNotificationConfigId": params["id"]});
    let (name, params) = match call.method {
        Method::SendMessage | Method::SendStreamingMessage => {
            let part = json!({"kind": "text", "text": params["message"]["parts"][0]["text"]});
            let message = with_ids_of(&params["message"], json!({"kind": "message", "role": "user", "parts": [part]}));
            let configuration =
                json!({"blocking": params["configuration"]["returnImmediately"] != true, "acceptedOutputModes": []});
            let name = if call.method.is_stream() { "message/stream" } else { "message/send" };
            (name, json!({"message": message, "configuration": configuration}))
        }
        Method::GetTask => ("tasks/get", params.clone()),
        Method::CancelTask => ("tasks/cancel", params.clone()),
        Method::SubscribeToTask => ("tasks/resubscribe", params.clone()),
        Method::CreateTaskPushNotificationConfig => {
            let config = json!({"id": params["id"], "url": params["url"]});
            ("tasks/pushNotificationConfig/set", json!({"taskId": params["taskId"], "pushNotificationConfig": config}))
        }
        Method::GetTaskPushNotificationConfig => ("tasks/pushNotificationConfig/get", of_config),
        Method::ListTaskPushNotificationConfigs => {
            ("tasks/pushNotificationConfig/list", json!({"id": params["taskId"]}))
        }
        Method::DeleteTaskPushNotificationConfig => ("tasks/pushNotificationConfig/delete", of_config),
        Method::GetExtendedAgentCard => ("agent/getAuthenticatedExtendedCard", Value::Null),
        Method::ListTasks | Method::NoSuchMethod | Method::Malformed => ("no/such/method", json!({})),
    };
    (name.to_owned(), params)
}

/// An extended card must reach the judge as it was written.
#[derive(serde::Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    result: &'a serde_json::value::RawValue,
}

/// `None` unless `body` is a JSON-RPC response to the request `id`.
fn read(id: &str, body: Value, text: &str) -> Option<Reply> {
    let error = body.get("error").filter(|error| !error.is_null());
    if body["jsonrpc"] != "2.0" || !(body["id"] == id || (error.is_some() && body["id"].is_null())) {
        return None;
    }
    let Some(error) = error else {
        let Envelope { result } = serde_json::from_str(text).ok()?;
        return Some(Reply::Result(Answer { text: result.get().to_owned() }));
    };
    let (code, message) = (error["code"].as_i64()?, error["message"].as_str().unwrap_or_default());
    if refuses_access(code, message) {
        return Some(Reply::Unauthorized {
            how: format!("the error {code} {}", quote(message)),
            misused_code: FaultType::of_a2a_code(code).map(|_| code),
        });
    }
    let kind = match code {
        -32601 => FaultType::MethodNotFound,
        -32700 | -32600 | -32602 => FaultType::InvalidRequest,
        // An internal error, and A2A's invalid agent response.
        -32603 | -32006 => FaultType::Other,
        _ => FaultType::of_a2a_code(code).unwrap_or(FaultType::Custom),
    };
    let has_error_info = FaultType::of_reason(&error["data"].to_string()).is_some();
    Some(Reply::Error(Fault { kind, code: code.to_string(), message: message.to_owned(), has_error_info }))
}

/// JSON-RPC has no code of its own for this, so the words decide.
fn refuses_access(code: i64, message: &str) -> bool {
    let message = message.to_lowercase();
    let mut words = ["unauthori", "unauthenticated", "authentication required", "forbidden"].into_iter();
    match code {
        // Section 3.3.2 asks servers not to tell a missing task from another's.
        -32001 if message.contains("task") && message.contains("not found") => false,
        // An internal error may quote a refusal that the agent itself met.
        -32603 => words.any(|word| message.starts_with(word)),
        _ => words.any(|word| message.contains(word)),
    }
}
