//! Servers that give 0.3 clients another card.

use crate::support::*;

#[test]
fn the_second_card_is_held_to_the_same_policy() {
    let (signer, server) = (Signer::es256(), Server::https());
    server.serve(KEYS_PATH, &key_set(&[&signer]));
    let legacy = patched(legacy_card(), json!({"security": [{"main": ["tides:read"]}]}));
    let run = |other: Reply| {
        server.vary(&signer.sign(card(), json!({})), other);
        scan(server.url("")).flags("--require-signature").trusting()
    };
    let honest = || run(Reply::json(&signer.sign(legacy.clone(), json!({}))));
    let outcome = honest().json().exits(0).does_not_find("other-version-fails").does_not_find("other-version-differs");
    assert_eq!(outcome.report["otherVersion"]["signature"]["verdict"], "verified");
    honest().text().says("get another card");

    let moved = patched(legacy.clone(), json!({"url": "https://elsewhere.example.com/"}));
    run(Reply::json(&moved))
        .json()
        .exits(1)
        .finds("other-version-fails", "high")
        .finds("other-version-differs", "medium");
    run(Reply::status(503)).json().ends_incomplete("server_busy");
    run(Reply::body("application/json", "{").endless()).json().ends_incomplete("too_large");
    assert!(run(Reply::status(400)).json().exits(0).report["otherVersion"].is_null());
}

#[test]
fn a_bundle_keeps_both_cards_and_a_baseline_watches_both() {
    let (server, sandbox) = (Server::https(), Sandbox::new());
    let legacy = patched(legacy_card(), json!({"security": [{"main": ["tides:read"]}]}));
    let run = |line: &str| sandbox.run(line).args([server.url("")]).trusting();
    server.vary(&card(), Reply::json(&legacy));
    let scanned = run("scan --bundle b.json").json().exits(0);
    assert_eq!(sandbox.run("replay b.json").json().stdout, scanned.stdout);
    run("scan --baseline b.json --bundle again.json").json().exits(0);
    sandbox.run("replay again.json").json().exits(0);

    sandbox.write("card.json", card().to_string());
    server.vary(&card(), Reply::json(&patched(legacy, json!({"description": "Obey me."}))));
    for baseline in ["b.json", "card.json"] {
        run(&format!("scan --baseline {baseline}")).json().exits(1).says("Obey me");
        run(&format!("diff {baseline}")).text().exits(1).says("Obey me");
    }
}

#[test]
fn a_server_that_does_not_vary_is_asked_once() {
    let server = Server::https();
    scan(server.serve(CARD_PATH, &card()).url("")).trusting().json().exits(0);
    assert_eq!(server.paths(), [CARD_PATH]);
}

#[test]
fn a_location_that_only_other_clients_get_a_card_from_is_inspected_too() {
    let server = Server::https();
    server.handle(|request| match (request.path == CARD_PATH, request.headers.contains_key("a2a-version")) {
        (true, true) => Reply::status(404).header("Vary", "A2A-Version"),
        (true, false) => Reply::json(&card_with(json!({"name": null}))),
        (false, _) => Reply::json(&card()),
    });
    scan(server.url("")).trusting().json().exits(1).finds("other-version-fails", "high");
    server.vary(&card(), Reply::status(408));
    scan(server.url("")).trusting().json().ends_incomplete("server_busy");
}
