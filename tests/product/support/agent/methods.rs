//! The agent's answer to each method.

use super::exchange::Exchange;
use super::tasks::{Task, Tasks};
use crate::support::*;
use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

const INTERNAL: i32 = -32603;
const INVALID: i32 = -32602;
const NOT_FOUND: i32 = -32001;
const UNSUPPORTED: i32 = -32004;

pub fn answer(exchange: &Exchange, tasks: &mut Tasks) -> Reply {
    let (method, fault, headers) = (exchange.method(), exchange.fault, &exchange.request.headers);
    let is_served = match headers.get("a2a-version").map(String::as_str) {
        None => fault == "version-default",
        Some("1.0") => true,
        Some("1.0.0") => fault != "version-patch",
        Some(_) => fault == "version-negotiation",
    };
    match (method, fault) {
        (_, "none, insisting on its media type") if headers["content-type"] != "application/a2a+json" => {
            Reply::status(415)
        }
        (_, "speaks-a2a") => Reply::json(&json!({})),
        (_, "working") | ("", "malformed-request") => Reply::status(500),
        (_, "only GetTask works") if method != "GetTask" => Reply::status(500),
        ("", _) => exchange.error(-32700),
        _ if !is_served => exchange.error(-32009),
        ("NoSuchMethod", "unknown-method") => exchange.result(json!({})),
        ("NoSuchMethod", _) => exchange.error(-32601),
        ("ListTasks", _) => list(exchange, tasks),
        ("GetExtendedAgentCard", _) => extended_card(exchange),
        ("SendMessage" | "SendStreamingMessage", _) => send(exchange, tasks),
        ("GetTask", _) => get(exchange, tasks),
        ("CancelTask", _) => cancel(exchange, tasks),
        ("SubscribeToTask", _) => subscribe(exchange, tasks),
        _ => push_config(exchange, tasks),
    }
}

fn message() -> Value {
    json!({"messageId": "m", "contextId": "c", "role": "ROLE_AGENT", "parts": [{"text": "Hello"}]})
}

fn extended_card(exchange: &Exchange) -> Reply {
    match exchange.fault {
        "extended-card-present" => exchange.error(-32007),
        "extended-card-refused" => exchange.error(INTERNAL),
        "a broken extended card" => exchange.result(patched(exchange.card.clone(), json!({"version": 7}))),
        _ if exchange.declares("extendedAgentCard") => exchange.result(exchange.card.clone()),
        _ => exchange.error(UNSUPPORTED),
    }
}

fn list(exchange: &Exchange, tasks: &Tasks) -> Reply {
    let (params, mut found) = (exchange.params(), tasks.in_context(&exchange.params()["contextId"]));
    if exchange.fault != "a filter that is ignored" {
        found.retain(|task| params["status"].as_str().is_none_or(|state| state.ends_with(task.state)));
    }
    if exchange.fault == "list-pages" {
        found.reverse();
    }
    let start = params["pageToken"].as_str().map_or(0, |token| token.parse().unwrap());
    let next = if start + 1 < found.len() { (start + 1).to_string() } else { String::new() };
    let listed = Vec::from_iter(found.get(start).map(Task::json));
    let page = json!({"tasks": listed, "nextPageToken": next, "pageSize": 1, "totalSize": found.len()});
    match exchange.fault {
        "list-tasks" => exchange.error(-32601),
        "reply-conforms" if next.is_empty() => exchange.result(patched(page, json!({"nextPageToken": null}))),
        _ => exchange.result(page),
    }
}

fn send(exchange: &Exchange, tasks: &mut Tasks) -> Reply {
    let (sent, configuration) = (&exchange.params()["message"], &exchange.params()["configuration"]);
    let (is_streamed, fault) = (exchange.method() != "SendMessage", exchange.fault);
    let is_blocking = configuration["returnImmediately"] != true;
    let named_context = sent["contextId"].as_str();
    let earlier = tasks.in_context(&sent["contextId"]).pop();
    let mut start = |context, state| tasks.start(context, &exchange.request.path, state);
    let task = match fault {
        _ if is_streamed && !exchange.declares("streaming") && fault != "streaming-refused" => {
            return exchange.error(UNSUPPORTED);
        }
        "none, requiring an extension" => return exchange.error(-32008),
        "send" if !is_streamed => return exchange.error(INTERNAL),
        "refused text" if !is_streamed => return exchange.error(-32005),
        "a message without its context"
            if !is_streamed
                && named_context.is_none()
                && sent["taskId"].is_null()
                && sent["parts"][0]["text"].is_string() =>
        {
            return exchange.result(json!({"message": patched(message(), json!({"contextId": null}))}));
        }
        "a refused send" => return Reply::status(403),
        "a busy agent" if !is_streamed => return Reply::status(503),
        "a flood of values" => {
            let flood = patched(message(), json!({"metadata": {"zeros": vec![0; 100_000]}}));
            return exchange.result(json!({"message": flood}));
        }
        _ if sent["parts"][0]["text"].is_null() && fault != "send-media-type" => return exchange.error(-32005),
        _ if let Some(id) = sent["taskId"].as_str() => return resume(exchange, tasks, id),
        "none, answering with a message" => {
            let answer = json!({"message": patched(message(), json!({"contextId": named_context.unwrap_or("c")}))});
            return if is_streamed { exchange.events(&[answer]) } else { exchange.result(answer) };
        }
        "none, refusing a client's context" if named_context.is_some() && earlier.is_none() => {
            return exchange.error(INVALID);
        }
        _ if is_streamed => return stream(exchange, start(named_context, "WORKING"), tasks),
        "context" if is_blocking => start(None, "COMPLETED"),
        "none, but slow" if is_blocking => {
            start(named_context, "WORKING");
            return Reply::never();
        }
        _ if is_blocking => start(named_context, if fault == "send-blocking" { "WORKING" } else { "COMPLETED" }),
        "send-immediate" if configuration.get("taskPushNotificationConfig").is_none() => {
            return exchange.result(start(named_context, "COMPLETED").event()).after(Duration::from_millis(1500));
        }
        "an unknown state" => start(named_context, "PONDERING"),
        "task-ids" if let Some(earlier) = &earlier => tasks.put_in(&earlier.id, "INPUT_REQUIRED"),
        _ => start(named_context, if earlier.is_some() { "INPUT_REQUIRED" } else { "WORKING" }),
    };
    if let Some(config) = configuration.get("taskPushNotificationConfig").filter(|_| fault != "push-delivery") {
        notify(config, &task, fault);
    }
    exchange.result(task.event())
}

fn resume(exchange: &Exchange, tasks: &mut Tasks, id: &str) -> Reply {
    let context = exchange.params()["message"]["contextId"].as_str();
    match (tasks.get(id).cloned(), exchange.fault) {
        (None, "continue-unknown") => exchange.result(tasks.start(None, &exchange.request.path, "COMPLETED").event()),
        (None, _) => exchange.error(NOT_FOUND),
        (Some(task), fault) if task.has_ended() && fault != "ended-task" => exchange.error(UNSUPPORTED),
        (Some(task), fault) if context.is_some_and(|named| named != task.context) && fault != "context-mismatch" => {
            exchange.error(INVALID)
        }
        (Some(task), _) => exchange.result(task.event()),
    }
}

fn stream(exchange: &Exchange, task: Task, tasks: &mut Tasks) -> Reply {
    let parts = match exchange.fault {
        "reply-readable" => json!([{"text": 5}]),
        "no parts" => json!([]),
        _ => json!([{"text": "x"}]),
    };
    let (started, artifact, mut done) = (task.event(), task.artifact(parts), task.update("COMPLETED"));
    match exchange.fault {
        "none, but slow" => return exchange.events(&[started]).left_open(),
        "a stream that stops early" => return exchange.events(&[started, artifact]),
        "a flood of events" => return exchange.events(&[vec![started], vec![artifact; 10_000]].concat()),
        "a flood of bytes" => return exchange.events(&[started]).endless(),
        "an update without its context" => _ = done["statusUpdate"].as_object_mut().unwrap().remove("contextId"),
        "an update in another context" => done["statusUpdate"]["contextId"] = json!("another"),
        "a time in words" => done["statusUpdate"]["status"]["timestamp"] = json!("yesterday"),
        _ => {}
    }
    let ended = tasks.put_in(&task.id, "COMPLETED");
    match exchange.fault {
        "stream-order" => exchange.events(&[started, done, artifact]),
        "a message in a stream" => exchange.events(&[started, json!({"message": message()}), done]),
        "stream-termination" => exchange.events(&[started, artifact, done]).left_open(),
        "none, with an update of a task that ended at once" => exchange.events(&[ended.event(), done]),
        "none, with a last snapshot" => exchange.events(&[started, artifact, done, ended.event()]),
        _ => exchange.events(&[started, artifact, done]),
    }
}

fn notify(config: &Value, task: &Task, fault: &str) {
    let (address, path) = config["url"].as_str().unwrap().strip_prefix("http://").unwrap().split_once('/').unwrap();
    let credentials = config["authentication"]["credentials"].as_str().filter(|_| fault != "push-authentication");
    let body = if fault == "a notification in the 0.3 form" { task.json() } else { task.update("WORKING") }.to_string();
    let headers = format!("Authorization: Bearer {}\r\nContent-Length: {}", credentials.unwrap_or("other"), body.len());
    let mut connection = TcpStream::connect(address).unwrap();
    write!(connection, "POST /{path} HTTP/1.1\r\nHost: {address}\r\n{headers}\r\n\r\n{body}").unwrap();
    std::thread::spawn(move || std::io::copy(&mut connection, &mut std::io::sink()));
}

fn get(exchange: &Exchange, tasks: &mut Tasks) -> Reply {
    match (tasks.get(exchange.task_id()), exchange.fault) {
        (None, "unknown-task") => {
            exchange.result(json!({"id": exchange.task_id(), "status": {"state": "TASK_STATE_WORKING"}}))
        }
        (None, _) | (_, "get-task") => exchange.error(NOT_FOUND),
        (Some(task), "history-length") => {
            exchange.result(patched(task.json(), json!({"history": [message(), message()]})))
        }
        (Some(task), "same-task") if task.home != exchange.request.path => {
            exchange.result(patched(task.json(), json!({"contextId": "another"})))
        }
        (Some(task), _) => exchange.result(task.json()),
    }
}

fn cancel(exchange: &Exchange, tasks: &mut Tasks) -> Reply {
    match (tasks.get(exchange.task_id()).cloned(), exchange.fault) {
        (None, "cancel-unknown") => exchange.error(INVALID),
        (None, _) => exchange.error(NOT_FOUND),
        (Some(task), _) if task.has_ended() => exchange.error(-32002),
        (_, "cancel") => exchange.error(INTERNAL),
        (Some(task), _) => exchange.result(tasks.put_in(&task.id, "CANCELED").json()),
    }
}

/// Each subscriber hears that the task completes, which it does once the last has come.
fn subscribe(exchange: &Exchange, tasks: &mut Tasks) -> Reply {
    let is_offered = exchange.declares("streaming") || exchange.fault == "streaming-refused";
    let task = match tasks.get(exchange.task_id()) {
        _ if !is_offered || exchange.fault == "streaming-present" => return exchange.error(UNSUPPORTED),
        None => return exchange.error(NOT_FOUND),
        Some(task) if task.has_ended() => return exchange.error(UNSUPPORTED),
        Some(task) => task,
    };
    task.subscribers += 1;
    let task = task.clone();
    if task.subscribers == 3 {
        tasks.put_in(&task.id, "COMPLETED");
    }
    match exchange.fault {
        "subscribe" => exchange.events(&[task.update("WORKING")]),
        "subscribers" if task.subscribers > 1 => exchange.events(&[task.event()]),
        _ => exchange.events(&[task.event(), task.update("COMPLETED")]),
    }
}

fn push_config(exchange: &Exchange, tasks: &mut Tasks) -> Reply {
    let is_offered = exchange.declares("pushNotifications") || exchange.fault == "push-refused";
    let task = match tasks.get(exchange.task_id()) {
        _ if !is_offered || exchange.fault == "push-present" => return exchange.error(-32003),
        None => return exchange.error(NOT_FOUND),
        Some(task) => task,
    };
    match (exchange.method().split("TaskPush").next().unwrap(), exchange.fault) {
        ("Create", "push-create") | ("Get", "push-get") => exchange.error(INTERNAL),
        ("List", "push-list") | ("Delete", "push-delete") => exchange.result(json!({})),
        ("Create", "none, with a configuration that ends with its task") => {
            tasks.put_in(exchange.task_id(), "COMPLETED");
            exchange.result(exchange.params().clone())
        }
        ("Create", _) => exchange.result(task.push_config.insert(exchange.params().clone()).clone()),
        ("Get", _) => task.push_config.clone().map_or(exchange.error(NOT_FOUND), |config| exchange.result(config)),
        ("List", _) => exchange.result(json!({"configs": Vec::from_iter(&task.push_config)})),
        _ => {
            task.push_config = None;
            exchange.result(json!({}))
        }
    }
}
