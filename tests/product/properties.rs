//! Seeded properties of the verdict, over every vector that verifies under some policy.

use crate::support::*;
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::judge::judge;
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::{Report, Verdict};
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_render::Format;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};
use std::sync::{Arc, LazyLock};

struct Vector {
    card: Value,
    keys: Arc<KeySet>,
    is_verified: bool,
}

static VECTORS: LazyLock<Vec<Vector>> = LazyLock::new(|| {
    let folder = repository("testvectors/sdk");
    let load = |vector: &Value| Vector {
        card: read_json(folder.join(vector["card"].as_str().unwrap())),
        keys: KeySet::supplied(std::fs::read(folder.join(vector["jwks"].as_str().unwrap())).unwrap()).unwrap().into(),
        is_verified: vector["verified"]["interop"] == true,
    };
    // ES512 is slow without optimisation, and the algorithm has no bearing on these properties.
    read_json(folder.join("manifest.json"))
        .as_array()
        .unwrap()
        .iter()
        .filter(|vector| vector["alg"] != "ES512")
        .map(load)
        .collect()
});

fn verified_vector(pick: Index) -> &'static Vector {
    let verified: Vec<_> = VECTORS.iter().filter(|vector| vector.is_verified).collect();
    verified[pick.index(verified.len())]
}

fn report(text: impl Into<Vec<u8>>, vector: &Vector, policy: &str) -> Report {
    let capture = Capture {
        supplied_keys: Some(vector.keys.clone()),
        ..Capture::of_bytes("card.json", text.into(), jiff::Timestamp::now())
    };
    judge(&capture, &Policy::preset(policy).unwrap())
}

/// The same value with other white space, member order and escapes.
pub fn respell(value: &Value, rng: &mut TestRng) -> String {
    let space = |rng: &mut TestRng| ["", " ", "\t", "\r\n", "\n    "][rng.random_range(0..5)];
    let text = match value {
        Value::String(text) if rng.random_bool(0.3) => {
            format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect::<String>())
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| respell(item, rng)).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut written = Vec::new();
            for (name, value) in members {
                let member = format!("{}:{}", respell(&json!(name), rng), respell(value, rng));
                written.insert(rng.random_range(0..=written.len()), member);
            }
            format!("{{{}}}", written.join(","))
        }
        other => other.to_string(),
    };
    format!("{}{text}{}", space(rng), space(rng))
}

/// Pointers to every value outside `signatures`.
fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let members =
        value.as_object().into_iter().flatten().map(|(name, item)| (name.replace('~', "~0").replace('/', "~1"), item));
    for (step, child) in items.chain(members).filter(|(step, _)| !(here.is_empty() && step == "signatures")) {
        pointers(child, format!("{here}/{step}"), found);
    }
    found.push(here);
}

fn pick_value(card: &mut Value, pick: Index, wanted: fn(&Value) -> bool) -> &mut Value {
    let mut found = Vec::new();
    pointers(card, String::new(), &mut found);
    found.retain(|pointer| wanted(card.pointer(pointer).unwrap()));
    card.pointer_mut(pick.get(&found).as_str()).unwrap()
}

fn any_json() -> impl Strategy<Value = Value> {
    let number = prop_oneof![any::<i64>().prop_map(Value::from), any::<f64>().prop_map(Value::from), Just(json!(0))];
    let text = || prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    let leaf =
        prop_oneof![Just(Value::Null), any::<bool>().prop_map(Value::from), number, text().prop_map(Value::from)];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        let object = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), object]
    })
}

/// Fields of either version, under either spelling.
fn field_name() -> impl Strategy<Value = &'static str> {
    let names = "url security securityRequirements security_requirements securitySchemes schemes list tenant iconUrl icon_url \
        params scopes type scheme flows description protocolVersion preferredTransport additionalInterfaces supportedInterfaces \
        provider skills extensions required streaming mtlsSecurityScheme implicit tokenUrl name in";
    prop::sample::select(names.split_whitespace().collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reformatting_never_changes_the_result(pick: Index, seed: [u8; 32], policy in "default|interop") {
        let vector = pick.get(&VECTORS);
        let respelled = respell(&vector.card, &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed));
        let summary = |report: Report| (report.verdict(), report.decision, report.card.unwrap().canonical_sha256);
        prop_assert_eq!(summary(report(respelled, vector, &policy)), summary(report(vector.card.to_string(), vector, &policy)));
    }

    #[test]
    fn changing_a_value_never_leaves_a_card_verified(pick: Index, place: Index, suffix in "\\PC{1,4}", policy in "default|interop") {
        let vector = verified_vector(pick);
        let mut card = vector.card.clone();
        let value = pick_value(&mut card, place, |value| !value.is_array() && !value.is_object());
        *value = match &*value {
            Value::Bool(flag) => json!(!flag),
            Value::Number(number) => json!(if number.as_f64() == Some(7.5) { 8.5 } else { 7.5 }),
            other => json!(format!("{}{suffix}", other.as_str().unwrap_or_default())),
        };
        prop_assert_ne!(report(card.to_string(), vector, &policy).verdict(), Some(Verdict::Verified), "{}", card);
    }

    #[test]
    fn adding_an_element_or_unknown_member_never_does(pick: Index, place: Index, added in any_json(), policy in "default|interop") {
        let vector = verified_vector(pick);
        let mut card = vector.card.clone();
        match pick_value(&mut card, place, |value| value.is_array() || value.is_object()) {
            Value::Array(items) => items.push(added),
            object => object["x-added"] = added,
        }
        prop_assert_ne!(report(card.to_string(), vector, &policy).verdict(), Some(Verdict::Verified), "{}", card);
    }

    #[test]
    fn adding_a_known_field_with_content_never_does(pick: Index, place: Index, name in field_name(), form in 0..6_usize) {
        let vector = verified_vector(pick);
        let mut card = vector.card.clone();
        let forms = [json!("text"), json!(true), json!([{}]), json!([{"schemes": {"a": {}}}]), json!([{"a": []}]), json!({"a": ""})];
        let object = pick_value(&mut card, place, Value::is_object);
        prop_assume!(object.get(name).is_none());
        object[name] = forms[form].clone();
        prop_assert_ne!(report(card.to_string(), vector, "interop").verdict(), Some(Verdict::Verified), "{}", card);
    }

    #[test]
    fn our_canonical_form_is_the_librarys(value in any_json()) {
        let ours = a2a_evidence_core::json::parse(&value.to_string()).unwrap().to_jcs();
        prop_assert_eq!(ours, serde_json_canonicalizer::to_vec(&value).unwrap());
    }

    #[test]
    fn any_damage_is_reported_in_printable_text(pick: Index, place: Index, name in field_name(), junk in any_json(), cut: Option<Index>) {
        let vector = pick.get(&VECTORS);
        let mut card = vector.card.clone();
        pick_value(&mut card, place, Value::is_object)[name] = junk;
        let mut bytes = format!("{card:#}").into_bytes();
        cut.into_iter().for_each(|cut| _ = bytes.remove(cut.index(bytes.len())));
        let report = report(bytes, vector, "default");
        prop_assert!(report.decision.is_some());
        for format in [Format::Text, Format::Json, Format::Junit, Format::Markdown, Format::Html] {
            prop_assert!(!a2a_evidence_render::report(&report, format, Default::default()).contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
