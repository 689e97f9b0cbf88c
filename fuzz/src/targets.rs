//! What is fuzzed, and what must hold for any input. The tests run these on `fuzz/cases`.

use a2a_evidence::{Inspector, KeySet, Policy, Verdict};
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::fix::{self, Form};
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_core::judge::{compare, judge};
use a2a_evidence_core::lock::Lock;
use a2a_evidence_core::{card, encoding};
use a2a_evidence_net::Location;
use a2a_evidence_net::fleet::{catalog, targets_file};
use a2a_evidence_probe::WireForm;
use a2a_evidence_render::Format;
use a2a_evidence_render::listing::Listing;
use base64::Engine;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub type Target = fn(&[u8]);

pub const ALL: [(&str, Target); 10] = [
    ("card", card),
    ("header", header),
    ("keys", keys),
    ("bundle", bundle),
    ("targets", targets),
    ("event", event),
    ("lock", lock),
    ("catalog", catalog),
    ("rule", rule),
    ("fix", fixes),
];

const SIGNED: &[u8] = include_bytes!("../../testvectors/example/card.json");
const KEYS: &[u8] = include_bytes!("../../testvectors/example/jwks.json");

static INSPECTOR: LazyLock<Inspector> = LazyLock::new(|| Inspector {
    policy: Policy::preset("interop").unwrap().into(),
    keys: Some(KeySet::supplied(KEYS.to_vec()).unwrap().into()),
    ..Inspector::default()
});

fn captured(bytes: &[u8]) -> Capture {
    INSPECTOR.collect_offline(&a2a_evidence::Target::bytes("card.json", bytes)).capture
}

/// No input panics, or gets a control character into a terminal.
fn inspect(capture: &Capture, policy: &Policy) -> Option<Verdict> {
    let report = judge(capture, policy);
    for format in Format::ALL {
        let output = a2a_evidence_render::report(&report, format, Default::default());
        assert!(!output.contains(|c: char| c != '\n' && c.is_control()), "{format:?}: {output:?}");
    }
    Listing::of(capture, &report).iter().for_each(|listing| drop(listing.runs()));
    report.verdict()
}

/// Whatever verifies says what the signed card says.
fn card(bytes: &[u8]) {
    let [signed, fuzzed] = [SIGNED, bytes].map(captured);
    let changes = compare(&signed, &fuzzed, &INSPECTOR.policy).changes.unwrap_or_default();
    if inspect(&fuzzed, &INSPECTOR.policy) == Some(Verdict::Verified) {
        assert!(changes.iter().all(|change| change.pointer == "/signatures"), "{changes:?}");
    }
    if card::with_card(bytes, |card| card.other_document().is_none()) == Some(true) {
        assert!(compare(&fuzzed, &fuzzed, &INSPECTOR.policy).changes.unwrap().is_empty());
    }
}

/// Only the header that was signed verifies.
fn header(bytes: &[u8]) {
    let mut card: Value = serde_json::from_slice(SIGNED).unwrap();
    let fuzzed = json!(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes));
    let is_genuine = std::mem::replace(&mut card["signatures"][0]["protected"], fuzzed.clone()) == fuzzed;
    let mut capture = captured(card.to_string().as_bytes());
    capture.requested_url = "https://agent.example.com/".parse().ok();
    assert_eq!(inspect(&capture, &INSPECTOR.policy) == Some(Verdict::Verified), is_genuine);
}

fn keys(bytes: &[u8]) {
    if let Ok(keys) = KeySet::fetched(bytes.to_vec()).or_else(|_| KeySet::supplied(bytes.to_vec())) {
        let capture = Capture { supplied_keys: Some(keys.into()), ..captured(SIGNED) };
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
    let text = encoding::decode_lossy(bytes);
    let _ = targets_file::read_toml(&text);
    targets_file::read_list(&text, "".as_ref()).into_iter().flatten().for_each(|location| drop(location.label()));
    let _ = Policy::from_toml(&text, "policy.toml", &|_| Ok(KEYS.to_vec()));
}

fn event(bytes: &[u8]) {
    let Ok(value) = serde_json::from_slice(bytes) else { return };
    for wire_form in [WireForm::V1, WireForm::LegacyRpc, WireForm::LegacyRest] {
        let _ = wire_form.task_id(&value);
        assert!(!wire_form.event(&value).is_err_and(|message| message.contains(char::is_control)));
    }
}

/// What was read can be written, read again as the same, and held against a card.
fn lock(bytes: &[u8]) {
    let Ok(lock) = Lock::read(bytes) else { return };
    if let Ok(written) = lock.write() {
        assert_eq!(Lock::read(written.as_bytes()).unwrap().write().unwrap(), written);
    }
    for entry in lock.entries() {
        let mut capture = captured(SIGNED);
        lock.apply(Some(entry.address()), &mut capture, true);
        inspect(&capture, &INSPECTOR.policy);
        lock.review(entry.address(), &Collected { capture, policy: INSPECTOR.policy.clone() });
    }
}

/// No entry names a local file. Nested catalogs are not followed, so nothing is contacted.
fn catalog(bytes: &[u8]) {
    let url = a2a_evidence::parse_url("https://agent.example.com/catalog.json").unwrap();
    let mut reader = catalog::Reader::new(INSPECTOR.network.clone(), a2a_evidence::Target::untrusted(url.clone()));
    let _ = reader.read(bytes, Some(&url), 0);
    for listed in reader.cards {
        assert!(!matches!(listed.location, Location::File(_) | Location::Stdin));
        drop(listed.location.label());
    }
}

/// The first line is `assert`, and a second is `for_each`.
fn rule(bytes: &[u8]) {
    let text = encoding::decode_lossy(bytes);
    let settings =
        ["assert", "for_each"].into_iter().zip(text.lines()).map(|(name, line)| format!("{name} = {}\n", json!(line)));
    let file = format!("[[custom]]\nid = 'own'\nmessage = 'No.'\n{}", String::from_iter(settings));
    if let Ok(policy) = Policy::from_toml(&file, "policy.toml", &|_| Ok(KEYS.to_vec())) {
        inspect(&captured(SIGNED), &policy);
    }
}

/// JSON stays JSON, and a second run changes nothing.
fn fixes(bytes: &[u8]) {
    let fixed = |bytes: &[u8], options: &fix::Options| {
        fix::fix(&Collected { capture: captured(bytes), policy: INSPECTOR.policy.clone() }, options).ok()
    };
    let form = [None, Some(Form::V1), Some(Form::Hybrid)][bytes.len() % 3];
    let options = fix::Options { is_unsafe: bytes.len().is_multiple_of(2), unsigns: true, form, ..Default::default() };
    let Some(once) = fixed(bytes, &options).filter(|once| once.after != once.before) else { return };
    assert!(a2a_evidence_core::json::parse(&once.after).is_ok(), "{}", once.after);
    assert_eq!(fixed(once.after.as_bytes(), &options).map(|twice| twice.after), Some(once.after));
}
