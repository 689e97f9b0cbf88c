//! Changes since an approved card.

use super::prelude::*;
use crate::report::Class;

pub const RULES: &[&Rule] = &[&SECURITY, &BREAKING, &REVIEW, &HARMLESS];

const APPROVE: &str = "Undo the change, or approve it by replacing the baseline.";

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
        let is_provisional = change.awaits_key && facts.signatures.transient_key_fault().is_some();
        out.add(change.place(), format!("{}{was}", change.message)).is_provisional = is_provisional;
    }
}
