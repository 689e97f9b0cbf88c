mod agent;
pub mod database;
pub mod monitor;
mod run;
mod scene;
mod server;
pub mod service;
mod signer;

pub use agent::{KEY, TOKEN, agent, methods, probe, rationed_agent};
pub use run::{Outcome, Run, Sandbox};
pub use scene::Scene;
pub use serde_json::{Value, json};
pub use server::{Reply, Request, Server, authority_pem, issue_certificate};
pub use signer::{Signer, base64url};

use std::path::{Path, PathBuf};

pub const CARD_PATH: &str = "/.well-known/agent-card.json";
pub const KEYS_PATH: &str = "/.well-known/jwks.json";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// A v1.0 card with no finding, on which all profiles but `sdk-v0.3` agree.
pub fn card() -> Value {
    read_json(repository("testvectors/example/unsigned-card.json"))
}

/// `base` with these root members replaced. `null` removes one.
pub fn patched(mut base: Value, members: Value) -> Value {
    for (name, value) in members.as_object().unwrap() {
        match value {
            Value::Null => base.as_object_mut().unwrap().remove(name),
            _ => base.as_object_mut().unwrap().insert(name.clone(), value.clone()),
        };
    }
    base
}

pub fn card_with(members: Value) -> Value {
    patched(card(), members)
}

pub fn card_for(endpoint: &str) -> Value {
    card_with(
        json!({"supportedInterfaces": [{"url": endpoint, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]}),
    )
}

/// A 0.3 card with no finding.
pub fn legacy_card() -> Value {
    card_with(json!({
        "supportedInterfaces": null, "securityRequirements": null,
        "url": "https://agent.example.com/a2a", "protocolVersion": "0.3.0", "preferredTransport": "JSONRPC",
        "securitySchemes": {"main": {"type": "http", "scheme": "bearer"}}, "security": [{"main": []}],
    }))
}

pub fn key_set(signers: &[&Signer]) -> Value {
    json!({"keys": signers.iter().map(|signer| signer.jwk()).collect::<Vec<_>>()})
}

pub fn scan(target: impl AsRef<str>) -> Run {
    Run::new("scan").args([target.as_ref()])
}

/// Scans a card given on standard input.
pub fn scan_card(card: &Value) -> Run {
    scan("-").stdin(format!("{card:#}"))
}

/// An HTTPS origin with a card that `signer` signed, and the key at the well-known path.
pub fn signed_origin(signer: &Signer) -> Server {
    let server = Server::https();
    server.serve(CARD_PATH, &signer.sign(card_for(&server.url("/a2a")), json!({"jku": server.url(KEYS_PATH)})));
    server.serve(KEYS_PATH, &key_set(&[signer]));
    server
}
