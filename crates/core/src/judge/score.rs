//! The grade and the scores. `docs/reports.md` states the same formula.

use super::scales::Weighed;
use crate::report::probe::{Contact, ProbeReport};
use crate::report::{Grade, Scores, Severity, Verdict};
use crate::rules::Effect;

/// Severities that count: each critical or high finding, and each rule's medium or low ones once.
fn counted<'a>(weighed: impl IntoIterator<Item = &'a Weighed<'a>>, effects: &[Effect]) -> Vec<Severity> {
    let mut minor_rules = Vec::new();
    let mut severities = Vec::new();
    for Weighed { finding, entry, .. } in weighed {
        let rule = entry.rule();
        if finding.advisory
            || finding.waiver.is_some()
            || !effects.contains(&rule.effect)
            || minor_rules.contains(&rule.id)
        {
            continue;
        }
        if finding.severity < Severity::High {
            minor_rules.push(rule.id);
        }
        severities.push(finding.severity);
    }
    severities
}

fn remaining<'a>(weighed: impl IntoIterator<Item = &'a Weighed<'a>>, effect: Effect) -> u8 {
    counted(weighed, &[effect]).into_iter().fold(100, |score: u8, severity| {
        score.saturating_sub(match severity {
            Severity::Critical => 50,
            Severity::High => 20,
            Severity::Medium => 10,
            Severity::Low => 2,
            Severity::Info => 0,
        })
    })
}

pub fn trust_if_verified<'a>(weighed: impl IntoIterator<Item = &'a Weighed<'a>>) -> u8 {
    remaining(weighed, Effect::Trust)
}

pub fn scores(weighed: &[Weighed], verdict: Verdict, is_readable: bool) -> Scores {
    let tenths: u16 = match verdict {
        Verdict::Verified => 10,
        Verdict::Unsigned | Verdict::KeyUnavailable => 6,
        Verdict::DoesNotVerify | Verdict::NotAccepted => 4,
    };
    let trust = ((u16::from(trust_if_verified(weighed)) * tenths + 5) / 10) as u8;
    let (compliance, trust) = if is_readable { (remaining(weighed, Effect::Compliance), trust) } else { (0, 0) };
    Scores { compliance, trust, availability: None, production_ready: false }
}

/// Scaled by the share of the interfaces tried that work at all.
pub fn availability(weighed: &[Weighed], probe: &ProbeReport) -> Option<u8> {
    let (working, tried) = probe.working_share();
    // A refusal shows that something answers, but not that it is an agent.
    if probe.outcome == Contact::NeedsCredentials && working == tried {
        return None;
    }
    (usize::from(remaining(weighed, Effect::Availability)) * working).checked_div(tried).map(|score| score as u8)
}

pub fn is_production_ready(scores: Scores) -> bool {
    scores.compliance >= 95 && scores.trust >= 60 && scores.availability.is_none_or(|score| score >= 80)
}

pub fn grade(weighed: &[Weighed]) -> Grade {
    let mut severities = counted(weighed, &[Effect::Compliance, Effect::Trust, Effect::Availability]);
    // A gate often restates another finding, so it counts only where none is as severe.
    let gate = counted(weighed, &[Effect::Gate]).into_iter().max();
    severities.extend(gate.filter(|gate| !severities.contains(gate)));
    let count = |wanted| severities.iter().filter(|severity| **severity == wanted).count();
    match (count(Severity::Critical), count(Severity::High), count(Severity::Medium)) {
        (1.., _, _) | (_, 3.., _) => Grade::F,
        (_, 1.., _) => Grade::D,
        (_, _, 3..) => Grade::C,
        (_, _, 1..) => Grade::B,
        _ => Grade::A,
    }
}
