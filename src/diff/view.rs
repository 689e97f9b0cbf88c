//! A card as one version's clients read it, written so that equal meanings are equal trees.

use super::upgrade::{self, Parts, map_entries, map_items};
use crate::address;
use crate::card::endpoints::parse_absolute;
use crate::card::fields::{Field, Format, Kind, Message};
use crate::card::{Card, Shape, legacy, v1};
use crate::json::{Json, Member, Value};

/// The v1.0 reading and the 0.3 reading, both in the v1.0 shape.
pub type Readings<'a> = [Option<Json<'a>>; 2];

pub fn readings(card: Card) -> Readings {
    match card.shape {
        Shape::V1 => [Some(card.root.clone()), None],
        Shape::Legacy => [None, Some(upgrade::card(card.root, false))],
        Shape::Hybrid => [Some(without_legacy_half(card.root)), Some(upgrade::card(card.root, true))],
    }
}

pub fn normalised<'a>(readings: &'a Readings<'a>) -> Readings<'a> {
    readings.each_ref().map(|reading| Some(normalise(reading.as_ref()?, Kind::Message(&v1::CARD), "")))
}

fn without_legacy_half<'a>(root: &'a Json<'a>) -> Json<'a> {
    let without = |object: &'a Json<'a>, old: Option<&Message>, current: &Message| {
        let mut parts = Parts::of(object);
        let only_old = old.iter().flat_map(|old| old.fields).filter(|field| current.field(field.name).is_none());
        only_old.for_each(|field| _ = parts.take(field.name));
        parts
    };
    let mut card = without(root, Some(&legacy::CARD), &v1::CARD);
    card.map("capabilities", |flags| without(flags, Some(&legacy::CAPABILITIES), &v1::CAPABILITIES).finish());
    card.map("skills", |skills| map_items(skills, |skill| without(skill, Some(&legacy::SKILL), &v1::SKILL).finish()));
    card.map("securitySchemes", |schemes| {
        map_entries(schemes, |scheme| without(scheme, legacy::declared_scheme(scheme), &v1::SCHEME).finish())
    });
    card.finish()
}

fn normalise<'a>(node: &'a Json<'a>, kind: Kind, field_name: &str) -> Json<'a> {
    match (kind, node.as_str()) {
        _ if !kind.fits(node) => node.clone(),
        (Kind::Text(format), Some(text)) => {
            usual_spelling(text, format, field_name).map_or(node.clone(), |text| node.with(Value::String(text.into())))
        }
        (Kind::Map(element), _) => map_entries(node, |entry| normalise(entry, *element, field_name)),
        (Kind::List(element), _) => {
            let mut items: Vec<Json> = node.items().iter().map(|item| normalise(item, *element, field_name)).collect();
            if let Kind::Text(_) = element {
                items.sort_by_cached_key(Json::to_jcs);
                items.dedup_by(|a, b| a.as_str().is_some() && a.as_str() == b.as_str());
            }
            node.with(Value::Array(items))
        }
        (Kind::Message(message), _) => normalise_fields(node, message),
        _ => node.clone(),
    }
}

fn normalise_fields<'a>(object: &'a Json<'a>, message: &Message) -> Json<'a> {
    let is_header_key = object.field_str("location") == Some("header");
    let member = |member: &'a Member<'a>| {
        // Beside its camelCase twin, a snake_case member is compared as an unknown one.
        let is_read = |field: &&Field| field.name == member.name || object.get(field.name).is_none();
        let Some(field) = message.field_spelled(&member.name).filter(is_read) else {
            let is_dropped_default = member.name == "stateTransitionHistory" && is_unset(&member.value, Kind::Flag);
            return (!is_dropped_default).then(|| member.clone());
        };
        let value = normalise(
            &member.value,
            field.kind,
            if field.name == "name" && is_header_key { "header" } else { field.name },
        );
        (!is_unset(&value, field.kind)).then(|| Member::new(field.name, value))
    };
    object.with(Value::Object(object.members().iter().filter_map(member).collect()))
}

fn is_unset(value: &Json, kind: Kind) -> bool {
    match kind {
        Kind::Signatures => true,
        _ if value.is_null() => true,
        // Being there is what a scheme or flow says.
        Kind::Message(message) => message.is(&v1::CAPABILITIES) && value.is_object() && value.is_empty(),
        _ => kind.fits(value) && value.is_default(),
    }
}

fn usual_spelling(text: &str, format: Format, field_name: &str) -> Option<String> {
    match format {
        Format::Endpoint | Format::AuthUrl | Format::Link if text.starts_with("http") => {
            parse_absolute(text).ok().filter(address::is_web).map(String::from)
        }
        Format::ProtocolVersion => match text.split('.').collect::<Vec<_>>()[..] {
            [major, minor, patch] if patch.parse::<u32>().is_ok() => Some(format!("{major}.{minor}")),
            _ => None,
        },
        Format::MediaType => Some(text.to_ascii_lowercase()),
        Format::Identifier if matches!(field_name, "scheme" | "header") => Some(text.to_ascii_lowercase()),
        _ => None,
    }
}
