//! Findings that the policy itself raises.

use super::facts::{Demand, IdleWaiver, Score};
use super::prelude::*;
use crate::advice::Advice;
use crate::capture::Locking;
use crate::report::{Code, Verdict};

pub const RULES: &[&Rule] = &[&SIGNATURE_REQUIRED, &SCORE_TOO_LOW, &REPLAY_DIFFERS, &WAIVER_EXPIRED, &WAIVER_UNUSED];

static SIGNATURE_REQUIRED: Rule = Rule {
    id: "signature-required",
    severity: High,
    effect: Gate,
    scope: Scope::SignatureRequired,
    basis: Policy,
    summary: "A verified signature is required, by the policy, by named keys or by a verified baseline, and the card has none.",
    fix: "Sign the card, and publish the public key on its origin or supply it as a trusted key.",
    example: in_words("An unsigned card, when a signature is required.", "A card whose verdict is `verified`."),
    is_consequence: true,
    check: OnCard(&|facts, out| {
        let Some(demand) = facts.terms.demand.filter(|demand| !demand.is_met_by(facts.signatures)) else { return };
        let is_locked = facts.capture.lock == Locking::Entry;
        let why = match demand {
            Demand::AnyKey => "A verified signature is required",
            Demand::NamedKeys => "Keys were named, so a verified signature is required",
            Demand::BaselineKeys(_) if is_locked => {
                "The locked card was verified, so a signature by its key is required"
            }
            Demand::BaselineKeys(_) => "The baseline was verified, so a signature by its key is required",
        };
        let (signatures, verdict) = (facts.signatures, facts.signatures.verdict());
        let found = match verdict {
            Verdict::Verified => "another key signed the card".to_owned(),
            _ => format!("the verdict is `{}`", verdict.name()),
        };
        let observation = out.add(Place::Absent(facts.card.root.id, "signatures"), format!("{why}, and {found}."));
        observation.is_provisional = signatures.transient_key_fault().is_some();
        match verdict {
            Verdict::Unsigned => {}
            Verdict::Verified if is_locked => {
                observation.fix(format!("If the key was rotated on purpose, {}.", Advice::UpdateLock))
            }
            Verdict::Verified => {
                observation.fix("If the key was rotated on purpose, approve the new one by replacing the baseline.")
            }
            _ if signatures.signatures.iter().any(|checked| checked.outcome.code() == Code::ProfileNotAccepted) => {
                observation.fix("Accept the signature's profile, or sign under an accepted one.");
            }
            _ => observation.fix("Resolve what keeps the signature from verifying."),
        }
    }),
    ..USUAL
};

static SCORE_TOO_LOW: Rule = Rule {
    id: "score-below-minimum",
    severity: High,
    effect: Gate,
    scope: Scope::MinimumScores,
    basis: Policy,
    summary: "A score is below the policy's `minimum_scores`.",
    fix: "Fix the findings that lower the score. Trust also rises with a verified signature.",
    example: in_words("An unsigned card, whose trust is at most 60, under `trust = 80`.", "The same card, verified."),
    is_consequence: true,
    check: OnResult(&|standing, out| {
        for &Score { name, value, at_best, minimum } in
            standing.scores.iter().filter(|score| score.value < score.minimum)
        {
            out.add(Place::Document, format!("The {name} score is {value}; the policy needs {minimum}."))
                .is_provisional = at_best >= minimum;
        }
    }),
    ..USUAL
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
    check: OnReplay(&|departures, out| {
        if !departures.is_empty() {
            let members = quote_list(departures);
            out.add(
                Place::Document,
                format!("The stored report is from this release, and differs from the replay in {members}."),
            );
        }
    }),
    ..USUAL
};

static WAIVER_EXPIRED: Rule = Rule {
    id: "waiver-expired",
    severity: Low,
    effect: Housekeeping,
    scope: Scope::Waivers,
    basis: Policy,
    summary: "A waiver is past its date, and no longer applies.",
    fix: "Fix the finding and remove the waiver, or renew it.",
    example: in_words("expires = 2020-01-31", "expires = 2099-01-31"),
    check: OnResult(&|standing, out| {
        for waiver in standing.idle_waivers {
            if let Some(date) = waiver.expired_on {
                out.add(Place::Document, format!("{} expired on {date}.", describe(waiver)));
            }
        }
    }),
    ..USUAL
};

static WAIVER_UNUSED: Rule = Rule {
    id: "waiver-unused",
    severity: Info,
    effect: Housekeeping,
    scope: Scope::Waivers,
    basis: Policy,
    summary: "A waiver matches no finding.",
    fix: "Remove the waiver, or limit it to the `origin` that needs it.",
    example: in_words("A waiver for `endpoint-plain-http`, on a card that uses HTTPS.", "No waiver."),
    check: OnResult(&|standing, out| {
        for waiver in standing.idle_waivers.iter().filter(|waiver| waiver.expired_on.is_none()) {
            out.add(Place::Document, format!("{} matches no finding.", describe(waiver)));
        }
    }),
    ..USUAL
};

fn describe(waiver: &IdleWaiver) -> String {
    let place = if waiver.pointer.is_empty() { String::new() } else { format!(" at {}", quote(waiver.pointer)) };
    format!("The waiver for {}{place}", quote(waiver.rule))
}
