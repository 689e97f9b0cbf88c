//! Which fields are there, under which names, and of which types.

use super::prelude::*;
use super::shared::{STAND_IN, how_to_type_a_scheme, quote_json};
use crate::card::fields::{Field, FieldType, Message};
use crate::card::structure::{Blank, Misshapen, Reading, Stray};
use crate::card::{Typed, v1};
use crate::json::Value;
use std::collections::HashSet;

pub const RULES: &[&Rule] =
    &[&MISSING, &WRONG_TYPE, &ONE_OF, &SPELLED_TWICE, &SNAKE_CASE, &MISSPELLED, &NULL, &UNKNOWN];

pub static MISSING: Rule = Rule {
    id: "field-missing",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.7; 0.3 §5.5"),
    summary: "A required field is absent or `null`.",
    fix: "Add the field.",
    example: in_card(
        r#""provider": {"url": "https://example.com"}"#,
        r#""provider": {"url": "https://example.com", "organization": "Example"}"#,
    ),
    check: OnCard(&|facts, out| {
        let mut stood_in_for = HashSet::new();
        for Stray { object, member, stands_in_for, .. } in &facts.structure.strays {
            let Some(name) = *stands_in_for else { continue };
            stood_in_for.insert((object.id, name));
            let message = format!("The required field `{name}` is missing; the card has {}.", quote(&member.name));
            out.add(Place::Absent(object.id, name), message)
                .about(&member.value)
                .fix(format!("Rename it to `{name}`."));
        }
        for (object, message) in &facts.structure.objects {
            for field in
                facts.card.lacking(object, message).filter(|field| !stood_in_for.contains(&(object.id, field.name)))
            {
                let text = format!("{} lacks the required field `{}`.", message.name, field.name);
                out.add(Place::Absent(object.id, field.name), text).fix(how_to_add(field));
            }
        }
        for scheme in facts.untyped_schemes().filter(|scheme| scheme.get_set("type").is_none()) {
            out.add(Place::Absent(scheme.id, "type"), "A 0.3 security scheme needs a `type`.")
                .fix(how_to_type_a_scheme());
        }
        for (node, name) in facts.blanks(Blank::ReadAsAbsent) {
            out.add(node, format!("The required field `{name}` is empty, which v1.0 reads as absent."))
                .fix("Give it a value.");
        }
    }),
    ..USUAL
};

pub static WRONG_TYPE: Rule = Rule {
    id: "field-type",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4; 0.3 §5.5"),
    summary: "A value has the wrong JSON type, so clients refuse the card.",
    fix: "Use the type that the specification gives the field.",
    example: in_card(r#""capabilities": {"streaming": "true"}"#, r#""capabilities": {"streaming": true}"#),
    check: OnCard(&|facts, out| {
        for value in facts.typed.iter().filter(|value| !value.kind.fits(value.node) && !value.is_unset()) {
            value.field.into_iter().for_each(|field| wrong_type(value, field, out));
        }
    }),
    ..USUAL
};

pub static ONE_OF: Rule = Rule {
    id: "one-of-violated",
    severity: High,
    effect: Compliance,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §4.5.1, §4.5.7"),
    summary: "A security scheme or its `flows` sets none, or several, of members that exclude each other.",
    fix: "Set exactly one. Declare each alternative as a scheme of its own.",
    example: in_card(
        r#""securitySchemes": {"main": {"mtlsSecurityScheme": {}, "httpAuthSecurityScheme": {"scheme": "Bearer"}}}"#,
        r#""securitySchemes": {"main": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}}"#,
    ),
    check: OnCard(&|facts, out| {
        for (object, message) in facts.structure.objects.iter().filter(|(_, message)| message.one_of) {
            let set: Vec<&str> =
                message.fields.iter().map(|field| field.name).filter(|name| object.field(name).is_some()).collect();
            if set.is_empty() {
                out.add(*object, format!("{} sets none of its alternatives.", message.name))
                    .fix(format!("Set {}.", outline(message)));
            } else if set.len() > 1 {
                out.add(*object, format!("{} allows one alternative, but sets {}.", message.name, quote_list(&set)));
            }
        }
        for (object, form) in &facts.structure.misshapen {
            match form {
                Misshapen::MisspelledAlternative { member, message, meant } => out
                    .add(
                        Place::Name(member.value.id),
                        format!("{} is not an alternative of {}.", quote(&member.name), message.name),
                    )
                    .fix(format!("Rename it to `{meant}`.")),
                Misshapen::InMemoryScheme => out
                    .add(*object, "This scheme is the JavaScript SDK's in-memory form, not the A2A wire format.")
                    .fix("Publish the result of `AgentCard.toJSON(card)`. With `legacyCompat`, serve it from a route of your own, since the SDK's handler cannot convert it."),
                Misshapen::UnwrappedScheme => out
                    .add(*object, "This scheme has none of the members that say what kind it is.")
                    .fix(r#"Wrap it in one, as in `{"httpAuthSecurityScheme": {"scheme": "Bearer"}}`."#),
                Misshapen::OldRequirement | Misshapen::OldScheme(_) => {}
            }
        }
    }),
    ..USUAL
};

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
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::SpelledTwice(name) = stray.reading {
                out.add(stray, format!("`{name}` is given again as {}.", quote(&stray.member.name)));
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
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::SnakeCase(name) = stray.reading {
                out.add(stray, format!("{} is snake_case.", quote(&stray.member.name)))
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
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::Misspelled(name) = stray.reading {
                out.add(stray, format!("{} looks like a misspelling of `{name}`.", quote(&stray.member.name)))
                    .fix(format!("Rename it to `{name}`."));
            }
        }
    }),
    ..USUAL
};

static NULL: Rule = Rule {
    id: "field-null",
    severity: Info,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.7"),
    summary: "An optional field is `null`. SDKs read that as unset; schema validators refuse it.",
    fix: "Leave unset fields out.",
    example: in_card(r#""capabilities": {"streaming": null}"#, r#""capabilities": {}"#),
    check: OnCard(&|facts, out| {
        for value in facts.typed.iter().filter(|value| value.is_unset()) {
            if let Some(field) = value.field.filter(|field| !field.is_required()) {
                out.add(value.node, format!("`{}` is `null`.", field.name));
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

fn wrong_type(value: &Typed, field: &Field, out: &mut Observations) {
    let subject = if value.is_element { "An entry of " } else { "" };
    let (found, wanted) = (value.node.type_name(), value.kind.type_name());
    let fix = match (value.kind, &value.node.value) {
        (FieldType::Flag, _) => "Write `true` or `false`, without quotes.".to_owned(),
        (FieldType::Message(message), Value::Array(_)) if message.is(&v1::SCOPE_LIST) => {
            format!("In v1.0, wrap the scopes: {}.", quote_json(&value.node.clone().wrapped_in("list")))
        }
        (FieldType::Message(message), _) => format!("Write an object with {}.", outline(message)),
        (FieldType::List(_), Value::String(_) | Value::Object(_)) => "Write an array, even for one entry.".to_owned(),
        (FieldType::Map(_), _) => "Write an object that maps each name to its value.".to_owned(),
        _ => format!("Write {wanted}."),
    };
    out.add(value.node, format!("{subject}`{}` is {found}, not {wanted}.", field.name)).fix(fix);
}

fn outline(message: &Message) -> String {
    let names = |required| -> Vec<String> {
        let fields = message.fields.iter().filter(|field| field.is_required() == required);
        fields.map(|field| format!("`{}`", field.name)).collect()
    };
    match names(true) {
        required if !required.is_empty() => required.join(", "),
        _ if message.one_of => format!("one of {}", names(false).join(", ")),
        _ => format!("any of {}", names(false).join(", ")),
    }
}

fn how_to_add(field: &Field) -> String {
    let sample = match field.name {
        "supportedInterfaces" => r#"[{"url": "https://…", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#,
        "protocolBinding" | "transport" => r#""JSONRPC""#,
        "protocolVersion" => r#""1.0""#,
        "version" => r#""1.0.0""#,
        "capabilities" => r#"{"streaming": false}"#,
        "defaultInputModes" | "defaultOutputModes" => r#"["text/plain"]"#,
        "skills" => r#"[{"id": "…", "name": "…", "description": "…", "tags": ["…"]}]"#,
        "tags" => r#"["a-keyword"]"#,
        "scopes" => r#"{"read": "What it allows"}"#,
        name => return format!("Add `{name}`, {}.", field.kind.type_name()),
    };
    format!(r#"Add it, as in `"{}": {sample}`."#, field.name)
}
