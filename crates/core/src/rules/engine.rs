//! Runs rules, each on its own.

use super::catalogue::Entry;
use super::facts::{Facts, Received, Standing};
use super::live;
use super::observation::Observations;
use super::rule::Check;

/// What there is to check. Rules on the result run in a second round, which has a `standing`.
#[derive(Clone, Copy)]
pub struct Subject<'s, 'a> {
    pub document: &'s Received<'a>,
    pub facts: Option<&'s Facts<'a>>,
    pub standing: Option<&'s Standing<'s>>,
}

impl Subject<'_, '_> {
    pub fn is_the_round_of(self, entry: Entry) -> bool {
        matches!(entry.rule().check, Check::OnResult(_)) == self.standing.is_some()
    }
}

/// A rule that ran, and what it saw.
pub struct Observed<'c> {
    pub entry: Entry<'c>,
    pub observations: Observations,
}

/// `None` when the rule does not apply.
pub fn observe<'c>(
    entry: Entry<'c>,
    Subject { document, facts, standing }: Subject,
    mut out: Observations,
) -> Option<Observed<'c>> {
    let rule = entry.rule();
    if !rule.scope.holds(rule.id, document, facts) {
        return None;
    }
    match rule.check {
        Check::OnDocument(check) => check(document, &mut out),
        Check::OnCard(check) => check(facts?, &mut out),
        Check::Live(_) => live::report_failures(&rule, facts?, &mut out),
        Check::OnResult(check) => check(standing?, &mut out),
        Check::OnReplay(_) => return None,
    }
    Some(Observed { entry, observations: out })
}
