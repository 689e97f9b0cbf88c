//! What is kept of the report in a bundle.

use super::fingerprint::Members;
use crate::report::{Decision, Report, Tool, Verdict};
use crate::text::head;
use serde::Deserialize;
use std::collections::BTreeSet;

/// What is kept of a stored report. A statement, never an input to judging.
pub struct Stated {
    pub release: Option<String>,
    pub decision: Option<Decision>,
    pub verdict: Option<Verdict>,
    /// `None` when the text cannot be a report.
    members: Option<Members>,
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
