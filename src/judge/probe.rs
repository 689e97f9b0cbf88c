//! The probe's part of a report: counts, coverage and the extended card.

use super::source::Source;
use crate::capture::probe::{CheckStatus, Contact, Probe, ProbedInterface};
use crate::failure::{Failure, Reason};
use crate::report::Report;
use crate::report::probe::{CheckReport, Counts, InterfaceReport, ProbeReport, Support};
use crate::rules::live::{self, Operation};

pub fn report(probe: &Probe, extended_card: Option<Box<Report>>, source: &Source) -> ProbeReport {
    let mut checks = Vec::new();
    for (index, interface) in probe.interfaces.iter().enumerate() {
        checks.extend(interface.checks.iter().filter_map(|observed| {
            let check = live::find(&observed.id)?;
            Some(CheckReport {
                id: observed.id.clone(),
                interface: index,
                status: observed.status,
                required: check.is_required,
                citation: check.rule.basis.label().into(),
                tck: check.tck.filter(|_| !interface.version.starts_with("0.")).map(Into::into),
                detail: source.scrub(observed.detail.clone()),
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
        Contact::Unreachable,
        Contact::RateLimited,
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
        interfaces: probe.interfaces.iter().map(|interface| describe(interface, source)).collect(),
        checks,
        extended_card,
    }
}

fn describe(interface: &ProbedInterface, source: &Source) -> InterfaceReport {
    let reached =
        interface.checks.iter().find(|check| check.id == live::REACHABLE.rule.id && check.status == CheckStatus::Pass);
    InterfaceReport {
        url: source.abridge(&interface.url, 300),
        binding: source.abridge(&interface.binding, 100),
        version: source.abridge(&interface.version, 20),
        outcome: interface.contact,
        latency_ms: reached.map(|check| check.duration_ms),
        coverage: Operation::ALL.map(|operation| (operation, support(interface, operation))).into(),
    }
}

fn support(interface: &ProbedInterface, operation: Operation) -> Support {
    let checks = interface
        .checks
        .iter()
        .filter(|observed| live::find(&observed.id).is_some_and(|check| check.operation == Some(operation)));
    let made: Vec<_> = checks.filter(|observed| observed.status != CheckStatus::Skip).collect();
    let passed: Vec<&str> =
        made.iter().filter(|observed| observed.status == CheckStatus::Pass).map(|observed| &*observed.id).collect();
    let is_refusal = |id: &&str| {
        [&live::STREAMING_REFUSED, &live::PUSH_REFUSED, &live::EXTENDED_REFUSED]
            .iter()
            .any(|check| check.rule.id == *id)
    };
    // These show that the method is there, not that it works.
    let is_a_knock = |id: &&str| {
        [&live::SPEAKS, &live::UNKNOWN_TASK, &live::STREAMING_PRESENT, &live::PUSH_PRESENT]
            .iter()
            .any(|check| check.rule.id == *id)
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
pub fn check_completeness(report: &ProbeReport, lacks_a_required_score: bool) -> Result<(), Failure> {
    let mut outcomes = report.interfaces.iter().map(|interface| interface.outcome);
    let (reason, message) = if outcomes.any(|outcome| outcome == Contact::RateLimited) {
        (Reason::ServerBusy, "The agent's rate limit cut the probe short. `--retries` waits for it.")
    } else if report.outcome == Contact::Untested {
        (Reason::NotProbed, "No interface could be probed; the skipped checks say why.")
    } else if lacks_a_required_score {
        (Reason::NotProbed, "The policy sets a minimum for availability, which cannot be measured without credentials.")
    } else {
        return Ok(());
    };
    Err(Failure::new(reason, message))
}
