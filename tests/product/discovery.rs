//! Finding the card, and how it was delivered.

use crate::support::*;

const OLD_PATH: &str = "/.well-known/agent.json";

fn discover(server: &Server, path: &str) -> Outcome {
    scan(server.url(path)).trusting().json()
}

#[test]
fn a_bare_host_is_asked_over_https_for_a_v1_card() {
    let server = Server::https();
    server.serve(CARD_PATH, &card_for(&server.url("/")));
    assert_eq!(
        scan(server.address.to_string()).trusting().json().exits(0).rules(),
        ["endpoint-local", "signature-absent"]
    );
    assert_eq!(server.requests()[0].headers["a2a-version"], "1.0");
}

#[test]
fn a_json_url_is_fetched_exactly() {
    let server = Server::https();
    server.serve(CARD_PATH, &card());
    discover(&server, "/cards/one.json").ends_incomplete("not_found");
    assert_eq!(server.paths(), ["/cards/one.json"]);
}

#[test]
fn every_location_is_tried_in_order_and_reported() {
    let server = Server::https();
    let outcome = discover(&server, "/team/a/").ends_incomplete("not_found");
    let expected =
        ["/team/a/", "/team/a/.well-known/agent-card.json", "/team/a/.well-known/agent.json", CARD_PATH, OLD_PATH];
    assert_eq!(server.paths(), expected);
    let reported: Vec<_> =
        outcome.report["source"]["attempts"].as_array().unwrap().iter().map(|attempt| attempt["url"].clone()).collect();
    assert_eq!(reported, expected.map(|path| server.url(path)));
}

#[test]
fn the_typed_path_is_left_whenever_it_has_no_card() {
    let server = Server::https();
    server.serve("/a/.well-known/agent-card.json", &card());
    for answer in [
        Reply::status(401),
        Reply::status(500),
        Reply::json(&json!({"jsonrpc": "2.0", "error": {"code": -32600}})),
        Reply::json(&json!({"name": "api", "version": "1", "description": "health"})),
        Reply::body("application/json", "OK"),
        Reply::body("text/html", "<html>"),
    ] {
        server.reply("/a", answer);
        assert_eq!(
            discover(&server, "/a").exits(0).report["source"]["finalUrl"],
            server.url("/a/.well-known/agent-card.json")
        );
    }
    server.serve("/a", &card_with(json!({"skills": null})));
    discover(&server, "/a").exits(1).finds("field-missing", "high");
}

#[test]
fn the_typed_paths_answer_is_the_result_when_nothing_else_has_a_card() {
    let server = Server::https();
    server.reply("/a", Reply::status(401));
    discover(&server, "/a").ends_incomplete("unauthorized").says("--bearer-token");
    server.reply("/a", Reply::body("application/json", r#"{"name": "a", "name": "b"}"#));
    discover(&server, "/a").exits(1).finds("json-duplicate-member", "critical");
}

#[test]
fn a_well_known_path_is_left_only_when_nothing_is_there() {
    let server = Server::https();
    server.serve(OLD_PATH, &card());
    let large_page = Reply::body("text/html", "<p>".repeat(200_000));
    for absent in [
        Reply::status(404),
        Reply::status(405),
        Reply::status(410),
        Reply::body("text/html", "<!doctype html>"),
        large_page,
    ] {
        server.reply(CARD_PATH, absent);
        discover(&server, "").exits(0).finds("path-deprecated", "low");
    }
    for (answer, reason) in [
        (Reply::status(503), "server_busy"),
        (Reply::status(403), "unauthorized"),
        (Reply::status(204), "http_status"),
        (Reply::body("text/plain", "starting up"), "wrong_document"),
    ] {
        server.reply(CARD_PATH, answer);
        discover(&server, "").ends_incomplete(reason);
    }
    server.reply(CARD_PATH, Reply::body("application/json", "{\n  \"name\": }"));
    let broken = scan(server.url("")).flags("--fail-on none").trusting().json().exits(1);
    assert_eq!(
        (&broken.finding("json-invalid")["line"], &broken.finding("json-invalid")["column"]),
        (&json!(2), &json!(11))
    );
}

#[test]
fn the_origins_card_counts_only_for_an_agent_that_it_advertises() {
    let server = Server::https();
    for endpoint in ["/agents/a", "/agents/a/", "/agents/a/rpc"] {
        server.serve(CARD_PATH, &card_for(&server.url(endpoint)));
        discover(&server, "/agents/a").exits(0);
    }
    let elsewhere = ["/agents/ab", "/agents", "/", "/agents/a/../b"].map(|path| server.url(path));
    for endpoint in elsewhere.into_iter().chain(["https://127.0.0.1:1/agents/a".to_owned()]) {
        server.serve(CARD_PATH, &card_for(&endpoint));
        discover(&server, "/agents/a").ends_incomplete("other_agent");
    }
}

#[test]
fn delivery_faults_are_findings() {
    let (server, other) = (Server::https(), Server::https());
    let text = card().to_string();
    server.reply(CARD_PATH, Reply::body("text/html", text.clone()));
    discover(&server, "").exits(0).finds("content-type", "medium").finds("caching-headers", "low");
    server.reply(CARD_PATH, Reply::body("application/a2a+json; charset=utf-8", format!("\u{feff}{text}")));
    discover(&server, "").exits(0).finds("served-byte-order-mark", "medium").does_not_find("content-type");
    server.reply(CARD_PATH, Reply::redirect(&other.serve("/card", &card()).url("/card")));
    discover(&server, "").finds("redirect-cross-origin", "medium");

    server.serve("/card", &card()).reply(CARD_PATH, Reply::redirect("/card"));
    let healthy = discover(&server, "").does_not_find("redirect-cross-origin").does_not_find("caching-headers");
    healthy.does_not_find("served-byte-order-mark").does_not_find("path-deprecated");
}

#[test]
fn plain_http_is_high_beyond_loopback() {
    let server = Server::http();
    scan(server.serve(CARD_PATH, &card()).url("")).json().exits(0).does_not_find("served-plain-http");
    scan_card(&card())
        .flags("--offline --url http://agent.example.com")
        .json()
        .exits(1)
        .finds("served-plain-http", "high");
}

#[test]
fn certificates_are_checked_and_their_end_is_announced() {
    let with_days = |from, to| {
        let server = Server::start("127.0.0.1", Some(issue_certificate(from, to)));
        discover(server.serve(CARD_PATH, &card()), "")
    };
    with_days(-87, 3).exits(0).finds("certificate-expiring", "medium");
    with_days(-3, 3).does_not_find("certificate-expiring");
    with_days(-90, -1).ends_incomplete("tls").says("has expired");
    let (untrusted, misnamed, plain) = (Server::https(), Server::https_on("127.0.0.3"), Server::http());
    scan(untrusted.url("")).json().ends_incomplete("tls").says("--ca-cert");
    discover(&misnamed, "").ends_incomplete("tls").says("another host name");
    scan(plain.address.to_string()).json().ends_incomplete("tls").says("http://");
}

#[test]
fn system_roots_are_used_beside_supplied_ones() {
    let (server, sandbox) = (Server::https(), Sandbox::new());
    server.serve(CARD_PATH, &card());
    let unrelated = rcgen::generate_simple_self_signed(["other".into()]).unwrap().cert.pem();
    sandbox.write("system.pem", authority_pem()).write("empty.pem", "").write("other.pem", unrelated);
    let run = |roots, flags| {
        sandbox.run("scan").args([server.url("")]).flags(flags).env("SSL_CERT_FILE", sandbox.path(roots))
    };
    run("system.pem", "").json().exits(0);
    run("system.pem", "--ca-cert other.pem").json().exits(0);
    run("empty.pem", "").json().ends_incomplete("tls");
    run("empty.pem", "").trusting().json().exits(0);
}

#[test]
fn a_self_signed_server_certificate_can_be_supplied() {
    let mut parameters = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap();
    parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = parameters.self_signed(&key).unwrap();
    let pem = certificate.pem();
    let server = Server::start("127.0.0.1", Some((certificate, key)));
    server.serve(CARD_PATH, &card());
    scan(server.url("")).file("--ca-cert", "own.pem", &pem).json().exits(0);
    scan(server.url("").replace("127.0.0.1", "localhost"))
        .file("--ca-cert", "own.pem", &pem)
        .json()
        .ends_incomplete("tls");
}

#[test]
fn a_broken_card_at_the_typed_path_is_not_passed_over() {
    let server = Server::https();
    server.serve(CARD_PATH, &card_for(&server.url("/a")));
    server.reply("/a", Reply::body("application/json", card().to_string().replacen('{', r#"{"name": "x", "#, 1)));
    discover(&server, "/a").exits(1).finds("json-duplicate-member", "critical");
    server.reply("/a", Reply::json(&card_with(json!({"description": "x".repeat(600_000)}))));
    discover(&server, "/a").ends_incomplete("too_large");
}
