//! The delivery of events.

use crate::support::monitor::*;
use crate::support::service::*;
use crate::support::*;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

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
fn waiting_alerts_outlast_an_edit_and_follow_the_webhook() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(503));
    register(&service, &origin, &hook, json!({}));
    eventually(|| history(&service, "events").pop().filter(|event| event["attempts"] != 0));
    service.post(OPERATOR, AGENTS, json!({"url": origin.url(""), "name": "Clerk", "intervalSeconds": 2})).is(200);
    let shown = first_agent(&service)["webhook"].take();
    edit(&service, 1, json!({"name": "Renamed", "webhook": shown})).is(200);
    let next = receiver(503);
    assert_eq!(
        (&history(&service, "events")[0]["delivery"], delivery(&hook, 2)["agent"].take()),
        (&json!("pending"), json!("Renamed"))
    );
    edit(&service, 1, json!({"webhook": next.url("/hook")})).is(200);
    assert_eq!(delivery(&next, 0)["event"], "down");
    edit(&service, 1, json!({"webhook": null})).is(200);
    assert_eq!(history(&service, "events")[0]["delivery"], "failed");
}

/// Refuses what Slack's or Discord's documents say that it refuses, and gives the text of each message that it took.
fn chat(format: &'static str) -> (Server, Arc<Mutex<Vec<String>>>) {
    let (server, taken, last) = (Server::http(), Arc::<Mutex<Vec<String>>>::default(), Mutex::new(None::<Instant>));
    let own = taken.clone();
    server.handle(move |request| {
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        let text = body[if format == "slack" { "text" } else { "content" }].as_str().unwrap_or_default();
        let is_fit = match format {
            "slack" => text.chars().count() <= 4000 && !text.contains(['<', '>']),
            _ => text.encode_utf16().count() <= 2000 && request.path.ends_with("wait=true"),
        };
        if text.is_empty() || !is_fit || request.headers["content-type"] != "application/json" {
            return Reply::status(400);
        }
        if last.lock().unwrap().replace(Instant::now()).is_some_and(|time| time.elapsed() < Duration::from_millis(900))
        {
            return Reply::status(429).header("retry-after", "600");
        }
        own.lock().unwrap().push(text.to_owned());
        Reply::status(200)
    });
    (server, taken)
}

#[test]
fn long_texts_and_storms_stay_within_each_chats_limits() {
    for format in ["slack", "discord"] {
        let (service, origin, (hook, taken)) = (Service::new(""), Server::https(), chat(format));
        let names: Vec<String> = (0..32).map(|number| format!("n{number}.{}", "<🌊&".repeat(40))).collect();
        origin.serve(CARD_PATH, &card());
        names
            .iter()
            .for_each(|name| register(&service, &origin, &hook, json!({"name": name, "webhookFormat": format})));
        eventually(|| {
            (service.ask(OPERATOR, &format!("GET {AGENTS}")).text.matches("\"healthy\"").count() == 32).then_some(())
        });
        let members = (0..60).map(|number| (format!("{number}{}", "🌊&<".repeat(40)), json!(1)));
        origin.serve(CARD_PATH, &card_with(Value::Object(members.collect())));
        let has_all = |text: String| (0..32).all(|number| text.contains(&format!("changed: n{number}.")));
        eventually(|| has_all(taken.lock().unwrap().concat()).then_some(()));
        let taken = taken.lock().unwrap();
        assert!(taken.len() == hook.requests().len() && taken.len() < 32, "{format}");
        assert!(taken.iter().all(|text| text.matches('`').count() == 6));
    }
}

#[test]
fn a_pause_holds_for_every_agent_of_a_hook_and_across_a_restart() {
    let (service, origin, hook) = (Service::new(""), Server::https(), Server::http());
    hook.reply("/hook", Reply::status(429).header("retry-after", "3600.5"));
    (0..3).for_each(|number| register(&service, &origin, &hook, json!({"name": number.to_string()})));
    eventually(|| first_agent(&service)["webhookState"]["notBefore"].as_i64());
    await_checks(&service, 2);
    let sandbox = service.sandbox.clone();
    drop(service);
    let service = Service::start(serve(&sandbox, ""));
    await_checks(&service, 2);
    assert_eq!(hook.requests().len(), 1);
    service.ask(VISITOR, "GET /metrics").says("webhook_pending 3\n").says("webhooks_failing 1\n");
}

#[test]
fn a_dead_hook_is_given_up_visibly_and_a_test_brings_it_back() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(404));
    register(&service, &origin, &hook, json!({"webhookFormat": "slack"}));
    eventually(|| (first_agent(&service)["webhookState"]["givenUp"] == true).then_some(()));
    origin.serve(CARD_PATH, &card());
    eventually(|| (await_event(&service, "recovered")["delivery"] == "failed").then_some(()));
    assert_eq!(hook.requests().len(), 1);
    service.ask(OPERATOR, "GET /view/agents").says("has been given up").never_says("/hook");
    service.ask(VISITOR, "GET /metrics").says("webhooks_given_up 1\n");

    let test = format!("POST {AGENTS}/1/test-webhook");
    service.ask(OPERATOR, &test).is(502).says("404");
    hook.reply("/hook", Reply::status(200));
    service.ask(OPERATOR, &test).is(204);
    let texts = [2, 3, 4].map(|index| delivery(&hook, index)["text"].as_str().unwrap()[4..8].to_owned());
    assert_eq!(texts, ["Test", "Down", "Reco"]);
}
