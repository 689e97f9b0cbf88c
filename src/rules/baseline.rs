//! Changes since an approved card.

use super::prelude::*;
use crate::diff::{Change, Class};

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
};

pub fn place_of(change: &Change) -> Place {
    change.lost_field.map_or(Place::Value(change.node), |name| Place::Absent(change.node, name))
}

pub fn check(context: &Context, out: &mut Observations) {
    for change in context.changes {
        let rule = match change.class {
            Class::Security => &SECURITY,
            Class::Breaking => &BREAKING,
            Class::Review => &REVIEW,
            Class::Harmless => &HARMLESS,
        };
        let was = change.before.as_deref().map(|before| format!(" It was {}.", quote(before))).unwrap_or_default();
        let awaits_key = change.awaits_key && context.signatures.transient_key_fault().is_some();
        out.add(rule, place_of(change), format!("{}{was}", change.message)).awaits_key = awaits_key;
    }
}
