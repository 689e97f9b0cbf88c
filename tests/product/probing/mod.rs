//! `probe` against scripted agents. `interop/` runs it against the official SDKs, over every binding.

mod access;
mod contact;
mod faults;
mod restraint;
mod tck;

use crate::support::*;
use std::collections::BTreeSet;

fn checks<'a>(outcome: &'a Outcome, status: &str) -> BTreeSet<&'a str> {
    let all = outcome.report["probe"]["checks"].as_array().unwrap().iter();
    all.filter(|check| check["status"] == status)
        .map(|check| &check["id"].as_str().unwrap()["probe-".len()..])
        .collect()
}

fn coverage(outcome: &Outcome) -> &Value {
    &outcome.report["probe"]["interfaces"][0]["coverage"]
}

/// A server whose card advertises `/rpc` with this binding and version.
fn advertising(binding: &str, version: &str) -> Server {
    let server = Server::https();
    let interface = json!({"url": server.url("/rpc"), "protocolBinding": binding, "protocolVersion": version});
    server.serve(
        CARD_PATH,
        &card_with(json!({"supportedInterfaces": [interface], "securitySchemes": null, "securityRequirements": null})),
    );
    server
}

/// With everything that a probe can be allowed.
fn probe_fully(server: &Server) -> Run {
    probe(server).flags("--send --listen 127.0.0.1:0 --timeout 2")
}
