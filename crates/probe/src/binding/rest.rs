//! HTTP+JSON, in v1.0 and 0.3.

use super::http::{is_a_failure, over_http};
use crate::call::{Call, Method, legacy_push_config, with_ids_of};
use crate::channel::Channel;
use crate::errors::{A2aError, FaultType, Flaws};
use crate::reply::{Fault, Replies, Reply};
use crate::wire::Request;
use futures_util::{StreamExt, stream};
use reqwest::{Method as Verb, StatusCode};
use serde_json::{Value, json};

pub async fn call<'a>(channel: &Channel<'a>, call: &Call) -> Replies<'a> {
    if call.method != Method::SubscribeToTask || !channel.is_v1() {
        return request(channel, call, Verb::GET).await;
    }
    // Section 5.3 subscribes with POST, and `a2a.proto` with GET.
    let (first, rest) = request(channel, call, Verb::POST).await?.into_future().await;
    if first.as_ref().and_then(Reply::kind) != Some(FaultType::MethodNotFound) {
        return Ok(stream::iter(first).chain(rest).boxed());
    }
    Ok(request(channel, call, Verb::GET).await?.map(doubt_an_unknown_task).boxed())
}

/// The route that reads a task also answers this GET, and takes the verb for part of the ID.
fn doubt_an_unknown_task(mut reply: Reply) -> Reply {
    if let Reply::Error(fault @ Fault { kind: FaultType::TaskNotFound, .. }) = &mut reply {
        fault.kind = if fault.message.contains(":subscribe") { FaultType::MethodNotFound } else { FaultType::Other };
    }
    reply
}

async fn request<'a>(channel: &Channel<'a>, call: &Call, subscribing: Verb) -> Replies<'a> {
    let (is_v1, params, method) = (channel.is_v1(), &call.params, call.method);
    let text = |name: &str| params[name].as_str().unwrap_or_default().to_owned();
    let task = |suffix: &str| vec!["tasks".to_owned(), text("id") + suffix];
    let configs = |one: Option<String>| {
        ["tasks".to_owned(), text("taskId"), "pushNotificationConfigs".to_owned()].into_iter().chain(one).collect()
    };
    let at = |segment: &str| vec![segment.to_owned()];
    let (verb, path, body) = match method {
        Method::SendMessage => (Verb::POST, at("message:send"), Some(message(params, is_v1))),
        Method::SendStreamingMessage => (Verb::POST, at("message:stream"), Some(message(params, is_v1))),
        Method::GetTask | Method::Malformed => (Verb::GET, task(""), None),
        Method::ListTasks => (Verb::GET, at("tasks"), None),
        Method::CancelTask => (Verb::POST, task(":cancel"), Some(json!({}))),
        Method::SubscribeToTask if subscribing == Verb::POST => (Verb::POST, task(":subscribe"), Some(json!({}))),
        Method::SubscribeToTask => (Verb::GET, task(":subscribe"), None),
        Method::CreateTaskPushNotificationConfig => (Verb::POST, configs(None), Some(push_config(params, is_v1))),
        Method::GetTaskPushNotificationConfig => (Verb::GET, configs(Some(text("id"))), None),
        Method::ListTaskPushNotificationConfigs => (Verb::GET, configs(None), None),
        Method::DeleteTaskPushNotificationConfig => (Verb::DELETE, configs(Some(text("id"))), None),
        Method::GetExtendedAgentCard => (Verb::GET, at(if is_v1 { "extendedAgentCard" } else { "card" }), None),
        Method::NoSuchMethod => (Verb::GET, at("noSuchMethod"), None),
    };
    let mut url = channel.plan.url.clone();
    let prefix = if is_v1 { channel.plan.tenant.as_deref() } else { Some("v1") };
    url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(prefix).extend(path);
    for name in ["historyLength", "contextId", "status", "pageSize", "pageToken"] {
        let value = if method == Method::Malformed && name == "historyLength" { &json!("many") } else { &params[name] };
        if !value.is_null() {
            url.query_pairs_mut().append_pair(name, &value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
    }
    let request = Request {
        method: verb,
        url,
        headers: Vec::new(),
        body: body.map(|body| body.to_string().into_bytes()).unwrap_or_default(),
    };
    over_http(channel, call, request, move |status, body, text| read(method, is_v1, status, body, text)).await
}

fn message(params: &Value, is_v1: bool) -> Value {
    if is_v1 {
        return params.clone();
    }
    let message = with_ids_of(&params["message"], json!({"role": "ROLE_USER", "content": params["message"]["parts"]}));
    let mut configuration = json!({"blocking": params["configuration"]["returnImmediately"] != true});
    if let Some(config) = params["configuration"].get("taskPushNotificationConfig") {
        configuration["pushNotification"] = legacy_push_config(config);
    }
    json!({"message": message, "configuration": configuration})
}

fn push_config(params: &Value, is_v1: bool) -> Value {
    if is_v1 {
        return params.clone();
    }
    let (task, id) =
        (format!("tasks/{}", params["taskId"].as_str().unwrap_or_default()), params["id"].as_str().unwrap_or_default());
    let config = json!({"name": format!("{task}/pushNotificationConfigs/{id}"), "pushNotificationConfig": legacy_push_config(params)});
    json!({"parent": task, "configId": id, "config": config})
}

/// `None` unless the answer has this binding's form.
fn read(method: Method, is_v1: bool, status: StatusCode, body: Value, text: &str) -> Option<Reply> {
    // An error can also arrive as an event, after the status has been sent.
    let error = Some(&body["error"]).filter(|error| error.is_object());
    if status.is_success() && error.is_none() {
        let is_result = body.is_object() || method == Method::DeleteTaskPushNotificationConfig;
        return is_result.then(|| Reply::result(text.to_owned()));
    }
    let code = error
        .and_then(|error| error["code"].as_u64())
        .filter(|_| status.is_success())
        .unwrap_or(status.as_u16().into());
    let message = error.unwrap_or(&body)["message"].as_str();
    let named = error.and_then(|error| A2aError::named_in(&error["details"].to_string()));
    let named = named.or(body["code"].as_i64().and_then(A2aError::of_code));
    let kind = match (code, named.map(|known| known.kind), message) {
        (_, Some(kind), _) => kind,
        (404, None, Some(message)) if speaks_of_a_task(message) => FaultType::TaskNotFound,
        (404 | 405 | 501, ..) => FaultType::MethodNotFound,
        (400 | 409 | 422, None, Some(_)) => FaultType::Refused,
        (400 | 422, None, None) if method == Method::Malformed => FaultType::InvalidRequest,
        (_, None, Some(_)) if code >= 500 || is_a_failure(status) => FaultType::Internal,
        _ => return None,
    };
    let mut flaws = Flaws::default();
    if is_v1 {
        flaws = Flaws::of_details(&error.unwrap_or(&Value::Null)["details"]).needing_error_info();
        if error.is_none_or(|error| error["code"] != code) {
            flaws.shape = Some("It has no `error` object whose `code` is the HTTP status.".to_owned());
        }
        let wrong = named.filter(|known| known.http_status != code);
        flaws.status = wrong.map(|known| format!("The status of `{}` is {}.", known.reason, known.http_status));
    }
    Some(Reply::error(kind, code, message.unwrap_or(text), flaws))
}

/// Any web server says 404, and may repeat the path, which has `tasks` in it.
fn speaks_of_a_task(message: &str) -> bool {
    let lowered = message.to_lowercase();
    lowered.contains("task") && !lowered.contains("tasks")
}
