//! The monitor and its webhooks.

use crate::support::service::*;
use crate::support::*;
use a2a_evidence_core::digest::hmac_sha256_hex;

const AGENTS: &str = "/api/monitor/agents";

fn receiver(status: u16) -> Server {
    let server = Server::http();
    server.reply("/hook", Reply::status(status));
    server
}

fn register(service: &Service, origin: &Server, hook: &Server, more: Value) {
    let agent = json!({"url": origin.url(""), "name": "Clerk", "intervalSeconds": 1, "webhook": hook.url("/hook")});
    service.post(OPERATOR, AGENTS, patched(agent, more)).is(201).has_the_schema("Agent").never_says("/hook");
}

fn history(service: &Service, kind: &str) -> Vec<Value> {
    let schema = if kind == "checks" { "Check" } else { "Event" };
    service.ask(OPERATOR, &format!("GET {AGENTS}/1/{kind}")).has_the_schema(schema).json.as_array().unwrap().clone()
}

fn await_checks(service: &Service, number: usize) {
    let earlier = history(service, "checks").len();
    eventually(|| (history(service, "checks").len() >= earlier + number).then_some(()));
}

#[track_caller]
fn delivery(hook: &Server, index: usize) -> Value {
    serde_json::from_slice(&eventually(|| hook.requests().into_iter().nth(index)).body).unwrap()
}

#[test]
fn each_kind_of_change_is_reported_once() {
    let (old, new, origin, hook) = (Signer::es256(), Signer::new("ES256", "new"), Server::https(), receiver(204));
    origin.serve(CARD_PATH, &old.sign(card(), json!({}))).serve(KEYS_PATH, &key_set(&[&old, &new]));
    let service = Service::start(serve(&Sandbox::new(), "").env("A2A_EVIDENCE_WEBHOOK_SECRET", "hook-secret"));
    register(&service, &origin, &hook, json!({}));
    eventually(|| history(&service, "checks").pop());
    service.ask(VISITOR, &format!("GET /api/badge?url={}&show=signature", origin.url(""))).says("verified");

    // Neither a fresh signature nor a key server's hiccup is news.
    origin.serve(CARD_PATH, &old.sign(card(), json!({})));
    origin.reply_in_turn(KEYS_PATH, [Reply::status(503), Reply::json(&key_set(&[&old, &new]))]);
    await_checks(&service, 3);
    let moved = card_for("https://other.example.com/a2a");
    let steps = [
        ("down", Reply::status(503)),
        ("recovered", Reply::json(&old.sign(card(), json!({})))),
        ("card_changed", Reply::json(&old.sign(moved.clone(), json!({})))),
        ("key_changed", Reply::json(&new.sign(moved.clone(), json!({})))),
        ("verdict_changed", Reply::json(&moved)),
    ];
    for (index, (event, reply)) in steps.into_iter().enumerate() {
        origin.reply(CARD_PATH, reply);
        let body = delivery(&hook, index);
        assert_eq!([&body["event"], &body["agent"]], [event, "Clerk"], "{body}");
        conforms(&body, "Webhook");
    }
    assert_eq!(delivery(&hook, 2)["diff"][0]["class"], "security");
    let request = &hook.requests()[0];
    assert_eq!(
        request.headers["x-a2a-evidence-signature"],
        format!("sha256={}", hmac_sha256_hex("hook-secret", &request.body))
    );

    let events = history(&service, "events");
    assert_eq!(events.len(), 5);
    let bundle = service.ask(OPERATOR, &format!("GET /api/monitor/bundles/{}", events[1]["bundle"])).is(200);
    service.sandbox.write("bundle.json", bundle.text).run("replay bundle.json").json().has_verdict("verified");
    service.ask(OPERATOR, &format!("DELETE {AGENTS}/1")).is(204);
    service.ask(OPERATOR, &format!("GET {AGENTS}/1/checks")).is(404);
    service.ask(VISITOR, "GET /metrics").says("monitor_agents 0\n");
}

#[test]
fn a_lasting_key_outage_changes_the_verdict() {
    let (service, origin, hook) = (Service::new(""), signed_origin(&Signer::es256()), receiver(200));
    register(&service, &origin, &hook, json!({}));
    eventually(|| history(&service, "checks").pop());
    origin.reply(KEYS_PATH, Reply::status(503));
    assert_eq!(delivery(&hook, 0)["detail"], "The verdict was `verified`, and is now `key_unavailable`.");
}

#[test]
fn an_unreachable_endpoint_is_a_bad_card_and_not_an_outage() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(200));
    origin.serve(CARD_PATH, &card_for("https://127.0.0.1:1/rpc"));
    register(&service, &origin, &hook, json!({"probe": true}));
    let check = eventually(|| history(&service, "checks").pop());
    assert_eq!(
        [&check["up"], &check["probe"], &check["decision"]],
        [&json!(true), &json!("unreachable"), &json!("fail")]
    );
    assert!(history(&service, "events").is_empty());
}

#[test]
fn a_pending_alert_survives_a_kill_and_is_retried() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(503));
    register(&service, &origin, &hook, json!({}));
    let (first, sandbox) = (delivery(&hook, 1), service.sandbox.clone());
    drop(service);
    hook.reply("/hook", Reply::status(200));
    let service = Service::start(serve(&sandbox, ""));
    eventually(|| (history(&service, "events")[0]["delivery"] == "delivered").then_some(()));
    await_checks(&service, 1);
    assert_eq!((delivery(&hook, hook.requests().len() - 1), history(&service, "events").len()), (first, 1));
}

#[test]
fn card_text_is_no_mention_or_markup_in_a_chat() {
    let (service, origin, hooks) = (Service::new(""), Server::https(), [receiver(200), receiver(200)]);
    origin.serve(CARD_PATH, &card());
    for (hook, format) in hooks.iter().zip(["slack", "discord"]) {
        register(&service, &origin, hook, json!({"name": format, "webhookFormat": format}));
    }
    eventually(|| {
        (service.ask(OPERATOR, &format!("GET {AGENTS}")).text.matches("\"status\":\"up\"").count() == 2).then_some(())
    });
    origin.serve(CARD_PATH, &card_with(json!({"``` <!channel> @everyone": 1})));
    let (slack, discord) = (delivery(&hooks[0], 0), delivery(&hooks[1], 0));
    for text in [&slack["text"], &discord["content"]].map(|text| text.as_str().unwrap()) {
        assert!(text.contains("everyone") && !text.contains('@') && text.matches('`').count() == 6, "{text}");
    }
    assert!(!slack.to_string().contains('<') && discord["allowed_mentions"]["parse"] == json!([]));
}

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

/// The sample was written long ago, so it also shows that an agent without recent checks is unknown.
#[test]
fn a_database_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("data/a2a-evidence.db", std::fs::read(repository("tests/stored/service-v1.db")).unwrap());
    let db = rusqlite::Connection::open(sandbox.path("data/a2a-evidence.db")).unwrap();
    let (id, report): (String, String) =
        db.query_one("SELECT id, report FROM reports", (), |row| row.try_into()).unwrap();
    // Its agent is a loopback port that is not ours now, so it is made to hang here instead.
    let silent = Server::http();
    silent.reply(CARD_PATH, Reply::never());
    let sql = "UPDATE agents SET settings = json_set(settings, '$.url', ?1, '$.webhook', ?1), state = json_set(state, '$.lastCheck.ts', 1)";
    db.execute(sql, [silent.url("/")]).unwrap();
    drop(db);
    let service = Service::start(serve(&sandbox, "--timeout 600"));
    assert_eq!(service.ask(VISITOR, &format!("GET /api/reports/{id}")).text, report);
    service.ask(VISITOR, &format!("GET /r/{id}")).is(200).says("The card");
    service.ask(OPERATOR, &format!("GET {AGENTS}")).has_the_schema("Agent").says("\"status\":\"unknown\"");
    service.ask(OPERATOR, "GET /view/agents/1").is(200).says("Card changed");
    assert!(history(&service, "checks").len() > 2 && history(&service, "events").len() >= 2);
    drop(service);
    rusqlite::Connection::open(sandbox.path("data/a2a-evidence.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    serve(&sandbox, "").gets_refused("a newer release wrote it");
}

#[test]
fn a_failing_second_key_set_hides_no_change_and_invents_none() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(200));
    let [first, second, other] = ["a", "b", "c"].map(|kid| Signer::new("ES256", kid));
    let signed_by = |signer: &Signer| {
        let entries = [(signer, KEYS_PATH), (&second, "/b")]
            .map(|(signer, path)| signer.sign(card(), json!({"jku": origin.url(path)}))["signatures"][0].take());
        card_with(json!({"signatures": entries}))
    };
    origin
        .serve(CARD_PATH, &signed_by(&first))
        .serve(KEYS_PATH, &key_set(&[&first, &other]))
        .serve("/b", &key_set(&[&second]));
    register(&service, &origin, &hook, json!({}));
    eventually(|| history(&service, "checks").pop());
    origin.reply("/b", Reply::status(503));
    await_checks(&service, 4);
    assert!(history(&service, "events").is_empty());
    origin.serve(CARD_PATH, &signed_by(&other));
    assert_eq!(delivery(&hook, 0)["event"], "key_changed");
}

#[test]
fn removing_a_webhook_settles_its_events() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(503));
    register(&service, &origin, &hook, json!({}));
    eventually(|| history(&service, "events").pop().filter(|event| event["attempts"] != 0));
    service.post(OPERATOR, AGENTS, json!({"url": origin.url(""), "name": "Clerk"})).is(200);
    assert_eq!(history(&service, "events")[0]["delivery"], "failed");
}
