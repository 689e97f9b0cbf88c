//! Other people's test data, which is not in this repository. `docs/development.md` lists the sets.

use crate::formats::sample_documents;
use crate::support::*;
use crate::vectors::{check_suite, payload, strings};
use a2a_evidence_core::json;
use a2a_evidence_core::report::Profile;
use a2a_evidence_core::signature::{Algorithm, PublicKey};
use base64::Engine;
use std::path::PathBuf;

fn vectors(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("A2A_VECTORS").expect("A2A_VECTORS must name the folder of outside vectors"))
        .join(path)
}

fn json_files(folder: PathBuf) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
}

/// The vectors in a set's subfolders.
fn cases(set: &str) -> Vec<Value> {
    let folders = std::fs::read_dir(vectors(set)).unwrap().map(|entry| entry.unwrap().path());
    folders.filter(|path| path.is_dir()).flat_map(json_files).map(read_json).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn sdk() {
    check_suite(&vectors("sdk"));
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn a2a_card_sign() {
    const OUR_READINGS: [&str; 4] =
        ["rule-1-as-written", "rule-1-served-scope", "unknown-retain", "dual-name-tolerate"];
    let (keys, cases) = (read_json(vectors("a2a-card-sign-v01/testkey_jwks.json")), cases("a2a-card-sign-v01"));
    assert!(cases.len() >= 26);
    for case in cases {
        let lists = |name: &str| OUR_READINGS.iter().any(|reading| strings(&case[name]).contains(reading));
        assert_ne!(lists("accept_under"), lists("reject_under"), "{}", case["id"]);
        let outcome = scan_card(&case["served_card"]).keys(&keys).json();
        assert_eq!(outcome.report["signature"]["verdict"] == "verified", lists("accept_under"), "{}", case["id"]);
        if case["id"] == "S4-001" {
            outcome.finds("field-spelled-twice", "high");
        }
    }
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn a2a_jcs() {
    let cases = cases("a2a-jcs-v01");
    assert!(cases.len() >= 57);
    for case in cases {
        let excludes_signatures = case["clause"] == "a2a-spec-8.4.1-rule-3";
        let canonical = |text: &str| match excludes_signatures {
            true => payload(text.as_bytes(), Profile::Jcs),
            false => json::parse(text).ok().map(|value| value.to_jcs()),
        };
        let input = case["input_raw"].as_str().map_or_else(|| case["input"].to_string(), str::to_owned);
        match (case["disposition"].as_str().unwrap(), canonical(&input)) {
            ("MUST-ACCEPT", Some(bytes)) => {
                assert_eq!(hex(&bytes), case["expected"]["canonical_utf8_hex"], "{}", case["id"])
            }
            // These inputs are candidate payloads that still hold `signatures`.
            ("MUST-REJECT", Some(bytes)) if excludes_signatures => assert_ne!(bytes, input.as_bytes()),
            ("MUST-REJECT", None) => {}
            _ => panic!("{} has the wrong result", case["id"]),
        }
    }
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn rfc8785() {
    let inputs = json_files(vectors("rfc8785/input"));
    assert!(inputs.len() >= 6);
    for input in inputs {
        let expected = std::fs::read(vectors("rfc8785/output").join(input.file_name().unwrap())).unwrap();
        assert_eq!(json::parse(&std::fs::read_to_string(&input).unwrap()).unwrap().to_jcs(), expected, "{input:?}");
    }
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn rfc7520() {
    let examples: Vec<Value> = cases("rfc7520").into_iter().filter(|case| case["signing"].is_object()).collect();
    assert!(examples.len() >= 4);
    for example in examples {
        let key = PublicKey::from_jwk(&json::parse(&example["input"]["key"].to_string()).unwrap()).unwrap();
        let algorithm = Algorithm::from_name(example["input"]["alg"].as_str().unwrap()).unwrap();
        let input = example["signing"]["sig-input"].as_str().unwrap().as_bytes();
        let signature = base64::engine::general_purpose::URL_SAFE_NO_PAD
            .decode(example["signing"]["sig"].as_str().unwrap())
            .unwrap();
        assert!(
            key.verifies(algorithm, input, &signature) && !key.verifies(algorithm, &input[1..], &signature),
            "{algorithm}"
        );
    }
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn real_cards() {
    let table = std::fs::read_to_string(vectors("real-cards/expected.tsv")).unwrap();
    assert!(table.lines().count() > 100);
    for row in table.lines().skip(1) {
        let columns: Vec<&str> = row.split('\t').collect();
        let card = vectors("real-cards").join(columns[0]);
        let outcome = Run::new("scan --offline").args([&card]).json();
        assert!(columns[1] == "-" || outcome.report["decision"] == columns[1], "{row}");
        if card.with_extension("jwks.json").exists() {
            Run::new("scan")
                .args([&card])
                .keys(&read_json(card.with_extension("jwks.json")))
                .json()
                .has_verdict("verified");
        }
    }
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn sarif_schema() {
    let schema = read_json(vectors("sarif-2.1.0/sarif-schema-2.1.0.json"));
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    for document in sample_documents("sarif") {
        validator.validate(&serde_json::from_str(&document).unwrap()).unwrap();
    }
}

#[test]
#[ignore = "needs A2A_VECTORS and xmllint"]
fn junit_schema() {
    let sandbox = Sandbox::new();
    for document in sample_documents("junit") {
        sandbox.write("report.xml", document);
        let mut xmllint = std::process::Command::new("xmllint");
        let output = xmllint
            .args(["--noout", "--schema"])
            .args([vectors("junit/JUnit.xsd"), sandbox.path("report.xml")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
