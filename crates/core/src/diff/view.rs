//! A card as one version's clients read it, written so that equal meanings are equal trees.

use crate::address;
use crate::card::endpoints::{Binding, parse_absolute};
use crate::card::fields::{Field, FieldType, Format, Message};
use crate::card::spellings::media_type_called;
use crate::card::upgrade::{map_entries, map_items};
use crate::card::v1;
use crate::json::{Json, Member, Value};

pub fn normalised<'a>(reading: &'a Json<'a>) -> Json<'a> {
    normalise(reading, FieldType::Message(&v1::CARD), "")
}

/// The reading with its bindings as clients spell them. `None` when they are spelled so already.
pub fn with_bindings_corrected<'a>(reading: &'a Json<'a>) -> Option<Json<'a>> {
    let corrected = |member: &'a Member<'a>| {
        let core = member.value.as_str().filter(|_| member.name == "protocolBinding").and_then(Binding::spelled)?;
        Some(Member::new(&member.name, member.value.with(Value::String(core.name().into()))))
    };
    let interface = |interface: &'a Json<'a>| match interface.is_object() {
        true => interface.keep_members(|member| corrected(member).or(Some(member.clone()))),
        false => interface.clone(),
    };
    let result = reading.keep_members(|member| match &*member.name {
        "supportedInterfaces" => Some(Member::new(&member.name, map_items(&member.value, interface))),
        _ => Some(member.clone()),
    });
    (!result.shares_all_with(reading)).then_some(result)
}

fn normalise<'a>(node: &'a Json<'a>, kind: FieldType, field_name: &str) -> Json<'a> {
    match (kind, node.as_str()) {
        _ if !kind.fits(node) => node.clone(),
        (FieldType::Text(format), Some(text)) => {
            usual_spelling(text, format, field_name).map_or(node.clone(), |text| node.with(Value::String(text.into())))
        }
        (FieldType::Map(element), _) => map_entries(node, |entry| normalise(entry, *element, field_name)),
        (FieldType::List(element @ FieldType::Text(_)), _) => {
            let mut items: Vec<Json> = node.items().iter().map(|item| normalise(item, *element, field_name)).collect();
            items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
            items.dedup_by(|a, b| a.as_str().is_some() && a.as_str() == b.as_str());
            node.with(Value::Array(items.into()))
        }
        (FieldType::List(element), _) => node.keep_items(|item| Some(normalise(item, *element, field_name))),
        (FieldType::Message(message), _) => normalise_fields(node, message),
        _ => node.clone(),
    }
}

fn normalise_fields<'a>(object: &'a Json<'a>, message: &Message) -> Json<'a> {
    let is_header_key = object.field_str("location") == Some("header");
    let member = |member: &'a Member<'a>| {
        // Beside its camelCase twin, a snake_case member is compared as an unknown one.
        let is_read = |field: &&Field| field.name == member.name || object.get(field.name).is_none();
        let Some(field) = message.field_spelled(&member.name).filter(is_read) else {
            let is_dropped_default =
                member.name == "stateTransitionHistory" && is_unset(&member.value, FieldType::Flag);
            return (!is_dropped_default).then(|| member.clone());
        };
        let value = normalise(
            &member.value,
            field.kind,
            if field.name == "name" && is_header_key { "header" } else { field.name },
        );
        (!is_unset(&value, field.kind)).then(|| Member::new(field.name, value))
    };
    object.keep_members(member)
}

fn is_unset(value: &Json, kind: FieldType) -> bool {
    match kind {
        FieldType::Signatures => true,
        _ if value.is_null() => true,
        // Being there is what a scheme or flow says.
        FieldType::Message(message) => message.is(&v1::CAPABILITIES) && value.is_object() && value.is_empty(),
        _ => kind.fits(value) && value.is_default(),
    }
}

fn usual_spelling(text: &str, format: Format, field_name: &str) -> Option<String> {
    match format {
        Format::Endpoint | Format::AuthUrl | Format::Link => usual_url(text),
        Format::ProtocolVersion => match text.split('.').collect::<Vec<_>>()[..] {
            [major, minor, patch] if patch.parse::<u16>().is_ok() && patch.len() <= 5 => {
                Some(format!("{major}.{minor}"))
            }
            _ => None,
        },
        Format::MediaType => Some(media_type_called(text).unwrap_or(text).to_ascii_lowercase()),
        Format::Identifier if matches!(field_name, "scheme" | "header") => Some(text.to_ascii_lowercase()),
        _ => None,
    }
}

/// Evens out only what can hold no words: the case of the scheme and host, a default port, and an empty path.
/// A parser would also drop `/any-text/..`, which a model reads.
fn usual_url(text: &str) -> Option<String> {
    let url = parse_absolute(text).ok().filter(address::is_web)?;
    let authority_start = text.find("://")? + 3;
    let (origin, rest) =
        text.split_at(text[authority_start..].find(['/', '?', '#']).map_or(text.len(), |at| authority_start + at));
    let usual = url.origin().ascii_serialization();
    let with_port = format!("{usual}:{}", url.port_or_known_default()?);
    let is_plain = origin.eq_ignore_ascii_case(&usual) || origin.eq_ignore_ascii_case(&with_port);
    is_plain.then(|| format!("{usual}{}{rest}", if rest.starts_with('/') { "" } else { "/" }))
}
