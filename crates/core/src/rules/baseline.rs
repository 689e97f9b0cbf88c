//! Changes since an approved card.

use super::prelude::*;
use crate::advice::Advice;
use crate::capture::Locking;
use crate::report::Class;

pub const RULES: &[&Rule] = &[&SECURITY, &BREAKING, &REVIEW, &HARMLESS, &NOT_LOCKED];

const APPROVE: &str = "Undo the change, or approve it by replacing the baseline.";

static NOT_LOCKED: Rule = Rule {
    id: "lock-entry-missing",
    severity: High,
    effect: Gate,
    scope: Scope::Locked,
    basis: Policy,
    summary: "The lock file has no entry for this agent, so nobody has approved its card.",
    fix: "Review the card, and add it to the lock file.",
    example: in_words("An agent that was added to the targets, and not to the lock file.", "It is in both."),
    check: OnCard(&|facts, out| {
        if facts.capture.lock == Locking::NoEntry {
            out.add(Place::Document, "The lock file has no entry for this agent.");
        }
    }),
    ..USUAL
};

static SECURITY: Rule = Rule {
    id: "baseline-security",
    severity: High,
    effect: Housekeeping,
    scope: Scope::Baseline,
    basis: Policy,
    summary: "Since the baseline, an endpoint's origin, the authentication or the signing changed.",
    fix: APPROVE,
    example: in_words("The baseline requires a bearer token, and the card requires nothing.", "Both require it."),
    check: OnCard(&|facts, out| report_changes(facts, Class::Security, out)),
    ..USUAL
};

static BREAKING: Rule = Rule {
    id: "baseline-breaking",
    severity: High,
    effect: Housekeeping,
    scope: Scope::Baseline,
    basis: Policy,
    summary: "Since the baseline, the card lost an endpoint, skill, mode, capability or extension, or demands a new extension.",
    fix: APPROVE,
    example: in_words("A skill of the baseline is gone.", "The skills are listed in another order."),
    check: OnCard(&|facts, out| report_changes(facts, Class::Breaking, out)),
    ..USUAL
};

static REVIEW: Rule = Rule {
    id: "baseline-review",
    severity: High,
    effect: Housekeeping,
    scope: Scope::Baseline,
    basis: Policy,
    summary: "Since the baseline, something changed that only a person can judge, such as text that a model will read.",
    fix: APPROVE,
    example: in_words("A skill's description has a new sentence.", "The card is indented differently."),
    check: OnCard(&|facts, out| report_changes(facts, Class::Review, out)),
    ..USUAL
};

static HARMLESS: Rule = Rule {
    id: "baseline-harmless",
    severity: Info,
    effect: Housekeeping,
    scope: Scope::Baseline,
    basis: Policy,
    summary: "Since the baseline, the card changed in a way that takes nothing from its clients.",
    fix: "None is needed.",
    example: in_words("The `version` went from 2.4.0 to 2.4.1.", "A default value is now spelled out."),
    check: OnCard(&|facts, out| report_changes(facts, Class::Harmless, out)),
    ..USUAL
};

fn report_changes(facts: &Facts, class: Class, out: &mut Observations) {
    for change in facts.changes.iter().filter(|change| change.class == class) {
        let was = change.before.as_deref().map(|before| format!(" It was {}.", quote(before))).unwrap_or_default();
        let now = change.after.as_deref().map(|after| format!(" It is now {}.", quote(after))).unwrap_or_default();
        let observation = out.add(change.place(), format!("{}{was}{now}", change.message));
        observation.is_provisional = change.awaits_key && facts.signatures.transient_key_fault().is_some();
        observation.values = [change.before.clone(), change.after.clone()];
        if facts.capture.lock == Locking::Entry && class != Class::Harmless {
            observation.is_decisive = true;
            observation.fix(format!("If the change is right, {}.", Advice::UpdateLock));
        }
    }
}
