//! Credentials go to one origin, and appear nowhere.

use crate::support::*;

const FLAGS: [&str; 6] =
    ["--bearer-token", "bearer-secret", "--api-key", "X-Key: key-secret", "--header", "X-Team: team-secret"];

#[test]
fn flags_and_variables_send_the_same_headers() {
    let server = signed_origin(&Signer::es256());
    scan(server.url("")).args(FLAGS).trusting().json().exits(0).never_says("-secret");
    let variables = scan(server.url(""))
        .env("A2A_EVIDENCE_BEARER_TOKEN", "bearer-secret\n")
        .env("A2A_EVIDENCE_API_KEY", "X-Key: key-secret");
    variables.env("A2A_EVIDENCE_HEADER", "X-Team: team-secret\r\nX-Other: 1").trusting().json().exits(0);
    assert_eq!(server.requests().len(), 4);
    for request in server.requests() {
        let sent = ["authorization", "x-key", "x-team"].map(|name| request.headers[name].as_str());
        assert_eq!(sent, ["Bearer bearer-secret", "key-secret", "team-secret"]);
    }
}

#[test]
fn nothing_follows_a_redirect_to_another_origin() {
    let (typed, other) = (Server::https(), signed_origin(&Signer::es256()));
    typed.reply("/card.json", Reply::redirect(&other.url(CARD_PATH).replace("://", "://planted:planted-secret@")));
    scan(typed.url("/card.json?token=query-secret"))
        .args(FLAGS)
        .trusting()
        .json()
        .has_verdict("verified")
        .never_says("-secret");
    assert_eq!(typed.paths(), ["/card.json?token=query-secret"]);
    for request in other.requests() {
        let mut names: Vec<_> =
            request.headers.into_keys().filter(|name| !name.starts_with("accept") && name != "a2a-version").collect();
        names.sort();
        assert_eq!(names, ["host", "user-agent"]);
    }
}

#[test]
fn a_urls_password_is_sent_and_never_shown() {
    let server = Server::https();
    let url = server.url("/?tenant=query-secret").replace("://", "://me:p%40ss-secret@");
    for format in ["text", "json", "sarif", "junit", "markdown", "html"] {
        scan(&url).args(["--format", format]).trusting().text().exits(3).never_says("-secret");
    }
    assert_eq!(server.requests()[0].headers["authorization"], "Basic bWU6cEBzcy1zZWNyZXQ=");
}

#[test]
fn a_server_that_echoes_a_credential_cannot_publish_it() {
    let server = Server::https();
    server.reply(CARD_PATH, Reply::redirect("/for/bearer-secret"));
    server.serve(
        "/for/bearer-secret",
        &card_with(json!({"name": "For key-secret", "defaultInputModes": ["team-secret"]})),
    );
    scan(server.url("")).args(FLAGS).trusting().json().finds("media-type-invalid", "low").never_says("-secret");
}

#[test]
fn plain_http_carries_credentials_only_on_loopback_and_never_to_a_proxy() {
    let (server, proxy) = (Server::http(), Server::http());
    scan(server.serve(CARD_PATH, &card()).url("")).args(FLAGS).env("HTTP_PROXY", proxy.url("")).json().exits(0);
    assert_eq!((server.requests()[0].headers["x-key"].as_str(), proxy.connections()), ("key-secret", 0));
    scan("http://agent.example.com").flags("--offline").args(FLAGS).gets_refused("plain HTTP").never_says("-secret");
}

#[test]
fn errors_about_credentials_do_not_repeat_them() {
    scan("-").args(["--header", "only-secret"]).gets_refused("'Name: value'").never_says("-secret");
    scan("-").args(["--api-key", "X-Key: line\nbreak-secret"]).gets_refused("line break").never_says("-secret");
    scan("-").args(["--header", "Host: other.example.com"]).gets_refused("cannot be set");
    scan("-").args(["--bearer-token", ""]).gets_refused("empty");
    scan("https://me:url-secret@host:port/").gets_refused("port").never_says("-secret");
    Run::new("scan --help").env("A2A_EVIDENCE_BEARER_TOKEN", "env-secret").text().exits(0).never_says("-secret");
}

#[test]
fn an_echo_is_masked_when_encoded_escaped_or_cut_short() {
    let server = Server::https();
    let token = format!("Zq8Lm2/Vx7Rt4{}=", "Kp9Wd3Hs6B".repeat(11));
    let landing = format!("/login/{}", token.replace('/', "%2F"));
    let echo = card_with(json!({"defaultInputModes": [format!("a {token}"), "Cy5Fg0Jr8Ta2Zq8L", "for Hs6Bn1Cy"]}));
    server
        .reply(CARD_PATH, Reply::redirect(&landing))
        .reply(&landing, Reply::body("application/json", echo.to_string().replace('/', "\\/")));
    let run = scan(server.url("?key=Cy5Fg0Jr8Ta2Zq8L")).args([
        "--bearer-token",
        &token,
        "--header",
        "Cookie: a=1; session=Hs6Bn1Cy",
    ]);
    run.trusting().json().exits(0).never_says("Zq8L").never_says("Kp9W").never_says("Hs6B");
}

#[test]
fn a_url_may_hold_a_user_or_a_password_alone() {
    for (userinfo, header) in [("token", "Basic dG9rZW46"), (":token", "Basic OnRva2Vu")] {
        let server = signed_origin(&Signer::es256());
        scan(server.url("").replace("://", &format!("://{userinfo}@"))).trusting().json().exits(0);
        assert_eq!(server.requests()[0].headers["authorization"], header);
    }
}
