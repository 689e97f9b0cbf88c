//! Attestations. `interop/` checks them with securesystemslib too.

use crate::support::*;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

fn attested(card: &Value, alg: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("card.json", card.to_string())
        .run("keygen --key k.pem --jwks k.json --alg")
        .args([alg])
        .text()
        .exits(0);
    sandbox.write("a.dsse", sandbox.run("scan card.json --attest k.pem --output json=report.json").text().stdout);
    sandbox
}

fn statement(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&STANDARD.decode(read_json(sandbox.path("a.dsse"))["payload"].as_str().unwrap()).unwrap())
        .unwrap()
}

#[test]
fn the_statement_is_the_report_about_the_cards_digest() {
    for alg in ["ES256", "EdDSA"] {
        let sandbox = attested(&card(), alg);
        let (statement, report) = (statement(&sandbox), read_json(sandbox.path("report.json")));
        assert_eq!(
            (&statement["predicate"], &statement["subject"][0]["digest"]["sha256"]),
            (&report, &report["card"]["sha256"])
        );
        let verified =
            sandbox.run("verify-attestation a.dsse --key k.json --card card.json").json().exits(0).says("authentic");
        assert_eq!(verified.report, report);
    }
}

#[test]
fn an_authentic_failure_is_still_a_failure() {
    attested(&json!({}), "ES256").run("verify-attestation a.dsse --key k.json").json().exits(1).says("is authentic");
}

#[test]
fn another_key_payload_or_card_is_not_verified() {
    let sandbox = attested(&card(), "ES256");
    let (envelope, mut statement) = (read_json(sandbox.path("a.dsse")), statement(&sandbox));
    statement["predicate"]["grade"] = json!("B");
    sandbox.write(
        "payload.dsse",
        patched(envelope.clone(), json!({"payload": STANDARD.encode(statement.to_string())})).to_string(),
    );
    sandbox.write("type.dsse", patched(envelope.clone(), json!({"payloadType": "text/plain"})).to_string());
    sandbox.write("bare.dsse", patched(envelope, json!({"signatures": []})).to_string());
    sandbox.write("other.json", Signer::es256().jwk().to_string());
    for arguments in [
        "payload.dsse --key k.json",
        "type.dsse --key k.json",
        "bare.dsse --key k.json",
        "a.dsse --key other.json",
        "a.dsse --key k.json --card k.json",
    ] {
        assert_eq!(sandbox.run("verify-attestation").flags(arguments).text().exits(1).stdout, "");
    }
    let attester = read_json(sandbox.path("k.json"))["keys"][0].take();
    for mark in [json!({"use": "enc"}), json!({"exp": 1})] {
        sandbox.write("withdrawn.json", patched(attester.clone(), mark).to_string());
        sandbox.run("verify-attestation a.dsse --key withdrawn.json").gets_refused("no usable public key");
    }
    sandbox.run("verify-attestation card.json --key k.json").gets_refused("not a DSSE envelope");
    sandbox.run("verify-attestation a.dsse --key k.pem").gets_refused("public half");
}

#[test]
fn the_envelope_can_go_to_a_file_and_needs_a_card() {
    let sandbox = attested(&card(), "ES256");
    sandbox.run("scan card.json --attest k.pem --attestation b.dsse").json().exits(0);
    sandbox.run("verify-attestation b.dsse --key k.json").text().exits(0);
    sandbox.run("scan absent.json --attest k.pem").json().exits(3).says("no attestation");
    sandbox.run("scan card.json --attest k.pem --attestation k.pem").gets_refused("overwritten");
    sandbox.write("chain.pem", authority_pem() + &sandbox.read("k.pem"));
    sandbox.run("scan card.json --bundle chain.pem").gets_refused("holds a private key");
}

/// It has a bundle as its second subject, and both signatures of an RSA key.
#[test]
fn a_stored_attestation_still_verifies() {
    let [envelope, key] = ["dsse", "pem"].map(|kind| repository(&format!("tests/stored/attestation-v1.{kind}")));
    let run = Run::new("verify-attestation").args([envelope, "--key".into(), key, "--card".into()]);
    run.args([repository("testvectors/example/card.json")]).json().exits(0).has_verdict("verified");
}
