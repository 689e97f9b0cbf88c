//! What is fuzzed, and what must hold for any input. The tests run these on `fuzz/cases`.

use a2a_evidence::capture::Capture;
use a2a_evidence::evidence::bundle;
use a2a_evidence::fleet::targets_file;
use a2a_evidence::judge::{Listing, compare, judge};
use a2a_evidence::probe::Dialect;
use a2a_evidence::render::{self, Format, Terminal};
use a2a_evidence::{Inspector, KeySet, Policy, Verdict, card, text};
use base64::Engine;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub type Target = fn(&[u8]);

pub const ALL: [(&str, Target); 6] =
    [("card", card), ("header", header), ("keys", keys), ("bundle", bundle), ("targets", targets), ("event", event)];

const SIGNED: &[u8] = include_bytes!("../../testvectors/example/card.json");
const KEYS: &[u8] = include_bytes!("../../testvectors/example/jwks.json");

static INSPECTOR: LazyLock<Inspector> = LazyLock::new(|| Inspector {
    policy: Policy::preset("interop").unwrap().into(),
    keys: Some(KeySet::supplied(KEYS.to_vec()).unwrap().into()),
    ..Inspector::default()
});

/// No input panics, or gets a control character into a terminal.
fn inspect(capture: &Capture, policy: &Policy) -> Option<Verdict> {
    let report = judge(capture, policy);
    for format in [Format::Text, Format::Json, Format::Markdown, Format::Junit, Format::Sarif, Format::Html] {
        let output = render::report(&report, format, Terminal::default());
        assert!(!output.contains(|c: char| c != '\n' && c.is_control()), "{format:?}: {output:?}");
    }
    Listing::of(capture, &report).iter().for_each(|listing| drop(listing.runs()));
    report.verdict()
}

/// Whatever verifies says what the signed card says.
fn card(bytes: &[u8]) {
    let [signed, fuzzed] = [SIGNED, bytes].map(|bytes| INSPECTOR.collect_bytes("card.json", bytes));
    let changes = compare(&signed, &fuzzed, &INSPECTOR.policy).changes.unwrap_or_default();
    if inspect(&fuzzed, &INSPECTOR.policy) == Some(Verdict::Verified) {
        assert!(changes.iter().all(|change| change.pointer == "/signatures"), "{changes:?}");
    }
    if card::with_card(bytes, |card| card.other_kind()) == Some(None) {
        assert!(compare(&fuzzed, &fuzzed, &INSPECTOR.policy).changes.unwrap().is_empty());
    }
}

/// Only the header that was signed verifies.
fn header(bytes: &[u8]) {
    let mut card: Value = serde_json::from_slice(SIGNED).unwrap();
    let fuzzed = json!(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes));
    let is_genuine = std::mem::replace(&mut card["signatures"][0]["protected"], fuzzed.clone()) == fuzzed;
    let mut capture = INSPECTOR.collect_bytes("card.json", card.to_string().as_bytes());
    capture.requested_url = "https://agent.example.com/".parse().ok();
    assert_eq!(inspect(&capture, &INSPECTOR.policy) == Some(Verdict::Verified), is_genuine);
}

fn keys(bytes: &[u8]) {
    if let Ok(keys) = KeySet::fetched(bytes.to_vec()).or_else(|_| KeySet::supplied(bytes.to_vec())) {
        let capture = Capture { supplied_keys: Some(keys.into()), ..INSPECTOR.collect_bytes("card.json", SIGNED) };
        inspect(&capture, &INSPECTOR.policy);
    }
}

fn bundle(bytes: &[u8]) {
    if let Ok(bundle) = bundle::read(bytes) {
        inspect(&bundle.capture, &bundle.policy);
    }
}

/// Reads the text, and contacts nothing that it names.
fn targets(bytes: &[u8]) {
    let text = text::decode_lossy(bytes);
    let _ = targets_file::read_toml(&text);
    targets_file::read_list(&text, "".as_ref()).into_iter().flatten().for_each(|location| drop(location.label()));
    let _ = Policy::from_toml(&text, "policy.toml", &|_| Ok(KEYS.to_vec()));
}

fn event(bytes: &[u8]) {
    let Ok(value) = serde_json::from_slice(bytes) else { return };
    for dialect in [Dialect::V1, Dialect::LegacyRpc, Dialect::LegacyRest] {
        let _ = dialect.task_id(&value);
        assert!(!dialect.event(&value).is_err_and(|message| message.contains(char::is_control)));
    }
}
