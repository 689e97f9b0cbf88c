//! `fix`: each kind of correction, migration, and what it must never do.

use crate::rule_examples::fragment_scene;
use crate::support::*;
use a2a_evidence_core::fix::{Options, fix};
use a2a_evidence_core::rules::Catalogue;

fn run_fix(card: &Value, flags: &str) -> Run {
    Sandbox::new().write("card.json", format!("{card:#}")).run(&format!("fix card.json {flags}"))
}

#[track_caller]
fn fixed(card: &Value, flags: &str) -> Value {
    let outcome = run_fix(card, flags).text();
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr))
}

fn scheme(definition: Value) -> Value {
    json!({"securitySchemes": {"main": definition}})
}

fn required(scopes: Value) -> Value {
    json!({"securityRequirements": [{"schemes": {"main": scopes}}]})
}

#[test]
fn what_has_one_reading_is_corrected() {
    let bearer = || scheme(json!({"httpAuthSecurityScheme": {"scheme": "bearer"}}));
    let key = || scheme(json!({"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}}));
    let modes = |modes: Value| json!({"defaultInputModes": modes});
    let read = || required(json!({"list": ["read"]}));
    let current = [
        (
            json!({"capabilities": {"streaming": "True", "push_notifications": "false"}}),
            json!({"capabilities": {"streaming": true, "pushNotifications": false}}),
        ),
        (json!({"capabilities": {"streaming": null}}), json!({"capabilities": {}})),
        (json!({"version": 2}), json!({"version": "2"})),
        (modes(json!("text")), modes(json!(["text/plain"]))),
        (modes(json!(["text", "text/plain", "json"])), modes(json!(["text/plain", "application/json"]))),
        (scheme(json!({"type": "http", "scheme": "bearer"})), bearer()),
        (scheme(json!({"scheme": {"$case": "httpAuthSecurityScheme", "value": {"scheme": "bearer"}}})), bearer()),
        (scheme(json!({"apiKey": {"in": "Header", "name": "X-Key"}})), key()),
        (scheme(json!({"location": "header", "name": "X-Key"})), key()),
        (required(json!(["read"])), read()),
        (json!({"securityRequirements": [{"main": ["read"]}]}), read()),
        (json!({"securityRequirements": [], "security": [{"main": ["read"]}]}), read()),
        (
            json!({"capabilities": {}, "supportsAuthenticatedExtendedCard": true}),
            json!({"capabilities": {"extendedAgentCard": true}}),
        ),
    ];
    let old_read = || json!({"security": [{"main": ["read"]}]});
    let legacy = [
        (json!({"preferredTransport": "json-rpc"}), json!({"preferredTransport": "JSONRPC"})),
        (key(), scheme(json!({"type": "apiKey", "in": "header", "name": "X-Key"}))),
        (json!({"security": [{"schemes": {"main": {"list": ["read"]}}}]}), old_read()),
        (json!({"security": [{"main": {"list": ["read"]}}]}), old_read()),
        (json!({"security": [], "securityRequirements": [{"schemes": {"main": {"list": ["read"]}}}]}), old_read()),
    ];
    for (base, cases) in [(card(), &current[..]), (legacy_card(), &legacy)] {
        for (wrong, right) in cases {
            assert_eq!(
                fixed(&patched(base.clone(), wrong.clone()), ""),
                patched(base.clone(), right.clone()),
                "{wrong}"
            );
        }
    }
}

#[test]
fn a_guess_needs_leave() {
    let misspelled = card_with(json!({"capabilities": {"streeming": true}}));
    run_fix(&misspelled, "").text().exits(0).says("Nothing was changed").says("1 finding with `--unsafe`");
    assert_eq!(fixed(&misspelled, "--unsafe"), card_with(json!({"capabilities": {"streaming": true}})));
    assert_eq!(fixed(&json!({"jsonrpc": "2.0", "result": card()}), "--unsafe"), card());
    let contradictory = card_with(json!({"security": [{"other": []}]}));
    assert_eq!(fixed(&contradictory, "--unsafe"), contradictory);
}

#[test]
fn a_file_keeps_its_layout_and_is_written_only_when_asked() {
    let healthy = format!("{:#}\n", card_with(json!({"x-price": 1.5}))).replace("1.5", "1.50").replace('\n', "\r\n");
    let sandbox = Sandbox::new();
    sandbox.write("card.json", healthy.replace("\"JSONRPC\"", "\"jsonrpc\""));
    sandbox.run("scan card.json").text().says("`a2a-evidence fix` can mend 1 finding.");
    sandbox.run("fix card.json --diff").text().exits(0).says("--- a/card.json").says("binding-misspelled (1)");
    assert_ne!(sandbox.read("card.json"), healthy);
    assert_eq!(sandbox.run("fix card.json --write").text().exits(0).stdout, "");
    assert_eq!(sandbox.read("card.json"), healthy);
    sandbox.write("broken.json", "{,}").run("fix broken.json --write").text().exits(1).says("json-invalid");
    assert_eq!(sandbox.read("broken.json"), "{,}");
}

#[test]
fn a_served_card_is_fixed_from_its_real_values() {
    let flows = json!({"clientCredentials": {"tokenUrl": "https://login.example.com/token?p=signin", "scopes": {}}});
    let (server, old) = (Server::https(), card_with(scheme(json!({"type": "oauth2", "flows": flows}))));
    server.serve(CARD_PATH, &old);
    let found = scan(server.url("")).trusting().json().never_says("***\\\"").never_says("signin");
    assert_eq!(found.finding("security-old-shape")["fixable"], "safe");
    Run::new(&format!("fix {}", server.url(""))).trusting().text().exits(0).says("?p=signin");
    Run::new(&format!("fix {} --write", server.url(""))).gets_refused("--out");
    Run::new(&format!("fix {}", server.url("/none.json"))).trusting().text().exits(3);
}

#[test]
fn what_the_policy_lets_be_is_left_alone() {
    let untidy = card_with(json!({"defaultInputModes": ["text"], "defaultOutputModes": ["text"]}));
    let waiver = "waivers = [{ rule = 'media-type-invalid', pointer = '/defaultInputModes', reason = 'kept', expires = 2099-01-01 }]";
    let result: Value = serde_json::from_str(&run_fix(&untidy, "").policy(waiver).text().stdout).unwrap();
    assert_eq!([&result["defaultInputModes"][0], &result["defaultOutputModes"][0]], ["text", "text/plain"]);
}

#[test]
fn a_signature_is_never_broken() {
    let (signer, untidy) = (Signer::es256(), card_with(json!({"defaultInputModes": ["text"]})));
    let (signed, keys) = (signer.sign(untidy.clone(), json!({})), key_set(&[&signer]));
    assert_eq!(fixed(&signed, "--unsafe"), signed);
    run_fix(&signed, "").keys(&keys).text().exits(0).says("Refused 1 correction").says("--unsign");
    assert!(scan_card(&signed).json().finding("media-type-invalid").get("fixable").is_none());
    assert_eq!(fixed(&signed, "--unsign"), fixed(&untidy, ""));
    run_fix(&signer.sign(legacy_card(), json!({})), "--to 1.0").gets_refused("--unsign");

    let mut repeated = signer.sign(card(), json!({}));
    repeated["signatures"][0]["header"] = json!({"kid": "k1"});
    repeated["iconUrl"] = Value::Null;
    run_fix(&repeated, "").keys(&keys).text().exits(0).says("Mended 2 findings").says("verified");
}

#[test]
fn a_migration_changes_nothing_that_clients_read() {
    let flow = json!({"tokenUrl": "https://login.example.com/token", "scopes": {"read": "Read"}});
    let old = patched(
        legacy_card(),
        json!({
            "protocolVersion": "0.2.5", "preferredTransport": "jsonrpc", "x-owner": {"team": "tides"}, "defaultInputModes": ["text"],
            "additionalInterfaces": [{"url": "https://agent.example.com/rest", "transport": "HTTP+JSON", "x-weight": 2}],
            "securitySchemes": {
                "main": {"type": "oauth2", "flows": {"clientCredentials": flow, "password": flow}, "x-note": "kept"},
                "key": {"type": "apiKey", "in": "header", "name": "X-Key"}
            },
            "security": [{"main": ["read"], "key": []}, {}],
            "supportsAuthenticatedExtendedCard": true
        }),
    );
    let (current, hybrid) = (fixed(&old, "--to 1.0"), fixed(&old, "--to hybrid"));
    assert_eq!(current["supportedInterfaces"][1]["protocolVersion"], "0.2.5");
    assert_eq!(fixed(&hybrid, "--to 1.0"), current);
    for (new, shape) in [(&current, "v1"), (&hybrid, "hybrid"), (&fixed(&current, "--to hybrid"), "hybrid")] {
        let sandbox = Sandbox::new();
        sandbox.write("old", old.to_string()).write("new", new.to_string());
        assert_eq!(
            serde_json::from_str::<Value>(&sandbox.run("diff old new --format json").text().stdout).unwrap()["changes"],
            json!([])
        );
        let scanned = scan_card(new).json().exits(0).does_not_find("hybrid-mismatch");
        assert!(scanned.report["card"]["shape"].as_str().unwrap().starts_with(shape));
    }
    run_fix(&card(), "--to hybrid").gets_refused("no interface for A2A 0.3");
    run_fix(&patched(hybrid, json!({"security": [{"key": []}]})), "--to 1.0").gets_refused("`/security`");
}

#[test]
fn a_card_for_the_sdks_is_signed_whole_and_accepted() {
    let awkward = json!({"capabilities": {}, "documentationUrl": "", "security": [{"main": []}], "x-price": 1});
    let old = patched(patched(legacy_card(), awkward), scheme(json!({"type": "mutualTLS"})));
    run_fix(&old, "--for-sdks").gets_refused("--scope");
    run_fix(&old, "--for-sdks --scope access").gets_refused("`/x-price`");
    run_fix(&card_with(json!({"description": ""})), "--for-sdks").gets_refused("`/description`");
    let signer = Signer::es256();
    let signed = signer.sign(fixed(&old, "--for-sdks --scope access --unsafe"), json!({}));
    let report = scan_card(&signed).keys(&key_set(&[&signer])).json().exits(0).has_verdict("verified").report;
    for index in [0, 2] {
        assert_eq!([&report["clients"][index]["card"], &report["clients"][index]["signature"]], ["reads", "accepts"]);
    }
}

#[test]
fn no_default_overrules_what_the_publisher_meant() {
    let without_transport = patched(legacy_card(), json!({"preferredTransport": null}));
    let listed = json!({"additionalInterfaces": [{"url": legacy_card()["url"], "transport": "GRPC"}]});
    for sign in [json!({"preferedTransport": "GRPC"}), json!({"transport": "GRPC"}), listed] {
        let card = patched(without_transport.clone(), sign);
        assert_eq!(fixed(&card, ""), card);
        run_fix(&card, "--to 1.0").gets_refused("another transport");
    }
    run_fix(&card_with(json!({"url": "https://old.example.com/"})), "--to 1.0").gets_refused("does not list");
}

#[test]
fn nothing_about_authentication_is_dropped_for_the_sdks() {
    let flags = "--for-sdks --scope access --unsafe";
    assert_eq!(
        fixed(&card_with(required(json!({"scopes": ["admin"]}))), flags),
        card_with(required(json!({"list": ["admin"]})))
    );
    let beside = json!({"securityRequirements": [{"schemes": {"main": {"list": ["a"]}}, "mtls": ["x"]}]});
    run_fix(&card_with(beside), flags).gets_refused("/mtls`");
    run_fix(&card_with(json!({"authentication": {"schemes": ["Bearer"]}})), flags).gets_refused("`/authentication`");
    run_fix(&card_with(json!({"skills": ["search"]})), flags).gets_refused("`/skills/0`");
    run_fix(&card_with(json!({"author": "Someone"})), flags).text().exits(0).says("Dropped `/author`");
}

#[test]
fn sarif_carries_the_edits() {
    let text = format!("{:#}", card_with(json!({"name": "Marée 🌊", "capabilities": {"streaming": "true"}})))
        .replace('\n', "");
    let sandbox = Sandbox::new();
    let log: Value =
        serde_json::from_str(&sandbox.write("card.json", &text).run("scan card.json --format sarif").text().stdout)
            .unwrap();
    let change = &log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    let [start, end] =
        ["startColumn", "endColumn"].map(|side| change["deletedRegion"][side].as_u64().unwrap() as usize - 1);
    let mut characters: Vec<char> = text.chars().collect();
    characters.splice(start..end, change["insertedContent"]["text"].as_str().unwrap().chars());
    assert_eq!(String::from_iter(characters), sandbox.run("fix card.json").text().stdout.trim_end());
}

#[test]
fn following_a_fix_raises_no_new_finding() {
    let notes = ["signature-absent", "authentication-none"];
    for rule in Catalogue::default().rules().filter(|rule| rule.example.is_card_fragment) {
        let rules_of = |report: &a2a_evidence::Report| {
            Vec::from_iter(
                report.findings.iter().map(|finding| finding.rule.to_string()).filter(|id| !notes.contains(&&**id)),
            )
        };
        assert_eq!(
            rules_of(&fragment_scene(&rule, rule.example.good).judge())
                .into_iter()
                .filter(|id| !is_incidental(rule.id, id))
                .count(),
            0,
            "{}",
            rule.id
        );
        let bad = fragment_scene(&rule, rule.example.bad).inspect();
        let is_fixable = bad.report().findings.iter().any(|finding| finding.fixable.is_some());
        let result = fix(bad.collected(), &Options { is_unsafe: true, ..Options::default() }).unwrap();
        assert_eq!(
            rules_of(result.inspection.report()),
            if is_fixable { Vec::new() } else { rules_of(bad.report()) },
            "{}",
            rule.id
        );
    }
}

/// The near misses of these rules are chosen to lie just beyond them, and are not their fixes.
fn is_incidental(rule: &str, found: &str) -> bool {
    found == "endpoint-local" && ["endpoint-plain-http", "endpoint-bind-address"].contains(&rule)
}
