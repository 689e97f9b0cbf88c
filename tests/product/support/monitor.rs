//! Registers agents, and waits for what the monitor makes of them.

use super::service::*;
use super::*;

pub const AGENTS: &str = "/api/monitor/agents";

pub fn receiver(status: u16) -> Server {
    let server = Server::http();
    server.reply("/hook", Reply::status(status));
    server
}

pub fn register(service: &Service, origin: &Server, hook: &Server, more: Value) {
    let agent = json!({"url": origin.url(""), "name": "Clerk", "intervalSeconds": 1, "webhook": hook.url("/hook")});
    service.post(OPERATOR, AGENTS, patched(agent, more)).is(201).has_the_schema("Agent").never_says("/hook");
}

pub fn history(service: &Service, kind: &str) -> Vec<Value> {
    let schema = if kind == "checks" { "Check" } else { "Event" };
    service.ask(OPERATOR, &format!("GET {AGENTS}/1/{kind}")).has_the_schema(schema).json.as_array().unwrap().clone()
}

pub fn await_checks(service: &Service, number: usize) {
    let earlier = history(service, "checks").len();
    eventually(|| (history(service, "checks").len() >= earlier + number).then_some(()));
}

#[track_caller]
pub fn delivery(hook: &Server, index: usize) -> Value {
    serde_json::from_slice(&eventually(|| hook.requests().into_iter().nth(index)).body).unwrap()
}

pub fn first_agent(service: &Service) -> Value {
    service.ask(OPERATOR, &format!("GET {AGENTS}/1")).has_the_schema("Agent").json
}

#[track_caller]
pub fn await_health(service: &Service, health: &str) -> Value {
    eventually(|| Some(first_agent(service)).filter(|agent| agent["health"] == health))
}

#[track_caller]
pub fn await_event(service: &Service, kind: &str) -> Value {
    eventually(|| history(service, "events").into_iter().find(|event| event["event"] == kind))
}

pub fn edit(service: &Service, id: u32, members: Value) -> Answer {
    Service::try_ask(&service.address, OPERATOR, &format!("PATCH {AGENTS}/{id}"), &members.to_string()).unwrap()
}

pub fn acknowledge(service: &Service, through: &Value) {
    service.post(OPERATOR, "/api/monitor/acknowledge", json!({"agents": [1], "through": through})).is(204);
}
