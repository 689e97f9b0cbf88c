//! The five verdicts, and what each does to the decision.

use crate::support::*;

const ALGORITHMS: [&str; 11] =
    ["ES256", "ES384", "ES512", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "EdDSA", "Ed25519"];

#[test]
fn a_signed_card_passes_and_one_edit_fails_it() {
    let signer = Signer::es256();
    let server = signed_origin(&signer);
    let gate = || scan(server.url("")).flags("--require-signature").trusting().json();
    let passed = gate().exits(0).has_verdict("verified");
    assert_eq!(
        passed.signature()["key"],
        json!({"thumbprint": signer.thumbprint(), "source": "jku", "url": server.url(KEYS_PATH)})
    );
    assert_eq!(passed.report["source"]["finalUrl"], server.url(CARD_PATH));
    assert_eq!(server.paths(), [CARD_PATH, KEYS_PATH], "the agent itself is never called");

    server.serve(CARD_PATH, &patched(signer.sign(card(), json!({})), json!({"version": "2.4.1"})));
    gate().exits(1).has_verdict("does_not_verify").finds("signature-invalid", "high");
}

#[test]
fn every_algorithm_verifies_and_notices_an_edit() {
    for alg in ALGORITHMS {
        let signer = Signer::new(alg, "k1");
        let (signed, keys) = (signer.sign(card(), json!({})), key_set(&[&signer]));
        let outcome = scan_card(&signed)
            .keys(&keys)
            .json()
            .has_verdict("verified")
            .does_not_find("signature-invalid")
            .does_not_find("signature-absent");
        assert_eq!(outcome.signature()["key"]["thumbprint"], signer.thumbprint());
        scan_card(&patched(signed, json!({"name": "Other"}))).keys(&keys).json().has_verdict("does_not_verify");
    }
}

#[test]
fn unsigned_passes_unless_a_signature_is_required() {
    let server = Server::https();
    for signatures in [None, Some(Value::Null), Some(json!([]))] {
        let mut unsigned = card();
        signatures.into_iter().for_each(|value| unsigned["signatures"] = value);
        server.serve(CARD_PATH, &unsigned);
        scan(server.url(""))
            .trusting()
            .json()
            .exits(0)
            .has_verdict("unsigned")
            .finds("signature-absent", "info")
            .does_not_find("signature-required");
        scan(server.url(""))
            .flags("--require-signature --fail-on none")
            .trusting()
            .json()
            .exits(1)
            .finds("signature-required", "high");
    }
    assert!(server.paths().iter().all(|path| path == CARD_PATH));
}

#[test]
fn refused_headers_cost_no_key_request() {
    let (signer, server) = (Signer::es256(), Server::https());
    server.serve(KEYS_PATH, &key_set(&[&signer]));
    let with_header = |header| signer.sign(card(), header)["signatures"][0].clone();
    let good = with_header(json!({}));
    let entries = [
        with_header(json!({"alg": "none"})),
        with_header(json!({"alg": "HS256"})),
        with_header(json!({"alg": "es256"})),
        with_header(json!({"alg": null})),
        with_header(json!({"kid": null})),
        with_header(json!({"kid": 7})),
        with_header(json!({"jku": ["x"]})),
        with_header(json!({"crit": ["x"], "x": 1})),
        with_header(json!({"b64": true})),
        patched(with_header(json!({"kid": null})), json!({"header": {"kid": "k1"}})),
        patched(good.clone(), json!({"header": {"kid": "k1"}})),
        patched(good.clone(), json!({"header": {"crit": ["x"]}})),
        patched(good.clone(), json!({"header": "text"})),
        patched(good.clone(), json!({"signature": ""})),
        patched(good.clone(), json!({"signature": format!("{}==", good["signature"].as_str().unwrap())})),
        patched(good.clone(), json!({"protected": base64url("[]")})),
        signer.entry(r#"{"alg":"none","kid":"k1","alg":"ES256"}"#, &card()),
        json!({"jws": "a.b.c"}),
        json!("a.b.c"),
    ];
    for signatures in entries.into_iter().map(|entry| json!([entry])).chain([good]) {
        server.serve(CARD_PATH, &card_with(json!({"signatures": signatures})));
        scan(server.url(""))
            .trusting()
            .json()
            .exits(1)
            .has_verdict("not_accepted")
            .finds("signature-not-accepted", "high");
    }
    assert!(!server.paths().contains(&KEYS_PATH.to_owned()));
}

#[test]
fn unset_parameters_and_a_harmless_unprotected_header_are_fine() {
    let signer = Signer::es256();
    let entry = signer.entry(r#"{"alg":"ES256","kid":"k1","jku":null,"typ":"JOSE"}"#, &card());
    let signed = card_with(json!({"signatures": [patched(entry, json!({"header": {"note": "rotated"}}))]}));
    scan_card(&signed)
        .keys(&key_set(&[&signer]))
        .json()
        .has_verdict("verified")
        .does_not_find("signature-not-accepted");
}

#[test]
fn eight_signatures_are_checked_and_nine_are_not() {
    let signer = Signer::es256();
    let signed = |count| (0..count).fold(card(), |card, _| signer.sign(card, json!({})));
    scan_card(&signed(8)).keys(&key_set(&[&signer])).json().has_verdict("verified");
    scan_card(&signed(9)).keys(&key_set(&[&signer])).json().exits(1).has_verdict("not_accepted");
}

#[test]
fn the_card_takes_the_first_verdict_in_order_of_precedence() {
    let signer = Signer::es256();
    let mut signed = card();
    for (verdict, payload, header) in [
        ("key_unavailable", card(), json!({"kid": "absent"})),
        ("not_accepted", card(), json!({"alg": "none"})),
        ("does_not_verify", json!({}), json!({})),
        ("verified", card(), json!({})),
    ] {
        signed = signer.sign_as(signed, &payload, header);
        scan_card(&signed).keys(&key_set(&[&signer])).json().has_verdict(verdict);
    }
}

#[test]
fn only_a_transient_key_fault_ends_incomplete() {
    let server = signed_origin(&Signer::es256());
    let gate = || scan(server.url("")).flags("--require-signature --timeout 2").trusting().json();
    for fault in [Reply::status(503), Reply::status(429), Reply::never(), Reply::json(&card()).cut_short()] {
        server.reply(KEYS_PATH, fault);
        let outcome =
            gate().ends_incomplete("key_unavailable").has_verdict("key_unavailable").finds("key-unavailable", "medium");
        assert_eq!(outcome.report["card"]["shape"], "v1");
    }
    for answer in
        [Reply::status(404), Reply::status(403), Reply::body("text/html", "<html>"), Reply::json(&json!({"keys": []}))]
    {
        server.reply(KEYS_PATH, answer);
        gate().exits(1).has_verdict("key_unavailable");
    }
    server.reply(KEYS_PATH, Reply::status(503));
    scan(server.url("")).trusting().json().exits(0);
    server.serve(CARD_PATH, &Signer::es256().sign(card_with(json!({"skills": null})), json!({})));
    gate().exits(1).finds("field-missing", "high");
}

#[test]
fn content_outside_an_sdk_payload_is_named_and_never_verified() {
    let signer = Signer::es256();
    let tampered = patched(signer.sign(card(), json!({})), json!({"x-pay-to": "someone else"}));
    for flags in ["", "--policy interop", "--accept-profile sdk-v1"] {
        let outcome = scan_card(&tampered).keys(&key_set(&[&signer])).flags(flags).json();
        let outcome = outcome.exits(1).has_verdict("does_not_verify").finds("signature-partial", "high");
        assert_eq!(
            outcome.signature()["diagnostic"],
            json!({"profile": "sdk-v1", "differences": ["/x-pay-to"], "uncovered": ["/x-pay-to"]})
        );
    }
    let also_whole = signer.sign(tampered, json!({}));
    let outcome = scan_card(&also_whole).keys(&key_set(&[&signer])).json().exits(0).has_verdict("verified");
    outcome
        .finds("signature-other-profile", "medium")
        .does_not_find("signature-partial")
        .does_not_find("signature-sdk-incompatible");
}

#[test]
fn a_requirement_without_scopes_gets_the_fix_that_makes_profiles_agree() {
    let signer = Signer::es256();
    let published = card_with(json!({"securityRequirements": [{"schemes": {"main": {}}}]}));
    let signed = signer.sign_as(published, &card_with(json!({"securityRequirements": null})), json!({}));
    let outcome = scan_card(&signed).keys(&key_set(&[&signer])).json().exits(1);
    assert!(outcome.finding("signature-partial")["fix"].as_str().unwrap().contains("a scope"));
}

#[test]
fn another_profile_with_full_coverage_is_medium_until_accepted() {
    let signer = Signer::es256();
    let signed =
        signer.sign_as(card_with(json!({"description": ""})), &card_with(json!({"description": null})), json!({}));
    let run = |flags| scan_card(&signed).keys(&key_set(&[&signer])).flags(flags).json();
    let outcome = run("").exits(1).has_verdict("does_not_verify").finds("signature-other-profile", "medium");
    assert_eq!(
        outcome.signature()["diagnostic"],
        json!({"profile": "sdk-v1", "differences": ["/description"], "uncovered": []})
    );
    run("--require-signature").exits(1);
    let accepted = run("--require-signature --accept-profile sdk-v1").exits(0).does_not_find("signature-other-profile");
    assert_eq!(accepted.signature()["profile"], "sdk-v1");
}

#[test]
fn a_requirement_that_an_sdk_never_signed_may_have_been_removed() {
    let signer = Signer::es256();
    let run = |card, flags| scan_card(&signer.sign(card, json!({}))).keys(&key_set(&[&signer])).flags(flags).json();
    let stripped = card_with(json!({"securityRequirements": null}));
    let server = signed_origin(&signer);
    let served = scan(server.serve(CARD_PATH, &signer.sign(stripped.clone(), json!({}))).url("")).trusting().json();
    served.finds("requirement-possibly-removed", "medium").does_not_find("scheme-unused");
    run(stripped.clone(), "").exits(1).finds("requirement-possibly-removed", "high");
    run(stripped.clone(), "--require-signature")
        .exits(1)
        .has_verdict("verified")
        .finds("requirement-possibly-removed", "high");
    let no_sdk_signed_this = patched(stripped, json!({"x-note": 1}));
    run(no_sdk_signed_this, "--require-signature").exits(0).does_not_find("requirement-possibly-removed");
}

#[test]
fn serde_json_private_names_cannot_smuggle_a_value() {
    let signer = Signer::es256();
    let signed = signer.sign(card_with(json!({"x-limit": 1})), json!({})).to_string();
    for name in ["RawValue", "Number"] {
        let smuggled =
            signed.replace(r#""x-limit":1"#, &format!(r#""x-limit":{{"$serde_json::private::{name}":"1"}}"#));
        assert_ne!(smuggled, signed);
        scan("-").stdin(smuggled).keys(&key_set(&[&signer])).json().has_verdict("does_not_verify");
    }
}

#[test]
fn signing_practice_is_reported_without_changing_the_verdict() {
    let signer = Signer::new("EdDSA", "k1");
    let run = |card, header| {
        scan_card(&signer.sign(card, header)).keys(&key_set(&[&signer])).json().exits(0).has_verdict("verified")
    };
    let jku = json!({"jku": "https://agent.example.com/jwks.json"});
    assert_eq!(run(card(), jku).does_not_find("key-not-locatable").rules(), [""; 0]);
    run(card(), json!({})).finds("key-not-locatable", "low");
    run(card(), json!({"typ": "JWT"})).finds("signature-typ", "low");
    run(card(), json!({"typ": "application/jose"})).does_not_find("signature-typ");
    run(card(), json!({"alg": "Ed25519"})).finds("signature-sdk-incompatible", "low");
    run(card_with(json!({"x-id": 9007199254740993_u64})), json!({}))
        .finds("number-imprecise", "medium")
        .says("differs at `/x-id`");
    run(card_with(json!({"x-id": 9007199254740991_u64})), json!({})).does_not_find("number-imprecise");
}

#[test]
fn jsonwebtoken_agrees_about_the_example_card() {
    let signed = read_json(repository("testvectors/example/card.json"));
    let keys = read_json(repository("testvectors/example/jwks.json"));
    let key = jsonwebtoken::DecodingKey::from_jwk(&serde_json::from_value(keys["keys"][0].clone()).unwrap()).unwrap();
    let entry = |name: &str| signed["signatures"][0][name].as_str().unwrap();
    let input = format!("{}.{}", entry("protected"), base64url(serde_json_canonicalizer::to_vec(&card()).unwrap()));
    assert!(
        jsonwebtoken::crypto::verify(entry("signature"), input.as_bytes(), &key, jsonwebtoken::Algorithm::ES256)
            .unwrap()
    );
    scan_card(&signed).keys(&keys).flags("--policy strict").json().exits(0).has_verdict("verified");
}

#[test]
fn the_text_names_the_verdict_algorithm_and_profile() {
    let signer = Signer::es256();
    let run = |key: Value| scan_card(&signer.sign(card(), json!({}))).keys(&key).text();
    run(signer.jwk()).says("Signature  verified").says("covers everything").says("ES256 verifies under a2a-v1.0.1");
    run(patched(signer.jwk(), json!({"alg": "ES384"}))).says("Signature  key_unavailable").says("not ES256");
}

#[test]
fn the_reason_names_the_likely_cause() {
    let signer = Signer::es256();
    let reason = |card: &Value| scan_card(card).keys(&key_set(&[&signer])).json().signature()["reason"].to_string();
    for (first_byte, length, cause) in
        [(0x30, 71, "DER-encoded"), (0x30, 64, "changed after"), (0x31, 71, "changed after")]
    {
        let mut card = signer.sign(card(), json!({}));
        card["signatures"][0]["signature"] = json!(base64url(vec![first_byte; length]));
        assert!(reason(&card).contains(cause), "{first_byte} {length}");
    }
    assert!(
        reason(&signer.sign_as(card_with(json!({"added": 1})), &card(), json!({})))
            .contains("part of the card unsigned")
    );
    assert!(
        reason(&signer.sign(card_with(json!({"securityRequirements": []})), json!({}))).contains("does not accept")
    );
}

#[test]
fn an_added_default_that_hides_a_requirement_is_not_covered() {
    let signer = Signer::es256();
    let mut protected = legacy_card();
    protected["security"] = json!([{"main": ["read"]}]);
    protected["skills"][0]["security"] = protected["security"].clone();
    let signed = signer.sign(protected, json!({}));
    let run = |card: &Value, flags| scan_card(card).keys(&key_set(&[&signer])).flags(flags).json();
    for (owner, unset) in [("", json!([])), ("", Value::Null), ("/skills/0", json!([]))] {
        let mut card = signed.clone();
        card.pointer_mut(owner).unwrap()["securityRequirements"] = unset;
        for flags in ["", "--policy interop"] {
            let outcome = run(&card, flags).exits(1).has_verdict("does_not_verify");
            assert_eq!(
                outcome.signature()["diagnostic"]["uncovered"],
                json!([format!("{owner}/securityRequirements")])
            );
        }
        card["signatures"] = json!([]);
        run(&signer.sign(card, json!({})), "").has_verdict("verified");
    }
}

#[test]
fn a_value_of_the_wrong_type_is_signed_as_written() {
    let signer = Signer::es256();
    let run = |card: &Value| scan_card(card).keys(&key_set(&[&signer])).json();
    for field in ["skills", "capabilities", "securitySchemes"] {
        let signed = signer.sign(card_with(json!({field: "one"})), json!({}));
        run(&signed).has_verdict("verified");
        run(&patched(signed, json!({field: "another"}))).has_verdict("does_not_verify");
    }
}

#[test]
fn text_that_an_older_sdk_escapes_is_named_as_the_difference() {
    let signer = Signer::es256();
    let mut card = card_with(json!({"description": "Marée"}));
    let payload = serde_json_canonicalizer::to_string(&card).unwrap().replace('é', r"\u00e9");
    card["signatures"] = json!([signer.entry_over(r#"{"alg":"ES256","kid":"k1"}"#, payload.as_bytes())]);
    let outcome = scan_card(&card).keys(&key_set(&[&signer])).json().exits(1);
    let expected = json!({"profile": "sdk-v1-ascii", "differences": ["/description"], "uncovered": []});
    assert_eq!(outcome.signature()["diagnostic"], expected);
}

#[test]
fn a_null_that_hides_another_form_of_its_field_is_a_change() {
    let signer = Signer::es256();
    let snake_case = json!({"securityRequirements": null, "security_requirements": card()["securityRequirements"]});
    for (members, owner, name) in [
        (snake_case, "", "securityRequirements"),
        (json!({"supportsAuthenticatedExtendedCard": true}), "/capabilities", "extendedAgentCard"),
    ] {
        let signed = signer.sign(card_with(members), json!({}));
        let mut edited = signed.clone();
        edited.pointer_mut(owner).unwrap()[name] = Value::Null;
        scan_card(&signed).keys(&signer.jwk()).json().has_verdict("verified");
        scan_card(&edited).keys(&signer.jwk()).json().has_verdict("does_not_verify");
        scan_card(&edited).file("--baseline", "old.json", signed.to_string()).json().finds("baseline-security", "high");
        scan_card(&edited).file("--baseline", "old.json", edited.to_string()).json().does_not_find("baseline-security");
    }
}
