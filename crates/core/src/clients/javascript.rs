//! `@a2a-js/sdk` 1.x: it checks nothing, and reads no 0.3 field.

use super::{Faults, extended_flags, has_entries, note_losses, walk};
use crate::card::fields::FieldType;
use crate::card::{Card, v1};
use crate::json::Place;

pub(super) fn read(card: Card, Faults { misread, is_coerced, .. }: &mut Faults) {
    let root = card.root;
    // Only a card whose first scheme has no `type` is parsed. Any other is used as it came.
    let first_scheme = root.get("securitySchemes").and_then(|schemes| schemes.child(0));
    let is_parsed = first_scheme.is_some_and(|scheme| scheme.is_object() && scheme.get("type").is_none());
    if !has_entries(if is_parsed { root.field("supportedInterfaces") } else { root.get("supportedInterfaces") }) {
        return misread.push(Place::Absent(root.id, "supportedInterfaces"));
    }
    walk(root, FieldType::Message(&v1::CARD), &mut |node, kind| match kind {
        FieldType::Flag if is_parsed && node.as_str().is_some_and(|text| text.eq_ignore_ascii_case("true")) => {
            *is_coerced = true
        }
        FieldType::Text(_) if is_parsed && matches!(node.type_name(), "a number" | "a boolean") => *is_coerced = true,
        FieldType::Open if node.is_object() => node.each_value(&mut |name, _| *is_coerced |= name == Some("__proto__")),
        FieldType::Signatures => {}
        _ if !kind.fits(node) => misread.push(node.into()),
        FieldType::Message(message) => {
            note_losses(node, message, misread);
            let is_snake_case = |name: &str| {
                !is_parsed
                    && name.contains('_')
                    && message.field_spelled(name).is_some_and(|field| node.get_set(field.name).is_none())
            };
            let unread = node
                .members()
                .iter()
                .filter(|member| is_snake_case(&member.name) && !member.value.is_null() && !member.value.is_default());
            misread.extend(unread.map(|member| Place::from(&member.value)));
        }
        _ => {}
    });
    for owner in card.requirement_owners().filter(|owner| !has_entries(owner.field("securityRequirements"))) {
        misread.extend(owner.field("security").filter(|list| has_entries(Some(list))).map(Place::from));
    }
    if let [Some(old), None] = extended_flags(card) {
        misread.push(old.into());
    }
}
