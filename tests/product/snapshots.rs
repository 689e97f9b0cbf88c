//! What users read, in every format. `INSTA_UPDATE=always cargo test snapshots` accepts a change.

use crate::support::*;

const FORMATS: [&str; 7] = ["text", "json", "jsonl", "sarif", "junit", "markdown", "html"];

/// A verified card, one with faults, and their key.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["card.json", "jwks.json"] {
        sandbox.write(file, std::fs::read(repository(&format!("testvectors/example/{file}"))).unwrap());
    }
    let edited = sandbox.read("card.json").replacen("\"url\": \"https://agent", "\"url\": \"http://agent", 1);
    sandbox.write("edited.json", edited.replacen("\"description\"", "\"descripton\"", 1));
    sandbox
}

#[track_caller]
fn snapshot(name: &str, line: &str) {
    let outcome = sandbox().run(line).text();
    let version = env!("CARGO_PKG_VERSION").replace('.', r"\.");
    let filters = vec![
        (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ?|\d+ \w+ \d{4}, \d\d:\d\d UTC", "[time]"),
        (&version, "[release]"),
        (r#""(list|setup)":"[0-9a-f]{16}""#, r#""$1":"[digest]""#),
        (r"(?s)<style>.*</style>", "<style>[style]</style>"),
    ];
    insta::with_settings!({ filters => filters, description => line, omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, format!("exit {}\n{}{}", outcome.code, outcome.stdout, outcome.stderr));
    });
}

#[test]
fn a_failing_card() {
    for format in FORMATS {
        snapshot(&format!("fail-{format}"), &format!("scan edited.json --jwks jwks.json --format {format}"));
    }
}

#[test]
fn a_passing_and_an_incomplete_inspection() {
    for format in ["text", "markdown"] {
        snapshot(&format!("pass-{format}"), &format!("scan card.json --jwks jwks.json --format {format}"));
        snapshot(&format!("incomplete-{format}"), &format!("scan agent.example.com --offline --format {format}"));
    }
}

/// JSON Lines come in no fixed order.
#[test]
fn a_fleet() {
    for format in FORMATS.iter().filter(|format| **format != "jsonl") {
        snapshot(&format!("fleet-{format}"), &format!("scan card.json absent.json --jwks jwks.json --format {format}"));
    }
}

#[test]
fn a_comparison() {
    for format in ["text", "json", "markdown"] {
        snapshot(&format!("diff-{format}"), &format!("diff card.json edited.json --jwks jwks.json --format {format}"));
    }
}

#[test]
fn a_rule_and_a_refusal() {
    snapshot("explain", "explain key-unavailable");
    snapshot("refusal", "replay card.json");
}
