//! What an agent is held to, and how that is set and changed.

use crate::support::monitor::*;
use crate::support::service::*;
use crate::support::*;

#[test]
fn the_agents_file_adds_once_and_names_a_bad_line() {
    let (sandbox, origin) = (Sandbox::new(), signed_origin(&Signer::es256()));
    let table = format!("[[agent]]\nurl = '{}'\n", origin.url(""));
    for _ in 0..2 {
        let service = Service::start(serve(&sandbox, "").file("--agents", "agents.toml", &table));
        let agents = service.ask(OPERATOR, &format!("GET {AGENTS}")).has_the_schema("Agent").json;
        assert_eq!((agents.as_array().unwrap().len(), &agents[0]["intervalSeconds"]), (1, &json!(300)));
    }
    let hasty = format!("{table}{table}intervalSeconds = 29");
    sandbox
        .run("serve")
        .file("--agents", "agents.toml", hasty)
        .gets_refused("line 3: `intervalSeconds` must be from 30");
}

#[test]
fn an_agent_is_held_to_its_policy_and_keys() {
    let (sandbox, signer, hook) = (Sandbox::new(), Signer::es256(), receiver(200));
    let origin = signed_origin(&signer);
    sandbox.write("own.toml", "allowed_endpoint_hosts = ['*.example.org']");
    let service = Service::start(serve(&sandbox, "--policy own=own.toml"));
    register(&service, &origin, &hook, json!({"policy": "own"}));
    await_health(&service, "failing");
    service.ask(VISITOR, &format!("GET /api/badge?url={}", origin.url(""))).never_says("#1a7f45");
    edit(&service, 1, json!({"policy": null, "jwks": key_set(&[&signer])})).is(200);
    await_health(&service, "healthy");
    edit(&service, 1, json!({"jwks": key_set(&[&Signer::es256()]).to_string()})).is(200);
    assert_eq!(await_health(&service, "failing")["intervalSeconds"], 1);
    for (members, cause) in [
        (json!({"policy": "own.toml"}), "default, strict, interop, own"),
        (json!({"policyFile": "own.toml"}), "Only the agents file"),
        (json!({"jwks": "{}"}), "no `keys` array"),
        (json!({"require_signature": true}), "unknown field"),
        (json!({"credentials": {"bearerTokenEnv": "A2A_EVIDENCE_TOKEN"}}), "A2A_AGENT_"),
        (json!({"credentials": {"bearerTokenEnv": "A2A_AGENT_UNSET"}}), "is not set"),
    ] {
        edit(&service, 1, members).is(400).says(cause);
    }
    register(&service, &origin, &hook, json!({"name": "Twin"}));
    edit(&service, 2, json!({"name": "Clerk"})).is(409);

    edit(&service, 1, json!({"policy": "own", "jwks": null})).is(200);
    drop(service);
    let service = Service::start(serve(&sandbox, ""));
    assert!(await_event(&service, "unchecked")["detail"].as_str().unwrap().contains("`own`"));
    assert_eq!(first_agent(&service)["status"], "unknown");
}

#[test]
fn a_fleets_file_gives_the_monitor_its_settings() {
    let (sandbox, signer, origin) = (Sandbox::new(), Signer::es256(), Server::https());
    let signed = signer.sign(card(), json!({}));
    origin.handle(move |request| match request.headers.get("authorization") {
        Some(token) if token == "Bearer s3cret-token" => Reply::json(&signed),
        _ => Reply::status(401),
    });
    sandbox.write("fleet/keys.json", key_set(&[&signer]).to_string()).write("fleet/own.toml", "extends = 'interop'");
    let table = format!(
        "[[targets]]\ntarget = '{}'\npolicy = 'own.toml'\njwks = 'keys.json'\nbearer_token_env = 'TIDES'",
        origin.url("")
    );
    let run = || serve(&sandbox, "").file("--agents", "fleet/agents.toml", &table);
    run().gets_refused("line 1: the variable `TIDES` is not set");
    let service = Service::start(run().env("TIDES", "s3cret-token"));
    assert_eq!(await_health(&service, "healthy")["lastCheck"]["verdict"], "verified");
    edit(&service, 1, json!({"name": "Renamed"})).is(200).never_says("s3cret");
    edit(&service, 1, json!({"url": "https://127.0.0.1:1"})).is(400).says("another origin");
    serve(&Sandbox::new(), "")
        .file("--agents", "a.toml", "[[targets]]\ntarget = 'card.json'")
        .gets_refused("not local cards");
}

#[test]
fn a_restart_applies_only_what_changed_in_the_file() {
    let (sandbox, origin) = (Sandbox::new(), signed_origin(&Signer::es256()));
    let start = |more: &str| {
        let tables = format!(
            "[[agent]]\nurl = '{0}'\nintervalSeconds = 60\n{more}\n[[agent]]\nurl = '{0}'\nname = 'Other'",
            origin.url("")
        );
        let service = Service::start(serve(&sandbox, "").file("--agents", "agents.toml", tables));
        let agents = service.ask(OPERATOR, &format!("GET {AGENTS}")).json;
        let brief = |agent: &Value| {
            format!("{} {} {} {}", agent["id"], agent["name"], agent["intervalSeconds"], agent["probe"])
        };
        (service, agents.as_array().unwrap().iter().map(brief).collect::<Vec<_>>())
    };
    let (service, _) = start("");
    edit(&service, 1, json!({"name": "Edited", "intervalSeconds": 90})).is(200);
    service.ask(OPERATOR, &format!("DELETE {AGENTS}/2")).is(204);
    drop(service);
    let (service, agents) = start("");
    assert_eq!(agents, [r#"1 "Edited" 90 false"#]);
    eventually(|| ["is kept", "stays removed"].iter().all(|text| sandbox.read("log").contains(text)).then_some(()));
    drop(service);
    assert_eq!(start("name = 'Listed'\nrequireSignature = true").1, [r#"1 "Listed" 90 false"#]);
}

#[test]
fn scans_and_agents_are_held_to_the_lock_as_it_changes() {
    let (sandbox, signer, hook) = (Sandbox::new(), Signer::es256(), receiver(200));
    let (origin, approved) = (signed_origin(&signer), card()["description"].as_str().unwrap().to_owned());
    let lock = |flags: &str| {
        _ = sandbox
            .run("lock --lock a2a.lock --allow-private")
            .flags(flags)
            .args([origin.url("")])
            .trusting()
            .text()
            .exits(0)
    };
    origin.serve(CARD_PATH, &signer.sign(card(), json!({})));
    lock("");
    let service = Service::start(serve(&sandbox, "--lock a2a.lock"));
    register(&service, &origin, &hook, json!({}));
    await_health(&service, "healthy");
    let changed = signer.sign(card_with(json!({"description": "Something else."})), json!({}));
    origin.serve(CARD_PATH, &changed);
    await_health(&service, "failing");

    let request =
        json!({"card": changed.to_string(), "url": origin.url(""), "jwks": key_set(&[&signer]), "publish": true});
    service.post(OPERATOR, "/api/scan", request.clone()).says("baseline-review").says("\"interop\"").says(&approved);
    for route in ["/api/scan", "/view/scan"] {
        service.post(VISITOR, route, request.clone()).says("baseline-review").says("left out").never_says(&approved);
    }
    service.post(VISITOR, "/api/scan", patched(request, json!({"skipLock": true}))).says("\"decision\":\"pass\"");
    lock("--update");
    await_health(&service, "healthy");
    sandbox.write("a2a.lock", "{");
    eventually(|| service.ask(OPERATOR, "GET /view/faults").text.contains("last good version").then_some(()));
}
