//! Findings for the outcome of each signature, and for where its key came from.

use super::prelude::*;
use crate::json::NodeId;
use crate::signature::{Checked, Code, Diagnostic, Outcome, Verdict, check_jku};
use crate::text::quote_first;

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
};

static INVALID: Rule = Rule {
    id: "signature-invalid",
    severity: High,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.3"),
    summary: "A signature does not match its key under any payload profile.",
    fix: "Sign the card exactly as it is published, after any URL rewriting, and give each new key a new `kid`.",
    example: in_words(
        "A proxy rewrites the endpoint URL of a signed card.",
        "The card is signed with its public URL already in it.",
    ),
};

static PARTIAL: Rule = Rule {
    id: "signature-partial",
    severity: High,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.1"),
    summary: "A signature is genuine but leaves meaningful content out, which anyone could have added or changed.",
    fix: "Sign the card under the specification's profile, or remove what the signer leaves out.",
    example: in_words(
        r#"An SDK signs a card with `"securityRequirements": [{"schemes": {"bearer": {}}}]`, and drops the requirement."#,
        r#"The requirement has a scope, `{"bearer": {"list": ["access"]}}`, so the SDK signs it."#,
    ),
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
};

static OTHER_PROFILE: Rule = Rule {
    id: "signature-other-profile",
    severity: Medium,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.1"),
    summary: "A signature verifies under another profile, and either covers the whole card or stands beside a verified one.",
    fix: "Edit the fields on which the profiles differ, or accept the profile.",
    example: in_words(
        r#"An SDK signs a card with `"description": ""`, and drops the field."#,
        "The description has text, so both profiles sign the same bytes.",
    ),
};

static KEY_UNAVAILABLE: Rule = Rule {
    id: "key-unavailable",
    severity: Medium,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.3"),
    summary: "No usable key was found for a signature. That does not make the signature invalid.",
    fix: "Publish the public key under its `kid` at the `jku` or at `/.well-known/jwks.json`, or supply it with `--jwks`.",
    example: in_words(
        "The signature's `kid` is `k2`, and the key set has only `k1`.",
        "The key set has both `k1` and `k2`.",
    ),
};

static FOREIGN_JKU: Rule = Rule {
    id: "jku-foreign",
    severity: Medium,
    effect: Trust,
    scope: Scope::Signed,
    basis: Policy,
    summary: "Keys were supplied, but the signature's `jku` is not HTTPS on the card's origin, so others cannot check it.",
    fix: "Publish the key set on the card's own HTTPS origin, and point `jku` there.",
    example: in_words(
        "A card on `https://agent.example.com` has the `jku` `https://keys.example.net/jwks.json`.",
        "Its `jku` is `https://agent.example.com/jwks.json`.",
    ),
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
};

pub static PIN_UNUSED: Rule = Rule {
    id: "signature-expected",
    severity: Medium,
    effect: Trust,
    scope: Scope::Configured,
    basis: Policy,
    summary: "The policy pins a key for this origin, but the card is unsigned. A signature may have been stripped.",
    fix: "Sign the card with the pinned key.",
    example: in_words("An unsigned card on a pinned origin.", "The same card, signed with the pinned key."),
};

static PIN_MISSED: Rule = Rule {
    id: "pin-not-applied",
    severity: High,
    effect: Housekeeping,
    scope: Scope::Card,
    basis: Policy,
    summary: "The policy pins a key that was not applied: the card has no URL, or its scheme or port is not the pin's.",
    fix: "Write the pin's `origin` with its exact port, and give a local card its `--url`.",
    example: in_words(
        "A pin for `https://agent.example.com`, and a card on `https://agent.example.com:8443`.",
        "A pin for `https://agent.example.com:8443`.",
    ),
};

pub static ABSENT: Rule = Rule {
    id: "signature-absent",
    severity: Info,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §8.4"),
    summary: "The card is unsigned, so a copy of it proves nothing about its publisher.",
    fix: "Sign the card, and publish the public key on its origin.",
    example: in_words(r#""signatures": []"#, r#""signatures": [{"protected": "…", "signature": "…"}]"#),
};

pub fn check(context: &Context, out: &mut Observations) {
    let signatures = &context.signatures.signatures;
    if let Some(origin) = context.missed_pin {
        let why = match context.capture.card_url() {
            Some(_) => "which is on that host under another scheme or port",
            None => "which has no URL to tell whether it is that origin's",
        };
        out.add(
            &PIN_MISSED,
            Place::Document,
            format!("The pin for {} does not apply to this card, {why}.", quote(origin)),
        );
    }
    if signatures.is_empty() {
        let rule = if context.is_pinned { &PIN_UNUSED } else { &ABSENT };
        out.add(rule, Place::Absent(context.card.root.id, "signatures"), "The card is not signed.");
        return;
    }
    for checked in signatures {
        check_outcome(context, checked, out);
        if let Some(jku) = checked.header.jku.as_deref().filter(|_| context.has_supplied_keys)
            && let Err(why) = check_jku(jku, context.capture.card_url())
        {
            out.add(&FOREIGN_JKU, checked.node, why);
        }
    }
    let place = context.card.root.get("signatures").map_or(Place::Document, |node| Place::Name(node.id));
    for set in context.capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok()) {
        let kids: Vec<&str> = set.private_keys().map(|key| key.kid.as_deref().unwrap_or("(no kid)")).collect();
        if !kids.is_empty() {
            out.add(
                &PRIVATE_KEY,
                place,
                format!("The published key set holds the private material of {}.", quote_list(&kids)),
            );
        }
    }
    if let Some((requested, reached)) =
        super::delivery::origin_change(context.capture).filter(|_| uses_fetched_key(context))
    {
        out.add(
            &KEY_AFTER_REDIRECT,
            place,
            format!("The key belongs to {reached}, where the card was redirected, not to {requested}."),
        );
    }
}

pub fn uses_fetched_key(context: &Context) -> bool {
    context.signatures.signatures.iter().filter_map(|checked| checked.outcome.key()).any(|key| key.source.is_fetched())
}

fn check_outcome(context: &Context, checked: &Checked, out: &mut Observations) {
    let (node, outcome) = (checked.node, &checked.outcome);
    let is_outdated = matches!(
        outcome.code(),
        Code::Mismatch | Code::KeyRevoked | Code::KeyExpired | Code::KeyNotYetValid | Code::KeyNotPinned
    );
    match outcome {
        Outcome::Verified(_) => {}
        // Section 8.4.3 asks for one good signature.
        _ if is_outdated && context.signatures.verdict() == Verdict::Verified => {
            out.add(
                &STALE,
                node,
                format!("Another signature is verified, and this one is left over. {}", outcome.reason()),
            );
        }
        Outcome::Mismatch { .. } => _ = out.add(&INVALID, node, outcome.reason()),
        Outcome::Unchecked(cause) if outcome.verdict() == Verdict::NotAccepted => {
            out.add(&NOT_ACCEPTED, node, outcome.reason()).fix = cause.fix.clone();
        }
        Outcome::Unchecked(cause) => {
            let observation = out.add(&KEY_UNAVAILABLE, node, outcome.reason());
            observation.awaits_key = cause.code == Code::KeySetUnreachable;
            if context.has_supplied_keys {
                observation
                    .fix("Sign with a key of that set, under its `kid`. Add a key to it only if you trust its owner.");
            }
        }
        Outcome::OtherPayload { diagnostic: Diagnostic { profile, differences, uncovered }, .. } => {
            let expected = context.signatures.expected;
            if uncovered.is_empty() {
                let message =
                    format!("{} It differs from `{expected}` at {}.", outcome.reason(), pointers(context, differences));
                let edits = edits_to_agree(context, differences);
                out.add(&OTHER_PROFILE, node, message)
                    .fix(format!("{edits}. Then sign again. Or pass `--accept-profile {profile}`."));
            } else {
                let rule = if context.signatures.verdict() == Verdict::Verified { &OTHER_PROFILE } else { &PARTIAL };
                let message = format!(
                    "The signature verifies under `{profile}`, which leaves unsigned: {}.",
                    pointers(context, uncovered)
                );
                let edits = edits_to_agree(context, uncovered);
                let covers_all = context.signatures.payloads.uncovered(expected).is_empty();
                let other_way = covers_all.then(|| format!(" Or sign under `{expected}`, which covers everything."));
                out.add(rule, node, message).fix(format!("{edits}. Then sign again.{}", other_way.unwrap_or_default()));
            }
        }
    }
}

pub fn pointers(context: &Context, nodes: &[NodeId]) -> String {
    quote_first(nodes.iter().map(|id| context.card.root.pointer_to(*id)))
}

/// The edits that would make two profiles sign the same bytes, as one sentence without its stop.
pub fn edits_to_agree(context: &Context, nodes: &[NodeId]) -> String {
    let mut edits: Vec<&str> = Vec::new();
    for id in nodes {
        let edit = edit_for(context, *id);
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    format!(
        "To make the profiles agree: {}",
        if edits.is_empty() { "remove the fields that differ".into() } else { edits.join("; ") }
    )
}

fn edit_for(context: &Context, id: NodeId) -> &'static str {
    let pointer = context.card.root.pointer_to(id);
    let has = |segment| pointer.split('/').any(|part| part == segment);
    let typed = context.typed.binary_search_by_key(&id, |value| value.node.id).ok().map(|index| &context.typed[index]);
    let is_blank = |node: &Json| node.is_empty() || node.is_null();
    match typed {
        _ if has("params") => "keep empty values, non-ASCII text and whole numbers out of `params`",
        Some(value) if value.is_element && has("scopes") => "describe each scope",
        Some(value)
            if is_blank(value.node) && !value.is_element && value.field.is_some_and(|field| field.is_required()) =>
        {
            "fill in the empty required fields"
        }
        Some(value) if is_blank(value.node) && !value.is_element && !has("securitySchemes") => {
            "leave out empty and `null` fields"
        }
        Some(_) if has("securityRequirements") || has("security") => {
            "give each required scheme a scope, and leave no requirement empty"
        }
        Some(_) if has("securitySchemes") && context.card.is_legacy() => {
            "move to a v1.0 card, since no 0.3 SDK signs a scheme's `type`"
        }
        Some(_) if has("securitySchemes") => {
            "write schemes in the wire format, without empty values, and give a mutual TLS scheme a description"
        }
        Some(value) if value.node.as_str().is_some_and(|text| !text.is_ascii()) => {
            "sign with an SDK that does not escape non-ASCII text"
        }
        Some(_) if context.card.is_legacy() => "leave out fields that only repeat their defaults",
        Some(_) => "leave out empty elements and fields that only repeat their defaults",
        None => "remove custom and other-version fields, which SDKs do not sign",
    }
}
