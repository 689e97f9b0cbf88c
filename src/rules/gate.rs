//! Findings that the policy itself raises. The judge checks them, as they read other findings.

use super::prelude::*;

pub const RULES: &[&Rule] = &[&SIGNATURE_REQUIRED, &SCORE_TOO_LOW, &REPLAY_DIFFERS, &WAIVER_EXPIRED, &WAIVER_UNUSED];

pub static SIGNATURE_REQUIRED: Rule = Rule {
    id: "signature-required",
    severity: High,
    effect: Gate,
    scope: Scope::Configured,
    basis: Policy,
    summary: "A verified signature is required, by the policy, by named keys or by a verified baseline, and the card has none.",
    fix: "Sign the card, and publish the public key on its origin or supply it with `--jwks`.",
    example: in_words("An unsigned card under `--require-signature`.", "A card whose verdict is `verified`."),
};

pub static SCORE_TOO_LOW: Rule = Rule {
    id: "score-below-minimum",
    severity: High,
    effect: Gate,
    scope: Scope::Configured,
    basis: Policy,
    summary: "A score is below the policy's `minimum_scores`.",
    fix: "Fix the findings that lower the score. Trust also rises with a verified signature.",
    example: in_words("An unsigned card, whose trust is at most 60, under `trust = 80`.", "The same card, verified."),
};

pub static REPLAY_DIFFERS: Rule = Rule {
    id: "replay-differs",
    severity: Critical,
    effect: Gate,
    scope: Scope::Replayed,
    basis: Policy,
    summary: "A bundle's stored report does not follow from its evidence, so one of them was changed.",
    fix: "Do not rely on this bundle. Get it again from its collector, or scan the card yourself.",
    example: in_words("The stored `decision` was edited from `fail` to `pass`.", "The bundle is as it was written."),
};

pub static WAIVER_EXPIRED: Rule = Rule {
    id: "waiver-expired",
    severity: Low,
    effect: Housekeeping,
    scope: Scope::Configured,
    basis: Policy,
    summary: "A waiver is past its date, and no longer applies.",
    fix: "Fix the finding and remove the waiver, or renew it.",
    example: in_words("expires = 2020-01-31", "expires = 2099-01-31"),
};

pub static WAIVER_UNUSED: Rule = Rule {
    id: "waiver-unused",
    severity: Info,
    effect: Housekeeping,
    scope: Scope::Configured,
    basis: Policy,
    summary: "A waiver matches no finding.",
    fix: "Remove the waiver, or limit it to the `origin` that needs it.",
    example: in_words("A waiver for `endpoint-plain-http`, on a card that uses HTTPS.", "No waiver."),
};
