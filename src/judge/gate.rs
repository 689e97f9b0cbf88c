//! Applies the policy to what the rules observed, and decides.

use super::source::Source;
use super::{probe, score, waivers};
use crate::capture::Capture;
use crate::failure::{Failure, Reason};
use crate::policy::{MinimumScores, Settings};
use crate::report::{Decision, Finding, Report, Scores};
use crate::rules::gate::{SCORE_TOO_LOW, SIGNATURE_REQUIRED, WAIVER_EXPIRED, WAIVER_UNUSED};
use crate::rules::{self, Context, Effect, Observation, Observations, Place, Rule};
use crate::signature::Verdict;
use std::borrow::Cow;
use std::cmp::Reverse;

/// A finding with what the gate and the scores still need to know about it.
pub struct Weighed {
    pub finding: Finding,
    pub rule: &'static Rule,
    awaits_key: bool,
}

/// Fills in the findings and, unless the decision hangs on what could not be seen, the decision and scores.
pub fn decide(
    mut observations: Observations,
    context: Option<&Context>,
    source: &Source,
    capture: &Capture,
    settings: &Settings,
    report: &mut Report,
) -> Result<(), Failure> {
    let key_fault = context.and_then(|context| context.signatures.transient_key_fault());
    let verdict = context.map_or(Verdict::NotAccepted, |context| context.signatures.verdict());
    if let Some(context) = context.filter(|_| settings.require_signature && verdict != Verdict::Verified) {
        require_signature(context, verdict, &mut observations).awaits_key = key_fault.is_some();
    }
    let mut weighed = weigh(observations, source, settings);

    let mut later = Observations::default();
    waivers::apply(&mut weighed, capture, settings, &mut later);
    let mut scores = score::scores(&weighed, verdict, context.is_some());
    scores.availability = report.probe.as_ref().and_then(|probe| score::availability(&weighed, probe));
    if context.is_some() {
        let best_trust = score::trust_if_verified(weighed.iter().filter(|item| !item.awaits_key));
        check_minimums(scores, key_fault.map(|_| best_trust), settings.minimum_scores, &mut later);
    }
    let grade = score::grade(&weighed);
    weighed.extend(weigh(later, source, settings));

    let mut blocking = weighed.iter().filter(|item| item.finding.blocking).peekable();
    let passes = blocking.peek().is_none();
    let hangs_on_key = !passes && blocking.all(|item| item.awaits_key);
    report.findings = in_reading_order(weighed);
    let extended_fault = report.probe.as_ref().and_then(|probe| probe.extended_card.as_ref()?.incomplete.clone());
    let fault =
        key_fault.map(|fault| Failure::new(Reason::KeyUnavailable, source.scrub(fault.to_owned()))).or(extended_fault);
    if let Some(fault) = fault.filter(|_| hangs_on_key) {
        report.findings.iter_mut().for_each(|finding| finding.blocking = false);
        return Err(fault);
    }
    if passes && let Some(probe) = &report.probe {
        probe::check_completeness(probe, scores.availability.is_none() && settings.minimum_scores.availability > 0)?;
    }
    scores.production_ready = passes && score::is_production_ready(scores);
    report.decision = Some(if passes { Decision::Pass } else { Decision::Fail });
    report.grade = Some(grade);
    report.scores = Some(scores);
    Ok(())
}

fn in_reading_order(weighed: Vec<Weighed>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = weighed.into_iter().map(|item| item.finding).collect();
    findings.sort_by_key(|finding| {
        // The cause is read before its consequence.
        let is_consequence = finding.rule == SIGNATURE_REQUIRED.id || finding.rule == SCORE_TOO_LOW.id;
        let standing = (!finding.blocking, is_consequence, finding.waiver.is_some());
        (standing, Reverse(finding.severity), finding.line, finding.column)
    });
    findings
}

pub fn inactive_rules(settings: &Settings, is_pinned: bool) -> Vec<Cow<'static, str>> {
    let configured: [(&Rule, bool); 6] = [
        (&rules::endpoints::NOT_ALLOWED, settings.allowed_endpoint_hosts.is_some()),
        (&rules::signatures::PIN_UNUSED, is_pinned),
        (&SIGNATURE_REQUIRED, settings.require_signature),
        (&SCORE_TOO_LOW, settings.minimum_scores != MinimumScores::default()),
        (&WAIVER_EXPIRED, !settings.waivers.is_empty()),
        (&WAIVER_UNUSED, !settings.waivers.is_empty()),
    ];
    let unset = configured.into_iter().filter(|(_, is_set)| !is_set).map(|(rule, _)| rule.id.into());
    let off = settings.rules.iter().filter(|(_, severity)| severity.is_none()).map(|(id, _)| id.clone().into());
    let mut inactive: Vec<Cow<str>> = unset.chain(off).collect();
    inactive.sort_unstable();
    inactive.dedup();
    inactive
}

fn require_signature<'o>(context: &Context, verdict: Verdict, out: &'o mut Observations) -> &'o mut Observation {
    let message = format!("A verified signature is required, and the verdict is `{}`.", verdict.name());
    // That the card is unsigned needs saying only once.
    out.withdraw(&rules::signatures::ABSENT);
    let observation = out.add(&SIGNATURE_REQUIRED, Place::Absent(context.card.root.id, "signatures"), message);
    if verdict != Verdict::Unsigned {
        observation.fix("Resolve what keeps the signature from verifying.");
    }
    observation
}

fn weigh(observations: Observations, source: &Source, settings: &Settings) -> Vec<Weighed> {
    let with_severity = |observation: Observation| Some((settings.severity_of(observation.rule)?, observation));
    let active: Vec<_> = observations.into_list().into_iter().filter_map(with_severity).collect();
    if active.is_empty() {
        return Vec::new();
    }
    let locations = source.locate(&active.iter().map(|(_, observation)| observation.place).collect::<Vec<_>>());
    let weighed = active.into_iter().zip(locations).map(|((severity, observation), location)| {
        let rule = observation.rule;
        let advisory = settings.is_advisory(rule);
        let finding = Finding {
            rule: rule.id.into(),
            severity,
            advisory,
            blocking: rule.effect == Effect::Gate || (!advisory && settings.fail_on.is_met_by(severity)),
            pointer: location.pointer,
            line: location.position.line,
            column: location.position.column,
            message: source.scrub(observation.message),
            fix: observation.fix.map_or(rule.fix.into(), |fix| source.scrub(fix).into()),
            excerpt: location.excerpt,
            waiver: None,
        };
        Weighed { finding, rule, awaits_key: observation.awaits_key }
    });
    weighed.collect()
}

/// `trust_with_key`: the trust that a key lost to a transient fault could have given.
fn check_minimums(scores: Scores, trust_with_key: Option<u8>, minimum: MinimumScores, out: &mut Observations) {
    for (name, score, with_key, least) in [
        ("compliance", Some(scores.compliance), None, minimum.compliance),
        ("trust", Some(scores.trust), trust_with_key, minimum.trust),
        ("availability", scores.availability, None, minimum.availability),
    ] {
        if let Some(score) = score.filter(|score| *score < least) {
            let message = format!("The {name} score is {score}; the policy needs {least}.");
            out.add(&SCORE_TOO_LOW, Place::Document, message).awaits_key = with_key.is_some_and(|best| best >= least);
        }
    }
}
