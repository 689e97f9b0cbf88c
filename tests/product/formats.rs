//! Every output format says the same, and keeps card text as text.

use crate::support::*;

pub const FORMATS: [&str; 7] = ["text", "json", "jsonl", "sarif", "junit", "markdown", "html"];

const HOSTILE: &str =
    "<img src=x>`</code>]]>[a](https://x.example) @all\u{1b}[2J\u{9b}\u{202e}\u{ffff}\n::error::x ##[error]x";
const WAIVER: &str = "waivers = [{ rule = \"field-type\", reason = \"<b>soon</b>\", expires = 2099-01-01 }]";

fn hostile_card() -> Value {
    let wrapping = " ::error::x".repeat(8);
    card_with(
        json!({"name": HOSTILE, HOSTILE: 1, "defaultInputModes": [HOSTILE, wrapping], "version": 1, "skills": null}),
    )
}

/// A passing, a failing and two incomplete scans, then a fleet, an empty shard, and a merge that lacks a shard.
pub fn sample_documents(format: &str) -> Vec<String> {
    let server = signed_origin(&Signer::es256());
    server.reply(KEYS_PATH, Reply::status(503));
    let sandbox = Sandbox::new();
    sandbox.write("my cards/é.json", hostile_card().to_string());
    let whole =
        sandbox.write("good.json", card().to_string()).run("scan good.json good.json --format jsonl").text().stdout;
    sandbox.write("part.jsonl", whole.lines().next().unwrap());
    let runs = [
        (scan_card(&card()), 0),
        (sandbox.run("scan").args(["my cards/é.json"]).policy(WAIVER), 1),
        (scan(server.url("/absent.json?a=b")).trusting(), 3),
        (scan(server.url("")).flags("--require-signature").trusting(), 3),
        (sandbox.run("scan good.json absent.json").args(["my cards"]), 1),
        (sandbox.run("scan good.json --shard 1/1000"), 0),
        (sandbox.run("merge part.jsonl"), 3),
    ];
    runs.map(|(run, code)| run.args(["--format", format]).text().exits(code).stdout).into()
}

fn hostile(format: &str) -> String {
    scan_card(&hostile_card()).policy(WAIVER).args(["--format", format]).text().exits(1).stdout
}

#[test]
fn exit_codes_are_the_same_in_every_format() {
    for format in FORMATS {
        assert!(sample_documents(format).iter().all(|document| document.ends_with('\n') || format == "jsonl"));
    }
}

#[test]
fn no_format_passes_on_control_characters_or_log_commands() {
    for format in FORMATS {
        let output = hostile(format) + &sample_documents(format)[4];
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}']) && !output.contains("##["), "{format}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::")), "{format}");
    }
    assert_eq!(scan_card(&hostile_card()).json().report["card"]["name"], HOSTILE);
}

#[test]
fn html_and_markdown_gain_no_markup_from_a_card() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let html = hostile("html");
    assert!(
        !html.contains("<img") && !html.contains("<b>soon") && !html.contains("<script") && html.contains("&#60;img")
    );
    for event in Parser::new_ext(&hostile("markdown"), Options::all()) {
        match event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::InlineHtml(_) => panic!("{event:?}"),
            Event::Html(text) | Event::Text(text) => assert!(!text.contains("img") && !text.contains("@all"), "{text}"),
            _ => {}
        }
    }
}

#[test]
fn secrets_are_masked_everywhere_even_beside_other_findings() {
    let body = "Zq8Lm2Vx7Rt4Kp9Wd3Hs6Bn1Cy5Fg0Jr8Ta2";
    let token = format!("ghp_{body}");
    let cards = [
        card_with(json!({"name": token})).to_string(),
        card_with(json!({"defaultInputModes": ["text", token, "text"]})).to_string(),
        card_with(json!({token.clone(): {"a": 1}})).to_string(),
        card_with(json!({"x": {"clientSecret": body}, "y": body, "z": 1})).to_string(),
        card_with(json!({"x": token})).to_string().replace("ghp_", "gh\\u0070_"),
        card_with(json!({"x": {"kty": "EC", "d": body}})).to_string(),
        card_for(&format!("http://me:{body}@agent.example.com/")).to_string(),
        card_with(json!({format!("https://me:{body}~x@example.com/?sig={body}"): 1})).to_string(),
        card_for(&format!("agent.example.com/a2a?api_key={body}")).to_string(),
        format!("{{\"a\": \"Basic {body}\",}}"),
        format!("{{\"password\": \"{body}\" oops}}"),
    ];
    for (card, format) in cards.iter().flat_map(|card| FORMATS.map(|format| (card, format))) {
        scan("-")
            .stdin(card.clone())
            .args(["--format", format])
            .text()
            .exits(1)
            .never_says(&body[..6])
            .never_says(&body[30..]);
    }
}

#[test]
fn text_leads_with_the_decision_and_fits_80_columns() {
    let output = scan_card(&card_for("http://agent.example.com/a2a")).text().exits(1).stdout;
    let order = [
        "FAIL",
        "unsigned",
        "high endpoint-plain-http",
        "│ \"url\": \"http://agent",
        "Fix:",
        "SHA-256",
        "Policy",
        "Tool",
    ];
    assert!(order.map(|part| output.find(part).unwrap()).is_sorted(), "{output}");
    let minified =
        scan("-").stdin(card_with(json!({"name": ["潮".repeat(90)], "version": 1})).to_string()).text().stdout;
    assert!(
        output.lines().chain(minified.lines()).all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
        "{minified}"
    );
}

#[test]
fn colour_is_for_terminals_and_never_for_files() {
    let run = scan_card(&card()).flags("--output text=report.txt").env("CLICOLOR_FORCE", "1");
    let sandbox = run.sandbox.clone();
    run.text().says("\u{1b}[");
    assert!(!sandbox.read("report.txt").contains('\u{1b}'));
    scan_card(&card()).text().never_says("\u{1b}");
}

#[test]
fn sarif_has_regions_and_fingerprints_that_survive_reformatting() {
    let results = |text: String| {
        let output = scan("-").stdin(text).policy(WAIVER).flags("--format sarif").text().stdout;
        serde_json::from_str::<Value>(&output).unwrap()["runs"][0]["results"].as_array().unwrap().clone()
    };
    let fingerprints = |results: &[Value]| -> std::collections::BTreeSet<String> {
        results.iter().map(|result| result["partialFingerprints"].to_string()).collect()
    };
    let (minified, indented) = (results(hostile_card().to_string()), results(format!("{:#}", hostile_card())));
    assert_eq!(fingerprints(&minified), fingerprints(&indented));
    assert_eq!(fingerprints(&minified).len(), minified.len());
    assert!(
        indented
            .iter()
            .any(|result| result["locations"][0]["physicalLocation"]["region"]["startLine"].as_u64() > Some(1))
    );
}

#[test]
fn junit_fails_with_the_gate_and_passes_only_rules_that_ran() {
    let results: Vec<_> = sample_documents("junit")[..4]
        .iter()
        .map(|xml| {
            let document = roxmltree::Document::parse(xml).unwrap();
            let result = |rule| {
                let case = document
                    .descendants()
                    .find(|node| node.has_tag_name("testcase") && node.attribute("name") == Some(rule));
                case.unwrap().first_element_child().map_or("passed", |child| child.tag_name().name()).to_owned()
            };
            ["inspection-complete", "field-missing", "content-type", "signature-required"].map(result).join(" ")
        })
        .collect();
    let expected = [
        "passed passed skipped skipped",
        "passed failure skipped skipped",
        "error skipped skipped skipped",
        "error passed passed skipped",
    ];
    assert_eq!(results, expected);
}
