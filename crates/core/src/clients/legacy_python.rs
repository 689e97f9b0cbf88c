//! `a2a-sdk` 0.3: it validates the card with Pydantic, by the 0.3 schema.

use super::{Faults, extended_flags, has_entries, walk};
use crate::card::fields::{FieldType, Format};
use crate::card::spellings::flag_meant_by;
use crate::card::{Card, legacy};
use crate::json::{Json, Place};

pub(super) fn read(card: Card, faults: &mut Faults) {
    if card.root.get_set("url").is_none() {
        return faults.refused.push(Place::Absent(card.root.id, "url"));
    }
    validate(card.root, FieldType::Message(&legacy::CARD), faults);
    faults.misread.extend(card.root.get("url").filter(|url| url.is_empty()).map(Place::from));
    for owner in card.requirement_owners().filter(|owner| !has_entries(owner.field("security"))) {
        faults
            .misread
            .extend(owner.field("securityRequirements").filter(|list| has_entries(Some(list))).map(Place::from));
    }
    if let [None, Some(current)] = extended_flags(card) {
        faults.misread.push(current.into());
    }
}

fn validate<'a>(value: &'a Json<'a>, kind: FieldType, faults: &mut Faults) {
    walk(value, kind, &mut |node, kind| match kind {
        FieldType::Flag if flag_meant_by(node).is_some() => faults.is_coerced = true,
        _ if !kind.fits(node) => faults.refused.push(node.into()),
        FieldType::Text(Format::KeyLocation) if !matches!(node.as_str(), Some("header" | "query" | "cookie")) => {
            faults.refused.push(node.into());
        }
        FieldType::Message(message) => {
            let lacking = message
                .fields
                .iter()
                .filter(|field| field.is_required() && field.name != "type" && node.field(field.name).is_none());
            faults.refused.extend(lacking.map(|field| Place::Absent(node.id, field.name)));
        }
        FieldType::LegacyScheme => validate_scheme(node, faults),
        FieldType::Signatures => {
            faults.refused.extend(node.items().iter().filter(|entry| !is_an_entry(entry)).map(Place::from))
        }
        _ => {}
    });
}

/// Without a `type`, the fields decide, and anything at all is a valid mutual TLS scheme.
fn validate_scheme<'a>(scheme: &'a Json<'a>, faults: &mut Faults) {
    match (scheme.get("type"), legacy::declared_scheme(scheme)) {
        (_, Some(message)) => {
            faults.is_coerced |= message.is(&legacy::MUTUAL_TLS);
            validate(scheme, FieldType::Message(message), faults);
        }
        (Some(unknown), None) => faults.refused.push(unknown.into()),
        (None, None) => {
            let is_valid_as = |kind: &legacy::SchemeType| {
                let mut own = Faults::default();
                validate(scheme, FieldType::Message(kind.message), &mut own);
                own.refused.is_empty() && !kind.message.is(&legacy::MUTUAL_TLS)
            };
            faults.misread.extend((!legacy::SCHEMES.iter().any(is_valid_as)).then_some(Place::from(scheme)));
        }
    }
}

fn is_an_entry(entry: &Json) -> bool {
    entry.get_str("protected").and(entry.get_str("signature")).is_some()
        && entry.get_set("header").is_none_or(Json::is_object)
}
