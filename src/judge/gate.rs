//! Applies the policy to what the rules observed, and decides.

use super::score;
use super::source::Source;
use crate::address;
use crate::capture::Capture;
use crate::capture::probe::Contact;
use crate::failure::{Failure, Reason};
use crate::policy::{MinimumScores, Settings, Waiver};
use crate::report::{AppliedWaiver, Decision, Finding, Report, Scores};
use crate::rules::gate::{SCORE_TOO_LOW, SIGNATURE_REQUIRED, WAIVER_EXPIRED, WAIVER_UNUSED};
use crate::rules::{self, Context, Effect, Observation, Observations, Place, Rule};
use crate::signature::Verdict;
use crate::text::quote;
use jiff::tz::Offset;
use std::borrow::Cow;
use std::cmp::Reverse;

/// A finding with what the gate and the scores still need to know about it.
pub struct Weighed {
    pub finding: Finding,
    pub rule: &'static Rule,
    awaits_key: bool,
}

/// Fills in the findings and, unless the decision hangs on a missing key, the decision and scores.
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
    apply_waivers(&mut weighed, capture, settings, &mut later);
    let mut scores = score::scores(&weighed, verdict, context.is_some());
    let working_share = report.probe.as_ref().map(|probe| probe.working_share());
    let is_locked = report.probe.as_ref().is_some_and(|probe| probe.outcome == Contact::NeedsCredentials);
    // A refusal shows that something answers, but not that it is an agent.
    let measured = working_share.filter(|(working, tried)| !is_locked || working < tried);
    scores.availability = measured.and_then(|share| score::availability(&weighed, share));
    if context.is_some() {
        let best_trust = score::trust_if_verified(weighed.iter().filter(|item| !item.awaits_key));
        check_minimums(scores, key_fault.map(|_| best_trust), settings.minimum_scores, &mut later);
    }
    let grade = score::grade(&weighed);
    weighed.extend(weigh(later, source, settings));

    let mut blocking = weighed.iter().filter(|item| item.finding.blocking).peekable();
    let passes = blocking.peek().is_none();
    let hangs_on_key = !passes && blocking.all(|item| item.awaits_key);
    report.findings = weighed.into_iter().map(|item| item.finding).collect();
    report.findings.sort_by_key(|finding| {
        // The cause is read before its consequence.
        let is_consequence = finding.rule == SIGNATURE_REQUIRED.id || finding.rule == SCORE_TOO_LOW.id;
        (
            !finding.blocking,
            is_consequence,
            finding.waiver.is_some(),
            Reverse(finding.severity),
            finding.line,
            finding.column,
        )
    });
    let extended_fault = report.probe.as_ref().and_then(|probe| probe.extended_card.as_ref()?.incomplete.clone());
    let fault =
        key_fault.map(|fault| Failure::new(Reason::KeyUnavailable, source.scrub(fault.to_owned()))).or(extended_fault);
    if let Some(fault) = fault.filter(|_| hangs_on_key) {
        report.findings.iter_mut().for_each(|finding| finding.blocking = false);
        return Err(fault);
    }
    if passes && working_share.is_some_and(|(_, tried)| tried == 0) {
        return Err(Failure::new(Reason::NotProbed, "No interface could be probed; the skipped checks say why."));
    }
    scores.production_ready = passes && score::is_production_ready(scores);
    report.decision = Some(if passes { Decision::Pass } else { Decision::Fail });
    report.grade = Some(grade);
    report.scores = Some(scores);
    Ok(())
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

fn apply_waivers(weighed: &mut [Weighed], capture: &Capture, settings: &Settings, out: &mut Observations) {
    if settings.waivers.is_empty() {
        return;
    }
    let today = Offset::UTC.to_datetime(capture.retrieved_at).date();
    let origin = capture.requested_url.as_ref().map(address::origin_name);
    for waiver in settings.waivers.iter().filter(|waiver| waiver.origin.is_none() || waiver.origin == origin) {
        if waiver.expires < today {
            out.add(&WAIVER_EXPIRED, Place::Document, format!("{} expired on {}.", describe(waiver), waiver.expires));
            continue;
        }
        let mut is_used = false;
        for Weighed { finding, rule, .. } in weighed.iter_mut() {
            if rule.effect != Effect::Gate && waiver.covers(rule.id, &finding.pointer) {
                finding.blocking = false;
                finding.waiver = Some(AppliedWaiver { reason: waiver.reason.clone(), expires: waiver.expires });
                is_used = true;
            }
        }
        if !is_used {
            out.add(&WAIVER_UNUSED, Place::Document, format!("{} matches no finding.", describe(waiver)));
        }
    }
}

fn describe(waiver: &Waiver) -> String {
    let place = if waiver.pointer.is_empty() { String::new() } else { format!(" at {}", quote(&waiver.pointer)) };
    format!("The waiver for {}{place}", quote(&waiver.rule))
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
