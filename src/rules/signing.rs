//! Signatures that hold, or may, but will give someone trouble.

use super::prelude::*;
use super::signatures::{edits_to_agree, pointers};
use crate::signature::{Outcome, Profile, Verdict};

pub const RULES: &[&Rule] = &[&LOST_REQUIREMENT, &UNSAFE_NUMBER, &SDK_REFUSES, &NO_JKU, &TYP];

pub static LOST_REQUIREMENT: Rule = Rule {
    id: "requirement-possibly-removed",
    severity: Medium,
    effect: Trust,
    scope: Scope::Verified,
    basis: Policy,
    summary: "A verified card that an SDK could have signed declares a scheme that nothing requires. SDKs do not sign \
        a requirement without scopes, so one may have been removed. High when a signature is required.",
    fix: "Require the scheme with at least one scope, or remove it, and sign again.",
    example: in_words(
        "An SDK-signed card declares the scheme `bearer`, and has no `securityRequirements`.",
        r#"It has `"securityRequirements": [{"schemes": {"bearer": {"list": ["access"]}}}]`."#,
    ),
};

static UNSAFE_NUMBER: Rule = Rule {
    id: "number-imprecise",
    severity: Medium,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("RFC 8785 §3.2.2.3, appendix D"),
    summary: "A signed number is 2^53 or more in size, so neighbouring integers share its signature.",
    fix: "Write the number as a string.",
    example: in_words(r#""serial": 9007199254740993"#, r#""serial": "9007199254740993""#),
};

pub static SDK_REFUSES: Rule = Rule {
    id: "signature-sdk-incompatible",
    severity: Low,
    effect: Compliance,
    scope: Scope::Verified,
    basis: Policy,
    summary: "The card is verified, but the official SDKs rebuild other bytes and will refuse its signature. Medium \
        when the policy requires a signature.",
    fix: "Use the algorithm name `EdDSA`, which every SDK knows.",
    example: in_words(
        r#"A card signed under the specification has `"tags": []`, which SDKs drop."#,
        "Every skill has a tag.",
    ),
};

static NO_JKU: Rule = Rule {
    id: "key-not-locatable",
    severity: Low,
    effect: Trust,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.2, §8.4.3"),
    summary: "A signature has no `jku`, so only clients that already hold the key can check it.",
    fix: "Add a `jku` that points to the key set on the card's origin.",
    example: in_words(
        r#"{"alg": "ES256", "kid": "k1"}"#,
        r#"{"alg": "ES256", "kid": "k1", "jku": "https://agent.example.com/jwks.json"}"#,
    ),
};

static TYP: Rule = Rule {
    id: "signature-typ",
    severity: Low,
    effect: Compliance,
    scope: Scope::Signed,
    basis: Cites("A2A 1.0 §8.4.2"),
    summary: "The protected header's `typ` is absent or is not `JOSE`.",
    fix: r#"Sign with `"typ": "JOSE"`."#,
    example: in_words(
        r#"{"alg": "ES256", "kid": "k1", "typ": "JWT"}"#,
        r#"{"alg": "ES256", "kid": "k1", "typ": "JOSE"}"#,
    ),
};

pub fn check(context: &Context, out: &mut Observations) {
    let signatures = context.signatures.signatures.iter();
    let mut well_formed = signatures.filter(|checked| checked.outcome.verdict() != Verdict::NotAccepted).peekable();
    if well_formed.peek().is_some() {
        check_numbers(context.card.root, out);
    }
    for checked in well_formed {
        match checked.header.typ.as_deref() {
            // RFC 7515 section 4.1.9: a media type, whose `application/` may be left out.
            Some(typ) if typ.eq_ignore_ascii_case("JOSE") || typ.eq_ignore_ascii_case("application/jose") => {}
            Some(typ) => _ = out.add(&TYP, checked.node, format!("The header's `typ` is {}, not `JOSE`.", quote(typ))),
            None => _ = out.add(&TYP, checked.node, "The protected header has no `typ`."),
        }
        if checked.header.jku.is_none() {
            out.add(&NO_JKU, checked.node, "The signature does not say where its key is published.");
        }
    }
    if may_have_lost_a_requirement(context) {
        for scheme in context.card.unused_schemes() {
            let message = format!(
                "Nothing requires the scheme {}. SDKs do not sign a requirement without scopes, so one could have been removed unnoticed.",
                quote(&scheme.name)
            );
            out.add(&LOST_REQUIREMENT, Place::Name(scheme.value.id), message);
        }
    }
    check_sdk_acceptance(context, out);
}

pub fn may_have_lost_a_requirement(context: &Context) -> bool {
    let mut verified = context.signatures.verified().peekable();
    verified.peek().is_some()
        && !context.card.unused_schemes().is_empty()
        && verified.all(|(_, proof)| context.signatures.payloads.fits_an_sdk(proof.profile()))
}

fn check_numbers(root: &Json, out: &mut Observations) {
    const FIRST_AMBIGUOUS: f64 = 9_007_199_254_740_992.0;
    for member in root.members().iter().filter(|member| member.name != "signatures") {
        member.value.each_value(&mut |_, node| {
            if node.as_f64().is_some_and(|number| number.abs() >= FIRST_AMBIGUOUS) {
                out.add(
                    &UNSAFE_NUMBER,
                    node,
                    "This number is rounded before signing, so its last digits are not protected.",
                );
            }
        });
    }
}

fn check_sdk_acceptance(context: &Context, out: &mut Observations) {
    let Some((first, proof)) = context.signatures.verified().next() else { return };
    let (payloads, sdk) = (&context.signatures.payloads, Profile::sdk_for(context.card.shape));
    // An SDK accepts a card when any one signature holds, whatever that signature leaves out.
    let signs_sdk_bytes = |outcome: &Outcome| match outcome {
        Outcome::Verified(proof) => payloads.bytes(proof.profile()) == payloads.bytes(sdk),
        Outcome::OtherPayload { diagnostic, .. } => payloads.bytes(diagnostic.profile) == payloads.bytes(sdk),
        _ => false,
    };
    let fitting: Vec<_> =
        context.signatures.signatures.iter().filter(|checked| signs_sdk_bytes(&checked.outcome)).collect();
    if fitting.is_empty() {
        let differences = payloads.differences(proof.profile(), sdk);
        let message = format!(
            "The official SDKs rebuild a payload that differs at {}, and will refuse this signature.",
            pointers(context, &differences)
        );
        out.add(&SDK_REFUSES, first.node, message)
            .fix(format!("{}. Then sign again.", edits_to_agree(context, &differences)));
    } else if fitting.iter().all(|checked| checked.header.alg.as_deref() == Some("Ed25519")) {
        out.add(
            &SDK_REFUSES,
            first.node,
            "The Python SDK will refuse this signature: it does not know the `alg` name `Ed25519`.",
        );
    }
}
