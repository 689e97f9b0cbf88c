//! Judges a bundle again, and holds its stored report to the result.

use super::bundle::Bundle;
use super::fingerprint::Members;
use crate::judge::judge;
use crate::policy::Policy;
use crate::report::{Decision, Finding, Grade, Report, Status, Tool};
use crate::rules::gate::REPLAY_DIFFERS;
use crate::signature::{KeySet, Verdict};
use crate::text::{head, quote_list};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::Arc;

/// What is kept of a stored report. A statement, never an input to judging.
pub struct Stated {
    pub release: Option<String>,
    pub decision: Option<Decision>,
    pub verdict: Option<Verdict>,
    /// `None` when the text cannot be a report.
    members: Option<Members>,
}

pub struct Replay {
    pub report: Report,
    pub stated: Stated,
    /// The members in which the stored report does not follow from the bundle.
    pub departures: Vec<String>,
    /// Whether the caller's policy or keys made this another judgement than the stored one.
    pub is_anew: bool,
}

impl Stated {
    pub fn read(report: &str) -> Self {
        #[derive(Default, Deserialize)]
        struct Outline {
            tool: Option<Tool>,
            decision: Option<Decision>,
            signature: Option<Signature>,
        }
        #[derive(Deserialize)]
        struct Signature {
            verdict: Verdict,
        }
        let Outline { tool, decision, signature } = serde_json::from_str(report).unwrap_or_default();
        Self {
            release: tool.map(|tool| head(&tool.version, 40).to_owned()),
            decision,
            verdict: signature.map(|signature| signature.verdict),
            members: serde_json::from_str(report).ok(),
        }
    }

    /// Rules change between releases, so only another release's report may differ.
    pub fn is_of_another_release(&self) -> bool {
        let is_a_release = |release: &str| release.starts_with(|c: char| c.is_ascii_digit());
        self.release.as_deref().is_some_and(|release| is_a_release(release) && release != Tool::THIS.version)
    }

    pub fn departures(&self, report: &Report) -> Vec<String> {
        let Some(Members(stored)) = &self.members else { return vec!["report".to_owned()] };
        let text = serde_json::to_string(report).expect("reports are plain data");
        let Members(fresh) = serde_json::from_str(&text).expect("a report has a fingerprint");
        let names: BTreeSet<&String> = fresh.keys().chain(stored.keys()).collect();
        let is_excused = |name: &str| name == "tool" && self.is_of_another_release();
        names.into_iter().filter(|name| !is_excused(name) && fresh.get(*name) != stored.get(*name)).cloned().collect()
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
    if !departures.is_empty() && !stated.is_of_another_release() {
        fail(&mut report, &departures);
    }
    Replay { report, stated, departures, is_anew }
}

fn fail(report: &mut Report, departures: &[String]) {
    let finding = Finding {
        rule: REPLAY_DIFFERS.id.into(),
        severity: REPLAY_DIFFERS.severity,
        advisory: false,
        blocking: true,
        pointer: String::new(),
        line: 1,
        column: 1,
        message: format!(
            "The stored report is from this release, and differs from the replay in {}.",
            quote_list(departures)
        ),
        fix: REPLAY_DIFFERS.fix.into(),
        excerpt: None,
        waiver: None,
    };
    report.findings.insert(0, finding);
    (report.status, report.incomplete, report.decision) = (Status::Complete, None, Some(Decision::Fail));
    report.grade = Some(Grade::F);
    if let Some(scores) = &mut report.scores {
        scores.production_ready = false;
    }
}
