//! Applies the policy to what the rules observed, and decides.

use super::source::{Location, Source};
use super::waivers::Waivers;
use super::{nested, probe, score};
use crate::capture::{Capture, SourceKind};
use crate::failure::{Failure, Reason};
use crate::limits;
use crate::policy::{MinimumScores, Settings};
use crate::report::{Decision, Finding, Report, Scores};
use crate::rules::gate::{SCORE_TOO_LOW, SIGNATURE_REQUIRED, WAIVER_EXPIRED, WAIVER_UNUSED};
use crate::rules::{self, Context, Demand, Effect, Observation, Observations, Place, Rule};
use crate::signature::{Code, Verdict};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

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
    if let Some(context) = context {
        require_signature(context, &mut observations);
    }
    let is_nested = matches!(capture.kind, SourceKind::Extended | SourceKind::OtherVersion);
    let room = if is_nested { limits::FINDING_BYTES / 8 } else { limits::FINDING_BYTES };
    let mut scales = Scales { source, settings, report, waivers: Waivers::of(capture, settings), room };
    let mut weighed = scales.weigh(observations);

    let mut later = Observations::default();
    scales.waivers.report(&mut later);
    let mut scores = score::scores(&weighed, verdict, context.is_some());
    scores.availability = report.probe.as_ref().and_then(|probe| score::availability(&weighed, probe));
    if context.is_some() {
        let best_trust = score::trust_if_verified(weighed.iter().filter(|item| !item.awaits_key));
        check_minimums(scores, key_fault.map(|_| best_trust), settings.minimum_scores, &mut later);
    }
    let grade = score::grade(&weighed);
    weighed.extend(scales.weigh(later));

    let mut blocking = weighed.iter().filter(|item| item.finding.blocking).peekable();
    let passes = blocking.peek().is_none();
    let hangs_on_key = !passes && blocking.all(|item| item.awaits_key);
    report.findings = in_reading_order(weighed);
    let fault = key_fault
        .map(|fault| Failure::new(Reason::KeyUnavailable, source.scrub(fault.to_owned())))
        .or_else(|| nested::fault(report));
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

pub fn inactive_rules(settings: &Settings, is_pinned: bool, is_signature_required: bool) -> Vec<Cow<'static, str>> {
    let configured: [(&Rule, bool); 6] = [
        (&rules::endpoints::NOT_ALLOWED, settings.allowed_endpoint_hosts.is_some()),
        (&rules::signatures::PIN_UNUSED, is_pinned),
        (&SIGNATURE_REQUIRED, is_signature_required),
        (&SCORE_TOO_LOW, settings.minimum_scores != MinimumScores::default()),
        (&WAIVER_EXPIRED, !settings.waivers.is_empty()),
        (&WAIVER_UNUSED, !settings.waivers.is_empty()),
    ];
    let unset = configured.into_iter().filter(|(_, is_set)| !is_set).map(|(rule, _)| rule.id.into());
    let off = settings
        .rules
        .iter()
        .filter(|(_, severity)| severity.is_none())
        .filter_map(|(id, _)| Some(rules::find(id)?.id.into()));
    let mut inactive: Vec<Cow<str>> = unset.chain(off).collect();
    inactive.sort_unstable();
    inactive.dedup();
    inactive
}

fn require_signature(context: &Context, out: &mut Observations) {
    let Some(demand) = context.demand else { return };
    let (signatures, verdict) = (context.signatures, context.signatures.verdict());
    let why = match demand {
        Demand::AnyKey => "A verified signature is required",
        Demand::NamedKeys => "Keys were named, so a verified signature is required",
        Demand::BaselineKeys(_) => "The baseline was verified, so a signature by its key is required",
    };
    let other_profile = signatures.signatures.iter().any(|checked| checked.outcome.code() == Code::ProfileNotAccepted);
    let (found, fix) = match (verdict, demand) {
        (Verdict::Verified, Demand::BaselineKeys(keys))
            if !signatures.verified().any(|(_, proof)| keys.contains(proof.thumbprint())) =>
        {
            (
                "another key signed the card".to_owned(),
                Some("If the key was rotated on purpose, approve the new one by replacing the baseline."),
            )
        }
        (Verdict::Verified, _) => return,
        (Verdict::Unsigned, _) => ("the verdict is `unsigned`".to_owned(), None),
        _ if other_profile => (
            format!("the verdict is `{}`", verdict.name()),
            Some("Accept the signature's profile, or sign under an accepted one."),
        ),
        _ => (format!("the verdict is `{}`", verdict.name()), Some("Resolve what keeps the signature from verifying.")),
    };
    // That the card is unsigned needs saying only once.
    out.withdraw(&rules::signatures::ABSENT);
    let observation =
        out.add(&SIGNATURE_REQUIRED, Place::Absent(context.card.root.id, "signatures"), format!("{why}, and {found}."));
    observation.fix = fix.map(str::to_owned);
    observation.awaits_key = signatures.transient_key_fault().is_some();
}

/// Of each rule, when the report is full.
const ALWAYS_LISTED: usize = 3;

/// Turns observations into findings, as far as a report has room.
struct Scales<'a> {
    source: &'a Source<'a>,
    settings: &'a Settings,
    report: &'a Report,
    waivers: Waivers<'a>,
    /// Bytes of text that the report can still take.
    room: usize,
}

impl Scales<'_> {
    fn weigh(&mut self, observations: Observations) -> Vec<Weighed> {
        let (mut list, mut unlisted) = observations.into_parts();
        list.retain(|observation| {
            self.settings.severity_of(observation.rule, self.report.policy.require_signature).is_some()
        });
        if list.is_empty() {
            return Vec::new();
        }
        let (mut weighed, mut listed) = (Vec::new(), BTreeMap::<&str, usize>::new());
        let places: Vec<Place> = list.iter().map(|observation| observation.place).collect();
        let locator = self.source.locate(&places);
        for (index, observation) in list.into_iter().enumerate() {
            let count = listed.entry(observation.rule.id).or_default();
            *count += 1;
            if self.room == 0 && *count > ALWAYS_LISTED {
                unlisted.entry(observation.rule.id).or_insert((observation.rule, 0)).1 += 1;
            } else {
                weighed.extend(self.finding(observation, locator.location(index)));
            }
        }
        // On the whole card, so that no narrow waiver covers it.
        for (rule, count) in unlisted.into_values() {
            let message = format!("This rule has {count} more findings than a report lists.");
            let rest = Observation { rule, place: Place::Document, message, fix: None, awaits_key: false };
            weighed.extend(self.finding(rest, Location::DOCUMENT));
        }
        weighed
    }

    fn finding(&mut self, observation: Observation, location: Location) -> Option<Weighed> {
        let (rule, settings, source) = (observation.rule, self.settings, self.source);
        let severity = settings.severity_of(rule, self.report.policy.require_signature)?;
        let (advisory, waiver) = (settings.is_advisory(rule), self.waivers.lift(rule, &location.pointer));
        let finding = Finding {
            rule: rule.id.into(),
            severity,
            advisory,
            blocking: rule.effect == Effect::Gate
                || (!advisory && waiver.is_none() && settings.fail_on.is_met_by(severity)),
            pointer: location.pointer,
            line: location.position.line,
            column: location.position.column,
            message: source.scrub(observation.message),
            fix: observation.fix.map_or(rule.fix.into(), |fix| source.scrub(fix).into()),
            excerpt: location.excerpt,
            waiver,
        };
        // SARIF repeats the target in every result.
        self.room = self.room.saturating_sub(finding.text_bytes() + self.report.source.target.len());
        Some(Weighed { finding, rule, awaits_key: observation.awaits_key })
    }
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
