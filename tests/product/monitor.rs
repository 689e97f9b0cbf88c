//! The monitor and its webhooks.

use crate::support::monitor::*;
use crate::support::service::*;
use crate::support::*;
use a2a_evidence_core::digest::hmac_sha256_hex;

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
fn a_stripped_signature_needs_the_operator_until_it_is_acknowledged() {
    let (service, origin, hook) = (Service::new(""), signed_origin(&Signer::es256()), receiver(200));
    register(&service, &origin, &hook, json!({}));
    assert_eq!(await_health(&service, "healthy")["reason"], Value::Null);
    origin.serve(CARD_PATH, &card_for(&origin.url("/a2a")));
    assert_eq!(await_health(&service, "changed")["lastCheck"]["decision"], "pass");
    let seen = await_event(&service, "verdict_changed")["id"].take();
    origin.serve(CARD_PATH, &card_for("https://other.example.com/a2a"));
    let unseen = await_event(&service, "card_changed")["id"].take();
    acknowledge(&service, &seen);
    assert_eq!(first_agent(&service)["unacknowledged"], 1);
    acknowledge(&service, &unseen);
    assert_eq!(first_agent(&service)["health"], "healthy");
}

#[test]
fn a_change_cannot_hide_behind_junk_or_a_failing_second_card() {
    let moved = || Reply::json(&card_for("https://other.example.com/a2a"));
    for is_junk in [true, false] {
        let (service, origin, hook) = (Service::new(""), Server::https(), receiver(200));
        register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({}));
        await_health(&service, "healthy");
        if is_junk {
            origin.reply(CARD_PATH, Reply::body("application/json", "{"));
            await_health(&service, "failing");
            origin.reply(CARD_PATH, moved());
        } else {
            origin.handle(move |request| match request.headers.contains_key("a2a-version") {
                true => moved().header("vary", "A2A-Version"),
                false => Reply::status(503),
            });
            origin.reply(CARD_PATH, Reply::status(404).header("vary", "A2A-Version"));
        }
        let is_the_move = |event: &Value| event["diff"][0]["class"] == "security";
        assert_eq!(eventually(|| history(&service, "events").into_iter().find(is_the_move))["unacknowledged"], true);
    }
}

#[test]
fn each_fall_of_a_probed_agent_is_an_event() {
    let (service, hook, endpoint) = (Service::new(""), receiver(200), agent("none, open to all"));
    register(&service, &endpoint, &hook, json!({"probe": true}));
    await_health(&service, "healthy");
    endpoint.reply("/rpc", Reply::status(502));
    let fall = delivery(&hook, 0);
    assert_eq!([&fall["event"], &fall["decision"]], ["decision_changed", "fail"]);
    let agent = await_health(&service, "failing");
    assert!(agent["uptime24h"] == 100.0 && agent["passing24h"].as_f64().unwrap() < 100.0);

    endpoint.reply("/rpc", Reply::status(401));
    assert!(delivery(&hook, 1)["detail"].as_str().unwrap().starts_with("It still fails"));
    endpoint.forget("/rpc");
    assert_eq!(delivery(&hook, 2)["decision"], "pass");
}

#[test]
fn trouble_comes_first_and_can_be_searched_for() {
    let (sandbox, signer) = (Sandbox::new(), Signer::es256());
    let origin = signed_origin(&signer);
    let signed = signer.sign(card(), json!({}));
    let table = |number: usize| {
        origin.serve(&format!("/{number}.json"), &signed);
        format!(
            "[[agent]]\nurl = '{}'\nname = 'Agent {number}'\nintervalSeconds = 3\n",
            origin.url(&format!("/{number}.json"))
        )
    };
    let service =
        Service::start(serve(&sandbox, "").file("--agents", "agents.toml", (1..=60).map(table).collect::<String>()));
    let page = |query: &str| {
        service.ask(OPERATOR, &format!("GET /view/agents?{query}")).is(200).json["html"].as_str().unwrap().to_owned()
    };
    let rows = |query: &str| -> Vec<u32> {
        page(query)
            .split("data-agent=\"")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().parse().unwrap())
            .collect()
    };
    eventually(|| page("").contains("<b>60</b> healthy").then_some(()));
    origin.serve("/55.json", &patched(signed.clone(), json!({"name": "Edited"}))).serve("/58.json", &card());
    eventually(|| page("").contains("<b>58</b> healthy").then_some(()));
    assert_eq!((&rows("")[..3], rows("").len(), rows("page=1").len()), (&[55, 58, 1][..], 50, 10));
    assert_eq!((rows("health=changed"), rows("search=AGENT+%2F17.json")), (vec![58], vec![17]));
}

#[test]
fn the_card_for_old_clients_is_watched_like_the_main_one() {
    let (signer, other) = (Signer::es256(), Signer::new("ES256", "other"));
    let legacy = patched(legacy_card(), json!({"security": [{"main": ["tides:read"]}]}));
    for (event, changed) in
        [("verdict_changed", legacy.clone()), ("key_changed", other.sign(legacy.clone(), json!({})))]
    {
        let (service, origin, hook) = (Service::new(""), Server::https(), receiver(200));
        let main = signer.sign(card(), json!({}));
        origin.serve(KEYS_PATH, &key_set(&[&signer, &other]));
        origin.vary(&main, Reply::json(&signer.sign(legacy.clone(), json!({}))));
        register(&service, &origin, &hook, json!({}));
        await_health(&service, "healthy");
        origin.vary(&main, Reply::json(&changed));
        let event = await_event(&service, event);
        assert_eq!(event["security"], true);
        assert!(event["detail"].as_str().unwrap().starts_with("In the card for 0.3 clients"), "{event}");
    }
}

#[test]
fn a_redirect_to_another_origin_is_a_security_change() {
    let (service, origin, elsewhere, hook) = (Service::new(""), Server::https(), Server::https(), receiver(200));
    register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({}));
    await_health(&service, "healthy");
    origin.reply(CARD_PATH, Reply::redirect(&elsewhere.serve(CARD_PATH, &card()).url(CARD_PATH)));
    await_health(&service, "changed");
    assert!(delivery(&hook, 0)["detail"].as_str().unwrap().contains(&elsewhere.url("")));
}

#[test]
fn a_key_outage_hides_neither_an_edit_nor_a_stripped_signature() {
    let (service, signer, origin, hook) = (Service::new(""), Signer::es256(), Server::https(), receiver(200));
    let signed = signer.sign(card(), json!({}));
    register(&service, origin.serve(CARD_PATH, &signed).serve(KEYS_PATH, &key_set(&[&signer])), &hook, json!({}));
    await_health(&service, "healthy");
    origin
        .reply(KEYS_PATH, Reply::status(503))
        .serve(CARD_PATH, &patched(signed.clone(), json!({"description": "New."})));
    assert_eq!(await_event(&service, "card_changed")["security"], true);

    let service = Service::new("");
    register(&service, origin.serve(CARD_PATH, &signed), &hook, json!({}));
    eventually(|| history(&service, "checks").pop());
    origin.serve(CARD_PATH, &card());
    assert_eq!(await_event(&service, "verdict_changed")["security"], true);
}
