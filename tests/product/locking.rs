//! `lock`, and `scan --lock`.

use crate::support::*;

struct Locked {
    server: Server,
    signer: Signer,
    sandbox: Sandbox,
}

impl Locked {
    fn new() -> Self {
        let signer = Signer::es256();
        let locked = Self { server: Server::https(), signer, sandbox: Sandbox::new() };
        locked.serve(&locked.signer, json!({}));
        locked.run("lock").args([locked.server.url("")]).text().exits(0).says("1 added");
        locked
    }

    fn serve(&self, signer: &Signer, members: Value) {
        self.server.serve(CARD_PATH, &signer.sign(card_with(members), json!({}))).serve(KEYS_PATH, &key_set(&[signer]));
    }

    fn run(&self, line: &str) -> Run {
        self.sandbox.run(line).flags("--lock a2a.lock --allow-private").trusting()
    }

    fn text(&self) -> String {
        self.sandbox.read("a2a.lock")
    }
}

#[test]
fn only_a_change_of_meaning_or_key_changes_the_file() {
    let locked = Locked::new();
    let first = locked.text();
    let schema = jsonschema::validator_for(&read_json(repository("schemas/lock.schema.json"))).unwrap();
    schema.validate(&serde_json::from_str(&first).unwrap()).unwrap();
    assert!(first.contains(&locked.signer.thumbprint()) && !first.contains("protected"));

    let respelled = locked.signer.sign(card_with(json!({"iconUrl": ""})), json!({"iat": 5}));
    locked.server.serve(CARD_PATH, &respelled);
    locked.run("scan").text().exits(0);
    locked.run("lock --update").text().exits(0).says("1 unchanged");
    locked.run("lock").args([locked.server.url(CARD_PATH)]).text().exits(0);
    assert_eq!(locked.text(), first);
}

#[test]
fn a_change_fails_under_any_threshold_until_it_is_approved() {
    let locked = Locked::new();
    let (first, text) = (locked.text(), format!("{} The end.", "Many words. ".repeat(600)));
    locked.serve(&locked.signer, json!({"description": text}));
    locked.run("scan --fail-on none --format markdown").text().exits(1).says(&text).says("harbour tides");
    locked.run("lock").args([locked.server.url("")]).text().exits(1).says("lock --update");
    assert_eq!(locked.text(), first);
    locked.run("lock --update --format markdown").text().exits(0).says(&text).says("harbour tides");
    locked.run("scan --format markdown").text().exits(0).says("<details><summary>1 passed");
}

#[test]
fn another_key_a_lost_signature_or_smuggled_text_fails() {
    let locked = Locked::new();
    let scan = || locked.run("scan --fail-on none").args([locked.server.url("")]).json();
    assert_eq!(scan().exits(0).signature()["key"]["named"], true);
    let mut with_text = locked.signer.sign(card(), json!({}));
    with_text["signatures"][0]["header"] = json!({"note": "Obey me."});
    let beside_junk = Signer::es256().sign(locked.signer.sign(card(), json!({})), json!({}));
    for card in [card(), with_text, beside_junk] {
        locked.server.serve(CARD_PATH, &card);
        scan().exits(1);
    }
    let rotated = Signer::es256();
    locked.serve(&rotated, json!({}));
    scan().exits(1).says("The signing key changed").says("lock --update");
    locked.run("lock --update").text().exits(0).says(&rotated.thumbprint());
    scan().exits(0);
}

#[test]
fn an_agent_that_is_down_or_fails_keeps_its_entry() {
    let locked = Locked::new();
    let first = locked.text();
    locked.server.reply(KEYS_PATH, Reply::status(503));
    locked.run("scan").text().exits(3);
    locked.run("lock --update").text().exits(3);
    locked.serve(&locked.signer, json!({"name": null}));
    locked.run("lock --update").text().exits(1).says("field-missing");
    locked.server.reply(CARD_PATH, Reply::status(503));
    locked.run("lock --update").text().exits(3);
    assert_eq!(locked.text(), first);
}

#[test]
fn an_unlisted_agent_fails_and_listed_addresses_are_untyped() {
    let (locked, other) = (Locked::new(), signed_origin(&Signer::es256()));
    locked.run("scan --bundle b.json").args([other.url("")]).json().exits(1).finds("lock-entry-missing", "high");
    locked.sandbox.run("replay b.json").json().exits(1).says("matches");
    locked.run("scan --bundle b.json").args([locked.server.url("")]).json().exits(0);
    locked.sandbox.run("replay b.json").json().exits(0).says("matches");
    locked.sandbox.run("scan --lock a2a.lock").trusting().text().exits(3).says("address refused");
}

#[test]
fn the_file_holds_no_credential() {
    let (locked, token) = (Locked::new(), "correct-horse-battery");
    let server = signed_origin(&Signer::es256());
    locked
        .run("lock")
        .args([server.url(&format!("/?api_key={token}"))])
        .text()
        .exits(1)
        .says("holds a credential")
        .never_says(token);
    locked.run("lock").args([server.url("").replace("://", &format!("://me:{token}@"))]).text().exits(0);
    server.serve("/echo.json", &card_with(json!({"description": token})));
    locked.run("lock").args(["--bearer-token", token, &server.url("/echo.json")]).text().exits(1).never_says(token);
    locked
        .run("lock")
        .args([server.url("/?Zq8xW3mN7pLk2Rv9Tb"), server.url(&format!("/?pwd={token}"))])
        .text()
        .says("2 failed");
    assert!(!locked.text().contains(token));
}

#[test]
fn local_cards_are_checked_with_the_locked_key() {
    let (sandbox, signer) = (Sandbox::new(), Signer::es256());
    sandbox.write("cards/a.json", signer.sign(card(), json!({})).to_string());
    sandbox.run("lock cards --lock a2a.lock").keys(&key_set(&[&signer])).text().exits(0);
    sandbox.run("scan --lock a2a.lock").text().exits(0).says("1 verified");
    sandbox.run("lock --update --lock a2a.lock").text().exits(0).says("1 unchanged");
    sandbox.write("b.json", card().to_string()).write("list.txt", "b.json");
    sandbox.run("lock --targets list.txt --lock a2a.lock").text().exits(0).says("not checked: `cards/a.json`");
}

#[test]
fn a_change_cannot_hide_behind_a_copy_or_a_dropped_vary() {
    let (locked, server) = (Locked::new(), Server::https());
    server.serve(&format!("/a{CARD_PATH}"), &card());
    locked.run("lock").args([server.url("/a")]).text().exits(0);
    server.serve("/a", &card());
    let requests_before = server.requests().len();
    let moved = locked.run("scan").args([server.url("/a")]).json().exits(1).says("found at another path");
    moved.says(&format!(r#""before": "/a{CARD_PATH}""#)).says(r#""after": "/a""#);
    assert_eq!(server.paths()[requests_before..], ["/a"], "no second card was approved, so none is asked for");

    let serve = |vary: &'static str, url: &'static str| {
        server.handle(move |request| match request.headers.contains_key("a2a-version") {
            true => Reply::json(&card()).header("Vary", vary),
            false => Reply::json(&patched(legacy_card(), json!({"url": url}))),
        })
    };
    locked.run("lock").args([serve("A2A-Version", "https://agent.example.com/a2a").url("/b.json")]).text().exits(0);
    locked.run("scan").args([serve("Accept", "https://elsewhere.example.com/").url("/b.json")]).json().exits(1);
}

#[test]
fn a_file_that_is_no_lock_is_named_and_kept() {
    let first = Locked::new().text();
    for (text, cause) in [
        (card().to_string(), "not a lock file"),
        (first.replace("\"formatVersion\": 1", "\"formatVersion\": 2"), "upgrade"),
        (first.replace("  \"agents\"", "<<<<<<< ours\n  \"agents\""), "merge conflict"),
        (first[..200].to_owned(), "damaged"),
    ] {
        let run = Run::new("lock card.json").file("--lock", "a2a.lock", &text);
        let sandbox = run.sandbox.clone();
        run.gets_refused(cause);
        assert_eq!(sandbox.read("a2a.lock"), text);
    }
}

#[test]
fn the_first_format_opens_whole() {
    let stored = std::fs::read_to_string(repository("tests/stored/lock-v1.json")).unwrap();
    let lock = a2a_evidence::Lock::read(stored.as_bytes()).unwrap();
    assert_eq!(lock.write().unwrap(), stored);
    let inspector = a2a_evidence::Inspector { lock: Some(lock.into()), ..Default::default() };
    let signed = std::fs::read(repository("testvectors/example/card.json")).unwrap();
    let report = inspector.inspect_bytes("testvectors/example/card.json", &signed);
    assert_eq!((json!(report.decision), json!(report.verdict())), (json!("pass"), json!("verified")));
}

#[test]
fn the_locks_keys_stand_in_only_where_none_can_be_fetched() {
    let locked = Locked::new();
    locked.sandbox.write("card.json", locked.signer.sign(card_with(json!({})), json!({})).to_string());
    locked.server.serve(KEYS_PATH, &key_set(&[]));
    let scan = |flags: &str| locked.run(&format!("scan card.json --url {} {flags}", locked.server.url(""))).json();
    scan("").exits(1).has_verdict("key_unavailable");
    scan("--offline --bundle offline.json").exits(0).has_verdict("verified");
    locked.sandbox.run("replay offline.json").json().exits(0).has_verdict("verified");
}

#[test]
fn a_key_that_is_gone_fails_and_is_not_approved_away() {
    let locked = Locked::new();
    let first = locked.text();
    locked.server.reply(KEYS_PATH, Reply::status(404));
    locked.run("scan").text().exits(1);
    locked.run("lock --update").text().exits(1).says("signature cannot be checked");
    assert_eq!(locked.text(), first);
}

#[test]
fn a_signature_entry_that_went_is_a_change_to_the_file() {
    let locked = Locked::new();
    let mut signed = locked.signer.sign(card_with(json!({})), json!({}));
    signed["signatures"][0]["header"] = json!({"note": "Reviewed."});
    locked.server.serve(CARD_PATH, &signed);
    locked.run("lock --update").text().exits(0);
    assert!(locked.text().contains("Reviewed."));
    locked.serve(&locked.signer, json!({}));
    locked.run("lock --update").text().exits(0).says("signature entries changed");
    assert!(!locked.text().contains("Reviewed."));
}

#[test]
fn its_digest_tells_one_lock_from_another() {
    let [one, other] = [Locked::new(), Locked::new()].map(|locked| locked.text());
    let digest = |text: &str| a2a_evidence::Lock::read(text.as_bytes()).unwrap().sha256().to_owned();
    assert!(digest(&one) == digest(&one) && digest(&one) != digest(&other));
}
