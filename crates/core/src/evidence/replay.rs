//! Judges a bundle again, and holds its stored report to the result.

use super::bundle::{Bundle, BundleError};
use super::stated::Stated;
use crate::capture::Capture;
use crate::judge::{judge, named_keys};
use crate::policy::Policy;
use crate::report::{Decision, Finding, Grade, Report, Status};
use crate::rules::gate::REPLAY_DIFFERS;
use crate::rules::{Check, Observations};
use crate::signature::KeySet;
use std::sync::Arc;

pub struct Replay {
    pub report: Report,
    pub stated: Stated,
    /// The members in which the stored report does not follow from the bundle.
    pub departures: Vec<String>,
    /// Whether the caller's policy or keys made this another judgement than the stored one.
    pub is_anew: bool,
}

impl Bundle {
    /// The capture with the keys that it was given, unless the bundle does not replay, and so approves nothing.
    pub fn into_approved(self) -> Result<Capture, BundleError> {
        let is_changed = !self.stated.is_of_another_release()
            && !self.stated.departures(&judge(&self.capture, &self.policy)).is_empty();
        if is_changed {
            return Err(BundleError::Changed);
        }
        let supplied_keys = named_keys(&self.capture, self.policy.settings()).map(|(keys, _)| keys.clone());
        Ok(Capture { supplied_keys, ..self.capture })
    }
}

pub fn replay(bundle: Bundle, policy: &Policy, keys: Option<Arc<KeySet>>) -> Replay {
    let Bundle { mut capture, policy: own_policy, stated } = bundle;
    let mut report = judge(&capture, &own_policy);
    let departures = stated.departures(&report);
    let is_anew = keys.is_some() || policy.sha256() != own_policy.sha256();
    if is_anew || policy.name != own_policy.name {
        drop(report);
        capture.supplied_keys = keys.or(capture.supplied_keys);
        report = judge(&capture, policy);
    }
    if !stated.is_of_another_release() {
        fail(&mut report, &departures);
    }
    Replay { report, stated, departures, is_anew }
}

fn fail(report: &mut Report, departures: &[String]) {
    let mut observations = Observations::default();
    if let Check::OnReplay(check) = REPLAY_DIFFERS.check {
        check(departures, &mut observations);
    }
    let Some(observation) = observations.listed.pop() else { return };
    let finding = Finding {
        rule: REPLAY_DIFFERS.id.into(),
        severity: REPLAY_DIFFERS.severity,
        advisory: false,
        blocking: true,
        pointer: String::new(),
        line: 1,
        column: 1,
        message: observation.message,
        fix: REPLAY_DIFFERS.fix.into(),
        fixable: None,
        edits: Vec::new(),
        excerpt: None,
        before: None,
        after: None,
        waiver: None,
    };
    report.rules_run.push(finding.rule.clone());
    report.findings.insert(0, finding);
    (report.status, report.incomplete, report.decision) = (Status::Complete, None, Some(Decision::Fail));
    report.grade = Some(Grade::F);
    if let Some(scores) = &mut report.scores {
        scores.production_ready = false;
    }
}
