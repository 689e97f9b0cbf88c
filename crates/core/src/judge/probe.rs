//! The probe's part of a report: counts, coverage and the extended card.

use crate::advice::Advice;
use crate::capture::probe::{Probe, ProbedInterface};
use crate::masked::MaskedCard;
use crate::report::probe::{
    CheckReport, CheckStatus, Contact, Counts, InterfaceReport, Operation, ProbeReport, Support,
};
use crate::report::{Failure, Reason, Report};
use crate::rules::{LiveCheck, Rule, live};

pub fn report(probe: &Probe, extended_card: Option<Box<Report>>, masked: &MaskedCard) -> ProbeReport {
    let mut checks = Vec::new();
    for (index, interface) in probe.interfaces.iter().enumerate() {
        checks.extend(interface.checks.iter().filter_map(|observed| {
            let (rule, check) = live_rule(&observed.id)?;
            Some(CheckReport {
                id: observed.id.clone(),
                interface: index,
                status: observed.status,
                required: check.is_required,
                citation: rule.basis.label().into(),
                tck: check.tck.filter(|_| !interface.version.starts_with("0.")).map(Into::into),
                detail: masked.scrub(observed.detail.clone()),
                duration_ms: observed.duration_ms,
            })
        }));
    }
    let count = |status| checks.iter().filter(|check| check.status == status).count();
    let contacts = || probe.interfaces.iter().map(|interface| interface.contact);
    let best_first = [
        Contact::SpeaksA2a,
        Contact::LegacyNamesOnly,
        Contact::NeedsCredentials,
        Contact::DoesNotSpeakA2a,
        Contact::Failing,
        Contact::Unreachable,
        Contact::RateLimited,
        Contact::Interrupted,
    ];
    ProbeReport {
        outcome: best_first
            .into_iter()
            .find(|best| contacts().any(|contact| contact == *best))
            .unwrap_or(Contact::Untested),
        counts: Counts {
            pass: count(CheckStatus::Pass),
            fail: count(CheckStatus::Fail),
            skip: count(CheckStatus::Skip),
        },
        interfaces: probe.interfaces.iter().map(|interface| describe(interface, masked)).collect(),
        checks,
        extended_card,
    }
}

fn live_rule(id: &str) -> Option<(&'static Rule<'static>, LiveCheck)> {
    live::checks().find(|rule| rule.id == id).and_then(|rule| Some((rule, rule.live_check()?)))
}

fn describe(interface: &ProbedInterface, masked: &MaskedCard) -> InterfaceReport {
    let reached =
        interface.checks.iter().find(|check| check.id == live::REACHABLE.id && check.status == CheckStatus::Pass);
    InterfaceReport {
        url: masked.abridge(&interface.url, 300),
        binding: masked.abridge(&interface.binding, 100),
        version: masked.abridge(&interface.version, 20),
        outcome: interface.contact,
        latency_ms: reached.map(|check| check.duration_ms),
        coverage: Operation::ALL.map(|operation| (operation, support(interface, operation))).into(),
    }
}

fn support(interface: &ProbedInterface, operation: Operation) -> Support {
    let checks = interface
        .checks
        .iter()
        .filter(|observed| live_rule(&observed.id).is_some_and(|(_, check)| check.operation == Some(operation)));
    let made: Vec<_> = checks.filter(|observed| observed.status != CheckStatus::Skip).collect();
    let passed: Vec<&str> =
        made.iter().filter(|observed| observed.status == CheckStatus::Pass).map(|observed| &*observed.id).collect();
    let is_refusal = |id: &&str| {
        [&live::STREAMING_REFUSED, &live::PUSH_REFUSED, &live::EXTENDED_REFUSED].iter().any(|check| check.id == *id)
    };
    // These show that the method is there, not that it works.
    let is_a_knock = |id: &&str| {
        [&live::SPEAKS, &live::UNKNOWN_TASK, &live::CANCEL_UNKNOWN, &live::STREAMING_PRESENT, &live::PUSH_PRESENT]
            .iter()
            .any(|check| check.id == *id)
    };
    if operation == Operation::GetTask && interface.contact == Contact::LegacyNamesOnly {
        Support::LegacyAlias
    } else if passed.iter().any(is_refusal) {
        Support::Unsupported
    } else if made.iter().all(|observed| is_refusal(&&*observed.id)) {
        Support::Untested
    } else if passed.is_empty() {
        Support::Unsupported
    } else if passed.len() < made.len() || passed.iter().all(is_a_knock) {
        Support::Partial
    } else {
        Support::Supported
    }
}

/// Whether the probe saw enough for a pass to mean something.
pub fn check_completeness(report: &ProbeReport) -> Result<(), Failure> {
    let any = |wanted| report.interfaces.iter().any(|interface| interface.outcome == wanted);
    let (reason, message) = match report.outcome {
        _ if any(Contact::Interrupted) => (Reason::NotProbed, "The probe was interrupted.".to_owned()),
        _ if any(Contact::RateLimited) => {
            (Reason::ServerBusy, format!("The agent's rate limit cut the probe short. {}", Advice::Retry))
        }
        Contact::SpeaksA2a => return Ok(()),
        Contact::NeedsCredentials => (
            Reason::NotProbed,
            format!("Every interface refused access, so none was shown to speak A2A; {}.", Advice::GiveCredentials),
        ),
        _ => (Reason::NotProbed, "No interface was shown to speak A2A; the checks say why.".to_owned()),
    };
    Err(Failure::new(reason, message))
}
