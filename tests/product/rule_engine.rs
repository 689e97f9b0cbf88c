//! Rules report on their own, and the policy decides.

use crate::rule_examples::fragment_scene;
use crate::support::*;
use a2a_evidence::report::{Decision, Finding};
use a2a_evidence::{Policy, Report, Severity};
use a2a_evidence_core::rules::{AddedRule, Catalogue, Effect};
use proptest::prelude::*;
use proptest::sample::{Index, subsequence};
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

fn case(name: &str) -> Report {
    let read = |file| std::fs::read_to_string(repository(&format!("tests/cases/{name}/{file}"))).unwrap();
    let token = ["ghp_", "R7mK2pX9vL4qN8wT1zB6cY3hJ5dF0sG2aE9u"].concat();
    Scene::of_text(&read("card.json").replace("TOKEN", &token)).policy(&read("policy.toml")).judge()
}

fn blocking(report: &Report) -> Vec<&str> {
    report.findings.iter().filter(|finding| finding.blocking).map(|finding| &*finding.rule).collect()
}

#[test]
fn a_waived_or_inactive_rule_hides_no_other() {
    assert_eq!(blocking(&case("waiver-hides-another")), ["scheme-undeclared"]);
    assert_eq!(blocking(&case("off-hides-another")), ["secret-exposed"]);
}

#[test]
fn a_rule_whose_finding_is_redundant_has_not_passed() {
    let report = Scene::of(&card_for("https://agent.example.com/?api_key=9f8e7d6c5b4a39281706f5e4")).judge();
    assert!(report.ran("endpoint-credentials") && !report.ran("secret-exposed"));
}

#[test]
fn a_signature_without_its_key_was_not_checked() {
    let signed = Signer::es256().sign(card(), json!({}));
    let report = Scene::of(&signed).judge();
    assert!(report.ran("key-unavailable") && !report.ran("signature-invalid"));
    let junit = scan_card(&signed).flags("--format junit").text().stdout;
    let document = roxmltree::Document::parse(&junit).unwrap();
    let case = document.descendants().find(|node| node.attribute("name") == Some("signature-invalid")).unwrap();
    assert!(case.children().any(|child| child.has_tag_name("skipped")));
}

#[test]
fn a_rule_made_at_run_time_is_a_rule_like_any_other() {
    let rule = || {
        AddedRule::new("name-is-ours", Severity::High, "Start the name with Acme.", |card, out| {
            if let Some(name) = card.root.get("name").filter(|name| !name.as_str().unwrap().starts_with("Acme")) {
                out.add(name, "This is not our name.");
            }
        })
    };
    let catalogue = Catalogue::default().with(rule()).unwrap();
    assert!(catalogue.clone().with(rule()).is_err());
    let judged = |card: Value, toml: &str| {
        let policy = Policy::from_toml_with(toml, "own", catalogue.clone(), &|_| unreachable!()).unwrap();
        Scene { policy, ..Scene::of(&card) }.judge()
    };
    let failed = judged(card(), "");
    assert_eq!((blocking(&failed), &*failed.findings[0].pointer), (vec!["name-is-ours"], "/name"));
    assert_ne!(failed.policy.sha256, Policy::default().sha256());
    assert!(judged(card_with(json!({"name": "Acme Tides"})), "").ran("name-is-ours"));
    assert_eq!(judged(card(), "rules.name-is-ours = 'low'").decision, Some(Decision::Pass));
}

#[test]
fn the_policy_files_are_the_presets() {
    for name in Policy::PRESETS {
        let text = std::fs::read_to_string(repository(&format!("policy/{name}.toml"))).unwrap();
        assert_eq!(Scene::of(&card()).policy(&text).policy.sha256(), Policy::preset(name).unwrap().sha256());
    }
}

fn bad_fragments() -> Vec<Value> {
    let catalogue = Catalogue::default();
    let rules = catalogue.rules().filter(|rule| rule.example.is_card_fragment);
    let changed_members = |bad: Value| {
        let members = bad.as_object().unwrap().clone().into_iter();
        Value::Object(members.filter(|(name, value)| card().get(name) != Some(value)).collect())
    };
    let card_of = |scene: Scene| serde_json::from_slice(&scene.capture.card.unwrap().bytes).unwrap();
    rules.map(|rule| changed_members(card_of(fragment_scene(&rule, rule.example.bad)))).collect()
}

fn places<'a>(findings: impl Iterator<Item = &'a Finding>) -> BTreeSet<(String, String)> {
    findings.map(|finding| (finding.rule.to_string(), finding.pointer.clone())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn silencing_one_rule_hides_nothing_of_another(faults in subsequence(bad_fragments(), 1..6), pick: Index) {
        let scene = Scene::of(&faults.into_iter().fold(card(), patched)).published();
        let (before, catalogue) = (scene.clone().judge(), Catalogue::default());
        let can_be_silenced = |id: &&str| catalogue.find(id).unwrap().effect != Effect::Gate && !id.starts_with("waiver-");
        let found: Vec<&str> = before.findings.iter().map(|finding| &*finding.rule).filter(can_be_silenced).collect();
        let silenced = *pick.get(&found);

        let off = scene.clone().policy(&format!("rules.{silenced} = 'off'")).judge();
        let waiver = format!("waivers = [{{ rule = '{silenced}', reason = 'known', expires = 2099-01-01 }}]");
        let waived = scene.clone().policy(&waiver).judge();
        let of_others = |report: &Report| places(report.findings.iter().filter(|finding| finding.rule != silenced));
        prop_assert!(of_others(&before).is_subset(&of_others(&off)));
        prop_assert_eq!(of_others(&off), of_others(&waived));

        // Whatever one rule fails the card for on its own still fails it beside the rest.
        for id in before.rules_run.iter().map(|id| &**id).filter(can_be_silenced).filter(|id| *id != silenced) {
            if off.decision == Some(Decision::Pass) {
                let others = catalogue.rules().map(|rule| rule.id).filter(can_be_silenced).filter(|other| *other != id);
                let alone: String = others.map(|other| format!("rules.{other} = 'off'\n")).collect();
                prop_assert_eq!(scene.clone().policy(&alone).judge().decision, Some(Decision::Pass), "{}", id);
            }
        }
    }
}
