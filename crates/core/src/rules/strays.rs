//! Members that the specification does not define where they stand.

use super::prelude::*;
use super::shared::{STAND_IN, guessed_name};
use crate::card::convert::{Original, relocate};
use crate::card::structure::{Reading, Stray};

pub const RULES: &[&Rule] = &[&SPELLED_TWICE, &SNAKE_CASE, &MISSPELLED, &SIGNATURE, &MISPLACED, &UNKNOWN];

static SPELLED_TWICE: Rule = Rule {
    id: "field-spelled-twice",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.5"),
    summary: "A field appears in both camelCase and snake_case, and clients disagree about which counts.",
    fix: "Keep the camelCase member only.",
    example: in_card(
        r#""defaultInputModes": ["text/plain"], "default_input_modes": ["image/png"]"#,
        r#""defaultInputModes": ["text/plain", "image/png"]"#,
    ),
    is_fixable: true,
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::SpelledTwice(name) = stray.reading {
                out.add(stray, format!("`{name}` is given again as {}.", quote(&stray.member.name)))
                    .mend(without_the_twin(stray, name));
            }
        }
    }),
    ..USUAL
};

static SNAKE_CASE: Rule = Rule {
    id: "field-snake-case",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.5; 0.3 §5.5"),
    summary: "A field is written in snake_case, which only some clients read.",
    fix: "Serialise the card with its JSON field names.",
    example: in_card(
        r#""capabilities": {"push_notifications": true}"#,
        r#""capabilities": {"pushNotifications": true}"#,
    ),
    is_fixable: true,
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::SnakeCase(name) = stray.reading {
                out.add(stray, format!("{} is snake_case.", quote(&stray.member.name)))
                    .mend(Mend::safe([Edit::Rename(stray.member.value.id, name)]))
                    .fix(format!("Rename it to `{name}`."));
            }
        }
    }),
    ..USUAL
};

static MISSPELLED: Rule = Rule {
    id: "field-misspelled",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4; 0.3 §5.5"),
    summary: "A member is nearly the name of an absent field, so clients ignore it.",
    fix: "Correct the name.",
    example: in_card(r#""capabilities": {"streeming": true}"#, r#""capabilities": {"streaming": true}"#),
    is_fixable: true,
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::Misspelled(name) = stray.reading {
                out.add(stray, format!("{} looks like a misspelling of `{name}`.", quote(&stray.member.name)))
                    .mend(guessed_name(stray, name))
                    .fix(format!("Rename it to `{name}`."));
            }
        }
    }),
    ..USUAL
};

static SIGNATURE: Rule = Rule {
    id: "signature-misplaced",
    severity: Medium,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §8.4.2"),
    summary: "A member such as `signature` or `proof` is an attempt at signing that A2A clients ignore.",
    fix: "Remove it, and sign the card with a JWS in `signatures`.",
    example: in_card(r#""signature": "eyJhbGciOiJFUzI1NiJ9..c2ln""#, r#""signatures": []"#),
    check: OnCard(&|facts, out| {
        for stray in facts.structure.strays.iter().filter(|stray| matches!(stray.reading, Reading::IgnoredSignature)) {
            let name = quote(&stray.member.name);
            out.add(
                stray,
                format!("{name} is an attempt at signing, which A2A clients ignore: they read only `signatures`."),
            );
        }
    }),
    ..USUAL
};

static MISPLACED: Rule = Rule {
    id: "field-misplaced",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.1, §4.4.3"),
    summary: "A field is from a draft of the specification, or is in the wrong object, so clients ignore it.",
    fix: "Use the released field, in its own place.",
    example: in_card(r#""supportsExtendedAgentCard": true"#, r#""capabilities": {"extendedAgentCard": true}"#),
    is_fixable: true,
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        let card = facts.card;
        for stray in &facts.structure.strays {
            let (name, value) = (quote(&stray.member.name), &stray.member.value);
            match stray.reading {
                Reading::MisplacedCapability(field) if card.is_legacy() && field.name == "extendedAgentCard" => out
                    .add(stray, format!("{name} is not where 0.3 clients look for the extended card."))
                    .mend(
                        relocate(value, card.root, "supportsAuthenticatedExtendedCard", Original::Goes)
                            .map(Mend::risky),
                    )
                    .fix("Write it as `supportsAuthenticatedExtendedCard`, at the root."),
                Reading::MisplacedCapability(field) => {
                    let is_usable = value.items().iter().all(|extension| extension.get_str("uri").is_some());
                    out.add(stray, format!("Clients ignore {name} here, and read `capabilities.{}`.", field.name))
                        .mend(
                            card.to_capabilities(value, field.name, Original::Goes)
                                .filter(|_| is_usable)
                                .map(Mend::risky),
                        )
                        .fix(format!("Write it as `{}`, in `capabilities`.", field.name));
                }
                Reading::Superseded(field) => {
                    let read = if card.is_legacy() {
                        "`url`, `additionalInterfaces` and `protocolVersion`".to_owned()
                    } else {
                        format!("`{field}`")
                    };
                    out.add(stray, format!("{name} is in no released version of A2A, so clients ignore it."))
                        .fix(format!("Say it in {read}, and remove this member."));
                }
                _ => {}
            }
        }
    }),
    ..USUAL
};

static UNKNOWN: Rule = Rule {
    id: "field-unknown",
    severity: Info,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.7"),
    summary: "A member is not in the specification. Clients ignore it, and SDKs neither keep nor sign it.",
    fix: "Move data that clients need into the `params` of an extension.",
    example: in_card(
        r#""pricing": "free""#,
        r#""capabilities": {"extensions": [{"uri": "https://example.com/pricing", "params": {"tier": "free"}}]}"#,
    ),
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in facts.structure.strays.iter().filter(|stray| matches!(stray.reading, Reading::Unknown)) {
            out.add(stray, format!("{} is not a field of {}.", quote(&stray.member.name), stray.message.name));
        }
    }),
    ..USUAL
};

/// A snake_case member can go when the field says the same.
fn without_the_twin(stray: &Stray, name: &str) -> Option<Mend> {
    let twin = &stray.member.value;
    (twin.is_null() || stray.object.get(name)?.to_jcs() == twin.to_jcs()).then(|| Mend::safe([Edit::Remove(twin.id)]))
}
