//! Bundles and replay.

use crate::support::*;

/// Scans with `--bundle b.json`, and returns the folder and the report.
fn bundled(run: Run) -> (Sandbox, Outcome) {
    (run.sandbox.clone(), run.flags("--bundle b.json").json())
}

fn edit(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) -> Run {
    let mut bundle = read_json(sandbox.path("b.json"));
    change(&mut bundle);
    sandbox.write("edited.json", bundle.to_string()).run("replay edited.json")
}

#[test]
fn replay_gives_the_same_report_without_a_request() {
    let signer = Signer::es256();
    let (asked, server, busy) = (Server::https(), signed_origin(&signer), signed_origin(&signer));
    asked.reply("/a/.well-known/agent.json", Reply::redirect(&server.url(CARD_PATH)));
    busy.reply(KEYS_PATH, Reply::status(503));
    let pinned =
        scan(server.url("")).policy(&format!("pins = [{{ origin = \"{}\", keys = \"pin.json\" }}]", server.url("")));
    pinned.sandbox.write("pin.json", signer.jwk().to_string());
    for run in [
        scan(asked.url("/a")).flags("--policy strict"),
        scan(busy.url("")).flags("--require-signature"),
        scan(asked.url("/absent.json")),
        pinned.file("--baseline", "old.json", card().to_string()),
        scan_card(&signer.sign(card(), json!({}))).keys(&signer.jwk()),
        scan("-").stdin(&b"\xff{ broken"[..]),
    ] {
        let (sandbox, scanned) = bundled(run.trusting());
        let connections = || [&asked, &server, &busy].map(Server::connections);
        let before = connections();
        let replayed = sandbox.run("replay b.json").json().says("matches the stored report");
        assert_eq!((replayed.stdout, connections()), (scanned.stdout, before));
    }
}

#[test]
fn replay_judges_as_of_the_retrieval_time() {
    let signer = Signer::es256();
    let run = scan_card(&signer.sign(card(), json!({}))).keys(&patched(signer.jwk(), json!({"exp": 1700000000})));
    let (sandbox, _) = bundled(run);
    sandbox.run("replay b.json").json().has_verdict("not_accepted");
    edit(&sandbox, |bundle| bundle["retrievedAt"] = json!("2023-01-01T00:00:00Z")).json().has_verdict("verified");
}

#[test]
fn a_doctored_report_or_gate_changes_nothing_and_is_noticed() {
    let (sandbox, _) = bundled(scan_card(&card()).flags("--require-signature"));
    edit(&sandbox, |bundle| bundle["report"]["decision"] = json!("pass")).json().exits(1).says("in: decision");
    edit(&sandbox, |bundle| bundle["policy"]["settings"]["rules"] = json!({"signature-required": null}))
        .json()
        .exits(1);
}

#[test]
fn a_report_of_this_release_must_follow_from_its_bundle() {
    let (sandbox, _) = bundled(scan_card(&card()));
    sandbox.run("replay b.json").json().exits(0).does_not_find("replay-differs");
    let doctored: [fn(&mut Value); 5] = [
        |bundle| bundle["report"]["signature"]["verdict"] = json!("verified"),
        |bundle| bundle["report"]["findings"] = json!([]),
        |bundle| bundle["report"]["tool"] = Value::Null,
        |bundle| bundle["report"] = json!([[0]]),
        |bundle| bundle["policy"]["settings"]["failOn"] = json!("none"),
    ];
    for change in doctored {
        edit(&sandbox, change).json().exits(1).finds("replay-differs", "critical");
        sandbox.run("replay edited.json --policy interop").json().exits(1);
        sandbox.run("scan - --baseline edited.json").gets_refused("was changed");
    }
    let older = |bundle: &mut Value| {
        bundle["report"]["tool"]["version"] = json!("0.1.0");
        bundle["report"]["findings"] = json!([]);
    };
    edit(&sandbox, older).json().exits(0).says("warning").says("release 0.1.0");
}

#[test]
fn no_edit_leads_a_bundle_out_from_under_a_pin() {
    let server = signed_origin(&Signer::es256());
    let (sandbox, _) = bundled(scan(server.url("")).trusting());
    let pin =
        format!("pins = [{{ origin = '{}', thumbprints = ['{}'] }}]", server.url(""), Signer::es256().thumbprint());
    sandbox.run("replay b.json").policy(&pin).json().exits(1).has_verdict("not_accepted");
    let elsewhere = json!("https://other.example/");
    for (pointer, value) in [
        ("/requestedUrl", &Value::Null),
        ("/requestedUrl", &elsewhere),
        ("/target", &elsewhere),
        ("/delivery/url", &elsewhere),
        ("/delivery/redirects", &json!([elsewhere])),
        ("/delivery", &Value::Null),
        ("/attempts", &json!([])),
        ("/attempts/1/url", &elsewhere),
        ("/kind", &json!("file")),
        ("/kind", &json!("extended")),
    ] {
        edit(&sandbox, |bundle| *bundle.pointer_mut(pointer).unwrap() = value.clone())
            .policy(&pin)
            .gets_refused("contradicts itself");
    }
}

#[test]
fn credentials_and_fleets_leave_a_bundle_that_replays() {
    let server = Server::https();
    server.serve("/c.json", &card_with(json!({"x".repeat(150): 1})));
    let (one, two) = (server.url("/c.json?agent=a"), server.url("/c.json?agent=b"));
    let run = scan(one).args([two]).flags("--bearer-token agent-secret --bundle saved").trusting();
    let sandbox = run.sandbox.clone();
    run.text().exits(0);
    for saved in std::fs::read_dir(sandbox.path("saved")).unwrap() {
        sandbox.run("replay").args([saved.unwrap().path()]).json().exits(0).says("matches");
    }
}

#[test]
fn an_incomplete_scan_keeps_a_complete_bundle() {
    let server = signed_origin(&Signer::es256());
    let (sandbox, _) = bundled(scan(server.url("")).trusting());
    let (approved, again) =
        (sandbox.read("b.json"), || sandbox.run("scan --bundle b.json").args([server.url("")]).trusting());
    server.reply(CARD_PATH, Reply::status(503));
    again().json().exits(3).says("was kept");
    assert_eq!(sandbox.read("b.json"), approved);
    server.serve(CARD_PATH, &json!({}));
    again().json().exits(1);
    assert_ne!(sandbox.read("b.json"), approved);
}

#[test]
fn a_bundle_that_would_take_too_much_memory_is_refused() {
    let (sandbox, _) = bundled(scan_card(&card()));
    edit(&sandbox, |bundle| bundle["attempts"] = json!(vec![0; 400_000])).gets_refused("past the limit");
    edit(&sandbox, |bundle| bundle["target"] = json!("x".repeat(20_000))).gets_refused("past the limit");
    edit(&sandbox, |bundle| bundle["policy"]["name"] = json!("x".repeat(3 << 20))).gets_refused("past the limit");
}

#[test]
fn old_evidence_can_be_judged_anew() {
    let signer = Signer::es256();
    let server = signed_origin(&signer);
    let (sandbox, _) = bundled(scan(server.url("")).flags("--require-signature").trusting());
    let revoked = format!("revoked_thumbprints = [\"{}\"]", signer.thumbprint());
    sandbox.run("replay b.json").policy(&revoked).json().exits(1).says("Judged anew").never_says("differs");
    sandbox.run("replay b.json").keys(&Signer::es256().jwk()).json().exits(1).has_verdict("does_not_verify");
}

#[test]
fn a_damaged_bundle_is_refused_with_the_cause() {
    let server = signed_origin(&Signer::es256());
    let (sandbox, _) = bundled(scan(server.url("")).trusting());
    edit(&sandbox, |bundle| bundle["card"]["bytes"]["base64"] = json!("e30=")).gets_refused("card do not match");
    edit(&sandbox, |bundle| bundle["keySets"][0]["result"]["bytes"]["sha256"] = json!("00"))
        .gets_refused("key set do not match");
    edit(&sandbox, |bundle| *bundle = json!({"format": bundle["format"], "formatVersion": 2})).gets_refused("upgrade");
    edit(&sandbox, |bundle| bundle["skills"] = json!([])).gets_refused("damaged");
    edit(&sandbox, |bundle| *bundle = bundle["report"].take()).gets_refused("not a bundle");
    sandbox.write("cut.json", &sandbox.read("b.json")[..900]);
    for line in ["replay cut.json", "diff cut.json b.json", "scan - --baseline cut.json"] {
        sandbox.run(line).gets_refused("cut short");
    }
    sandbox.run("scan - --baseline b.json --bundle b.json").gets_refused("overwritten");
}

#[test]
fn a_bundle_holds_no_credentials_and_warns_of_the_cards_own() {
    let server = signed_origin(&Signer::es256());
    let run = || {
        scan(server.url("/?key=query-secret").replace("://", "://me:url-secret@"))
            .args(["--header", "X-Key: key-secret"])
            .trusting()
    };
    let (sandbox, outcome) = bundled(run());
    assert!(!sandbox.read("b.json").contains("-secret") && outcome.stderr.is_empty());

    server.serve(CARD_PATH, &card_with(json!({"name": "Hello key-secret"})));
    let echoed = run().flags("--bundle b.json");
    let sandbox = echoed.sandbox.clone();
    echoed.text().exits(2).says("repeats a credential").never_says("-secret");
    assert!(!sandbox.path("b.json").exists());

    bundled(scan_card(&card_with(json!({"x": {"apiKey": "9f8e7d6c5b4a39281706f5e4"}})))).1.says("holds a secret");
}

/// What a release stored must open in every later one. These files are never regenerated.
#[test]
fn stored_bundles_still_replay() {
    for (name, code, verdict) in [("v1-served.json", 0, "verified"), ("v1-every-setting.json", 1, "verified")] {
        let path = repository("tests/stored").join(format!("bundle-{name}"));
        let (stored, replayed) = (
            read_json(&path)["report"].take(),
            Run::new("replay").args([&path]).json().exits(code).has_verdict(verdict),
        );
        let of_key = ["thumbprint", "source", "url"].map(|name| format!("/signature/signatures/0/key/{name}"));
        for pointer in ["/source", "/card/sha256", "/card/canonicalSha256", "/decision"]
            .into_iter()
            .chain(of_key.iter().map(String::as_str))
        {
            assert_eq!(replayed.report.pointer(pointer), stored.pointer(pointer), "{name}");
        }
        assert_eq!(replayed.report["policy"]["sha256"], stored["policy"]["sha256"]);
        serde_json::from_value::<a2a_evidence_core::report::Report>(stored).unwrap();
    }
}
