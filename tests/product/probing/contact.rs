//! What the first requests show: whether anything is there, and whether it speaks A2A.

use super::*;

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
fn nothing_probed_is_no_pass() {
    probe(&advertising("https://example.com/ws", "1.0")).json().ends_incomplete("not_probed").says("is not probed");
    probe(&agent("none")).flags("--profile 0.3").json().ends_incomplete("not_probed");
    Run::new("probe card.json").gets_refused("use scan");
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
fn a_platform_that_reports_a_failing_agent_is_not_the_cards_fault() {
    let failure = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32055, "message": "No runtime"}});
    for reply in [Reply::json(&failure).with_status(424), Reply::status(500), Reply::status(502)] {
        let server = advertising("JSONRPC", "0.3");
        let outcome = probe(server.reply("/rpc", reply)).json().exits(1).says("The agent is failing");
        assert_eq!(
            (checks(&outcome, "fail"), &outcome.report["probe"]["outcome"]),
            (["working"].into(), &json!("failing"))
        );
    }
}

#[test]
fn routes_under_a_prefix_are_named() {
    let server = advertising("HTTP+JSON", "1.0");
    let info = json!({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "TASK_NOT_FOUND", "domain": "a2a-protocol.org"});
    server.handle(move |request| {
        let unknown = json!({"error": {"code": 404, "status": "NOT_FOUND", "message": "No task", "details": [info]}});
        Reply::json(&if request.path.starts_with("/rpc/v1/") { unknown } else { json!({"detail": "Not Found"}) })
            .with_status(404)
    });
    probe(&server).text().exits(1).says("`/v1`").never_says("u000a");
}

#[test]
fn a_0_3_agent_may_stream_without_resubscribing() {
    let server = Server::https();
    let members = json!({"url": server.url("/rpc"), "capabilities": {"streaming": true}, "security": null, "securitySchemes": null});
    server.serve(CARD_PATH, &patched(legacy_card(), members)).handle(|request| {
        let call: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let error =
            |code| Reply::json(&json!({"jsonrpc": "2.0", "id": call["id"], "error": {"code": code, "message": "No."}}));
        let message =
            json!({"kind": "message", "role": "agent", "messageId": "m", "parts": [{"kind": "text", "text": "Hi"}]});
        let answer = json!({"jsonrpc": "2.0", "id": call["id"], "result": message});
        match call["method"].as_str() {
            None => error(-32700),
            Some("tasks/get" | "tasks/cancel") => error(-32001),
            Some("message/send") => Reply::json(&answer),
            Some("message/stream") => Reply::body("text/event-stream", format!("data: {answer}\n\n")),
            Some(_) => error(-32601),
        }
    });
    assert_eq!(checks(&probe(&server).flags("--send").json().exits(0), "fail"), BTreeSet::new());
}
