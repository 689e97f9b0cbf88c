//! Runs rules, each on its own.

use super::facts::{Facts, Received, Standing};
use super::live;
use super::observation::Observations;
use super::rule::{Check, Rule};

/// What there is to check. Rules on the result run in a second round, which has a `standing`.
#[derive(Clone, Copy)]
pub struct Subject<'s, 'a> {
    pub document: &'s Received<'a>,
    pub facts: Option<&'s Facts<'a>>,
    pub standing: Option<&'s Standing<'s>>,
}

impl Subject<'_, '_> {
    pub fn is_the_round_of(self, rule: &Rule) -> bool {
        matches!(rule.check, Check::OnResult(_)) == self.standing.is_some()
    }
}

/// Whether the rule applies. If so, `out` has what it saw.
pub fn observe(rule: &Rule, Subject { document, facts, standing }: Subject, out: &mut Observations) -> bool {
    match (rule.check, facts, standing) {
        _ if !rule.scope.holds(rule.id, document, facts) => return false,
        (Check::OnDocument(check), ..) => check(document, out),
        (Check::OnCard(check), Some(facts), _) => check(facts, out),
        (Check::Live(_), Some(facts), _) => live::report_failures(rule, facts, out),
        (Check::OnResult(check), _, Some(standing)) => check(standing, out),
        _ => return false,
    }
    true
}
