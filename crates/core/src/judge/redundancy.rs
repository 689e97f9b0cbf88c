//! Drops a finding that another one says already. The policy has been applied by now, so a rule that is
//! off, waived or lowered hides nothing.

use super::scales::Weighed;
use crate::report::Finding;
use crate::rules::Overlap;
use std::borrow::Cow;
use std::collections::HashSet;

/// Returns the rules that are left without a finding.
pub fn drop_redundant(weighed: &mut Vec<Weighed>) -> Vec<Cow<'static, str>> {
    let by_rule: Vec<&[Weighed]> = weighed.chunk_by(|a, b| a.finding.rule == b.finding.rule).collect();
    let is_kept: Vec<bool> = by_rule.iter().flat_map(|own| kept(own, &by_rule)).collect();
    let mut rules: Vec<_> = by_rule.iter().map(|group| group[0].finding.rule.clone()).collect();
    let mut is_kept = is_kept.into_iter();
    weighed.retain(|_| is_kept.next() == Some(true));
    rules.retain(|rule| weighed.iter().all(|item| item.finding.rule != *rule));
    rules
}

/// For each of one rule's findings, whether it stays.
fn kept(own: &[Weighed], by_rule: &[&[Weighed]]) -> impl Iterator<Item = bool> {
    let (mut is_all_said, mut said_of) = (false, HashSet::new());
    for (id, overlap) in own[0].entry.rule().redundant_beside {
        let others = by_rule.iter().filter(|group| group[0].finding.rule == *id).copied().flatten();
        let mut others = others.filter(|other| outweighs(&other.finding, &own[0].finding));
        match overlap {
            Overlap::Anywhere => is_all_said |= others.next().is_some(),
            Overlap::At(picks) => is_all_said |= others.any(|other| picks(&other.finding.pointer)),
            Overlap::SamePlace => said_of.extend(others.filter_map(|other| other.subject)),
        }
    }
    own.iter().map(move |item| !is_all_said && !item.subject.is_some_and(|subject| said_of.contains(&subject)))
}

/// Whether `other` fails the card under every threshold that `finding` would.
fn outweighs(other: &Finding, finding: &Finding) -> bool {
    other.waiver.is_none() && !other.advisory && other.severity >= finding.severity
}
