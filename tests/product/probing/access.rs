//! Whom the agent lets in, and where the probe's credentials go.

use super::*;

#[test]
fn an_agent_that_was_never_entered_is_no_pass() {
    let server = agent("none");
    let outcome = Run::new("probe --send").args([server.url("")]).trusting().json().ends_incomplete("not_probed");
    let passed = ["reachable", "auth-enforced", "auth-verified", "auth-declared", "extended-card-protected"];
    assert_eq!(checks(&outcome, "pass"), BTreeSet::from(passed));
    assert_eq!(outcome.report["probe"]["outcome"], "needs_credentials");
}

#[test]
fn a_page_that_forbids_everything_is_no_pass() {
    let server = Server::https();
    server.serve(CARD_PATH, &card_for(&server.url("/rpc")));
    server.handle(|_| Reply::body("text/html", "<h1>Forbidden</h1>").with_status(403));
    let run = || Run::new("probe").args([server.url("")]).trusting();
    run().env("A2A_EVIDENCE_BEARER_TOKEN", "").json().ends_incomplete("not_probed");
    run().flags("--bearer-token t").json().exits(1).finds("probe-credentials-accepted", "high");
}

#[test]
fn a_demand_for_a_client_certificate_is_one_for_credentials() {
    let (front, back) = (Server::https(), Server::mutual());
    let outcome = probe(front.serve(CARD_PATH, &card_for(&back.url("/rpc")))).json().does_not_find("probe-reachable");
    assert!(checks(&outcome, "pass").contains("reachable"));
    let outcome = Run::new("probe").args([front.url("")]).trusting().json().ends_incomplete("not_probed");
    assert_eq!(outcome.says("--client-cert").report["probe"]["outcome"], "needs_credentials");
}

#[test]
fn a_token_is_tried_with_a_broken_signature() {
    probe(&agent("an unchecked signature")).json().exits(1).finds("probe-auth-verified", "high").says("is broken");
    probe(&agent("an accepted JWT without a signature")).json().exits(1).says("has no signature");
}

#[test]
fn each_scheme_is_tried_by_itself_and_in_its_own_place() {
    let (key, cookies) = (format!("sid: {KEY}"), format!("Cookie: theme=dark; sid={KEY}"));
    for server in ["none, with a key in the query", "none, with a key in a cookie"].map(agent) {
        let run = Run::new("probe --send --api-key").args([&key, &server.url("")]).trusting();
        assert!(checks(&run.json().exits(0).never_says(KEY), "pass").contains("auth-verified"));
    }
    for manner in ["none, with a token or a key", "none, with a token and a key"] {
        probe(&agent(manner)).args(["--send", "--api-key", &key]).json().exits(0);
    }
    for (fault, header, words) in [
        ("any key in a cookie", &cookies, "made-up"),
        ("a token or any key", &key, "made-up"),
        ("any key of the right shape", &key, "made-up"),
        ("a token and a key, unchecked", &key, "credentials false"),
        ("a token and a key, not demanded", &key, "credentials missing"),
        ("an optional token, unchecked", &key, "`GetExtendedAgentCard`"),
    ] {
        probe(&agent(fault))
            .args(["--header", header])
            .json()
            .exits(1)
            .finds("probe-auth-verified", "high")
            .says(words);
    }
    let server = agent("any password");
    let as_alice = ["--header", "Authorization: Basic YWxpY2U6c2VjcmV0", &server.url("")];
    Run::new("probe").args(as_alice).trusting().json().exits(1).finds("probe-auth-verified", "high");
}

#[test]
fn a_real_task_is_guarded_and_one_that_is_left_running_is_named() {
    probe(&agent("a task that anyone can cancel")).flags("--send").json().exits(1).says("`CancelTask` was served");
    let server = agent("a send that is open, and cannot be stopped");
    Run::new("probe --send").args([server.url("")]).trusting().json().exits(1).says("may still be running: `task-0`");
}

#[test]
fn sends_are_tried_by_intruders_only_when_they_are_allowed() {
    let server = agent("an open send");
    probe(&server).json().exits(0);
    probe(&server).flags("--send").json().exits(1).finds("probe-auth-enforced", "high").says("`SendMessage`");
}

#[test]
fn requirements_on_skills_count() {
    for flags in ["", "--send"] {
        probe(&agent("unguarded skills")).flags(flags).json().exits(1).finds("probe-auth-enforced", "high");
    }
}

#[test]
fn metadata_is_asked_for_without_credentials() {
    let server = agent("none, with OAuth");
    assert!(checks(&probe(&server).json(), "pass").contains("auth-metadata"));
    let request = server.requests().into_iter().find(|request| request.path == "/metadata").unwrap();
    assert!(!request.headers.contains_key("authorization"));
}

#[test]
fn an_unenforced_requirement_is_a_finding_on_that_requirement() {
    assert_eq!(
        probe(&agent("auth-enforced")).json().exits(1).finding("probe-auth-enforced")["pointer"],
        "/securityRequirements"
    );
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
fn authentication_is_checked_on_more_than_one_method() {
    probe(&agent("an open task list")).json().exits(1).finds("probe-auth-enforced", "high");
    probe(&agent("a refused send")).flags("--send").json().exits(1).finds("probe-credentials-accepted", "high");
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
    assert_eq!(outcome(erring(|_| (-32040, "Missing bearer token")).exits(3)), "needs_credentials");
    assert_eq!(outcome(erring(|_| (-32603, "Unauthorized")).exits(3)), "needs_credentials");
    assert_eq!(outcome(erring(|_| (-32603, "database: unauthorized")).exits(1)), "failing");
    assert_eq!(outcome(erring(|_| (-32000, "database connection failed")).exits(1)), "does_not_speak_a2a");
    assert_eq!(outcome(erring(|_| (-32001, "Unauthorized: API key not found")).exits(3)), "needs_credentials");
    erring(|method| if method == "NoSuchMethod" { (-32601, "No") } else { (-32001, "Task not found or unauthorized") })
        .finds("probe-auth-enforced", "high");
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
