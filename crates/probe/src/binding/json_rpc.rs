//! JSON-RPC, in v1.0 and 0.3.

use super::http::{is_a_failure, over_http};
use crate::call::{Call, Method, legacy_push_config, new_id, with_ids_of};
use crate::channel::Channel;
use crate::errors::{A2aError, FaultType, Flaws};
use crate::reply::{Replies, Reply};
use crate::wire::Request;
use a2a_evidence_core::text::quote;
use reqwest::StatusCode;
use serde_json::{Value, json};

pub async fn call<'a>(channel: &Channel<'a>, call: &Call) -> Replies<'a> {
    let (method, is_v1) = (channel.name_of(call.method), channel.is_v1());
    let mut params = if is_v1 { call.params.clone() } else { legacy_params(call) };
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
    let request = Request { method: reqwest::Method::POST, url: channel.plan.url.clone(), headers: Vec::new(), body };
    over_http(channel, call, request, move |status, body, text| read(&id, is_v1, status, body, text)).await
}

fn legacy_params(call: &Call) -> Value {
    let params = &call.params;
    match call.method {
        Method::SendMessage | Method::SendStreamingMessage => {
            let part = json!({"kind": "text", "text": params["message"]["parts"][0]["text"]});
            let message = with_ids_of(&params["message"], json!({"kind": "message", "role": "user", "parts": [part]}));
            let mut configuration =
                json!({"blocking": params["configuration"]["returnImmediately"] != true, "acceptedOutputModes": []});
            if let Some(config) = params["configuration"].get("taskPushNotificationConfig") {
                configuration["pushNotificationConfig"] = legacy_push_config(config);
            }
            json!({"message": message, "configuration": configuration})
        }
        Method::GetTask | Method::CancelTask | Method::SubscribeToTask => params.clone(),
        Method::CreateTaskPushNotificationConfig => {
            json!({"taskId": params["taskId"], "pushNotificationConfig": legacy_push_config(params)})
        }
        Method::GetTaskPushNotificationConfig | Method::DeleteTaskPushNotificationConfig => {
            json!({"id": params["taskId"], "pushNotificationConfigId": params["id"]})
        }
        Method::ListTaskPushNotificationConfigs => json!({"id": params["taskId"]}),
        Method::GetExtendedAgentCard => Value::Null,
        Method::ListTasks | Method::NoSuchMethod | Method::Malformed => json!({}),
    }
}

/// An extended card must reach the judge as it was written.
#[derive(serde::Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    result: &'a serde_json::value::RawValue,
}

/// `None` unless `body` is a JSON-RPC response to the request `id`.
fn read(id: &str, is_v1: bool, status: StatusCode, body: Value, text: &str) -> Option<Reply> {
    let error = body.get("error").filter(|error| !error.is_null());
    let is_a_response = status.is_success() && (body.get("result").is_some() || body["error"]["code"].is_i64());
    if body["jsonrpc"] != "2.0" {
        return is_a_response.then(|| Reply::foreign(r#"a response that lacks `"jsonrpc": "2.0"`"#));
    }
    if !(body["id"] == id || (error.is_some() && body["id"].is_null())) {
        return is_a_response.then(|| Reply::foreign("a response whose `id` is not the request's"));
    }
    let Some(error) = error else {
        let Envelope { result } = serde_json::from_str(text).ok()?;
        return status.is_success().then(|| Reply::result(result.get().to_owned()));
    };
    let (code, message) = (error["code"].as_i64()?, error["message"].as_str().unwrap_or_default());
    if refuses_access(code, message) {
        return Some(Reply::Unauthorized {
            how: format!("the error {code} {}", quote(message)),
            misused_code: A2aError::of_code(code).map(|_| code),
        });
    }
    let kind = match code {
        -32601 => FaultType::MethodNotFound,
        -32700 | -32600 | -32602 => FaultType::InvalidRequest,
        // An internal error, and A2A's invalid agent response.
        -32603 | -32006 => FaultType::Internal,
        _ if let Some(known) = A2aError::of_code(code) => known.kind,
        _ if is_a_failure(status) => FaultType::Internal,
        _ => FaultType::Custom,
    };
    let mut flaws = if is_v1 { Flaws::of_details(&error["data"]) } else { Flaws::default() };
    flaws.status = match A2aError::named_in(&error["data"].to_string()) {
        Some(named) if named.rpc_code != code => Some(format!("The code of `{}` is {}.", named.reason, named.rpc_code)),
        _ => is_a_failure(status).then(|| format!("It came with HTTP {status}, so clients do not read it.")),
    };
    Some(Reply::error(kind, code, message, flaws))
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
