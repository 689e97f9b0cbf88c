//! Which fields are there, and of which types.

use super::prelude::*;
use super::retyping::{retyped, wrapper_for};
use super::shared::{how_to_type_a_scheme, write_this};
use crate::card::convert::Original;
use crate::card::fields::{Field, FieldType, Message, version_numbers};
use crate::card::structure::{Blank, Misshapen, Stray};
use crate::card::{Card, Typed, in_memory, v1};
use crate::json::Value;
use std::collections::HashSet;

pub const RULES: &[&Rule] = &[&MISSING, &WRONG_TYPE, &ONE_OF, &NULL];

static MISSING: Rule = Rule {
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        let mut stood_in_for = HashSet::new();
        let is_a_version =
            |node: &&Json| node.as_str().is_some_and(|text| text.len() <= 16 && version_numbers(text).is_some());
        let root_version = facts.card.root.field("protocolVersion").filter(is_a_version);
        for Stray { object, message, member, stands_in_for, .. } in &facts.structure.strays {
            let Some(name) = *stands_in_for else { continue };
            stood_in_for.insert((object.id, name));
            let is_its_other_name = message.field_spelled(&member.name).is_some()
                || matches!(&*member.name, "transport" | "protocolBinding" | "in" | "location");
            let fits = message.field(name).is_some_and(|field| field.kind.fits(&member.value));
            let text = format!("The required field `{name}` is missing; the card has {}.", quote(&member.name));
            out.add(Place::Absent(object.id, name), text)
                .about(&member.value)
                .mend(
                    (fits || is_its_other_name)
                        .then(|| Mend::safe_if(is_its_other_name, Edit::rename(object, &member.value, name))),
                )
                .fix(format!("Rename it to `{name}`."));
        }
        for (object, message) in &facts.structure.objects {
            for field in
                facts.card.lacking(object, message).filter(|field| !stood_in_for.contains(&(object.id, field.name)))
            {
                let text = format!("{} lacks the required field `{}`.", message.name, field.name);
                let stated = root_version.filter(|_| field.name == "protocolVersion");
                out.add(Place::Absent(object.id, field.name), text)
                    .mend(stated.map(|version| Mend::safe([Edit::set(object, field.name, version)])))
                    .fix(how_to_add(field));
            }
        }
        for scheme in facts.untyped_schemes().filter(|scheme| scheme.get_set("type").is_none()) {
            out.add(Place::Absent(scheme.id, "type"), "A 0.3 security scheme needs a `type`.")
                .mend(facts.card.scheme_to_legacy(scheme, Original::Goes).map(Mend::safe))
                .fix(how_to_type_a_scheme());
        }
        for (node, name) in facts.blanks(Blank::ReadAsAbsent) {
            out.add(node, format!("The required field `{name}` is empty, which v1.0 reads as absent."))
                .fix("Give it a value.");
        }
    }),
    ..USUAL
};

static WRONG_TYPE: Rule = Rule {
    id: "field-type",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4; 0.3 §5.5"),
    summary: "A value has the wrong JSON type, so clients refuse the card.",
    fix: "Use the type that the specification gives the field.",
    example: in_card(r#""capabilities": {"streaming": "true"}"#, r#""capabilities": {"streaming": true}"#),
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for value in facts.typed.iter().filter(|value| !value.kind.fits(value.node) && !value.is_unset()) {
            value.field.into_iter().for_each(|field| wrong_type(facts.card, value, field, out));
        }
    }),
    ..USUAL
};

static ONE_OF: Rule = Rule {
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
    is_fixable: true,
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
                    .mend(Mend::risky([Edit::Rename(member.value.id, meant)]))
                    .fix(format!("Rename it to `{meant}`.")),
                Misshapen::InMemoryScheme => {
                    let on_the_wire = in_memory::on_the_wire(object).map(|form| Piece::derived(&form, facts.card.root));
                    out.add(*object, "This scheme is the JavaScript SDK's in-memory form, not the A2A wire format.")
                        .mend(on_the_wire.map(|form| Mend::safe([Edit::replace(object, form)])))
                        .fix(in_memory::HOW_TO_SERVE);
                }
                Misshapen::UnwrappedScheme => {
                    let (fix, mend) = match wrapper_for(object) {
                        Some((wrapper, mend)) => (format!("Put the scheme's fields into `{}`.", wrapper.name), mend),
                        None => (format!("Put its fields into {}.", outline(&v1::SCHEME)), None),
                    };
                    out.add(*object, "This scheme has none of the members that say what kind it is.")
                        .mend(mend)
                        .fix(fix);
                }
                Misshapen::OldRequirement | Misshapen::OldScheme(_) => {}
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for value in facts.typed.iter().filter(|value| value.is_unset()) {
            if let Some(field) = value.field.filter(|field| !field.is_required()) {
                out.add(value.node, format!("`{}` is `null`.", field.name))
                    .mend(Mend::safe([Edit::Remove(value.node.id)]));
            }
        }
    }),
    ..USUAL
};

fn wrong_type(card: Card, value: &Typed, field: &Field, out: &mut Observations) {
    let subject = if value.is_element { "An entry of " } else { "" };
    let (found, wanted) = (value.node.type_name(), value.kind.type_name());
    let fix = match (value.kind, &value.node.value) {
        (FieldType::Flag, _) => "Write `true` or `false`, without quotes.".to_owned(),
        (FieldType::Message(message), Value::Array(_)) if message.is(&v1::SCOPE_LIST) => {
            let go = "The Go SDK (v2.3.1) writes this form and refuses the right one, but Python and JavaScript clients read no scopes from it.";
            format!(
                "{} {go}",
                write_this(&value.node.clone().wrapped_in("list"), "the scopes as the `list` of an object")
            )
        }
        (FieldType::Message(message), _) => format!("Write an object with {}.", outline(message)),
        (FieldType::List(_), Value::String(_) | Value::Object(_)) => "Write an array, even for one entry.".to_owned(),
        (FieldType::Map(_), _) => "Write an object that maps each name to its value.".to_owned(),
        _ => format!("Write {wanted}."),
    };
    out.add(value.node, format!("{subject}`{}` is {found}, not {wanted}.", field.name))
        .mend(retyped(card, value))
        .fix(fix);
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
