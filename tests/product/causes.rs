//! A finding names the true cause, and each SDK's row says what that SDK does.

use crate::support::*;

const HEADER: &str = r#"{"alg":"ES256","kid":"k1","typ":"JOSE"}"#;

fn accented() -> Value {
    card_with(json!({"description": "Marées & <courants> = l'eau"}))
}

#[track_caller]
fn is_explained(signer: &Signer, mut card: Value, entry: Value, cause: &str) {
    card["signatures"] = json!([entry]);
    let outcome = scan_card(&card).keys(&key_set(&[signer])).flags("--policy interop").json();
    outcome.exits(1).has_verdict("does_not_verify").says(cause).never_says("changed after signing");
}

#[test]
fn a_writers_habits_are_named_and_never_accepted() {
    let (signer, card) = (Signer::es256(), patched(accented(), json!({"x-note": "kept by no SDK"})));
    let sorted = String::from_utf8(a2a_evidence_core::json::parse(&card.to_string()).unwrap().to_jcs()).unwrap();
    let escaped = |characters: &str, has_capitals: bool| {
        let escape = |c| if has_capitals { format!("\\u{:04X}", c as u32) } else { format!("\\u{:04x}", c as u32) };
        String::from_iter(sorted.chars().map(|c| if characters.contains(c) { escape(c) } else { c.to_string() }))
    };
    let payloads = [
        (escaped("é", false), "Python's `json.dumps`"),
        (escaped("é", false).replace("\":", "\": ").replace(",\"", ", \"").replace(",{", ", {"), "put spaces"),
        (escaped("<>&", false), "Go's `json.Marshal`"),
        (escaped("<>&='", false), "Gson"),
        (escaped("é", false).replace('/', "\\/"), "PHP"),
        (escaped("é<>&'+?", true).replace("\\u003F", "?"), ".NET"),
        (format!("{card:#}\n"), "indented"),
        (format!("{sorted}\n"), "line break"),
        (sorted.replace("\"skills\":", "\"signatures\":[],\"skills\":"), "kept"),
    ];
    for (payload, cause) in payloads {
        is_explained(&signer, card.clone(), signer.entry_over(HEADER, payload.as_bytes()), cause);
    }
}

#[test]
fn a_field_that_was_signed_empty_and_dropped_is_named() {
    let (signer, signed) = (Signer::es256(), card_with(json!({"description": "", "defaultInputModes": []})));
    let served = card_with(json!({"description": null, "defaultInputModes": null}));
    is_explained(&signer, served, signer.entry(HEADER, &signed), "required fields that were empty");
}

#[test]
fn the_in_memory_form_is_not_blamed_on_a_proxy() {
    let scheme = |form: Value| card_with(json!({"securitySchemes": {"main": form}}));
    let (signer, wire) = (Signer::es256(), scheme(json!({"httpAuthSecurityScheme": {"scheme": "bearer"}})));
    let served = scheme(
        json!({"scheme": {"$case": "httpAuthSecurityScheme", "value": {"scheme": "bearer", "description": ""}}}),
    );
    is_explained(&signer, served, signer.entry(HEADER, &wire), "in-memory form was served");
}

#[test]
fn a_changed_card_is_still_said_to_have_changed() {
    let signer = Signer::es256();
    let tampered = patched(signer.sign(accented(), json!({})), json!({"name": "Another"}));
    scan_card(&tampered).keys(&key_set(&[&signer])).json().says("changed after signing");
}

#[test]
fn the_key_that_really_signed_is_named() {
    let (current, archived) = (Signer::es256(), Signer::new("ES256", "k1-archived"));
    let signed = archived.sign(card(), json!({"kid": "k1"}));
    scan_card(&signed)
        .keys(&key_set(&[&current, &archived]))
        .json()
        .has_verdict("does_not_verify")
        .says("`k1-archived`");
}

#[test]
fn only_a_lone_supplied_key_answers_to_any_kid() {
    let (signer, other) = (Signer::es256(), Signer::new("ES256", "k2"));
    let (signed, nameless) = (signer.sign(card(), json!({})), patched(signer.jwk(), json!({"kid": null})));
    scan_card(&signed).keys(&nameless).json().has_verdict("verified");
    scan_card(&signed).keys(&json!({"keys": [nameless, other.jwk()]})).json().has_verdict("key_unavailable");
    let origin = Server::https();
    origin.serve(CARD_PATH, &signed).serve(KEYS_PATH, &json!({"keys": [nameless]}));
    scan(origin.url("")).trusting().json().has_verdict("key_unavailable");
}

#[test]
fn each_refusal_has_a_fix_of_its_own() {
    let signer = Signer::es256();
    let headers = [
        json!({"alg": "HS256"}),
        json!({"kid": null}),
        json!({"crit": ["x"]}),
        json!({"jku": "http://agent.example.com/k"}),
    ];
    let cards =
        headers.into_iter().map(|header| signer.sign(card(), header)).chain([card_with(json!({"signatures": [{}]}))]);
    let fixes: std::collections::HashSet<String> =
        cards.map(|card| scan_card(&card).json().finding("signature-not-accepted")["fix"].to_string()).collect();
    assert_eq!(fixes.len(), 5);
}

#[test]
fn what_is_no_card_gets_one_finding() {
    let documents = [
        (json!({"agentCard": card(), "attestations": {}}), "Sigstore"),
        (json!({"jsonrpc": "2.0", "id": 1, "result": card()}), "inside `result`"),
        (json!({"data": {"card": card()}}), "inside `card`"),
        (json!({"jsonrpc": "2.0", "error": {"code": -32601}}), "an error message"),
        (json!({"openapi": "3.1.0", "paths": {}}), "OpenAPI"),
        (json!({"name": "a-package", "main": "index.js", "dependencies": {}}), "not a card"),
    ];
    for (document, cause) in documents {
        assert_eq!(scan_card(&document).json().exits(1).says(cause).rules(), ["card-other-document"]);
    }
}

#[test]
fn advice_fits_the_card() {
    let schemes = json!({"sso": {"openIdConnectUrl": "https://id.example.com/"}, "main": {"apiKey": {"location": "header", "name": "K"}}});
    scan_card(&card_with(json!({"securitySchemes": schemes})))
        .json()
        .says("`openIdConnectSecurityScheme`")
        .says("`apiKeySecurityScheme`");
    scan_card(&card_with(json!({"securityRequirements": [{"schemes": {"main": ["read"]}}]})))
        .json()
        .exits(1)
        .says("Go SDK");
    scan_card(&card_for("https://agent.example.com:8443/a2a"))
        .flags("--url https://agent.example.com --offline")
        .json()
        .finds("endpoint-other-host", "low");
}

#[test]
fn each_client_has_its_row() {
    let rows = |card: &Value, signers: &[&Signer]| {
        let report = scan_card(card).keys(&key_set(signers)).json().report;
        Vec::from_iter(
            report["clients"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| json!([row["client"], row["card"], row["signature"], row["pointers"][0]])),
        )
    };
    let (signer, sdk) = (Signer::es256(), Signer::new("ES256", "sdk"));
    let expected = [
        json!(["python-1", "reads", null, null]),
        json!(["python-0.3", "reads", null, null]),
        json!(["js-1", "misreads", null, "/supportedInterfaces"]),
    ];
    assert_eq!(rows(&legacy_card(), &[&signer]), expected);

    let custom = signer.sign(card_with(json!({"x-price": 1})), json!({}));
    assert_eq!(rows(&custom, &[&signer])[0], json!(["python-1", "reads", "refuses", "/x-price"]));
    let twice = sdk.sign_as(custom, &card(), json!({}));
    assert_eq!(rows(&twice, &[&signer, &sdk])[0], json!(["python-1", "reads", "accepts", null]));
    assert_eq!(rows(&twice, &[&signer])[2], json!(["js-1", "reads", null, null]));
    let sandbox = Sandbox::new();
    sandbox.write("card.json", twice.to_string()).run("keygen --key k.pem --jwks k.json").text();
    sandbox.run("sign card.json --key k.pem").text().exits(0).says("rests on the other keys").never_says("will refuse");
}
