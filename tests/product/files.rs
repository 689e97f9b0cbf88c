//! Files as people save them.

use crate::support::*;

fn savings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.replace('\n', "\r\n").into_bytes(),
    ]
}

#[test]
fn cards_keys_and_policies_survive_any_editor() {
    let signer = Signer::es256();
    let signed = format!("{:#}\n", signer.sign(card_with(json!({"name": "Marée 🌊", "x-extra": 1})), json!({})));
    let keys = format!("{:#}\n", key_set(&[&signer]));
    let policy = "# Équipe\nrequire_signature = true\n\n[rules]\nfield-unknown = \"low\"\n";
    let run = |card: &[u8], keys: &[u8], policy: &[u8]| {
        let sandbox = Sandbox::new();
        sandbox.write("mes cartes/marée.json", card).write("clés.json", keys).write("règles.toml", policy);
        let report = sandbox
            .run("scan --jwks clés.json --policy règles.toml")
            .args(["mes cartes/marée.json"])
            .json()
            .exits(0)
            .report;
        json!([report["signature"], report["findings"], report["policy"], report["card"]["canonicalSha256"]])
    };
    let clean = run(signed.as_bytes(), keys.as_bytes(), policy.as_bytes());
    for ((card, keys), policy) in savings(&signed).iter().zip(savings(&keys)).zip(savings(policy)) {
        assert_eq!(run(card, &keys, &policy), clean);
    }
}

#[test]
fn broken_files_fail_at_any_threshold_with_their_cause_and_place() {
    let utf16_without_mark: Vec<u8> = "{\"a\": 1}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, rule, cause, line) in [
        (&b""[..], "json-invalid", "empty", 1),
        (b"{\n\"name\": \"Mar\xe9e\"}", "json-invalid", "not UTF-8", 2),
        (&utf16_without_mark, "json-invalid", "UTF-16", 1),
        (b"{\n// note\n}", "json-invalid", "no comments", 2),
        (b"{\"a\": 1,\n}", "json-invalid", "trailing comma", 2),
        (b"{'a': 1}", "json-invalid", "double quotes", 1),
        (b"{\"a\": [1,", "json-invalid", "ends too early", 1),
        (b"{}\n{}", "json-invalid", "trailing characters", 2),
        (br#"{"a": "\ud800"}"#, "json-invalid", "escape", 1),
        (br#"{"a": 1e400}"#, "json-invalid", "out of range", 1),
        (b"{\"a\": {\"b\": 1,\n\n\"b\": 1}}", "json-duplicate-member", "`b`", 3),
        (b"[{}]", "card-not-an-object", "an array", 1),
    ] {
        let outcome =
            scan("-").stdin(bytes).flags("--fail-on none").json().exits(1).says(cause).finds(rule, "critical");
        assert_eq!(outcome.finding(rule)["line"], line, "{cause}");
    }
    scan_card(&card())
        .json()
        .does_not_find("json-invalid")
        .does_not_find("json-duplicate-member")
        .does_not_find("card-not-an-object");
}

#[test]
fn a_missing_file_is_incomplete_and_still_reported() {
    let run = scan("absent.json").flags("--output json=report.json");
    let sandbox = run.sandbox.clone();
    run.text().exits(3).says("no such file");
    assert_eq!(read_json(sandbox.path("report.json"))["incomplete"]["reason"], "unreadable");
}

#[test]
fn an_absent_field_has_its_own_pointer_and_its_parents_place() {
    let text = "{\"provider\":\n   {\"url\": \"https://example.com\"},\n".to_owned() + &card().to_string()[1..];
    let outcome = scan("-").stdin(text).json().exits(1);
    let finding = outcome.finding("field-missing");
    assert_eq!(
        json!([finding["pointer"], finding["line"], finding["column"]]),
        json!(["/provider/organization", 2, 4])
    );
}
