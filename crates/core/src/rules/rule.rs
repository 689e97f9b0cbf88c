//! What a rule is.

use super::facts::{Facts, Received, Standing};
use super::observation::Observations;
use super::scope::Scope;
use crate::report::Severity;
use crate::report::probe::Operation;

/// A rule's metadata, its scope and its check.
#[derive(Clone, Copy)]
pub struct Rule<'a> {
    /// Stable: policies and waivers name it.
    pub id: &'a str,
    /// Unless a policy gives another.
    pub severity: Severity,
    /// What its findings do besides meeting the threshold.
    pub effect: Effect,
    /// When it runs.
    pub scope: Scope,
    /// Why it is a rule.
    pub basis: Basis,
    /// What it finds, in a sentence or two.
    pub summary: &'a str,
    /// Used unless a finding has a more exact one.
    pub fix: &'a str,
    /// What trips it, and a near miss.
    pub example: Example,
    /// Whether some of its findings come with edits.
    pub is_fixable: bool,
    pub(crate) check: Check<'a>,
    /// The rules whose findings make this one's redundant. Heeded only after the policy has been applied.
    pub(crate) redundant_beside: &'a [(&'a str, Overlap)],
    pub(crate) raised: Raised,
    /// It restates other findings, and is listed after them.
    pub(crate) is_consequence: bool,
}

/// What most rules have in common.
pub const USUAL: Rule = Rule {
    id: "",
    severity: Severity::Info,
    effect: Effect::Housekeeping,
    scope: Scope::Card,
    basis: Basis::Policy,
    summary: "",
    fix: "",
    example: in_words("", ""),
    is_fixable: false,
    check: Check::OnCard(&|_, _| {}),
    redundant_beside: &[],
    raised: Raised::Never,
    is_consequence: false,
};

#[derive(Clone, Copy)]
pub enum Check<'a> {
    OnDocument(&'a (dyn Fn(&Received, &mut Observations) + Sync)),
    OnCard(&'a (dyn Fn(&Facts, &mut Observations) + Sync)),
    /// The prober makes it, and the capture holds its result.
    Live(LiveCheck),
    OnResult(&'a (dyn Fn(&Standing, &mut Observations) + Sync)),
    /// Reads the members in which a stored report departs from its replay.
    OnReplay(&'a (dyn Fn(&[String], &mut Observations) + Sync)),
}

/// What a report says of a check on a running agent.
#[derive(Clone, Copy)]
pub struct LiveCheck {
    /// The matching requirement of a2a-tck, which covers v1.0.
    pub tck: Option<&'static str>,
    /// A MUST of the specification, as opposed to a SHOULD.
    pub is_required: bool,
    /// The row of the coverage matrix that it speaks for.
    pub operation: Option<Operation>,
}

/// Which of another rule's findings make a finding redundant.
#[derive(Clone, Copy)]
pub enum Overlap {
    SamePlace,
    Anywhere,
    /// Those whose pointer this picks.
    At(fn(&str) -> bool),
}

/// A graver severity, for when a signature is required.
#[derive(Clone, Copy)]
pub enum Raised {
    Never,
    /// By the policy, by named keys or by a baseline.
    WhenRequired(Severity),
    WhenThePolicyRequires(Severity),
}

impl Rule<'_> {
    /// `None` unless the prober checks it.
    pub fn live_check(&self) -> Option<LiveCheck> {
        if let Check::Live(check) = self.check { Some(check) } else { None }
    }
}

/// What a finding does besides meeting the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Lowers the compliance score.
    Compliance,
    /// Lowers the trust score.
    Trust,
    /// Lowers the availability score.
    Availability,
    /// Is about the policy or the baseline, and leaves the card's grade and scores alone.
    Housekeeping,
    /// Fails the card at any threshold. No policy can change or waive it.
    Gate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Cites(&'static str),
    /// Our judgement of what is safe, or the user's.
    Policy,
    /// A hint that can be wrong, so it fails no threshold.
    Advisory,
}

#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub bad: &'static str,
    pub good: &'static str,
    /// Both are root members that replace those of a healthy card. The tests do exactly that.
    pub is_card_fragment: bool,
}

pub const fn in_card(bad: &'static str, good: &'static str) -> Example {
    Example { bad, good, is_card_fragment: true }
}

pub const fn in_words(bad: &'static str, good: &'static str) -> Example {
    Example { bad, good, is_card_fragment: false }
}

impl Basis {
    pub fn label(self) -> &'static str {
        match self {
            Self::Cites(source) => source,
            Self::Policy => "policy",
            Self::Advisory => "advisory",
        }
    }
}
