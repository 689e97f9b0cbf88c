//! A v1.0 JSON-RPC agent that is right in everything but the one fault that it is given.

use super::*;
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

pub const TOKEN: &str = "agent-secret";

#[derive(Default)]
struct Store {
    states: HashMap<String, &'static str>,
    push_configs: HashMap<String, Value>,
}

/// Declares every capability and requires `TOKEN`, unless the fault is about an undeclared one.
pub fn agent(fault: &'static str) -> Server {
    rationed_agent(fault, |_| true)
}

/// Its first interface answers 429 to each call whose number, from 0, is not allowed.
pub fn rationed_agent(fault: &'static str, is_allowed: impl Fn(usize) -> bool + Send + 'static) -> Server {
    let server = Server::https();
    let is_capable = !fault.ends_with("-refused") && fault != "none, with no capabilities";
    let path = if fault == "reachable" { "https://127.0.0.1:1/rpc".to_owned() } else { server.url("/rpc") };
    let interface = |url| json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    let mut card = card_with(json!({
        "supportedInterfaces": [interface(path), interface(server.url("/second"))],
        "capabilities": {"streaming": is_capable, "pushNotifications": is_capable, "extendedAgentCard": is_capable},
    }));
    if fault == "auth-declared" {
        card["securityRequirements"] = json!([]);
    }
    server.serve(CARD_PATH, &card);
    let (store, calls) = (Mutex::new(Store::default()), AtomicUsize::new(0));
    server.handle(move |request| {
        if request.path == "/rpc" && !is_allowed(calls.fetch_add(1, Ordering::Relaxed)) {
            return Reply::status(429).header("retry-after", "0");
        }
        answer(request, &mut store.lock().unwrap(), &card, fault)
    });
    server
}

pub fn probe(server: &Server) -> Run {
    Run::new("probe --bearer-token").args([TOKEN, &server.url("")]).trusting()
}

/// The JSON-RPC methods that the server was asked for.
pub fn methods(server: &Server) -> Vec<String> {
    let calls = server.requests().into_iter().filter_map(|request| serde_json::from_slice::<Value>(&request.body).ok());
    calls.map(|call| call["method"].as_str().unwrap().to_owned()).collect()
}

fn answer(request: &Request, store: &mut Store, card: &Value, fault: &str) -> Reply {
    let call: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let (method, params) = (call["method"].as_str().unwrap_or_default(), &call["params"]);
    let has_token =
        request.headers.get("authorization") == Some(&format!("Bearer {TOKEN}")) && fault != "credentials-accepted";
    let is_open = fault == "auth-enforced" && method != "GetExtendedAgentCard"
        || fault == "an open task list" && method == "ListTasks"
        || fault == "extended-card-protected" && method == "GetExtendedAgentCard";
    if !has_token && !is_open {
        return Reply::status(401);
    }
    let envelope = |member: &str, value: Value| json!({"jsonrpc": "2.0", "id": call["id"], member: value});
    let result = |value| Reply::json(&envelope("result", value));
    let error = |code: i32, reason: &str| {
        let data = json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": if fault == "error-shape" { "" } else { reason }}]);
        Reply::json(&envelope("error", json!({"code": code, "message": "No.", "data": data})))
    };
    let events = |events: &[Value]| {
        let lines: String = events
            .iter()
            .map(|event| format!(": ping\r\ndata: {}\r\n\r\n", envelope("result", event.clone())))
            .collect();
        Reply::body("text/event-stream", lines)
    };
    let (internal, unsupported) = (error(-32603, ""), error(-32004, "UNSUPPORTED_OPERATION"));
    let declares = |capability: &str| card["capabilities"][capability] == true;
    let id = params["taskId"].as_str().or(params["id"].as_str()).unwrap_or_default().to_owned();
    let message = json!({"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Hello"}]});
    let task = |id: &str, state: &str| json!({"id": id, "contextId": "c", "status": {"state": state}});
    let is_push = method.contains("Push");
    match (method, fault) {
        (_, "speaks-a2a") => Reply::json(&json!({})),
        ("", "malformed-request") => Reply::status(500),
        ("", _) => error(-32700, ""),
        _ if request.headers["a2a-version"] != "1.0" && fault != "version-negotiation" => {
            error(-32009, "VERSION_NOT_SUPPORTED")
        }
        ("NoSuchMethod", "unknown-method") | ("ListTasks", "list-tasks") => result(json!({})),
        ("NoSuchMethod", _) => error(-32601, ""),
        ("ListTasks", _) => result(json!({"tasks": [], "nextPageToken": ""})),
        ("GetExtendedAgentCard", "extended-card-present") => error(-32007, ""),
        ("GetExtendedAgentCard", "extended-card-refused") => internal,
        ("GetExtendedAgentCard", "a broken extended card") => result(patched(card.clone(), json!({"version": 7}))),
        ("GetExtendedAgentCard", _) if declares("extendedAgentCard") => result(card.clone()),
        ("GetExtendedAgentCard", _) | ("SubscribeToTask", "streaming-present") => unsupported,
        ("SubscribeToTask", _) if !declares("streaming") && fault != "streaming-refused" => unsupported,
        _ if is_push && (fault == "push-present" || !declares("pushNotifications") && fault != "push-refused") => {
            error(-32003, "")
        }
        ("SendMessage", "a refused send") => Reply::status(403),
        ("SendMessage", "a flood of values") => {
            result(json!({"message": patched(message, json!({"metadata": {"zeros": vec![0; 100_000]}}))}))
        }
        ("SendMessage", "a busy agent") => Reply::status(503),
        ("SendMessage", "none, answering with a message") => result(json!({"message": message})),
        ("SendStreamingMessage", "none, answering with a message") => events(&[json!({"message": message})]),
        ("SendMessage" | "SendStreamingMessage", _) => {
            let id = format!("task-{}", store.states.len());
            store.states.insert(id.clone(), "TASK_STATE_WORKING");
            let started = json!({"task": task(&id, if fault == "send" && method == "SendMessage" { "working" } else { "TASK_STATE_WORKING" })});
            let artifact = json!({"artifactUpdate": {"taskId": id, "contextId": "c", "artifact": {"artifactId": "a", "parts": [{"text": "x"}]}}});
            let done =
                json!({"statusUpdate": {"taskId": id, "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"}}});
            match fault {
                _ if method == "SendMessage" => result(started),
                "stream-order" => events(&[started, done, artifact]),
                "stream-termination" => events(&[started, artifact, done]).left_open(),
                "a stream that stops early" => events(&[started, artifact]),
                "none, but slow" => events(&[started]).left_open(),
                "a flood of events" => events(&[vec![started], vec![artifact; 10_000]].concat()),
                "a flood of bytes" => events(&[started]).endless(),
                _ => events(&[started, artifact, done]),
            }
        }
        ("GetTask", "unknown-task") if !store.states.contains_key(&id) => result(task(&id, "TASK_STATE_WORKING")),
        ("GetTask", "get-task") => error(-32001, "TASK_NOT_FOUND"),
        _ if !store.states.contains_key(&id) => error(-32001, "TASK_NOT_FOUND"),
        ("GetTask", "history-length") => {
            result(patched(task(&id, store.states[&id]), json!({"history": [message, message]})))
        }
        ("GetTask", "same-task") => result(patched(task(&id, store.states[&id]), json!({"contextId": request.path}))),
        ("GetTask", _) => result(task(&id, store.states[&id])),
        ("SubscribeToTask", _) => {
            events(&[json!({"task": task(if fault == "subscribe" { "other" } else { &id }, store.states[&id])})])
                .left_open()
        }
        ("CancelTask", "cancel")
        | ("CreateTaskPushNotificationConfig", "push-create")
        | ("GetTaskPushNotificationConfig", "push-get") => internal,
        ("CancelTask", _) => {
            store.states.insert(id.clone(), "TASK_STATE_CANCELED");
            result(task(&id, "TASK_STATE_CANCELED"))
        }
        ("ListTaskPushNotificationConfigs", "push-list") | ("DeleteTaskPushNotificationConfig", "push-delete") => {
            result(json!({}))
        }
        ("CreateTaskPushNotificationConfig", _) => {
            result(store.push_configs.entry(id).or_insert(params.clone()).clone())
        }
        ("GetTaskPushNotificationConfig", _) => {
            store.push_configs.get(&id).map_or(error(-32001, "TASK_NOT_FOUND"), |config| result(config.clone()))
        }
        ("ListTaskPushNotificationConfigs", _) => result(json!({"configs": [store.push_configs[&id]]})),
        _ => result(json!(store.push_configs.remove(&id).map(|_| json!({})))),
    }
}
