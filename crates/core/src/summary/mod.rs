//! What a run over many cards adds up to.

mod conflicts;

pub use conflicts::{Conflict, ConflictKind};

use crate::report::{Decision, Report, Verdict};
use conflicts::{Claim, Claims};
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Summary {
    /// All targets, the missing ones included.
    pub targets: usize,
    pub decisions: Decisions,
    /// Targets with no report: the run was interrupted, or a shard's output is absent.
    pub missing: usize,
    /// How many cards have each verdict.
    pub verdicts: BTreeMap<Verdict, usize>,
    /// How many cards have a finding of each rule.
    pub rules: BTreeMap<Cow<'static, str>, RuleCount>,
    /// They change no card's decision.
    pub conflicts: Vec<Conflict>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Decisions {
    pub pass: usize,
    pub fail: usize,
    pub incomplete: usize,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct RuleCount {
    pub cards: usize,
    /// The cards that it fails.
    pub failed: usize,
}

/// The little of a report that the summary needs.
pub struct Facts {
    pub decision: Option<Decision>,
    target: String,
    verdict: Option<Verdict>,
    rules: Vec<(Cow<'static, str>, bool)>,
    claims: Vec<Claim>,
}

#[derive(Default)]
pub struct Tally {
    summary: Summary,
    claims: Claims,
}

impl Facts {
    pub fn of(report: &Report) -> Self {
        let mut rules: Vec<(Cow<str>, bool)> = Vec::new();
        // Blocking findings come first, so a rule's first finding says whether it fails the card.
        for finding in &report.findings {
            if !rules.iter().any(|(rule, _)| *rule == finding.rule) {
                rules.push((finding.rule.clone(), finding.blocking));
            }
        }
        let (target, verdict) = (report.source.target.clone(), report.verdict());
        Self { decision: report.decision, target, verdict, rules, claims: conflicts::claims(report) }
    }
}

impl Tally {
    pub fn add(&mut self, facts: Facts) {
        let summary = &mut self.summary;
        summary.targets += 1;
        *match facts.decision {
            Some(Decision::Pass) => &mut summary.decisions.pass,
            Some(Decision::Fail) => &mut summary.decisions.fail,
            None => &mut summary.decisions.incomplete,
        } += 1;
        if let Some(verdict) = facts.verdict {
            *summary.verdicts.entry(verdict).or_default() += 1;
        }
        for (rule, is_blocking) in facts.rules {
            let count = summary.rules.entry(rule).or_default();
            count.cards += 1;
            count.failed += usize::from(is_blocking);
        }
        self.claims.add(&facts.target, facts.claims);
    }

    pub fn so_far(&self) -> &Summary {
        &self.summary
    }

    pub fn finish(self, missing: usize) -> Summary {
        Summary { targets: self.summary.targets + missing, missing, conflicts: self.claims.conflicts(), ..self.summary }
    }
}

impl Summary {
    /// A failure outranks anything incomplete or missing, which leaves no decision.
    pub fn decision(&self) -> Option<Decision> {
        match (self.decisions.fail, self.decisions.incomplete + self.missing) {
            (0, 0) => Some(Decision::Pass),
            (0, _) => None,
            _ => Some(Decision::Fail),
        }
    }
}
