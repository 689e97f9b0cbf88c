//! The web scanner, published reports, badges and the console.

use crate::support::service::*;
use crate::support::*;
use std::time::Duration;

fn pasted(card: &Value) -> Value {
    json!({"card": format!("{card:#}")})
}

fn published(card: &Value) -> Value {
    patched(pasted(card), json!({"publish": true}))
}

fn timeless(mut report: Value) -> Value {
    report["source"]["retrievedAt"].take();
    report
}

#[test]
fn the_report_is_the_command_lines() {
    let (service, signer) = (Service::new(""), Signer::es256());
    let card = signer.sign(card_with(json!({"version": "one"})), json!({}));
    let settings = json!({"jwks": key_set(&[&signer]), "policy": "interop", "requireSignature": true});
    let request = patched(pasted(&card), settings);
    let served = service.post(VISITOR, "/api/scan", request.clone()).is(200).says("verified").json;
    let command = "scan card.json --jwks jwks.json --policy interop --require-signature";
    service.sandbox.write("card.json", format!("{card:#}")).write("jwks.json", key_set(&[&signer]).to_string());
    assert_eq!(timeless(served), timeless(service.sandbox.run(command).json().report));
    let page = service.post(VISITOR, "/view/scan", request).says(command).json;
    service
        .sandbox
        .write("bundle.json", page["bundle"].as_str().unwrap())
        .run("replay bundle.json")
        .json()
        .has_verdict("verified");
}

#[test]
fn a_visitor_reaches_no_private_address_file_or_proxy() {
    let (origin, proxy) = (signed_origin(&Signer::es256()), Server::http());
    let service = Service::start(serve(&Sandbox::new(), UNLIMITED).env("HTTPS_PROXY", proxy.url("")));
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let target = format!("https://{host}:{}", origin.address.port());
        service.post(VISITOR, "/api/scan", json!({"target": target})).is(200).says("address_refused");
        service
            .post(VISITOR, "/api/diff", json!({"old": {"target": target}, "new": pasted(&card())}))
            .says("address_refused");
        service.ask(VISITOR, &format!("GET /api/badge?url={target}")).is(200).says("unreachable");
    }
    let path = service.sandbox.write("card.json", card().to_string()).path("card.json").display().to_string();
    for target in [&path, &format!("file://{path}"), "./card.json", "-", ""] {
        service.post(VISITOR, "/api/scan", json!({"target": target})).is(400).says("not an HTTP or HTTPS URL");
    }
    let card = Signer::es256().sign(card(), json!({"jku": origin.url(KEYS_PATH)}));
    service.post(VISITOR, "/api/scan", pasted(&card)).is(200).never_says("\"verified\"");
    assert_eq!((origin.connections(), proxy.connections()), (0, 0));
    Service::new("").post(OPERATOR, "/api/scan", json!({"target": origin.url("")})).is(200).says("\"verified\"");
}

#[test]
fn bad_requests_name_their_cause() {
    let service = Service::new(UNLIMITED);
    for (request, cause) in [
        (json!({}), "either `target` or `card`"),
        (json!({"card": {}}), "as a JSON string"),
        (json!({"card": "{}", "require_signature": true}), "unknown field `require_signature`"),
        (json!({"card": "{}", "policy": "ca.pem"}), "no preset"),
        (json!({"card": "{}", "jwks": {"keys": [Signer::es256().private_jwk()]}}), "public keys only"),
    ] {
        service.post(VISITOR, "/api/scan", request).is(400).says(cause);
    }
    service.ask(VISITOR, "GET /api/scan").is(405).says("another method");
    service.post(VISITOR, "/api/scan", json!({"card": " ".repeat(600_000)})).is(200).says("too_large");
    service.post(VISITOR, "/api/scan", json!({"card": " ".repeat(5 << 20)})).is(413).says("4 MiB");
}

#[test]
fn operator_routes_need_the_token_and_the_same_site() {
    let service = Service::new("");
    let openapi = service.ask(VISITOR, "GET /openapi.json").json;
    let mut guarded = [
        "/status.html",
        "/console",
        "/reports",
        "/view/agents",
        "/view/agents/1",
        "/view/events",
        "/view/faults",
        "/view/reports",
    ]
    .map(|path| format!("GET {path}"))
    .to_vec();
    for (path, methods) in openapi["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let line = format!("{} {}", method.to_uppercase(), path.replace("{id}", "1"));
            assert_ne!(service.ask(OPERATOR, &line).never_says("no such route").never_says("no such page").status, 405);
            guarded.extend((operation["security"][0] != json!({})).then_some(line));
        }
    }
    for line in &guarded {
        service.ask(VISITOR, line).is(401);
        service.ask("Authorization: Bearer operator-toke\r\n", line).is(401);
    }
    for header in ["Origin: https://other.example\r\n", "Sec-Fetch-Site: same-site\r\n"] {
        service.ask(&format!("{OPERATOR}{header}"), "GET /api/monitor/agents").is(403);
    }
    service
        .ask(&format!("{OPERATOR}Origin: http://{}\r\n", service.address), "GET /status.html")
        .is(200)
        .says("default-src 'none'");
}

#[test]
fn visitors_are_limited_by_their_real_address() {
    let scan_as = |service: &Service, client: u8| {
        service.post(&format!("X-Forwarded-For: 192.0.2.{client}\r\n"), "/api/scan", pasted(&card()))
    };
    let direct = Service::new("");
    (0..10).for_each(|client| _ = scan_as(&direct, client).is(200));
    scan_as(&direct, 10).is(429).says("retry-after: ");
    direct.post(OPERATOR, "/api/scan", pasted(&card())).is(200);
    let proxied = Service::new("--trusted-proxy 127.0.0.1");
    (0..60).for_each(|client| _ = scan_as(&proxied, client).is(200));
    scan_as(&proxied, 60).is(429).says("The service has used");
    proxied.ask(VISITOR, "GET /metrics").says("a2a_evidence_requests_total{route=\"/api/scan\",status=\"429\"} 1\n");
}

#[test]
fn a_published_report_is_unchanging_text_until_deleted() {
    let service = Service::new("");
    let hostile = card_with(json!({"name": "<img src=x>", "<script>alert(1)</script>": 1}));
    assert!(service.post(VISITOR, "/api/scan", pasted(&hostile)).json.get("permalink").is_none());
    let mut report = service.post(VISITOR, "/api/scan", published(&hostile)).is(200).json;
    let link = report.as_object_mut().unwrap().remove("permalink").unwrap();
    let (link, api) = (link.as_str().unwrap(), link.as_str().unwrap().replace("/r/", "/api/reports/"));
    assert_eq!(service.ask(VISITOR, &format!("GET {api}")).json, report);
    let page =
        service.ask(VISITOR, &format!("GET {link}")).is(200).says("less than a minute ago").says("A visitor pasted");
    page.never_says("<img src=x>").never_says("<script>");
    assert_eq!(service.ask(OPERATOR, "GET /api/reports").has_the_schema("PublishedReport").json[0]["permalink"], link);
    service.ask(OPERATOR, "GET /view/reports").says(link).never_says("<img src=x>");
    service.ask(OPERATOR, &format!("DELETE {api}")).is(204);
    assert_eq!(service.ask(OPERATOR, "GET /api/reports").json, json!([]));
    service.ask(VISITOR, &format!("GET {link}")).is(404);
    service.ask(VISITOR, "GET /metrics").says("published_bytes 0\n");
    assert!(!service.sandbox.read("log").contains(&link[3..]));
}

#[test]
fn a_secret_is_neither_published_nor_shown() {
    let (service, secret) = (Service::new(""), format!("ghp_{}", "a1B2c3D4e5F6".repeat(3)));
    let request = published(&card_with(json!({"description": format!("Call with {secret}")})));
    service
        .post(VISITOR, "/api/scan", request.clone())
        .is(200)
        .says("holds a secret")
        .never_says("permalink")
        .never_says(&secret);
    service.post(VISITOR, "/view/scan", request).says("Call with ***").never_says(&secret);
    let with_keys = patched(published(&card()), json!({"jwks": {"keys": [], "note": secret}}));
    let in_header = published(&Signer::es256().sign(card(), json!({"jwk": Signer::es256().private_jwk()})));
    for request in [with_keys, in_header, json!({"target": format!("https://127.0.0.1:1/{secret}"), "publish": true})] {
        service.post(VISITOR, "/api/scan", request).says("holds a secret");
    }
    let link = |request| {
        service.post(VISITOR, "/api/scan", request).json["permalink"]
            .as_str()
            .unwrap()
            .replace("/r/", "GET /api/reports/")
    };
    let signer = Signer::es256();
    let healthy = patched(published(&signer.sign(card(), json!({}))), json!({"jwks": key_set(&[&signer])}));
    service.ask(VISITOR, &format!("{}/bundle", link(healthy))).is(200);
    let masked = published(&card_with(json!({"documentationUrl": "https://a.example/d?sig=Sup3rS3cretValue9"})));
    service.ask(VISITOR, &format!("{}/bundle", link(masked))).is(404);
    let api = link(json!({"card": "{\"password\": \"hunter2hunter2\",", "publish": true}));
    service.ask(VISITOR, &api).is(200).never_says("hunter2");
    service.ask(VISITOR, &format!("{api}/bundle")).is(404);
}

#[test]
fn a_full_store_refuses_and_keeps_what_it_has() {
    let service = Service::new("--max-store 1");
    let large = published(&card_with(json!({"description": "word ".repeat(80_000)})));
    let link = service.post(VISITOR, "/api/scan", large.clone()).is(200).json["permalink"].take();
    service.post(VISITOR, "/api/scan", large).is(507).says("the store is full");
    service.ask(VISITOR, &format!("GET {}", link.as_str().unwrap())).is(200);
}

#[test]
fn the_listing_marks_unsigned_lines_even_in_a_minified_card() {
    let (service, signer) = (Service::new(""), Signer::es256());
    let card = signer.sign_as(card_with(json!({"zzz": {"added": "later"}})), &card(), json!({}));
    for text in [card.to_string(), format!("{card:#}").replace('\n', "\r\n")] {
        let page = service.post(VISITOR, "/view/scan", json!({"card": text, "jwks": key_set(&[&signer])})).json;
        let unsigned: Vec<&str> =
            page["html"].as_str().unwrap().lines().filter(|line| line.contains("line unsigned")).collect();
        assert!(unsigned.len() == 2 && unsigned[0].contains("zzz") && unsigned[1].contains("later"), "{unsigned:?}");
    }
}

#[test]
fn every_acknowledged_report_survives_a_kill() {
    let service = Service::new(UNLIMITED);
    let (address, sandbox, body) = (service.address.clone(), service.sandbox.clone(), published(&card()).to_string());
    let publish =
        || Some(Service::try_ask(&address, VISITOR, "POST /api/scan", &body)?.json["permalink"].as_str()?.to_owned());
    let links: Vec<String> = std::thread::scope(|scope| {
        let writers = [(); 4].map(|()| scope.spawn(|| std::iter::from_fn(publish).collect::<Vec<_>>()));
        eventually(|| (sandbox.read("log").lines().count() > 30).then_some(()));
        drop(service);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let service = Service::start(serve(&sandbox, ""));
    assert!(links.len() > 20);
    links.iter().for_each(|link| _ = service.ask(VISITOR, &format!("GET {link}")).is(200));
}

#[test]
fn a_folder_is_for_one_process() {
    let service = Service::start(serve_a_folder(&Sandbox::new(), ""));
    serve_a_folder(&service.sandbox, "").gets_refused("another a2a-evidence is using it");
}

#[test]
fn a_request_in_progress_outlives_a_stop_signal() {
    let (mut service, origin) = (Service::new(""), Server::https());
    origin.reply(CARD_PATH, Reply::json(&card()).after(Duration::from_millis(700)));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            service.post(OPERATOR, "/api/scan", json!({"target": origin.url("")})).is(200).says("\"complete\"")
        });
        eventually(|| origin.requests().pop());
        std::process::Command::new("sh").args(["-c", &format!("kill {}", service.process.id())]).status().unwrap();
    });
    assert!(service.process.wait().unwrap().success());
    let log: Vec<Value> = service.sandbox.read("log").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(log.last().unwrap()["allRequestsFinished"], true);
}

#[test]
fn badges_share_one_inspection_and_keep_the_operators_to_the_operator() {
    let (service, origin) = (Service::new(""), Server::https());
    origin.reply(CARD_PATH, Reply::json(&card()).after(Duration::from_millis(300)));
    let line = format!("GET /api/badge?url={}", origin.url(""));
    std::thread::scope(|scope| {
        (0..8).for_each(|_| _ = scope.spawn(|| service.ask(OPERATOR, &line).says("A2A card: A")))
    });
    let badge = service.ask(OPERATOR, &format!("{line}&show=signature")).says("image/svg+xml").says("unsigned");
    roxmltree::Document::parse(&badge.text).unwrap();
    (0..20).for_each(|_| _ = service.ask(VISITOR, &line).is(200).says("unreachable"));
    assert_eq!(origin.paths(), [CARD_PATH]);
}

#[test]
fn the_console_sends_gets_and_streams_with_credentials_masked() {
    let (service, agent) = (Service::new(""), agent("none"));
    let call = |path, members| {
        service.post(OPERATOR, path, patched(json!({"url": agent.url(""), "bearerToken": TOKEN}), members))
    };
    let sent = call("/api/send", json!({"text": "Hi"}))
        .is(200)
        .has_the_schema("CallAnswer")
        .says("SendMessage")
        .never_says(TOKEN);
    call("/api/task", json!({"taskId": sent.json["result"]["task"]["id"]})).is(200).says("TASK_STATE_COMPLETED");
    call("/api/task", json!({"taskId": "absent"})).is(502).has_the_schema("CallAnswer").says("-32001");
    call("/api/send", json!({"text": "Hi", "binding": "GRPC"})).is(502).says("no such interface");
    let stream = call("/api/stream", json!({"text": "Hi"})).says("text/event-stream").never_says(TOKEN);
    assert_eq!(stream.text.matches("data: {\"result\"").count(), 3);
}

#[test]
fn unread_answers_have_a_limit_and_give_their_room_back() {
    use std::io::{Read, Write};
    let service = Service::new(UNLIMITED);
    let body = json!({"card": card_with(json!({"skills": vec![json!({}); 5000]})).to_string()}).to_string();
    let start = || {
        let mut stream = std::net::TcpStream::connect(&service.address).unwrap();
        write!(stream, "POST /view/scan HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        status.ends_with(b"200").then_some(stream)
    };
    let unread: Vec<_> = std::iter::from_fn(start).take(20).collect();
    assert!((1..20).contains(&unread.len()));
    service.post(VISITOR, "/api/scan", json!({"card": card().to_string()})).is(200);
    drop(unread);
    eventually(start);
}

#[test]
fn a_pasted_card_is_judged_for_where_it_is_published() {
    let (service, signer) = (Service::new(""), Signer::es256());
    let internal = patched(pasted(&card_for("http://10.0.0.5/a2a")), json!({"url": "https://agent.example.com"}));
    assert_eq!(service.post(VISITOR, "/api/scan", internal).json["decision"], "fail");
    let origin = signed_origin(&signer);
    let request = patched(pasted(&signer.sign(card(), json!({}))), json!({"url": origin.url("")}));
    service.post(VISITOR, "/api/scan", request.clone()).says("key_unavailable");
    assert_eq!(origin.connections(), 0);
    service.post(OPERATOR, "/api/scan", request).says("\"verified\"");
    service.post(VISITOR, "/api/scan", json!({"target": origin.url(""), "url": origin.url("")})).is(400);
}

#[test]
fn an_ordinary_query_keeps_its_bundle_and_any_other_says_why_not() {
    let service = Service::new(UNLIMITED);
    for (query, is_kept) in
        [("lang=en&utm_source=agent-card&v=2", true), ("lang=en&auth=abc", false), ("t=9f8e7d6c5b4a3210", false)]
    {
        let card = card_with(json!({"documentationUrl": format!("https://docs.example.com/d?{query}")}));
        let answer = service.post(VISITOR, "/api/scan", published(&card)).json;
        let page = service.ask(VISITOR, &format!("GET {}", answer["permalink"].as_str().unwrap())).text;
        let signs = [
            answer["bundleWithheld"].is_null(),
            page.contains("/bundle"),
            page.contains("listing"),
            !page.contains("left out"),
        ];
        assert_eq!(signs, [is_kept; 4], "{query}");
    }
}

#[test]
fn a_badge_is_an_image_whatever_goes_wrong() {
    let service = Service::new("--per-client 1");
    service.post(VISITOR, "/api/scan", pasted(&card())).is(200);
    let badge =
        |query: &str| service.ask(VISITOR, &format!("GET /api/badge{query}")).says("image/svg+xml").says("<svg");
    badge("?url=https://127.0.0.1:1").is(200).says("try later").says("no-store");
    ["", "?url=ftp://a", "?url=a.example&show=x"].into_iter().for_each(|query| _ = badge(query).is(400));
}

#[test]
fn a_comparison_says_what_kind_of_change_it_is() {
    let service = Service::new(UNLIMITED);
    let compare = |old: &Value, new: String| {
        service.post(VISITOR, "/view/diff", json!({"old": pasted(old), "new": {"card": new}}))
    };
    let long = |word: &str| card_with(json!({"description": format!("{0}{word} {0}", "tide ".repeat(200))}));
    compare(&long("never"), long("always").to_string())
        .says("tide <mark>never</mark> tide")
        .says("<mark>always</mark>");
    compare(&card(), format!("{},", card())).says("Not compared").says("not valid JSON").never_says("breaking");
    compare(&card(), "<!doctype html><title>Sign in</title>".to_owned()).says("a web page");

    let requiring = |alternatives: Value| {
        let ways = alternatives.as_array().unwrap().iter().map(|scopes| json!({"schemes": {"main": {"list": scopes}}}));
        card_with(json!({"securityRequirements": Value::from_iter(ways)}))
    };
    for (new, words) in [
        (json!([]), "became weaker: it no longer needs credentials."),
        (json!([["a"]]), "became weaker."),
        (json!([["a", "b"], ["c"]]), "became weaker."),
        (json!([["a", "b", "c"]]), "became stricter."),
        (json!([["c"]]), "weaker for some callers, and stricter for others."),
    ] {
        compare(&requiring(json!([["a", "b"]])), requiring(new).to_string()).says(words);
    }
    let open = card_with(json!({"securitySchemes": null, "securityRequirements": null}));
    let mut old = open.clone();
    let interfaces = old.as_object_mut().unwrap().remove("supportedInterfaces").unwrap();
    let old = patched(old, json!({"url": interfaces[0]["url"], "protocolVersion": "0.3.0"}));
    let moved = compare(&old, open.to_string()).says("form moved from A2A 0.3 to A2A v1.0");
    moved.says("moved from A2A <code>0.3</code> to <code>1.0</code>").never_says("was removed");
}

#[test]
fn the_console_answers_a_task_and_holds_credentials_back_until_allowed() {
    let (service, agent, origin) = (Service::new(""), agent("continue-unknown"), Server::https());
    origin.serve(CARD_PATH, &card_for(&agent.url("/rpc")));
    let request = json!({"url": origin.url(""), "bearerToken": TOKEN, "text": "Oslo", "taskId": "t", "contextId": "c"});
    let held = service.post(OPERATOR, "/api/send", request.clone()).has_the_schema("CallAnswer").says("held back").json;
    assert_eq!(held["withheld"], json!({"origin": agent.url(""), "canBeAllowed": true}));
    let sent =
        service.post(OPERATOR, "/api/send", patched(request, json!({"credentialsFor": [agent.url("")]}))).is(200);
    assert_eq!(sent.has_the_schema("CallAnswer").json["task"]["state"], "completed");
    let call: Value = serde_json::from_slice(&agent.requests().pop().unwrap().body).unwrap();
    assert_eq!([&call["params"]["message"]["taskId"], &call["params"]["message"]["contextId"]], ["t", "c"]);
}
