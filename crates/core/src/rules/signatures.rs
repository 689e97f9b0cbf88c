//! Findings for the outcome of each signature, and for where its key came from.

use super::prelude::*;
use super::profile_advice::{edits_to_agree, pointers};
use crate::advice::Advice;
use crate::report::{Code, Verdict};
use crate::signature::{Checked, Diagnostic, Outcome, check_jku, protected_text, repeated_parameters};

pub const RULES: &[&Rule] = &[
    &PRIVATE_KEY,
    &INVALID,
    &PARTIAL,
    &NOT_ACCEPTED,
    &STALE,
    &OTHER_PROFILE,
    &KEY_UNAVAILABLE,
    &FOREIGN_JKU,
    &KEY_AFTER_REDIRECT,
    &PIN_UNUSED,
    &PIN_MISSED,
    &ABSENT,
];

static PRIVATE_KEY: Rule = Rule {
    id: "key-private-published",
    severity: Critical,
    effect: Trust,
    scope: Scope::FetchedKeys,
    basis: Cites("RFC 7517 §9.2"),
    summary: "The published key set holds private or symmetric material, so anyone can sign with it.",
    fix: "Remove the key, treat it as compromised, and sign again with a new one.",
    example: in_words(
        r#"{"keys": [{"kty": "EC", "crv": "P-256", "x": "…", "y": "…", "d": "…"}]}"#,
        r#"{"keys": [{"kty": "EC", "crv": "P-256", "x": "…", "y": "…"}]}"#,
    ),
    check: OnCard(&|facts, out| {
        for set in facts.capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok()) {
            let kids: Vec<&str> = set.private_keys().map(|key| key.kid.as_deref().unwrap_or("(no kid)")).collect();
            if !kids.is_empty() {
                out.add(
                    signatures_member(facts),
                    format!("The published key set holds the private material of {}.", quote_list(&kids)),
                );
            }
        }
    }),
    ..USUAL
};

static INVALID: Rule = Rule {
    id: "signature-invalid",
    severity: High,
    effect: Trust,
    scope: Scope::KeyTried,
    basis: Cites("A2A 1.0 §8.4.3"),
    summary: "A signature does not match its key under any payload profile.",
    fix: "Sign the card exactly as it is published, after any URL rewriting, and give each new key a new `kid`.",
    example: in_words(
        "A proxy rewrites the endpoint URL of a signed card.",
        "The card is signed with its public URL already in it.",
    ),
    check: OnCard(&|facts, out| {
        for checked in current(facts).filter(|checked| checked.outcome.code() == Code::Mismatch) {
            out.add(checked.node, checked.outcome.reason()).fix = checked.outcome.fix();
        }
    }),
    ..USUAL
};

static PARTIAL: Rule = Rule {
    id: "signature-partial",
    severity: High,
    effect: Trust,
    scope: Scope::KeyTried,
    basis: Cites("A2A 1.0 §8.4.1"),
    summary: "A signature is genuine but leaves meaningful content out, which anyone could have added or changed.",
    fix: "Sign the card under the specification's profile, or remove what the signer leaves out.",
    example: in_words(
        r#"An SDK signs a card with `"securityRequirements": [{"schemes": {"bearer": {}}}]`, and drops the requirement."#,
        r#"The requirement has a scope, `{"bearer": {"list": ["access"]}}`, so the SDK signs it."#,
    ),
    check: OnCard(&|facts, out| {
        if facts.signatures.verdict() != Verdict::Verified {
            report_uncovered(facts, out);
        }
    }),
    ..USUAL
};

static NOT_ACCEPTED: Rule = Rule {
    id: "signature-not-accepted",
    severity: High,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.2; RFC 7515"),
    summary: "A signature is malformed, or its algorithm, header, key location or key is refused.",
    fix: "Sign with an accepted algorithm and a current key, with a `kid`, and any `jku` on the card's own HTTPS origin.",
    example: in_words(r#"{"alg": "HS256", "kid": "k1"}"#, r#"{"alg": "ES256", "kid": "k1", "typ": "JOSE"}"#),
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for checked in current(facts).filter(|checked| checked.outcome.verdict() == Verdict::NotAccepted) {
            let mend =
                if checked.outcome.code() == Code::HeaderRepeated { without_repeats(checked.node) } else { None };
            out.add(checked.node, checked.outcome.reason()).mend(mend).fix = checked.outcome.fix();
        }
    }),
    ..USUAL
};

static STALE: Rule = Rule {
    id: "signature-stale",
    severity: Medium,
    effect: Trust,
    scope: Scope::Verified,
    basis: Cites("A2A 1.0 §8.4.3"),
    summary: "Beside a verified signature stands one that no longer matches, or whose key is no longer accepted.",
    fix: "Delete the left-over entry from `signatures`. No new signature is needed.",
    example: in_words(
        "The Python SDK signs an edited card again, and keeps the old signature.",
        "Only the new one is left.",
    ),
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for checked in facts.signatures.signatures.iter().filter(|checked| is_left_over(facts, checked)) {
            out.add(
                checked.node,
                format!("Another signature is verified, and this one is left over. {}", checked.outcome.reason()),
            )
            .mend(Mend::risky([Edit::Remove(checked.node.id)]));
        }
    }),
    ..USUAL
};

static OTHER_PROFILE: Rule = Rule {
    id: "signature-other-profile",
    severity: Medium,
    effect: Trust,
    scope: Scope::KeyTried,
    basis: Cites("A2A 1.0 §8.4.1"),
    summary: "A signature verifies under another profile, and either covers the whole card or stands beside a verified one.",
    fix: "Edit the fields on which the profiles differ, or accept the profile.",
    example: in_words(
        r#"An SDK signs a card with `"description": ""`, and drops the field."#,
        "The description has text, so both profiles sign the same bytes.",
    ),
    check: OnCard(&|facts, out| {
        for (checked, Diagnostic { profile, differences, .. }) in
            diagnosed(facts).filter(|(_, found)| found.uncovered.is_empty())
        {
            let (expected, places) = (facts.signatures.expected, pointers(facts, differences));
            let edits = edits_to_agree(facts, differences);
            out.add(checked.node, format!("{} It differs from `{expected}` at {places}.", checked.outcome.reason()))
                .fix(format!("{edits} Or {}{profile}`.", Advice::AcceptProfile));
        }
        if facts.signatures.verdict() == Verdict::Verified {
            report_uncovered(facts, out);
        }
    }),
    ..USUAL
};

static KEY_UNAVAILABLE: Rule = Rule {
    id: "key-unavailable",
    severity: Medium,
    effect: Trust,
    scope: Scope::WellFormed,
    basis: Cites("A2A 1.0 §8.4.3"),
    summary: "No usable key was found for a signature. That does not make the signature invalid.",
    fix: "Publish the public key under its `kid` at the `jku` or at `/.well-known/jwks.json`, or supply it as a trusted key.",
    example: in_words(
        "The signature's `kid` is `k2`, and the key set has only `k1`.",
        "The key set has both `k1` and `k2`.",
    ),
    check: OnCard(&|facts, out| {
        for checked in current(facts).filter(|checked| checked.outcome.verdict() == Verdict::KeyUnavailable) {
            let observation = out.add(checked.node, checked.outcome.reason());
            observation.is_provisional = checked.outcome.code() == Code::KeySetUnreachable;
            observation.fix = checked.outcome.fix();
            if facts.has_supplied_keys && observation.fix.is_none() {
                observation
                    .fix("Sign with a key of that set, under its `kid`. Add a key to it only if you trust its owner.");
            }
        }
    }),
    ..USUAL
};

static FOREIGN_JKU: Rule = Rule {
    id: "jku-foreign",
    severity: Medium,
    effect: Trust,
    scope: Scope::SuppliedKeys,
    basis: Policy,
    summary: "Keys were supplied, but the signature's `jku` is not HTTPS on the card's origin, so others cannot check it.",
    fix: "Publish the key set on the card's own HTTPS origin, and point `jku` there.",
    example: in_words(
        "A card on `https://agent.example.com` has the `jku` `https://keys.example.net/jwks.json`.",
        "Its `jku` is `https://agent.example.com/jwks.json`.",
    ),
    check: OnCard(&|facts, out| {
        for checked in &facts.signatures.signatures {
            if let Some(Err(why)) = checked.header.jku.as_deref().map(|jku| check_jku(jku, facts.capture.card_url())) {
                out.add(checked.node, why);
            }
        }
    }),
    ..USUAL
};

static KEY_AFTER_REDIRECT: Rule = Rule {
    id: "key-other-origin",
    severity: Medium,
    effect: Trust,
    scope: Scope::FetchedKeys,
    basis: Policy,
    summary: "The card was redirected to another origin, so the key is that origin's and not the requested one's.",
    fix: "Serve the card from the requested origin, scan the final URL, or pin the key in a policy.",
    example: in_words(
        "`https://example.com` redirects to a signed card and key on `https://cdn.example.net`.",
        "`https://example.com` serves the card and its key itself.",
    ),
    check: OnCard(&|facts, out| {
        let mut keys = facts.signatures.signatures.iter().filter_map(|checked| checked.outcome.key());
        if let Some([requested, reached]) = facts.capture.origin_change()
            && keys.any(|key| key.source.is_fetched())
        {
            let (requested, reached) = (quote(&requested.to_string()), quote(&reached.to_string()));
            out.add(
                signatures_member(facts),
                format!("The key belongs to {reached}, where the card was redirected, not to {requested}."),
            );
        }
    }),
    ..USUAL
};

static PIN_UNUSED: Rule = Rule {
    id: "signature-expected",
    severity: Medium,
    effect: Trust,
    scope: Scope::Pinned,
    basis: Policy,
    summary: "The policy pins a key for this origin, but the card is unsigned. A signature may have been stripped.",
    fix: "Sign the card with the pinned key.",
    example: in_words("An unsigned card on a pinned origin.", "The same card, signed with the pinned key."),
    check: OnCard(&report_unsigned),
    ..USUAL
};

static PIN_MISSED: Rule = Rule {
    id: "pin-not-applied",
    severity: High,
    effect: Housekeeping,
    scope: Scope::Pins,
    basis: Policy,
    summary: "The policy pins a key that was not applied: the card has no URL, or its scheme or port is not the pin's.",
    fix: "Write the pin's `origin` with its exact port, and give a local card the URL where it is published.",
    example: in_words(
        "A pin for `https://agent.example.com`, and a card on `https://agent.example.com:8443`.",
        "A pin for `https://agent.example.com:8443`.",
    ),
    check: OnCard(&|facts, out| {
        let Some(origin) = facts.missed_pin else { return };
        let why = match facts.capture.card_url() {
            Some(_) => "which is on that host under another scheme or port",
            None => "which has no URL to tell whether it is that origin's",
        };
        out.add(
            Place::Document,
            format!("The pin for {} does not apply to this card, {why}.", quote(&origin.to_string())),
        );
    }),
    ..USUAL
};

static ABSENT: Rule = Rule {
    id: "signature-absent",
    severity: Info,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §8.4"),
    summary: "The card is unsigned, so a copy of it proves nothing about its publisher.",
    fix: "Sign the card, and publish the public key on its origin.",
    example: in_words(r#""signatures": []"#, r#""signatures": [{"protected": "…", "signature": "…"}]"#),
    redundant_beside: &[("signature-required", Anywhere), ("signature-expected", Anywhere)],
    check: OnCard(&report_unsigned),
    ..USUAL
};

/// Section 8.4.3 asks for one good signature, so an outdated one beside it is only clutter.
fn is_left_over(facts: &Facts, checked: &Checked) -> bool {
    use Code::{KeyExpired, KeyNotPinned, KeyNotYetValid, KeyRevoked, Mismatch};
    matches!(checked.outcome.code(), Mismatch | KeyRevoked | KeyExpired | KeyNotYetValid | KeyNotPinned)
        && facts.signatures.verdict() == Verdict::Verified
}

/// The unprotected header is not signed, so it can be edited.
fn without_repeats(entry: &Json) -> Option<Mend> {
    let text = protected_text(entry.get_str("protected")?).ok()?;
    let repeats = repeated_parameters(&crate::json::parse(&text).ok()?, entry);
    Some(Mend::safe_if(
        repeats.iter().all(|(_, is_equal)| *is_equal),
        repeats.iter().map(|(member, _)| Edit::Remove(member.value.id)),
    ))
}

fn current<'f, 'a>(facts: &'f Facts<'a>) -> impl Iterator<Item = &'f Checked<'a>> {
    facts.signatures.signatures.iter().filter(|checked| !is_left_over(facts, checked))
}

fn diagnosed<'f, 'a>(facts: &'f Facts<'a>) -> impl Iterator<Item = (&'f Checked<'a>, &'f Diagnostic)> {
    facts.signatures.signatures.iter().filter_map(|checked| match &checked.outcome {
        Outcome::OtherPayload { diagnostic, .. } => Some((checked, diagnostic)),
        _ => None,
    })
}

fn report_uncovered(facts: &Facts, out: &mut Observations) {
    let expected = facts.signatures.expected;
    for (checked, Diagnostic { profile, uncovered, .. }) in
        diagnosed(facts).filter(|(_, found)| !found.uncovered.is_empty())
    {
        let message =
            format!("The signature verifies under `{profile}`, which leaves unsigned: {}.", pointers(facts, uncovered));
        let covers_all = facts.signatures.payloads.uncovered(expected).is_empty();
        let other_way =
            if covers_all { format!(" Or sign under `{expected}`, which covers everything.") } else { String::new() };
        out.add(checked.node, message).fix(format!("{}{other_way}", edits_to_agree(facts, uncovered)));
    }
}

fn report_unsigned(facts: &Facts, out: &mut Observations) {
    if facts.signatures.signatures.is_empty() {
        out.add(Place::Absent(facts.card.root.id, "signatures"), "The card is not signed.");
    }
}

fn signatures_member(facts: &Facts) -> Place {
    facts.card.root.get("signatures").map_or(Place::Document, |node| Place::Name(node.id))
}
