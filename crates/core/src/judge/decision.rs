//! Runs the rules, applies the policy to what they saw, and decides.

use super::scales::{Scales, Weighed};
use super::{probe, redundancy, score};
use crate::masked::MaskedCard;
use crate::policy::{MinimumScores, Policy};
use crate::report::{Decision, Failure, Finding, Grade, Reason, Report, Scores, Verdict};
use crate::rules::{Facts, Received, Score, Standing, Subject};
use std::borrow::Cow;
use std::cmp::Reverse;

pub struct Conclusion {
    pub findings: Vec<Finding>,
    pub rules_run: Vec<Cow<'static, str>>,
    /// An error when the decision hangs on what could not be seen.
    pub result: Result<(Decision, Grade, Scores), Failure>,
}

/// `report` has what is known so far: the target, the probe and the nested cards.
pub fn decide<'a>(
    document: &Received<'a>,
    facts: Option<&Facts<'a>>,
    masked: &MaskedCard,
    policy: &Policy,
    report: &Report,
) -> Conclusion {
    let minimum = policy.settings().minimum_scores;
    let subject = Subject { document, facts, standing: None };
    let mut scales = Scales::new(document, masked, policy);
    let mut weighed = scales.weigh(subject);
    let spoken_for = redundancy::drop_redundant(&mut weighed);
    // Listed without a finding, they would count as passed.
    scales.rules_run.retain(|id| !spoken_for.contains(id));

    let verdict = facts.map_or(Verdict::NotAccepted, |facts| facts.signatures.verdict());
    let mut scores = score::scores(&weighed, verdict, facts.is_some());
    scores.availability = report.probe.as_ref().and_then(|probe| score::availability(&weighed, probe));
    let grade = score::grade(&weighed);

    let key_fault = facts.and_then(|facts| facts.signatures.transient_key_fault());
    let best_trust = key_fault
        .map_or(scores.trust, |_| score::trust_if_verified(weighed.iter().filter(|item| !item.is_provisional)));
    let standing = Standing { scores: &measured(scores, best_trust, minimum), idle_waivers: &scales.waivers.idle() };
    weighed.extend(scales.weigh_result(Subject { standing: Some(&standing), ..subject }));

    let fault = key_fault.map(|fault| Failure::new(Reason::KeyUnavailable, masked.scrub(fault.to_owned())));
    let mut result = decision(&weighed, fault.or_else(|| nested_fault(facts?)));
    if let (Ok(Decision::Pass), Some(probe)) = (&result, &report.probe) {
        result = probe::check_completeness(probe).and(result);
    }
    scores.production_ready = matches!(result, Ok(Decision::Pass)) && score::is_production_ready(scores);
    let mut findings = in_reading_order(weighed);
    if result.is_err() {
        findings.iter_mut().for_each(|finding| finding.blocking = false);
    }
    Conclusion { findings, rules_run: scales.rules_run, result: result.map(|decision| (decision, grade, scores)) }
}

/// A card that fails only for want of something that `fault` kept from us has no decision.
fn decision(weighed: &[Weighed], fault: Option<Failure>) -> Result<Decision, Failure> {
    let mut blocking = weighed.iter().filter(|item| item.finding.blocking).peekable();
    if blocking.peek().is_none() {
        return Ok(Decision::Pass);
    }
    match fault {
        Some(fault) if blocking.all(|item| item.is_provisional) => Err(fault),
        _ => Ok(Decision::Fail),
    }
}

fn nested_fault(facts: &Facts) -> Option<Failure> {
    facts.other_version.into_iter().chain(facts.extended).find_map(|nested| {
        let failure = nested.incomplete.as_ref()?;
        Some(Failure::new(failure.reason, format!("The {} could not be judged. {failure}", nested.source.target)))
    })
}

fn measured(scores: Scores, best_trust: u8, minimum: MinimumScores) -> Vec<Score> {
    let settled = |name, value, minimum| Score { name, value, at_best: value, minimum };
    let trust = Score { at_best: best_trust, ..settled("trust", scores.trust, minimum.trust) };
    let availability = scores.availability.map(|value| settled("availability", value, minimum.availability));
    [settled("compliance", scores.compliance, minimum.compliance), trust].into_iter().chain(availability).collect()
}

/// What fails the card comes first, and a cause before its consequence.
fn in_reading_order(mut weighed: Vec<Weighed>) -> Vec<Finding> {
    weighed.sort_by_cached_key(|Weighed { finding, entry, .. }| {
        let standing = (!finding.blocking, entry.rule().is_consequence, finding.waiver.is_some());
        (standing, Reverse(finding.severity), finding.line, finding.column)
    });
    weighed.into_iter().map(|item| item.finding).collect()
}
