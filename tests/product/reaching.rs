//! Protected agents, managed platforms, and what a failed search says.

use crate::support::*;

fn with_certificate(run: Run) -> Run {
    let (certificate, key) = issue_certificate(-1, 30);
    run.file("--client-cert", "c.pem", certificate.pem()).file("--client-key", "k.pem", key.serialize_pem()).trusting()
}

#[test]
fn a_client_certificate_is_shown_to_the_targets_origin_alone() {
    let (server, elsewhere) = (Server::mutual(), Server::mutual());
    server.serve(CARD_PATH, &card()).reply("/moved.json", Reply::redirect(&elsewhere.url(CARD_PATH)));
    elsewhere.serve(CARD_PATH, &card());
    with_certificate(scan(server.url(""))).json().exits(0);
    scan(server.url("")).trusting().json().exits(3);
    with_certificate(scan(server.url("/moved.json"))).json().exits(3);
    assert!(elsewhere.requests().is_empty());
    with_certificate(scan(server.url("")).args([elsewhere.url("")])).gets_refused("one origin");
    let run = with_certificate(scan(server.url("")));
    run.sandbox.write("k.pem", issue_certificate(0, 1).1.serialize_pem());
    run.gets_refused("does not belong");
}

#[test]
fn a_listed_target_does_not_borrow_its_neighbours_certificate() {
    let server = Server::mutual();
    server.serve("/a.json", &card()).serve("/b.json", &card());
    let (certificate, key) = issue_certificate(-1, 30);
    let list = format!(
        "[[targets]]\ntarget = '{}'\nclient_cert = 'both.pem'\n[[targets]]\ntarget = '{}'",
        server.url("/a.json"),
        server.url("/b.json")
    );
    let run = Run::new("scan --allow-private --per-host 1").file("--targets", "t.toml", list).trusting();
    run.sandbox.write("both.pem", certificate.pem() + &key.serialize_pem());
    run.text().exits(3).says("1 passed, 1 incomplete");
}

#[test]
fn an_oauth_token_is_obtained_once_and_never_shown() {
    let (issuer, server) = (Server::https(), Server::https());
    issuer.serve("/token", &json!({"access_token": "granted-token", "token_type": "Bearer", "expires_in": 600}));
    server.handle(|request| match request.headers.get("authorization") {
        Some(sent) => Reply::json(&card_with(json!({"name": sent}))),
        None => Reply::status(401),
    });
    let run = || {
        let run =
            scan(server.url("/a.json")).args([server.url("/b.json"), "--oauth-token-url".into(), issuer.url("/token")]);
        run.flags("--oauth-client-id me --oauth-scope a --oauth-scope b -v --format json").trusting()
    };
    run().gets_refused("A2A_EVIDENCE_OAUTH_SECRET");
    let with_secret = || run().env("A2A_EVIDENCE_OAUTH_SECRET", "client-secret").text().never_says("client-secret");
    with_secret().exits(0).never_says("granted-token");
    let [request] = &issuer.requests()[..] else { panic!("more than one token was asked for") };
    assert_eq!(request.body, b"grant_type=client_credentials&scope=a+b");
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer granted-token");

    issuer.reply("/token", Reply::json(&json!({"error": "invalid_client client-secret"})).with_status(401));
    with_secret().exits(3).says("invalid_client");
    issuer.reply("/token", Reply::redirect(&server.url("/steal")).with_status(307));
    with_secret().exits(3);
    assert!(!server.paths().contains(&"/steal".to_owned()));
}

#[test]
fn a_refused_oauth_token_is_replaced_but_not_for_every_target() {
    let (issuer, server) = (Server::https(), Server::https());
    let grant = |token| Reply::json(&json!({"access_token": token, "expires_in": 600}));
    issuer.reply_in_turn("/token", [grant("revoked-token"), grant("renewed-token")]);
    server.handle(|request| match (&*request.path, &*request.headers["authorization"]) {
        ("/slow.json", _) => Reply::json(&card()).after(std::time::Duration::from_secs(5)),
        (_, "Bearer renewed-token") => Reply::json(&card()),
        _ => Reply::status(401),
    });
    let run = Run::new("scan --per-host 1 --timeout 60 --oauth-client-id me --oauth-token-url")
        .args([issuer.url("/token")])
        .args(["/first.json", "/slow.json", "/last.json"].map(|path| server.url(path)));
    run.env("A2A_EVIDENCE_OAUTH_SECRET", "client-secret").trusting().text().exits(3).says("2 passed, 1 incomplete");
    let tokens = Vec::from_iter(server.requests().into_iter().map(|request| request.headers["authorization"].clone()));
    assert_eq!(tokens, ["Bearer revoked-token", "Bearer revoked-token", "Bearer renewed-token"]);
}

#[test]
fn a_platforms_base_url_finds_its_card() {
    let assistant = "0b5f3c1e-7a42-4d6b-9c58-2e1f0a9d8b73";
    for (base, place) in [
        ("/runtimes/arn%3Aaws%3Ax", "/runtimes/arn%3Aaws%3Ax/invocations/.well-known/agent-card.json".to_owned()),
        ("/v1/reasoningEngines/1/a2a", "/v1/reasoningEngines/1/a2a/v1/card".to_owned()),
        ("/v1/reasoningEngines/1", "/v1/reasoningEngines/1/a2a/v1/card".to_owned()),
        ("/api/projects/p/agents/a", "/api/projects/p/agents/a/endpoint/protocols/a2a/agentCard/v1.0".to_owned()),
        (&format!("/a2a/{assistant}"), format!("{CARD_PATH}?assistant_id={assistant}")),
    ] {
        let server = Server::https();
        let (card, place) = (card_for(&server.url(base)), place.clone());
        server.handle(move |request| if request.path == place { Reply::json(&card) } else { Reply::status(404) });
        scan(server.url(base)).trusting().json().exits(0);
    }
}

#[test]
fn a_failed_search_ends_with_a_true_lead() {
    let server = Server::https();
    let run = |path| scan(server.url(path)).trusting().json().exits(3);
    run("/a2a/desk/agent-card.json").says(&format!("`{}`", server.url("/a2a/desk"))).says(".well-known");
    server.reply(CARD_PATH, Reply::json(&json!({"error": {"message": "assistant_id is required"}})).with_status(400));
    run("").says("assistant_id is required");
    server.reply(CARD_PATH, Reply::body("text/html", "<p>").with_status(403).header("cf-mitigated", "challenge"));
    run("").says("bot challenge").never_says("credentials");
}

#[test]
fn no_proxy_may_name_a_port() {
    let server = signed_origin(&Signer::es256());
    let run = |exception: String| {
        scan(server.url("")).env("HTTPS_PROXY", "http://127.0.0.1:1").env("NO_PROXY", exception).trusting().json()
    };
    run(format!("example.com, {}", server.address)).exits(0);
    run("127.0.0.1:2".into()).exits(3).says("through the proxy");
}
