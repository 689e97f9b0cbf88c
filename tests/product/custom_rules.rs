//! `[[custom]]` rules.

use crate::support::*;

fn rule(rest: &str) -> String {
    format!("[[custom]]\nid = 'own'\nmessage = 'Not ours.'\n{rest}\n")
}

/// The pointers of the findings of `id`.
fn found(card: &Value, policy: &str, id: &str) -> Vec<String> {
    let report = Scene::of(card).policy(policy).judge();
    assert!(report.ran(id));
    report.findings.into_iter().filter(|finding| finding.rule == id).map(|finding| finding.pointer).collect()
}

#[test]
fn the_shipped_examples_hold_for_both_versions() {
    let policy = std::fs::read_to_string(repository("policy/examples/own-rules.toml")).unwrap();
    let provider = |name| card_with(json!({"provider": {"organization": name, "url": "https://example.com"}}));
    assert!(found(&provider("Example Corp"), &policy, "provider-is-ours").is_empty());
    assert_eq!(found(&provider("Other"), &policy, "provider-is-ours"), [""]);
    assert_eq!(found(&card_with(json!({"provider": null})), &policy, "provider-is-ours"), [""]);

    for (url, expected) in [("https://login.example.com/t", 0), ("https://login.example.com.example.net/t", 1)] {
        let flows = json!({"clientCredentials": {"tokenUrl": url, "scopes": {}}});
        let current = card_with(json!({"securitySchemes": {"main": {"oauth2SecurityScheme": {"flows": flows}}}}));
        let legacy = patched(legacy_card(), json!({"securitySchemes": {"main": {"type": "oauth2", "flows": flows}}}));
        for card in [current, legacy] {
            assert_eq!(found(&card, &policy, "oauth-from-our-issuer"), vec!["/securitySchemes/main"; expected]);
        }
    }

    let skills = json!([{"id": "a", "name": "A", "description": "A.", "tags": ["tides"]}, {"id": "b", "name": "B", "description": "B.", "tags": ["payments"]}]);
    let requiring = |requirements| {
        let schemes = json!({"cert": {"mtlsSecurityScheme": {}}, "main": card()["securitySchemes"]["main"]});
        card_with(json!({"skills": skills, "securitySchemes": schemes, "securityRequirements": requirements}))
    };
    let (cert, main) = (json!({"schemes": {"cert": {}}}), json!({"schemes": {"main": {}}}));
    assert!(found(&requiring(json!([cert])), &policy, "payments-need-mtls").is_empty());
    for way_round in [json!([]), json!([main]), json!([cert, main]), json!([cert, {}])] {
        assert_eq!(found(&requiring(way_round), &policy, "payments-need-mtls"), ["/skills/1"]);
    }
}

#[test]
fn a_hybrid_must_hold_for_the_clients_of_each_version() {
    let policy =
        rule("for_each = 'card.supportedInterfaces'\nassert = \"item.url.matches('^https://agent[.]example[.]com/')\"");
    let hybrid = |url| card_with(json!({"url": url}));
    assert!(found(&hybrid("https://agent.example.com/old"), &policy, "own").is_empty());
    assert_eq!(found(&hybrid("https://elsewhere.example.com/"), &policy, "own"), ["/url"]);
    scan_card(&hybrid("https://elsewhere.example.com/")).policy(&policy).json().says("the card's 0.3 fields");
}

#[test]
fn leftover_0_3_fields_of_a_v1_card_are_held_to_the_rule_too() {
    let policy = rule("for_each = 'card.securitySchemes'\nassert = 'has(item.mtlsSecurityScheme)'");
    let scheme = json!({"mtlsSecurityScheme": {}, "type": "http", "scheme": "bearer"});
    assert_eq!(
        found(&card_with(json!({"securitySchemes": {"main": scheme}})), &policy, "own"),
        ["/securitySchemes/main"]
    );
    let policy = rule("assert = '!card.capabilities.extendedAgentCard && size(card.securityRequirements) > 0'");
    assert!(found(&card(), &policy, "own").is_empty());
    for leftover in [json!({"supportsAuthenticatedExtendedCard": true}), json!({"security": []})] {
        assert_eq!(found(&card_with(leftover), &policy, "own"), [""]);
    }
}

#[test]
fn a_member_that_may_be_absent_is_read_as_an_optional() {
    for condition in [
        r#"card.?owner.orValue("") == "us""#,
        r#"card[?"owner"].hasValue()"#,
        r#"size([?card.?owner]) == 1"#,
        r#"card.?owner.optMap(owner, owner.matches("^us$")).orValue(false)"#,
        r#"card.?owner.optFlatMap(owner, card.?name).hasValue()"#,
    ] {
        let policy = rule(&format!("assert = '{condition}'"));
        assert!(found(&card_with(json!({"owner": "us"})), &policy, "own").is_empty(), "{condition}");
        assert_eq!(found(&card(), &policy, "own"), [""], "{condition}");
    }
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    for (text, cause) in [
        ("assert = 'card.name =='", "not valid"),
        ("assert = 'crad.name == \"a\"'", "no variable"),
        ("assert = 'size(card.skils) > 0'", "did you mean `skills`"),
        ("assert = 'card.name.beginsWith(\"a\")'", "no function"),
        ("assert = 'item.name == \"a\"'", "needs `for_each`"),
        ("assert = 'card.name'", "neither `true` nor `false`"),
        ("assert = 'card.name.matches(\"(\")'", "pattern"),
        ("assert = 'card.?name.optMap(n, n.replace(\"a\", \"b\")).hasValue()'", "`replace` is left out"),
        ("assert = 'crad.?name.optMap(n, n).hasValue()'", "no variable"),
        (&format!("assert = '{}true{}'", "(".repeat(1000), ")".repeat(1000)), "not valid"),
    ] {
        scan_card(&card()).policy(&rule(text)).gets_refused(cause).says("line 4");
    }
    scan_card(&card()).policy(&rule("assert = 'true'").replace("own", "field-missing")).gets_refused("already a rule");
}

#[test]
fn an_error_or_a_hostile_card_fails_whatever_the_severity() {
    let low = |text: &str| rule(&format!("severity = 'low'\n{text}"));
    scan_card(&card()).policy(&low("assert = 'card.owner == \"us\"'")).json().exits(1).says("there is no `owner`");
    let modes: Vec<String> = (0..30_000).map(|number| format!("a/{number}")).collect();
    let hostile = card_with(json!({"defaultInputModes": modes}));
    for costly in [
        "assert = 'card.defaultInputModes.all(a, card.defaultInputModes.all(b, true)) || true'",
        "for_each = 'card.defaultInputModes'\nassert = 'item in card.defaultInputModes'",
        "assert = 'card.?defaultInputModes.optMap(modes, modes.all(a, modes.all(b, true))).value()'",
        "assert = '[card.?defaultInputModes].all(modes, modes.value().all(a, a in modes.value()))'",
    ] {
        let report = Scene::of(&hostile).policy(&low(costly)).judge();
        assert!(report.findings[0].blocking && report.findings[0].message.contains("too many steps"));
    }
}

#[test]
fn they_are_waived_digested_replayed_and_rendered() {
    let policy = rule("assert = 'card.name == \"Ours\"'");
    let run = scan_card(&card()).policy(&policy).flags("--bundle b.json --output junit=j.xml --output sarif=s.json");
    let sandbox = run.sandbox.clone();
    let scanned = run.json().exits(1).finds("own", "high");
    assert_eq!(sandbox.run("replay b.json").json().stdout, scanned.stdout);
    assert!(sandbox.read("j.xml").contains("name=\"own\""));
    assert_eq!(
        read_json(sandbox.path("s.json"))["runs"][0]["tool"]["driver"]["rules"].to_string().matches("\"own\"").count(),
        1
    );
    let digest = |policy: &str| Scene::of(&card()).policy(policy).judge().policy.sha256;
    assert_ne!(digest(&policy), digest(&policy.replace("Ours", "Theirs")));
    let waiver = "waivers = [{ rule = 'own', reason = 'known', expires = 2099-01-01 }]\n";
    scan_card(&card()).policy(&format!("{waiver}{policy}")).json().exits(0);
}

#[test]
fn an_entry_of_a_map_is_known_by_its_name() {
    let policy = |name| rule(&format!("for_each = 'card.securitySchemes'\nassert = \"key == '{name}'\""));
    scan_card(&card()).policy(&policy("main")).json().exits(0);
    scan_card(&card()).policy(&policy("other")).json().exits(1).never_says("0.3 fields");
}
