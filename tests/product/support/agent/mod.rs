//! A v1.0 JSON-RPC agent that is right in everything but the one fault that it is given.
//!
//! A fault is named after the check that must find it, or in words. Those that start with "none" are allowed.

mod exchange;
mod methods;
mod tasks;

use super::*;
use exchange::Exchange;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use tasks::Tasks;

/// A JWT, so that the prober can break its signature.
pub const TOKEN: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ0ZXN0In0.YWdlbnQtc2VjcmV0";

pub const KEY: &str = "sk-9f3kQ2x7Lm0Zr8Tw";

/// Declares every capability and requires `TOKEN`, unless the fault is about an undeclared one.
pub fn agent(fault: &'static str) -> Server {
    rationed_agent(fault, |_| true)
}

/// Its first interface answers 429 to each call whose number, from 0, is not allowed.
pub fn rationed_agent(fault: &'static str, is_allowed: impl Fn(usize) -> bool + Send + 'static) -> Server {
    let server = Server::https();
    let card = card_of(&server, fault);
    let token_endpoint = server.url(if fault == "auth-metadata" { "/moved" } else { "/token" });
    server.serve(CARD_PATH, &card);
    server.serve("/metadata", &json!({"issuer": server.url(""), "token_endpoint": token_endpoint}));
    let (tasks, calls) = (Mutex::new(Tasks::default()), AtomicUsize::new(0));
    server.handle(move |request| {
        if request.path == "/rpc" && !is_allowed(calls.fetch_add(1, Ordering::Relaxed)) {
            return Reply::status(429).header("retry-after", "0");
        }
        let (exchange, mut tasks) = (Exchange::new(request, &card, fault), tasks.lock().unwrap());
        refusal(&exchange, &tasks).unwrap_or_else(|| methods::answer(&exchange, &mut tasks))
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

fn card_of(server: &Server, fault: &str) -> Value {
    let is_capable =
        !fault.ends_with("-refused") && !["none, with no capabilities", "none, open to all"].contains(&fault);
    let path = if fault == "reachable" { "https://127.0.0.1:1/rpc".to_owned() } else { server.url("/rpc") };
    let interface = |url| json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    let mut card = card_with(json!({
        "supportedInterfaces": [interface(path), interface(server.url("/second"))],
        "capabilities": {"streaming": is_capable, "pushNotifications": is_capable, "extendedAgentCard": is_capable},
    }));
    match fault {
        "auth-declared" | "none, open to all" => {
            card = patched(card, json!({"securityRequirements": null, "securitySchemes": null}))
        }
        "none, with a scheme and no requirement" => card["securityRequirements"] = json!([]),
        "none, guarding each skill" | "unguarded skills" => {
            let requirements = card.as_object_mut().unwrap().remove("securityRequirements").unwrap();
            for skill in card["skills"].as_array_mut().unwrap() {
                skill["securityRequirements"] = requirements.clone();
            }
        }
        "an optional token, unchecked" => card["securityRequirements"] = json!([{"schemes": {}}]),
        _ if fault.contains("key") => {
            let location = ["query", "cookie"].into_iter().find(|place| fault.contains(place)).unwrap_or("header");
            card["securitySchemes"]["key"] = json!({"apiKeySecurityScheme": {"location": location, "name": "sid"}});
            let ways = card["securityRequirements"].as_array_mut().unwrap();
            match fault {
                _ if fault.contains("and a key") => ways[0]["schemes"]["key"] = json!({"list": []}),
                _ => ways.push(json!({"schemes": {"key": {"list": []}}})),
            }
        }
        "auth-metadata" | "none, with OAuth" => {
            let flows = json!({"clientCredentials": {"tokenUrl": server.url("/token"), "scopes": {"read": "Reads."}}});
            card["securitySchemes"]["oauth"] =
                json!({"oauth2SecurityScheme": {"flows": flows, "oauth2MetadataUrl": server.url("/metadata")}});
        }
        "extension-required" | "none, requiring an extension" => {
            card["capabilities"]["extensions"] = json!([{"uri": "https://example.com/pay/v1", "required": true}]);
        }
        _ => {}
    }
    card
}

fn refusal(exchange: &Exchange, tasks: &Tasks) -> Option<Reply> {
    let token = exchange.request.headers.get("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let claims = |token: &str| token.split('.').nth(1).map(str::to_owned);
    let header = |name: &str| exchange.request.headers.get(name).map(String::as_str);
    let cookie = header("cookie").and_then(|cookies| cookies.split("; ").find_map(|pair| pair.strip_prefix("sid=")));
    let is_admitted = match (exchange.fault, exchange.method()) {
        ("none, with a key in the query", _) => exchange.request.path.ends_with(&format!("?sid={KEY}")),
        ("none, with a key in a cookie", _) => cookie == Some(KEY),
        ("none, with a token or a key", _) => token == Some(TOKEN) || header("sid") == Some(KEY),
        ("none, with a token and a key", _) => token == Some(TOKEN) && header("sid") == Some(KEY),
        ("any key in a cookie", _) => cookie.is_some(),
        ("a token or any key", _) => token.map_or(header("sid").is_some(), |token| token == TOKEN),
        ("a token and a key, unchecked", _) => token == Some(TOKEN) && header("sid").is_some(),
        ("a token and a key, not demanded", _) => token == Some(TOKEN) && header("sid").is_none_or(|key| key == KEY),
        ("any key of the right shape", _) => {
            header("sid").is_some_and(|key| key.starts_with("sk-") && key.len() == KEY.len())
        }
        ("any password", _) => header("authorization").is_some_and(|value| value.starts_with("Basic YWxpY2U6")),
        ("an optional token, unchecked", method) => method != "GetExtendedAgentCard" || token.is_some(),
        ("a task that anyone can cancel", "CancelTask") if tasks.has(exchange.task_id()) => true,
        ("a send that is open, and cannot be stopped", "SendMessage") => true,
        ("an accepted JWT without a signature", _) => token.is_some_and(|token| token == TOKEN || token.ends_with('.')),
        ("none, open to all", _) => true,
        ("credentials-accepted", _) => false,
        ("auth-enforced" | "unguarded skills", method) if method != "GetExtendedAgentCard" => true,
        ("none, guarding each skill", method) if !method.starts_with("Send") && method != "GetExtendedAgentCard" => {
            token == Some(TOKEN) || !tasks.has(exchange.task_id())
        }
        ("an open task list", "ListTasks")
        | ("an open send", "SendMessage")
        | ("extended-card-protected", "GetExtendedAgentCard") => true,
        ("auth-verified", _) => token.is_some(),
        ("an unchecked signature", _) => token.and_then(claims) == claims(TOKEN),
        _ => token == Some(TOKEN),
    };
    let status = match exchange.fault {
        "auth-hides-tasks" if tasks.has(exchange.task_id()) => 403,
        "none, guarding each skill" if !is_admitted && tasks.has(exchange.task_id()) => {
            return Some(exchange.error(-32001));
        }
        "a crash in place of a refusal" => 500,
        _ => 401,
    };
    (!is_admitted).then(|| Reply::status(status))
}
