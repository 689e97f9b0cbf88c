//! `keygen` and `sign`. `interop/` checks the forecasts against the SDKs themselves.

use crate::support::*;
use josekit::jwk::KeyPair;
use josekit::jwk::alg::ec::{EcCurve, EcKeyPair};
use josekit::jwk::alg::ed::{EdCurve, EdKeyPair};
use josekit::jwk::alg::rsa::RsaKeyPair;
use josekit::jws;

fn with_key() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("keygen --key k.pem --jwks k.json").text().exits(0);
    sandbox
}

fn sign(sandbox: &Sandbox, card: &Value, flags: &str) -> (Value, String) {
    let outcome = sandbox.run("sign -").flags(flags).stdin(card.to_string()).text().exits(0);
    (serde_json::from_str(&outcome.stdout).unwrap(), outcome.stderr)
}

#[test]
fn signed_cards_verify_here_in_josekit_and_in_jsonwebtoken() {
    let (p384, rsa) = (EcKeyPair::generate(EcCurve::P384).unwrap(), RsaKeyPair::generate(2048).unwrap());
    for (alg, openssl_key) in [
        ("ES256", None),
        ("EdDSA", None),
        ("ES384", Some(p384.to_pem_private_key())),
        ("ES384", Some(p384.to_traditional_pem_private_key())),
        ("EdDSA", Some(EdKeyPair::generate(EdCurve::Ed25519).unwrap().to_pem_private_key())),
        ("RS256", Some(rsa.to_pem_private_key())),
        ("RS256", Some(rsa.to_traditional_pem_private_key())),
    ] {
        let sandbox = Sandbox::new();
        let keygen = sandbox.run("keygen --key k.pem --jwks k.json");
        openssl_key.iter().for_each(|pem| _ = sandbox.write("k.pem", pem));
        if openssl_key.is_some() { keygen.flags("--existing-key") } else { keygen.args(["--alg", alg]) }
            .text()
            .exits(0);
        let (signed, keys) = (sign(&sandbox, &card(), "--key k.pem").0, read_json(sandbox.path("k.json")));
        let outcome = scan_card(&signed).keys(&keys).json().has_verdict("verified");
        assert_eq!(
            (&outcome.signature()["alg"], &outcome.signature()["kid"]),
            (&json!(alg), &outcome.signature()["key"]["thumbprint"])
        );

        let entry = |name: &str| signed["signatures"][0][name].as_str().unwrap();
        let input = format!("{}.{}", entry("protected"), base64url(serde_json_canonicalizer::to_vec(&card()).unwrap()));
        let jwk = josekit::jwk::Jwk::from_bytes(keys["keys"][0].to_string()).unwrap();
        let verifier: Box<dyn jws::JwsVerifier> = match alg {
            "ES256" => Box::new(jws::ES256.verifier_from_jwk(&jwk).unwrap()),
            "ES384" => Box::new(jws::ES384.verifier_from_jwk(&jwk).unwrap()),
            "RS256" => Box::new(jws::RS256.verifier_from_jwk(&jwk).unwrap()),
            _ => Box::new(jws::EdDSA.verifier_from_jwk(&jwk).unwrap()),
        };
        jws::deserialize_compact(format!("{input}.{}", entry("signature")), &*verifier).unwrap();
        let key =
            jsonwebtoken::DecodingKey::from_jwk(&serde_json::from_value(keys["keys"][0].clone()).unwrap()).unwrap();
        assert!(
            jsonwebtoken::crypto::verify(entry("signature"), input.as_bytes(), &key, alg.parse().unwrap()).unwrap()
        );
    }
}

#[test]
fn keygen_keeps_the_key_private_and_overwrites_nothing() {
    let sandbox = with_key();
    let (key, set) = (sandbox.read("k.pem"), sandbox.read("k.json"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&sandbox.path("k.pem").metadata().unwrap()) & 0o777, 0o600);
    sandbox.write("broken.json", "{");
    for (line, cause) in [
        ("--key k.pem --jwks new.json", "never overwritten"),
        ("--key new.pem --jwks k.json", "--append"),
        ("--key new.pem --jwks new.pem", "two outputs"),
        ("--key new.pem --jwks absent/new.json", "folder"),
        ("--key new.pem --jwks broken.json --append", "not valid JSON"),
        ("--key k.pem --jwks k.json --append --existing-key", "already has"),
    ] {
        sandbox.run("keygen").flags(line).gets_refused(cause);
    }
    assert_eq!(
        (sandbox.read("k.pem"), sandbox.read("k.json"), sandbox.path("").read_dir().unwrap().count()),
        (key, set, 3)
    );
}

#[test]
fn rotation_keeps_the_other_key_and_its_signature() {
    let sandbox = with_key();
    sandbox.write("k.json", patched(read_json(sandbox.path("k.json")), json!({"issuer": "us"})).to_string());
    sandbox.run("keygen --key new.pem --jwks k.json --append --alg EdDSA --kid new").text().exits(0);
    let (by_old, _) = sign(&sandbox, &card(), "--key k.pem");
    let (by_both, notes) = sign(&sandbox, &by_old, "--key new.pem --kid new");
    let keys = read_json(sandbox.path("k.json"));
    let signatures = &scan_card(&by_both).keys(&keys).json().report["signature"]["signatures"];
    assert_eq!(
        json!([signatures[0]["verdict"], signatures[1]["verdict"], keys["issuer"]]),
        json!(["verified", "verified", "us"])
    );
    assert!(notes.contains("kept: 1"));
}

#[test]
fn signing_again_replaces_our_own_signature() {
    let sandbox = with_key();
    let count = |card: &Value, flags| sign(&sandbox, card, flags).0["signatures"].as_array().unwrap().len();
    let (named, _) = sign(&sandbox, &card(), "--key k.pem --kid first");
    assert_eq!(count(&named, "--key k.pem"), 1);
    assert_eq!(count(&patched(named, json!({"version": "3"})), "--key k.pem --kid first"), 1);
}

#[test]
fn only_the_signatures_member_changes() {
    let sandbox = with_key();
    let text = "{\r\n\t\"skills\": [],\r\n\t\"x\": [1.50, 123456789012345678901234567890, \"\\u00e9\"],\r\n\t\"capabilities\": {}";
    sandbox.write("card.json", format!("\u{feff}{text}\r\n}}\r\n"));
    sandbox.run("sign card.json --key k.pem --out card.json").text().exits(0).says("fails the default policy");
    assert!(sandbox.read("card.json").starts_with(&format!("{text},\r\n\t\"signatures\": [")));
    sandbox.run("scan card.json --jwks k.json").json().has_verdict("verified");
}

#[test]
fn the_publisher_is_told_what_sdks_will_do_and_gets_one_signature() {
    let sandbox = with_key();
    assert_eq!(sign(&sandbox, &card(), "--key k.pem").1.matches("will accept").count(), 2);
    let (signed, notes) = sign(
        &sandbox,
        &card_with(json!({"securityRequirements": [{"schemes": {"main": {"list": []}}}]})),
        "--key k.pem",
    );
    assert!(
        !notes.contains("will accept") && notes.contains("`/securityRequirements`") && notes.contains("--for-sdks"),
        "{notes}"
    );
    let stripped = patched(signed, json!({"securityRequirements": null}));
    scan_card(&stripped)
        .keys(&read_json(sandbox.path("k.json")))
        .flags("--policy interop")
        .json()
        .has_verdict("does_not_verify");
    assert!(sign(&sandbox, &legacy_card(), "--key k.pem").1.contains("under jcs"));
}

#[test]
fn bad_keys_and_cards_are_refused_without_showing_the_key() {
    let sandbox = with_key();
    let pem = sandbox.read("k.pem");
    let secret = pem.lines().nth(1).unwrap();
    sandbox
        .write("card.json", card().to_string())
        .write("encrypted.pem", pem.replace("PRIVATE", "ENCRYPTED PRIVATE"))
        .write("cut.pem", &pem[..100]);
    sandbox.write("p521.pem", EcKeyPair::generate(EcCurve::P521).unwrap().to_pem_private_key());
    sandbox.write("short.pem", RsaKeyPair::generate(1024).unwrap().to_pem_private_key());
    sandbox.write("odd.json", card_with(json!({"signatures": [null]})).to_string());
    sandbox.write("full.json", card_with(json!({"signatures": vec![json!({}); 8]})).to_string());
    for (line, cause) in [
        ("card.json --key encrypted.pem", "encrypted"),
        ("card.json --key cut.pem", "damaged"),
        ("card.json --key k.json", "public key"),
        ("card.json --key p521.pem", "P-256"),
        ("card.json --key short.pem", "2048"),
        ("card.json --key k.pem --jku http://example.com/keys", "not HTTPS"),
        ("card.json --key k.pem --out k.pem", "overwritten"),
        ("k.pem --key k.pem", "not valid JSON"),
        ("k.json --key k.pem", "not an Agent Card"),
        ("odd.json --key k.pem", "not a JWS"),
        ("full.json --key k.pem", "more than 8"),
    ] {
        sandbox.run("sign").flags(line).gets_refused(cause).never_says(secret);
    }
    sandbox.run("sign card.json").args([format!("--key={pem}")]).gets_refused("path").never_says(secret);
    sandbox.run("sign card.json --key").args([&pem]).gets_refused("path").never_says(secret);
    sandbox.run("scan k.pem").text().exits(1).never_says(secret);
    assert_eq!(sandbox.read("k.pem"), pem);
}
