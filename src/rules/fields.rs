//! Which fields are there, under which names, and of which types.

use super::prelude::*;
use super::{migration, security};
use crate::card::fields::{Field, Kind, Message};
use crate::card::{Typed, legacy, v1};
use crate::json::{Member, Value};
use crate::text::closest;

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
};

pub static SPELLED_TWICE: Rule = Rule {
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
};

/// Names that people write in place of a required field, and that field.
const STAND_INS: [(&str, &str); 8] = [
    ("transport", "protocolBinding"),
    ("binding", "protocolBinding"),
    ("protocolBinding", "transport"),
    ("in", "location"),
    ("location", "in"),
    ("name", "organization"),
    ("inputModes", "defaultInputModes"),
    ("outputModes", "defaultOutputModes"),
];

pub fn check(context: &Context, out: &mut Observations) {
    for value in context.typed {
        match value.field {
            Some(field) if value.node.is_null() && !value.is_element => {
                if !field.is_required() {
                    out.add(&NULL, value.node, format!("`{}` is `null`.", field.name));
                }
            }
            Some(field) if !value.kind.fits(value.node) => wrong_type(value, field, out),
            _ => match value.message() {
                Some(message) => check_object(context, value.node, message, out),
                None if matches!(value.kind, Kind::LegacyScheme) => untyped_scheme(value.node, out),
                None => {}
            },
        }
    }
}

fn wrong_type(value: &Typed, field: &Field, out: &mut Observations) {
    let subject = if value.is_element { "An entry of " } else { "" };
    let (found, wanted) = (value.node.type_name(), value.kind.type_name());
    let fix = match (value.kind, &value.node.value) {
        (Kind::Flag, _) => "Write `true` or `false`, without quotes.".to_owned(),
        (Kind::Message(message), Value::Array(_)) if message.is(&v1::SCOPE_LIST) => {
            format!("In v1.0, wrap the scopes: {}.", migration::show_wrapped("list", value.node))
        }
        (Kind::Message(message), _) => format!("Write an object with {}.", outline(message)),
        (Kind::List(_), Value::String(_) | Value::Object(_)) => "Write an array, even for one entry.".to_owned(),
        (Kind::Map(_), _) => "Write an object that maps each name to its value.".to_owned(),
        _ => format!("Write {wanted}."),
    };
    out.add(&WRONG_TYPE, value.node, format!("{subject}`{}` is {found}, not {wanted}.", field.name)).fix(fix);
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

fn untyped_scheme(scheme: &Json, out: &mut Observations) {
    let types = legacy::SCHEMES.map(|(name, _)| format!("`{name}`")).join(", ");
    let fix = format!(r#"Set `type` to one of {types}. A bearer token is `{{"type": "http", "scheme": "bearer"}}`."#);
    match scheme.get_set("type") {
        None => out.add(&MISSING, Place::Absent(scheme.id, "type"), "A 0.3 security scheme needs a `type`."),
        Some(declared) => {
            let shown = declared.as_str().map_or(declared.type_name().to_owned(), quote);
            out.add(
                &super::values::NOT_ALLOWED,
                declared,
                format!("The scheme's type is {shown}, which 0.3 does not define."),
            )
        }
    }
    .fix(fix);
}

fn check_object(context: &Context, object: &Json, message: &'static Message, out: &mut Observations) {
    if (message.one_of && check_misspelled_alternative(object, message, out))
        || migration::check_old_security_object(context, object, message, out)
    {
        return;
    }
    let (card, counterpart) = (context.card, migration::counterpart(object, message));
    // 0.3 defines no snake_case names, so there one does not stand for a required field.
    let is_set =
        |field: &Field| if card.is_legacy() { object.get_set(field.name) } else { object.field(field.name) }.is_some();
    let mut lacking: Vec<&Field> =
        message.fields.iter().filter(|field| field.is_required() && !is_set(field)).collect();
    let mut unset: Option<Vec<&Field>> = None;
    for member in object.members().iter().filter(|member| message.field(&member.name).is_none()) {
        let place = Place::Name(member.value.id);
        if let Some(index) = lacking.iter().position(|field| stands_in_for(member, field, message)) {
            let name = lacking.remove(index).name;
            let message = format!("The required field `{name}` is missing; the card has {}.", quote(&member.name));
            out.add(&MISSING, Place::Absent(object.id, name), message).fix(format!("Rename it to `{name}`."));
        } else if let Some(Field { name, .. }) = message.field_spelled(&member.name) {
            if object.get(name).is_some() {
                out.add(&SPELLED_TWICE, place, format!("`{name}` is given again as {}.", quote(&member.name)));
            } else {
                out.add(&SNAKE_CASE, place, format!("{} is snake_case.", quote(&member.name)))
                    .fix(format!("Rename it to `{name}`."));
            }
        } else if !migration::check_member(context, object, counterpart, member, out) {
            let is_unset = |field: &&Field| object.field(field.name).is_none();
            let unset = unset.get_or_insert_with(|| message.fields.iter().filter(is_unset).collect());
            unknown_member(member, unset, message, out);
        }
    }
    for field in lacking {
        let text = format!("{} lacks the required field `{}`.", message.name, field.name);
        out.add(&MISSING, Place::Absent(object.id, field.name), text).fix(how_to_add(field));
    }
    if message.one_of {
        check_one_of(object, message, out);
    }
}

fn unknown_member(member: &Member, unset: &[&Field], message: &Message, out: &mut Observations) {
    let (place, shown) = (Place::Name(member.value.id), quote(&member.name));
    let of_same_type = unset.iter().filter(|field| field.kind.fits(&member.value));
    let Some(name) = closest(&member.name, of_same_type.map(|field| field.name)) else {
        out.add(&UNKNOWN, place, format!("{shown} is not a field of {}.", message.name));
        return;
    };
    let hides_authentication = name.starts_with("security") && !member.value.is_empty();
    let rule = if hides_authentication { &security::MISSPELLED } else { &MISSPELLED };
    out.add(rule, place, format!("{shown} looks like a misspelling of `{name}`."))
        .fix(format!("Rename it to `{name}`."));
}

fn stands_in_for(member: &Member, field: &Field, message: &Message) -> bool {
    match message.field_spelled(&member.name) {
        Some(spelled) => spelled.name == field.name,
        None => STAND_INS.contains(&(&member.name, field.name)) || closest(&member.name, [field.name]).is_some(),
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

/// True if the object's only member is nearly the name of an alternative.
fn check_misspelled_alternative(object: &Json, message: &Message, out: &mut Observations) -> bool {
    let [only] = object.members() else { return false };
    let candidates = message.field_spelled(&only.name).is_none().then_some(message.fields);
    let Some(name) = candidates.and_then(|fields| closest(&only.name, fields.iter().map(|field| field.name))) else {
        return false;
    };
    let text = format!("{} is not an alternative of {}.", quote(&only.name), message.name);
    out.add(&ONE_OF, Place::Name(only.value.id), text).fix(format!("Rename it to `{name}`."));
    true
}

fn check_one_of(object: &Json, message: &Message, out: &mut Observations) {
    let set: Vec<&str> =
        message.fields.iter().map(|field| field.name).filter(|name| object.field(name).is_some()).collect();
    match set.len() {
        0 => out
            .add(&ONE_OF, object, format!("{} sets none of its alternatives.", message.name))
            .fix(format!("Set {}.", outline(message))),
        1 => {}
        _ => {
            _ = out.add(
                &ONE_OF,
                object,
                format!("{} allows one alternative, but sets {}.", message.name, quote_list(&set)),
            )
        }
    }
}
