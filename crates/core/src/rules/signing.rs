//! Signatures that hold, or may, but will give someone trouble.

use super::prelude::*;
use super::profile_advice::{edits_to_agree, pointers};
use crate::report::Profile;
use crate::signature::Checked;

pub const RULES: &[&Rule] = &[&LOST_REQUIREMENT, &UNSAFE_NUMBER, &TYP, &NO_JKU, &SDK_REFUSES];

static LOST_REQUIREMENT: Rule = Rule {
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
    raised: Raised::WhenRequired(High),
    check: OnCard(&|facts, out| {
        let unused = facts.card.unused_schemes();
        let payloads = &facts.signatures.payloads;
        if unused.is_empty() || !facts.signatures.verified().all(|(_, proof)| payloads.fits_an_sdk(proof.profile())) {
            return;
        }
        for scheme in unused {
            let message = format!(
                "Nothing requires the scheme {}. SDKs do not sign a requirement without scopes, so one could have been removed unnoticed.",
                quote(&scheme.name)
            );
            out.add(Place::Name(scheme.value.id), message);
        }
    }),
    ..USUAL
};

static UNSAFE_NUMBER: Rule = Rule {
    id: "number-imprecise",
    severity: Medium,
    effect: Trust,
    scope: Scope::WellFormed,
    basis: Cites("RFC 8785 §3.2.2.3, appendix D"),
    summary: "A signed number is 2^53 or more in size, so neighbouring integers share its signature.",
    fix: "Write the number as a string.",
    example: in_words(r#""serial": 9007199254740993"#, r#""serial": "9007199254740993""#),
    check: OnCard(&|facts, out| {
        const FIRST_AMBIGUOUS: f64 = 9_007_199_254_740_992.0;
        for member in facts.card.root.members().iter().filter(|member| member.name != "signatures") {
            member.value.each_value(&mut |_, node| {
                if node.as_f64().is_some_and(|number| number.abs() >= FIRST_AMBIGUOUS) {
                    out.add(node, "This number is rounded before signing, so its last digits are not protected.");
                }
            });
        }
    }),
    ..USUAL
};

static SDK_REFUSES: Rule = Rule {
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
    raised: Raised::WhenThePolicyRequires(Medium),
    check: OnCard(&|facts, out| {
        let Some((first, proof)) = facts.signatures.verified().next() else { return };
        let (payloads, sdk) = (&facts.signatures.payloads, Profile::sdk_for(facts.card.shape));
        // An SDK accepts a card when any one signature holds, whatever that signature leaves out.
        let signs_sdk_bytes =
            |checked: &&Checked| checked.outcome.profile().is_some_and(|profile| payloads.agree(profile, sdk));
        let fitting: Vec<_> = facts.signatures.signatures.iter().filter(signs_sdk_bytes).collect();
        if fitting.is_empty() {
            let differences = payloads.differences(proof.profile(), sdk);
            let places = pointers(facts, &differences);
            out.add(
                first.node,
                format!(
                    "The official SDKs rebuild a payload that differs at {places}, and will refuse this signature."
                ),
            )
            .fix(edits_to_agree(facts, &differences));
        } else if fitting.iter().all(|checked| checked.header.alg.as_deref() == Some("Ed25519")) {
            out.add(
                first.node,
                "The Python SDK will refuse this signature: it does not know the `alg` name `Ed25519`.",
            );
        }
    }),
    ..USUAL
};

static NO_JKU: Rule = Rule {
    id: "key-not-locatable",
    severity: Low,
    effect: Trust,
    scope: Scope::WellFormed,
    basis: Cites("A2A 1.0 §8.4.2, §8.4.3"),
    summary: "A signature has no `jku`, so only clients that already hold the key can check it.",
    fix: "Add a `jku` that points to the key set on the card's origin.",
    example: in_words(
        r#"{"alg": "ES256", "kid": "k1"}"#,
        r#"{"alg": "ES256", "kid": "k1", "jku": "https://agent.example.com/jwks.json"}"#,
    ),
    check: OnCard(&|facts, out| {
        for checked in facts.signatures.well_formed().filter(|checked| checked.header.jku.is_none()) {
            out.add(checked.node, "The signature does not say where its key is published.");
        }
    }),
    ..USUAL
};

static TYP: Rule = Rule {
    id: "signature-typ",
    severity: Low,
    effect: Compliance,
    scope: Scope::WellFormed,
    basis: Cites("A2A 1.0 §8.4.2"),
    summary: "The protected header's `typ` is absent or is not `JOSE`.",
    fix: r#"Sign with `"typ": "JOSE"`."#,
    example: in_words(
        r#"{"alg": "ES256", "kid": "k1", "typ": "JWT"}"#,
        r#"{"alg": "ES256", "kid": "k1", "typ": "JOSE"}"#,
    ),
    check: OnCard(&|facts, out| {
        for checked in facts.signatures.well_formed() {
            match checked.header.typ.as_deref() {
                // RFC 7515 section 4.1.9: a media type, whose `application/` may be left out.
                Some(typ) if typ.eq_ignore_ascii_case("JOSE") || typ.eq_ignore_ascii_case("application/jose") => {}
                Some(typ) => _ = out.add(checked.node, format!("The header's `typ` is {}, not `JOSE`.", quote(typ))),
                None => _ = out.add(checked.node, "The protected header has no `typ`."),
            }
        }
    }),
    ..USUAL
};
