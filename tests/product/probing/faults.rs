//! Each check finds its own fault and no other, and nothing that the specification allows.

use super::*;
use a2a_evidence_core::rules::live;

/// Some of these agents make the probe wait, so they are probed at once.
fn outcomes<const N: usize>(faults: [&'static str; N]) -> [Outcome; N] {
    std::thread::scope(|scope| {
        faults
            .map(|fault| scope.spawn(move || probe_fully(&agent(fault)).json()))
            .map(|probing| probing.join().unwrap())
    })
}

#[test]
fn healthy_agents_pass_every_check_between_them() {
    let manners = [
        "none",
        "none, with no capabilities",
        "none, answering with a message",
        "none, open to all",
        "none, with OAuth",
        "none, requiring an extension",
        "none, with a last snapshot",
        "none, with an update of a task that ended at once",
        "none, insisting on its media type",
        "none, with a configuration that ends with its task",
        "none, refusing a client's context",
        "none, with a scheme and no requirement",
        "none, guarding each skill",
    ];
    let outcomes = outcomes(manners);
    for (manner, outcome) in manners.iter().zip(&outcomes) {
        let seen = (checks(outcome, "fail"), outcome.code, &outcome.report["scores"]["availability"]);
        assert_eq!(seen, (BTreeSet::new(), 0, &json!(100)), "{manner}");
    }
    let passed = BTreeSet::from_iter(outcomes.iter().flat_map(|outcome| checks(outcome, "pass")));
    assert_eq!(passed, live::checks().map(|check| &check.id["probe-".len()..]).collect());
    assert!(coverage(&outcomes[0]).as_object().unwrap().values().all(|support| support == "supported"));
    assert_eq!(
        json!([coverage(&outcomes[1])["PushConfigs"], coverage(&outcomes[2])["CancelTask"]]),
        json!(["unsupported", "partial"])
    );
}

#[test]
fn every_check_has_an_agent_that_fails_it_and_no_other() {
    for check in live::checks() {
        let fault = &check.id["probe-".len()..];
        let outcome = probe_fully(&agent(fault)).json();
        assert_eq!(checks(&outcome, "fail"), BTreeSet::from([fault]), "{:#}", outcome.report["findings"]);
        outcome.finds(check.id, check.severity.name());
    }
}

#[test]
fn a_sloppy_reply_is_as_grave_as_its_harm_to_clients() {
    for (fault, check, severity, words) in [
        ("a message in a stream", "probe-stream-order", "high", "inside a task's stream"),
        ("an update in another context", "probe-stream-order", "high", "another context"),
        ("a message without its context", "probe-reply-conforms", "medium", "message has no `contextId`"),
        ("refused text", "probe-send", "high", "lists plain text"),
        ("a crash in place of a refusal", "probe-error-status", "medium", "in place of a refusal"),
        ("a time in words", "probe-reply-readable", "high", "yesterday"),
        ("an update without its context", "probe-reply-conforms", "medium", "has no `contextId`"),
        ("no parts", "probe-reply-conforms", "medium", "parts` is empty"),
        ("a filter that is ignored", "probe-list-pages", "medium", "filtered by `status`"),
        ("a notification in the 0.3 form", "probe-push-delivery", "medium", "In the notification"),
    ] {
        let outcome = probe_fully(&agent(fault)).json().finds(check, severity).says(words);
        assert_eq!(checks(&outcome, "fail").len(), 1, "{fault}");
    }
}

#[test]
fn an_agent_whose_methods_mostly_fail_is_not_available() {
    let outcome = probe(&agent("only GetTask works")).json().exits(1).finds("probe-working", "high");
    assert!(outcome.report["scores"]["availability"].as_u64().unwrap() <= 60);
}

#[test]
fn the_extended_card_is_inspected_like_any_card() {
    let server = agent("a broken extended card");
    let outcome = probe(&server).json().exits(1).finds("extended-card-fails", "high");
    assert_eq!(outcome.report["probe"]["extendedCard"]["findings"][0]["pointer"], "/version");
    probe(&server).policy("rules.field-type = \"low\"").json().exits(0);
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
fn production_readiness_needs_an_availability_of_80() {
    for (severity, availability, is_ready) in [("medium", 90, true), ("high", 60, false)] {
        let policy = format!("fail_on = 'none'\nrules = {{ probe-subscribe = '{severity}', endpoint-local = 'off' }}");
        let scores = probe(&agent("subscribe")).flags("--send").policy(&policy).json().exits(0).report["scores"].take();
        assert_eq!([&scores["availability"], &scores["productionReady"]], [&json!(availability), &json!(is_ready)]);
    }
}
