//! `probe` against scripted agents. `interop/` runs it against the official SDKs, over every binding.

use crate::support::*;
use a2a_evidence_core::rules::live;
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

#[test]
fn healthy_agents_pass_every_check_between_them() {
    let outcomes = ["none", "none, with no capabilities", "none, answering with a message"]
        .map(|fault| probe(&agent(fault)).flags("--send").json().exits(0));
    assert!(
        outcomes
            .iter()
            .all(|outcome| checks(outcome, "fail").is_empty() && outcome.report["scores"]["availability"] == 100)
    );
    assert_eq!(
        outcomes.iter().flat_map(|outcome| checks(outcome, "pass")).collect::<BTreeSet<_>>().len(),
        live::checks().count()
    );
    assert!(coverage(&outcomes[0]).as_object().unwrap().values().all(|support| support == "supported"));
    assert_eq!(
        json!([coverage(&outcomes[1])["PushConfigs"], coverage(&outcomes[2])["CancelTask"]]),
        json!(["unsupported", "untested"])
    );
}

#[test]
fn every_check_has_an_agent_that_fails_it_and_no_other() {
    for check in live::checks() {
        let fault = &check.id["probe-".len()..];
        let outcome = probe(&agent(fault)).flags("--send").json().finds(check.id, check.severity.name());
        assert_eq!(checks(&outcome, "fail"), BTreeSet::from([fault]));
    }
}

#[test]
fn without_send_no_task_is_started() {
    let server = agent("none");
    let outcome = probe(&server).json().exits(0).does_not_find("extended-card-fails");
    assert!(
        !methods(&server)
            .iter()
            .any(|method| ["Send", "Create", "Cancel", "Delete"].iter().any(|verb| method.starts_with(verb)))
    );
    assert!(checks(&outcome, "skip").contains("send"));
    assert_eq!(
        json!([coverage(&outcome)["SendMessage"], coverage(&outcome)["GetTask"]]),
        json!(["untested", "partial"])
    );
    probe(&server).flags("--message hello").gets_refused("--send");
}

#[test]
fn whatever_is_started_is_cancelled() {
    for (fault, still_running) in [("none", 2), ("send", 2), ("none, but slow", 4), ("a stream that stops early", 4)] {
        let server = agent(fault);
        let outcome = probe(&server).flags("--send --timeout 1 --message marée").json();
        assert_eq!(methods(&server).iter().filter(|method| *method == "CancelTask").count(), still_running, "{fault}");
        assert_eq!(checks(&outcome, "fail").is_empty(), fault.starts_with("none"), "{fault}");
        assert!(server.requests().iter().any(|request| String::from_utf8_lossy(&request.body).contains("marée")));
    }
}

#[test]
fn replies_and_streams_are_bounded() {
    probe(&agent("a flood of values"))
        .flags("--send")
        .json()
        .finds("probe-send", "high")
        .says("more than 100000 JSON values");
    probe(&agent("a flood of events"))
        .flags("--send")
        .json()
        .finds("probe-stream-termination", "medium")
        .says("more than 10000 events");
    probe(&agent("a flood of bytes"))
        .flags("--send")
        .json()
        .finds("probe-stream-termination", "medium")
        .says("8192 KiB");
}

#[test]
fn a_send_is_never_retried() {
    let server = agent("a busy agent");
    probe(&server).flags("--send --retries 3").json().exits(1);
    assert_eq!(methods(&server).iter().filter(|method| *method == "SendMessage").count(), 2);

    let server = advertising("JSONRPC", "1.0");
    server.reply("/rpc", Reply::status(503));
    Run::new("probe --retries 1").args([server.url("")]).trusting().json().finds("probe-reachable", "high");
    assert_eq!(methods(&server), ["GetTask", "GetTask"]);
}

#[test]
fn without_credentials_what_is_behind_them_is_skipped() {
    let server = agent("none");
    let outcome = Run::new("probe --send").args([server.url("")]).trusting().json().exits(0);
    assert_eq!(checks(&outcome, "pass"), BTreeSet::from(["reachable", "auth-enforced", "auth-declared"]));
    assert_eq!(outcome.report["probe"]["outcome"], "needs_credentials");
    assert!(outcome.report["scores"]["availability"].is_null());
}

#[test]
fn an_unenforced_requirement_is_a_finding_on_that_requirement() {
    assert_eq!(
        probe(&agent("auth-enforced")).json().exits(1).finding("probe-auth-enforced")["pointer"],
        "/securityRequirements"
    );
}

#[test]
fn the_extended_card_is_inspected_like_any_card() {
    let server = agent("a broken extended card");
    let outcome = probe(&server).json().exits(1).finds("extended-card-fails", "high");
    assert_eq!(outcome.report["probe"]["extendedCard"]["findings"][0]["pointer"], "/version");
    probe(&server).policy("rules.field-type = \"low\"").json().exits(0);
}

#[test]
fn an_unreachable_endpoint_is_a_failure_not_an_incomplete_scan() {
    let outcome = probe(&agent("reachable")).json().exits(1).says("The card could be retrieved");
    assert_eq!(outcome.report["scores"]["availability"], 40);
    let server = Server::https();
    let grpc = json!({"url": "127.0.0.1:1", "protocolBinding": "GRPC", "protocolVersion": "1.0"});
    server.serve(CARD_PATH, &card_with(json!({"supportedInterfaces": [grpc]})));
    assert_eq!(probe(&server).json().exits(1).says("refused").report["scores"]["availability"], 0);
}

#[test]
fn a_web_server_is_no_agent_in_any_binding() {
    for (binding, version) in [("JSONRPC", "1.0"), ("JSONRPC", "0.3"), ("HTTP+JSON", "1.0"), ("HTTP+JSON", "0.3")] {
        for reply in
            [Reply::json(&json!({})), Reply::status(404), Reply::redirect("/"), Reply::body("text/html", "<p>")]
        {
            let server = advertising(binding, version);
            server.handle(move |_| reply.clone());
            let outcome = Run::new("probe --send").args([server.url("")]).trusting().json().exits(1);
            assert_eq!(
                (checks(&outcome, "pass"), &outcome.report["probe"]["outcome"]),
                (BTreeSet::from(["reachable"]), &json!("does_not_speak_a2a"))
            );
        }
    }
}

#[test]
fn an_agent_with_only_the_old_names_is_told_so() {
    let server = advertising("JSONRPC", "1.0");
    server.handle(|request| {
        let code = if String::from_utf8_lossy(&request.body).contains("tasks/get") { -32001 } else { -32601 };
        Reply::json(&json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "No."}}))
    });
    assert_eq!(coverage(&probe(&server).json().exits(1).says("names of 0.3"))["GetTask"], "legacy_alias");
}

#[test]
fn a_mesh_with_its_own_methods_publishes_a_card_and_does_not_speak_a2a() {
    let server = Server::https();
    let card =
        json!({"name": "Node", "url": server.url(""), "skills": ["search"], "authentication": {"schemes": ["bearer"]}});
    server.serve(CARD_PATH, &card).handle(|request| {
        let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, b"hmac-secret");
        let signature = a2a_evidence_core::digest::hex(ring::hmac::sign(&key, &request.body).as_ref());
        let error = |code| json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "No."}});
        match request.headers.get("x-a2a-signature") == Some(&signature)
            && request.headers.contains_key("authorization")
        {
            true => Reply::json(&error(-32601)),
            false => Reply::json(&error(-32001)).with_status(401),
        }
    });
    let anonymous = Run::new("probe").args([server.url("")]).trusting();
    let signed = probe(&server).flags("--hmac-header X-A2A-Signature").env("A2A_EVIDENCE_HMAC_SECRET", "hmac-secret");
    for (run, reason) in [(anonymous, "means something"), (signed, "-32601")] {
        let text = run.text().exits(1).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            ["publishes a card, does not speak A2A", reason, "-32001", "probe-auth-declared"]
                .iter()
                .all(|part| text.contains(part)),
            "{text}"
        );
    }
}

#[test]
fn credentials_reach_another_origin_only_when_it_is_named() {
    let (front, back) = (Server::https(), agent("none"));
    front.serve(
        CARD_PATH,
        &card_with(
            json!({"supportedInterfaces": card_for(&back.url("/rpc"))["supportedInterfaces"], "capabilities": {}}),
        ),
    );
    let flags = "--request-id r-1 --origin https://app.example.com --hmac-header X-Sig";
    let run = || probe(&front).flags(flags).env("A2A_EVIDENCE_HMAC_SECRET", "hmac-secret");
    run().json().ends_incomplete("not_probed").says("--credentials-for");
    let headers = &back.requests()[0].headers;
    assert_eq!(["authorization", "x-sig"].map(|name| headers.contains_key(name)), [false, false]);
    assert_eq!([&headers["x-request-id"], &headers["origin"]], ["r-1", "https://app.example.com"]);
    assert!(checks(&run().args(["--credentials-for", &back.url("")]).json(), "pass").contains("credentials-accepted"));
}

#[test]
fn the_address_rule_applies_to_advertised_endpoints() {
    let (front, private) = (Server::https(), Server::https_on("127.0.0.2"));
    let interface = |url, binding| json!({"url": url, "protocolBinding": binding, "protocolVersion": "1.0"});
    let interfaces = [
        interface(private.url("/"), "JSONRPC"),
        interface(private.url("/"), "HTTP+JSON"),
        interface(private.address.to_string(), "GRPC"),
    ];
    probe(front.serve(CARD_PATH, &card_with(json!({"supportedInterfaces": interfaces}))))
        .json()
        .exits(1)
        .says("--allow-private");
    assert_eq!(private.connections(), 0);
}

#[test]
fn nothing_probed_is_no_pass() {
    probe(&advertising("https://example.com/ws", "1.0")).json().ends_incomplete("not_probed").says("is not probed");
    probe(&agent("none")).flags("--profile 0.3").json().ends_incomplete("not_probed");
    Run::new("probe card.json").gets_refused("use scan");
}

#[test]
fn verbose_output_and_bundles_hold_no_credentials() {
    let server = advertising("JSONRPC", "1.0");
    server.handle(|request| {
        Reply::body("text/plain", format!("\u{1b}[2J you sent {:?}", request.headers.get("authorization")))
    });
    let run = probe(&server).flags("--verbose --bundle b.json");
    let sandbox = run.sandbox.clone();
    run.text().exits(1).says("authorization: ***").says("GetTask").never_says(TOKEN).never_says("\u{1b}");
    assert!(!sandbox.read("b.json").contains(TOKEN));
}

#[test]
fn waivers_bundles_and_every_format_work_unchanged() {
    let server = agent("send");
    let run = probe(&server).flags("--send --bundle b.json");
    let sandbox = run.sandbox.clone();
    assert_eq!(run.json().exits(1).stdout, sandbox.run("replay b.json").json().says("matches").stdout);
    sandbox
        .run("replay b.json")
        .policy("waivers = [{ rule = \"probe-send\", reason = \"Soon\", expires = 2099-01-01 }]")
        .json()
        .exits(0);
    sandbox.run("replay b.json").policy("fail_on = \"none\"\nminimum_scores.availability = 80").json().exits(1);
    for format in crate::formats::FORMATS {
        sandbox.run("replay b.json --format").args([format]).text().exits(1).says("probe-send");
    }
}

#[test]
fn one_error_for_every_request_is_not_a2a() {
    let rpc_error = |code| json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "Not found"}});
    for (binding, status, body, exit) in [
        ("JSONRPC", 404, rpc_error(-32001), 1),
        ("JSONRPC", 200, rpc_error(-32600), 1),
        ("JSONRPC", 200, rpc_error(-32008), 3),
        ("HTTP+JSON", 404, json!({"message": "No static resource tasks/abc."}), 1),
        ("HTTP+JSON", 404, json!({"message": "Task not found"}), 1),
        ("HTTP+JSON", 500, json!({"message": "Internal Server Error"}), 1),
    ] {
        let server = advertising(binding, "1.0");
        server.handle(move |_| Reply::json(&body).with_status(status));
        probe(&server).json().exits(exit).never_says("\"outcome\": \"speaks_a2a");
    }
}

#[test]
fn authentication_is_checked_on_more_than_one_method() {
    probe(&agent("an open task list")).json().exits(1).finds("probe-auth-enforced", "high");
    probe(&agent("a refused send")).flags("--send").json().exits(1).finds("probe-credentials-accepted", "high");
}

#[test]
fn a_rate_limit_neither_fails_nor_passes_an_agent() {
    let unlimited = agent("none");
    probe(&unlimited).flags("--send").json().exits(0);
    let calls = unlimited.requests().iter().filter(|request| request.path == "/rpc").count();
    for allowed in 0..calls {
        let server = rationed_agent("none", move |call| call < allowed);
        let outcome = probe(&server).flags("--send").json().ends_incomplete("server_busy").says("rate_limited");
        assert_eq!(checks(&outcome, "fail"), BTreeSet::new(), "after {allowed} calls");
    }
}

#[test]
fn past_a_rate_limit_only_the_cleanup_is_sent_and_earlier_failures_stand() {
    let server = rationed_agent("auth-enforced", |call| call < 12);
    probe(&server).flags("--send").json().exits(1).finds("probe-auth-enforced", "high");
    let calls = server.requests().into_iter().filter(|request| request.path == "/rpc");
    let refused: Vec<Value> = calls.skip(12).map(|request| serde_json::from_slice(&request.body).unwrap()).collect();
    assert_eq!(Vec::from_iter(refused.iter().map(|call| &call["method"])), ["GetTask", "CancelTask"]);
}

#[test]
fn retries_wait_out_a_rate_limit() {
    let server = rationed_agent("none", |call| call % 2 == 1);
    probe(&server).flags("--retries 1").json().exits(0).never_says("rate_limited");
}

#[test]
fn a_minimum_availability_is_not_met_by_an_agent_that_was_never_entered() {
    let server = agent("none");
    let anonymous = || Run::new("probe").args([server.url("")]).trusting();
    assert_eq!(anonymous().json().exits(0).report["scores"]["availability"], Value::Null);
    anonymous().policy("minimum_scores.availability = 1").json().ends_incomplete("not_probed").says("credentials");
    probe(&server).policy("minimum_scores.availability = 100").json().exits(0);
}

/// An agent that requires a token, and answers each method with the error that `error_for` gives.
fn erring(error_for: fn(&str) -> (i32, &'static str)) -> Outcome {
    let server = Server::https();
    server.serve(CARD_PATH, &card_for(&server.url("/rpc"))).handle(move |request| {
        let call: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let (code, message) = error_for(call["method"].as_str().unwrap_or_default());
        Reply::json(&json!({"jsonrpc": "2.0", "id": call["id"], "error": {"code": code, "message": message}}))
    });
    Run::new("probe").args([server.url("")]).trusting().json()
}

#[test]
fn a_refusal_in_json_rpc_is_told_from_an_error_that_mentions_one() {
    let outcome = |outcome: Outcome| outcome.report["probe"]["outcome"].clone();
    assert_eq!(outcome(erring(|_| (-32040, "Missing bearer token")).exits(0)), "needs_credentials");
    assert_eq!(outcome(erring(|_| (-32603, "Unauthorized")).exits(0)), "needs_credentials");
    assert_eq!(outcome(erring(|_| (-32603, "database: unauthorized")).exits(1)), "does_not_speak_a2a");
    assert_eq!(outcome(erring(|_| (-32000, "database connection failed")).exits(1)), "does_not_speak_a2a");
    assert_eq!(outcome(erring(|_| (-32001, "Unauthorized: API key not found")).exits(0)), "needs_credentials");
    erring(|method| if method == "NoSuchMethod" { (-32601, "No") } else { (-32001, "Task not found or unauthorized") })
        .finds("probe-auth-enforced", "high");
}

#[test]
fn subscribing_over_rest_may_take_get_unless_the_task_route_answers() {
    for (repeats_the_id, status) in [(false, "skip"), (true, "fail")] {
        let server = advertising("HTTP+JSON", "1.0");
        server.handle(move |request| match request.path.split_once("/tasks/").filter(|_| request.body.is_empty()) {
            Some((_, id)) => {
                let message = format!("No such task {}", if repeats_the_id { id } else { "" });
                Reply::json(&json!({"error": {"code": 404, "message": message}})).with_status(404)
            }
            None => Reply::status(405),
        });
        assert!(checks(&probe(&server).json(), status).contains("streaming-present"));
    }
}

#[test]
fn a_0_2_agent_is_not_blamed_for_a_later_method() {
    for (version, status) in [("0.2.5", "skip"), ("0.3.0", "fail")] {
        let server = Server::https();
        let members =
            json!({"url": server.url("/rpc"), "protocolVersion": version, "supportsAuthenticatedExtendedCard": true});
        server.serve(CARD_PATH, &patched(legacy_card(), members)).handle(|request| {
            let code = if String::from_utf8_lossy(&request.body).contains("tasks/") { -32001 } else { -32601 };
            Reply::json(&json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "No."}}))
        });
        assert!(checks(&probe(&server).json(), status).contains("extended-card-present"), "{version}");
    }
}

#[test]
fn a_redirecting_endpoint_is_told_where_it_leads() {
    let server = advertising("JSONRPC", "1.0");
    server.reply("/rpc", Reply::redirect("/rpc/?key=hidden#token=hidden"));
    probe(&server).json().exits(1).says("/rpc/?key=***").never_says("hidden");
    probe(&server).flags("--verbose").text().says("< 30");
}

#[test]
fn production_readiness_needs_an_availability_of_80() {
    for (severity, availability, is_ready) in [("medium", 90, true), ("high", 60, false)] {
        let policy = format!("fail_on = 'none'\nrules = {{ probe-subscribe = '{severity}', endpoint-local = 'off' }}");
        let scores = probe(&agent("subscribe")).flags("--send").policy(&policy).json().exits(0).report["scores"].take();
        assert_eq!([&scores["availability"], &scores["productionReady"]], [&json!(availability), &json!(is_ready)]);
    }
}
