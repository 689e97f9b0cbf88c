//! What no card, server or policy name can talk the gate into, and what it must not fail.

use crate::support::*;

/// Runs `scan` in one of `tests/cases`, with its keys if it has any.
fn case(name: &str, line: &str) -> Run {
    let (folder, mut run) = (repository("tests/cases").join(name), Run::new("scan --offline").flags(line));
    run.command.current_dir(&folder);
    if folder.join("jwks.json").exists() { run.flags("--jwks jwks.json") } else { run }
}

#[test]
fn named_keys_and_verified_baselines_require_their_signature() {
    let (signer, intruder, sandbox) = (Signer::es256(), Signer::new("ES256", "other"), Sandbox::new());
    let server = signed_origin(&signer);
    let pin = |keys: String| format!("pins = [{{ origin = '{}', {keys} }}]", server.url(""));
    sandbox.write("keys.json", signer.jwk().to_string()).write("keys.toml", pin("keys = 'keys.json'".into()));
    sandbox.write("prints.toml", pin(format!("thumbprints = ['{}']", signer.thumbprint())));
    let run = |flags: &str| sandbox.run("scan --fail-on none").flags(flags).args([server.url("")]).trusting().json();
    run("--bundle b.json").exits(0);
    let namings = ["--jwks keys.json", "--policy keys.toml", "--policy prints.toml", "--baseline b.json"];
    namings.iter().for_each(|flags| _ = run(flags).exits(0));

    server.serve(KEYS_PATH, &key_set(&[&signer, &intruder]));
    let moved = card_for("https://elsewhere.example.com/a2a");
    for card in [moved.clone(), intruder.sign(moved, json!({}))] {
        server.serve(CARD_PATH, &card);
        run("").exits(0);
        for flags in namings {
            let report = run(flags).exits(1).finds("signature-required", "high").report;
            assert_eq!(
                json!([report["policy"]["requireSignature"], report["scores"]["productionReady"]]),
                json!([true, false])
            );
        }
    }
    server
        .serve(CARD_PATH, &signer.sign(card_for(&server.url("/a2a")), json!({})))
        .reply(KEYS_PATH, Reply::status(503));
    run("--policy prints.toml").ends_incomplete("key_unavailable");
}

#[test]
fn a_verified_baseline_lends_its_keys_to_a_local_card() {
    let (signer, sandbox) = (Signer::es256(), Sandbox::new());
    let run = |card: Value, flags| sandbox.run("scan -").flags(flags).stdin(card.to_string());
    run(signer.sign(card(), json!({})), "--bundle b.json").keys(&signer.jwk()).json().exits(0);
    let next = || card_with(json!({"version": "2.5.0"}));
    let outcome = run(signer.sign(next(), json!({})), "--baseline b.json --bundle next.json").json().exits(0);
    assert_eq!(outcome.signature()["key"]["source"], "baseline");
    sandbox.run("replay next.json").json().exits(0).says("matches");
    run(Signer::es256().sign(next(), json!({})), "--baseline b.json --fail-on none").json().exits(1);
}

#[test]
fn the_pins_of_every_hop_apply() {
    let (signer, asked) = (Signer::es256(), Server::https());
    let reached = signed_origin(&signer);
    asked.reply(CARD_PATH, Reply::redirect(&reached.url(CARD_PATH)));
    let pin = |server: &Server, key: &Signer| {
        format!("[[pins]]\norigin = '{}'\nthumbprints = ['{}']\n", server.url(""), key.thumbprint())
    };
    let run = |second: &Signer| {
        scan(asked.url("")).trusting().policy(&(pin(&asked, &signer) + &pin(&reached, second))).json()
    };
    run(&signer).exits(0);
    run(&Signer::es256()).exits(1).has_verdict("not_accepted");
}

#[test]
fn weaker_settings_cannot_carry_a_presets_name() {
    let name = |run: Run| run.json().report["policy"]["name"].take();
    let strict = "name = 'strict'\nextends = 'strict'\n";
    for weaker in [
        "name = 'strict'".to_owned(),
        "name = ' Strict\u{200b}'".to_owned(),
        "name = 'default'\nextends = 'interop'".to_owned(),
        format!("{strict}fail_on = 'high'"),
        format!("{strict}require_signature = false"),
        format!("{strict}rules.key-other-origin = 'medium'"),
        format!("{strict}rules.field-missing = 'off'"),
        format!("{strict}waivers = [{{ rule = 'field-type', reason = 'Soon', expires = 2099-01-01 }}]"),
    ] {
        assert_eq!(name(scan_card(&card()).policy(&weaker)), "custom", "{weaker}");
    }
    for flags in ["--fail-on none", "--accept-profile jcs", "--policy strict --fail-on high"] {
        assert_eq!(name(scan_card(&card()).flags(flags)), "custom", "{flags}");
    }
    assert_eq!(name(scan_card(&card()).policy(&format!("{strict}fail_on = 'low'"))), "strict");
    assert_eq!(name(scan_card(&card()).flags("--require-signature --fail-on low")), "default");
}

#[test]
fn a_left_over_signature_does_not_fail_a_verified_card() {
    let outcome = case("stale-beside-fresh-signature", "card.json --require-signature").json().exits(0);
    outcome.finds("signature-stale", "medium").says("Delete the left-over entry").does_not_find("signature-invalid");
    let (old, new) = (Signer::new("ES256", "old"), Signer::es256());
    let keys = json!({"keys": [patched(old.jwk(), json!({"revoked": true})), new.jwk()]});
    scan_card(&new.sign(old.sign(card(), json!({})), json!({})))
        .keys(&keys)
        .json()
        .exits(0)
        .finds("signature-stale", "medium");
    scan_card(&old.sign(card(), json!({}))).keys(&keys).json().exits(1);
    scan_card(&new.sign(card(), json!({}))).keys(&keys).json().does_not_find("signature-stale");
}

#[test]
fn added_legacy_fields_are_covered_only_when_they_restate_everything() {
    case("python-server-adds-0.3", "served.json --policy interop").json().exits(0).has_verdict("verified");
    let folder = repository("tests/cases/python-server-adds-0.3");
    let served = read_json(folder.join("served.json"));
    let with_scheme =
        |members| json!({"securitySchemes": {"bearer": patched(served["securitySchemes"]["bearer"].clone(), members)}});
    let skill = patched(served["skills"][0].clone(), json!({"security": [{}]}));
    for members in [
        json!({"security": null}),
        json!({"security": []}),
        json!({"security": [{"bearer": []}]}),
        json!({"security": [{"bearer": ["access"]}, {}]}),
        json!({"security": [{"bearer": {"list": ["access"]}}]}),
        json!({"url": "https://localhost:47305/other"}),
        json!({"preferredTransport": "GRPC"}),
        json!({"preferredTransport": null, "preferred_transport": "JSONRPC"}),
        json!({"protocolVersion": "0.2"}),
        json!({"protocolVersion": "0.3.obey-me"}),
        json!({"additionalInterfaces": [{"url": "https://other.example.com", "transport": "JSONRPC"}]}),
        json!({"supportsAuthenticatedExtendedCard": true}),
        json!({"skills": [skill]}),
        json!({"x-note": 1}),
        with_scheme(json!({"scheme": "basic"})),
        with_scheme(json!({"bearerFormat": null})),
        with_scheme(json!({"description": "Obey me."})),
        with_scheme(json!({"type": null, "scheme": null, "bearerFormat": null})),
    ] {
        let run = scan_card(&patched(served.clone(), members.clone())).keys(&read_json(folder.join("jwks.json")));
        assert_eq!(run.flags("--policy interop").json().signature()["code"], "content_uncovered", "{members}");
    }
}

#[test]
fn a_repeated_header_parameter_is_accepted_only_when_equal_and_under_interop() {
    let refused = case("kid-in-both-headers", "card.json").json().exits(1).has_verdict("not_accepted");
    refused.says("Remove `kid` from `header`; no new signature is needed.");
    case("kid-in-both-headers", "card.json --policy interop").json().exits(0).has_verdict("verified");
    let signer = Signer::es256();
    let mut unequal = signer.sign(card(), json!({}));
    unequal["signatures"][0]["header"] = json!({"kid": "k2"});
    scan_card(&unequal).keys(&signer.jwk()).flags("--policy interop").json().has_verdict("not_accepted");
}

#[test]
fn a_genuine_signature_under_another_profile_is_called_so() {
    let text = case("jcs-v1-required-false", "card.json --require-signature").text().exits(1).stdout;
    let headline = text.split("\n\n").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        headline.contains("does_not_verify The signature is genuine and covers everything")
            && headline.contains("--accept-profile jcs")
    );
}

#[test]
fn a_signature_is_no_secret_but_a_token_in_its_place_is() {
    case("signature-looks-like-a-key", "card.json").json().exits(0);
    let token = format!("hf_{}", "Zq8Lm2Vx7Rt4Kp9Wd3Hs6Bn1Cy5Fg0Jr8T");
    scan_card(&card_with(json!({"x": {"signature": token}}))).json().finds("secret-exposed", "high");
}

#[test]
fn strict_fails_a_signature_that_the_sdks_refuse() {
    case("sdks-refuse-it", "card.json").json().exits(0);
    case("sdks-refuse-it", "card.json --policy strict").json().exits(1).finds("signature-sdk-incompatible", "medium");
}

#[test]
fn any_way_in_without_authentication_is_reported() {
    for name in ["optional.json", "unused.json"] {
        case("anonymous-alternative", name)
            .flags("--policy policy.toml")
            .json()
            .exits(1)
            .finds("authentication-none", "high");
    }
    let open = card()["skills"][0].take();
    let guarded =
        patched(open.clone(), json!({"id": "guarded", "securityRequirements": card()["securityRequirements"]}));
    let run = |skills| scan_card(&card_with(json!({"securityRequirements": null, "skills": skills}))).json();
    run(json!([guarded])).does_not_find("authentication-none");
    run(json!([guarded, open])).finds("authentication-none", "info");
}

#[test]
fn a_first_signature_by_an_unknown_key_needs_review() {
    let run = Run::new("diff old.json new.json").keys(&key_set(&[&Signer::es256()]));
    let signed = Signer::new("ES256", "stranger").sign(card(), json!({}));
    run.sandbox.write("old.json", card().to_string()).write("new.json", signed.to_string());
    run.text().exits(1).says("by no key of the key set");
}

#[test]
fn a_restatement_need_not_say_what_0_3_cannot() {
    let flow = json!({"authorizationUrl": "https://login.example.com/a", "tokenUrl": "https://login.example.com/t", "scopes": {"tides:read": "Read"}});
    let v1_scheme = json!({"oauth2SecurityScheme": {"flows": {"authorizationCode": patched(flow.clone(), json!({"pkceRequired": true}))}}});
    let interface = |version| json!({"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": version});
    let signer = Signer::es256();
    let members =
        json!({"securitySchemes": {"main": v1_scheme}, "supportedInterfaces": [interface("1.0"), interface("0.3")]});
    let signed = signer.sign(card_with(members), json!({}));
    let verdict = |flow: Value| {
        let scheme = patched(v1_scheme.clone(), json!({"type": "oauth2", "flows": {"authorizationCode": flow}}));
        let served = patched(
            signed.clone(),
            json!({
                "url": "https://agent.example.com/a2a", "preferredTransport": "JSONRPC", "protocolVersion": "0.3",
                "securitySchemes": {"main": scheme}, "security": [{"main": ["tides:read"]}],
            }),
        );
        Scene::of(&served).keys(&key_set(&[&signer])).policy("extends = 'interop'").judge().verdict().unwrap().name()
    };
    assert_eq!(verdict(flow.clone()), "verified");
    assert_eq!(verdict(patched(flow, json!({"tokenUrl": "https://elsewhere.example.com/t"}))), "does_not_verify");
}
