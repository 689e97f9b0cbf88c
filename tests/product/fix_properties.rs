//! Seeded properties of `fix`, over cards with random faults.

use crate::properties::respell;
use crate::support::*;
use a2a_evidence_core::card::{Card, with_card};
use a2a_evidence_core::fix::{FixError, Fixed, Form, Options, fix};
use a2a_evidence_core::report::{Decision, Fixable, Report, Shape};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};
use std::collections::BTreeSet;

fn faults() -> Vec<Value> {
    let flow = json!({"tokenUrl": "https://login.example.com/token?p=1", "scopes": {"read": ""}});
    let interface =
        json!({"url": "https://agent.example.com/a2a", "transport": "json-rpc", "protocolVersion": "0.3.0"});
    let schemes = [
        json!({"type": "apiKey", "in": "Header", "name": "X-Key", "x-note": 1}),
        json!({"type": "oauth2", "flows": {"clientCredentials": flow, "password": flow}}),
        json!({"httpAuthSecurityScheme": {"scheme": "Bearer", "bearer_format": null}}),
        json!({"type": "http", "scheme": "bearer", "httpAuthSecurityScheme": {"scheme": "bearer"}}),
        json!({"mtlsSecurityScheme": {}}),
        json!({"type": "bearer"}),
        json!({"scheme": "basic"}),
    ];
    let lists = [
        json!([]),
        json!([{}]),
        json!([{"main": []}]),
        json!([{"main": ["read"]}, {}]),
        json!([{"schemes": {"main": ["a"]}}]),
        json!([{"schemes": {"main": {}}}]),
        json!({"main": []}),
    ];
    let skill = |name: &str, list: &Value| json!({"skills": [{"id": "a", "name": "A", "description": "A.", "tags": "sea", "examples": [""], name: list}]});
    let names = ["security", "securityRequirements", "security_requirements", "securityRequirement"];
    let requirements =
        names.iter().flat_map(|name| lists.iter().flat_map(|list| [json!({*name: list}), skill(name, list)]));
    let others = [
        json!({"capabilities": {"streaming": "True", "push_notifications": 1, "stateTransitionHistory": true}}),
        json!({"capabilities": {"extendedAgentCard": true, "extensions": {"uri": "urn:a", "params": {"a": [null, ""]}}}}),
        json!({"supportsAuthenticatedExtendedCard": true, "x-price": 1.5}),
        json!({"supportsExtendedAgentCard": false, "iconUrl": ""}),
        json!({"defaultInputModes": null, "default_input_modes": ["text", "text", "image", null]}),
        json!({"default_output_modes": ["text/plain"], "version": 1.25}),
        json!({"url": "https://agent.example.com/old", "preferredTransport": "rest"}),
        json!({"protocolVersion": "v0.3", "additionalInterfaces": [interface]}),
        json!({"supportedInterfaces": [interface, interface]}),
        json!({"protocolVersion": "1.0.0"}),
    ];
    let weighted = others.iter().cycle().take(4 * others.len()).cloned();
    schemes
        .iter()
        .cycle()
        .take(3 * schemes.len())
        .map(|scheme| json!({"securitySchemes": {"main": scheme}}))
        .chain(requirements)
        .chain(weighted)
        .collect()
}

prop_compose! {
    fn faulty_text()(is_legacy: bool, picks in prop::collection::vec(any::<Index>(), 0..5), layout in 0..3, seed: [u8; 32]) -> String {
        let (base, faults) = (if is_legacy { legacy_card() } else { card() }, faults());
        let card = picks.iter().fold(base, |card, pick| patched(card, pick.get(&faults).clone()));
        match layout {
            0 => card.to_string(),
            1 => format!("{card:#}"),
            _ => respell(&card, &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed)),
        }
    }
}

fn fixed(text: &str, options: &Options) -> Result<Fixed, FixError> {
    fix(Scene::of_text(text).inspect().collected(), options)
}

fn addresses(text: &str) -> BTreeSet<String> {
    with_card(text.as_bytes(), |card| card.endpoints().iter().map(|endpoint| endpoint.address.to_owned()).collect())
        .unwrap()
}

/// For the card and each skill: whether every alternative, in either form, names a scheme.
fn guards(text: &str) -> Vec<bool> {
    let of_card = |card: Card| card.requirement_owners().map(|owner| Card::new(owner).requires_credentials()).collect();
    with_card(text.as_bytes(), of_card).unwrap()
}

fn blocking(report: &Report) -> usize {
    report.findings.iter().filter(|finding| finding.blocking).count()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_fix_is_final_and_moves_no_endpoint_and_opens_no_door(text in faulty_text(), is_unsafe: bool, form in prop::option::of(prop::sample::select(&[Form::V1, Form::Hybrid])), is_for_sdks: bool) {
        let options = Options { is_unsafe, form, is_for_sdks: is_for_sdks && form != Some(Form::Hybrid), scope: Some("access".into()), unsigns: false };
        let Ok(once) = fixed(&text, &options) else {
            prop_assert!(options.form.is_some() || options.is_for_sdks);
            return Ok(());
        };
        let twice = fixed(&once.after, &options).unwrap();
        prop_assert!(twice.after == once.after && twice.mended.is_empty() && !twice.is_converted, "{}", once.after);
        let left = &once.inspection.report().findings;
        prop_assert!(left.iter().all(|finding| finding.fixable.is_none_or(|kind| kind == Fixable::Unsafe && !is_unsafe)));
        prop_assert!(addresses(&once.after) == addresses(&text) || (options.is_for_sdks && addresses(&once.after).is_subset(&addresses(&text))), "{}", once.after);
        prop_assert!(guards(&text).iter().zip(guards(&once.after)).all(|(before, after)| after || !before), "{}", once.after);
    }

    #[test]
    fn a_safe_fix_fails_no_card_that_passed(text in faulty_text()) {
        let (before, after) = (Scene::of_text(&text).judge(), fixed(&text, &Options::default()).unwrap());
        prop_assert!(blocking(&before) > 0 || blocking(after.inspection.report()) == 0, "{}", after.after);
    }

    #[test]
    fn a_migration_is_no_change(text in faulty_text(), form in prop::sample::select(&[Form::V1, Form::Hybrid])) {
        let corrected = fixed(&text, &Options::default()).unwrap();
        let report = corrected.inspection.report();
        let is_sound = report.decision == Some(Decision::Pass) && report.findings.iter().all(|finding| !["hybrid-mismatch", "field-other-version"].contains(&&*finding.rule) && !["SecurityScheme", "securityRequirement"].iter().any(|name| finding.pointer.ends_with(name)));
        if let (Ok(moved), true) = (fixed(&corrected.after, &Options { form: Some(form), ..Options::default() }), is_sound) {
            let changes = moved.inspection.collected().changes_since(&corrected.inspection.collected().capture).changes.unwrap();
            // One half of a hybrid may lack something, and then gains it from the other.
            prop_assert!(changes.is_empty() || report.card.as_ref().unwrap().shape == Some(Shape::Hybrid), "{changes:?} {}", moved.after);
            prop_assert_eq!(blocking(moved.inspection.report()), 0, "{}", moved.after);
        }
    }
}

#[test]
#[ignore = "needs A2A_VECTORS"]
fn every_passing_real_card_migrates_without_loss() {
    let folder = std::path::Path::new(&std::env::var("A2A_VECTORS").unwrap()).join("real-cards");
    let mut migrated = 0;
    for path in folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
    {
        let mut card = read_json(&path);
        card.as_object_mut().map(|members| members.remove("signatures"));
        let old = Scene::of(&card).inspect();
        if old.report().decision != Some(Decision::Pass) || card.get("supportedInterfaces").is_some() {
            continue;
        }
        for form in [Form::V1, Form::Hybrid] {
            let new = fix(old.collected(), &Options { form: Some(form), ..Options::default() })
                .unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let changes = new.inspection.collected().changes_since(&old.collected().capture).changes.unwrap();
            assert!(
                changes.is_empty() && new.is_converted && blocking(new.inspection.report()) == 0,
                "{path:?}: {changes:?}"
            );
        }
        migrated += 1;
    }
    assert!(migrated > 70, "{migrated}");
    println!("{migrated} cards");
}
