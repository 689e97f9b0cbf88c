//! What the formats for people say about a fleet, worded once.

use crate::view::{self, Tone};
use a2a_evidence_core::summary::{Conflict, ConflictKind, Summary};
use a2a_evidence_core::text::{count, quote, quote_list};
use std::cmp::Reverse;

pub fn headline(summary: &Summary) -> (&'static str, Tone, String) {
    let decisions = summary.decisions;
    let parts = [
        (decisions.pass, "passed"),
        (decisions.fail, "failed"),
        (decisions.incomplete, "incomplete"),
        (summary.missing, "not scanned"),
    ];
    let parts: Vec<String> =
        parts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).collect();
    let (outcome, tone) = view::outcome_of(summary.decision());
    let detail = if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) };
    (outcome, tone, format!("{}{detail}", count(summary.targets, "target")))
}

pub fn verdicts(summary: &Summary) -> String {
    summary.verdicts.iter().map(|(verdict, cards)| format!("{cards} {}", verdict.name())).collect::<Vec<_>>().join(", ")
}

/// Each rule with its counts, those that fail the most cards first.
pub fn rules(summary: &Summary) -> Vec<(&str, String)> {
    let mut rules: Vec<_> = summary.rules.iter().collect();
    rules.sort_by_key(|(_, tally)| Reverse((tally.failed, tally.cards)));
    let failing = |failed| if failed > 0 { format!(", fails {failed}") } else { String::new() };
    rules
        .into_iter()
        .map(|(rule, tally)| (&**rule, format!("{}{}", count(tally.cards, "card"), failing(tally.failed))))
        .collect()
}

pub fn conflict(conflict: &Conflict) -> String {
    let (subject, targets) = (quote(&conflict.subject), quote_list(&conflict.targets));
    match conflict.kind {
        ConflictKind::Endpoint => format!("The endpoint {subject} is claimed from different origins: {targets}."),
        ConflictKind::Key => format!("The key {subject} signs for unrelated origins: {targets}."),
        ConflictKind::Name => format!("The name {subject} is used by different providers: {targets}."),
    }
}

/// The conflicts that formats for people spell out.
pub fn conflicts(summary: &Summary) -> Vec<String> {
    const SHOWN: usize = 20;
    let rest = summary.conflicts.len().checked_sub(SHOWN).filter(|rest| *rest > 0);
    summary
        .conflicts
        .iter()
        .take(SHOWN)
        .map(conflict)
        .chain(rest.map(|rest| format!("The JSON summary has {rest} more.")))
        .collect()
}
