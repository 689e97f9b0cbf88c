//! `a2a-sdk` 1.x: it converts 0.3 fields, and then parses the card as Protocol Buffers.

use super::{Faults, alternatives, extended_flags, has_a_legacy_type, has_entries, note_losses, walk};
use crate::card::fields::FieldType;
use crate::card::upgrade::{self, map_entries, map_items, requirement_as_v1};
use crate::card::{Card, security, v1};
use crate::json::{Json, Member, Place, Value};

/// Protocol Buffers' limit of 100 messages is this many levels of `params`.
const PARAMS_DEPTH: usize = 48;

pub(super) fn read(card: Card, faults: &mut Faults) {
    note_failed_conversions(card, &mut faults.refused);
    let converted = with_old_fields_converted(card);
    let root = converted.as_ref().unwrap_or(card.root);
    walk(root, FieldType::Message(&v1::CARD), &mut |node, kind| match kind {
        // It looks for field names in a string or an array, and finds none.
        FieldType::Message(message)
            if !node.is_object() && has_no_field_names(node, |name| message.field_spelled(name).is_some()) =>
        {
            faults.misread.push(node.into());
        }
        _ if !kind.fits(node) => faults.refused.push(node.into()),
        FieldType::Message(message) if message.one_of && alternatives(node, message).count() > 1 => {
            faults.refused.push(node.into())
        }
        FieldType::Message(message) => note_losses(node, message, &mut faults.misread),
        FieldType::Open if depth(node) > PARAMS_DEPTH => faults.refused.push(node.into()),
        FieldType::Signatures => {
            faults.refused.extend(node.items().iter().filter(|entry| !is_parsed(entry)).map(Place::from))
        }
        _ => {}
    });
    if !has_entries(root.field("supportedInterfaces")) {
        faults.misread.push(Place::Absent(root.id, "supportedInterfaces"));
    }
    note_overruled(card, &mut faults.misread);
}

fn has_no_field_names(node: &Json, is_field: impl Fn(&str) -> bool) -> bool {
    node.as_str().is_some()
        || (node.is_array() && node.items().iter().all(|item| item.as_str().is_some_and(|name| !is_field(name))))
}

fn is_parsed(entry: &Json) -> bool {
    let is_text = |name| entry.get_set(name).is_none_or(|value| value.as_str().is_some());
    (entry.is_object() || entry.as_str().is_some())
        && is_text("protected")
        && is_text("signature")
        && entry.get_set("header").is_none_or(Json::is_object)
}

fn depth(node: &Json) -> usize {
    let children = node.items().iter().chain(node.members().iter().map(|member| &member.value));
    children.map(|child| 1 + depth(child)).max().unwrap_or(0)
}

/// Its converter takes these to be objects, and `skills` to be a list.
fn note_failed_conversions(card: Card, refused: &mut Vec<Place>) {
    let root = card.root;
    let requirements = card.requirement_owners().filter(|owner| owner.get("securityRequirements").is_none());
    let requirements = requirements.filter_map(|owner| owner.get("security")).flat_map(Json::items);
    let schemes = root.get("securitySchemes").map_or(&[][..], Json::members).iter().map(|scheme| &scheme.value);
    let objects = card.skills().iter().chain(schemes).chain(requirements);
    refused.extend(
        objects
            .filter(|node| !node.is_object())
            .chain(root.get("skills").filter(|skills| skills.is_null()))
            .map(Place::from),
    );
}

/// What the card says in one form, while the SDK reads the other.
fn note_overruled(card: Card, misread: &mut Vec<Place>) {
    for owner in card.requirement_owners() {
        let shadow = owner.get("securityRequirements").filter(|current| current.items().is_empty());
        misread.extend(shadow.filter(|_| has_entries(owner.get("security"))).map(Place::from));
    }
    let old_schemes =
        card.schemes().iter().flat_map(|scheme| security::definitions(&scheme.value)).filter(|one| one.is_legacy);
    misread.extend(old_schemes.flat_map(|old| old.flows().skip(1)).map(|(_, flow)| Place::from(flow)));
    if let [Some(old), None] = extended_flags(card)
        && card.root.get("supportsAuthenticatedExtendedCard").is_none()
    {
        misread.push(old.into());
    }
}

/// `None` when the card has no 0.3 field that the SDK converts.
pub(super) fn with_old_fields_converted<'a>(card: Card<'a>) -> Option<Json<'a>> {
    let root = card.root;
    let lacks_interfaces =
        root.get("supportedInterfaces").is_none() && root.get_set("url").is_some_and(|url| !url.is_empty());
    let interfaces = lacks_interfaces.then(|| card.legacy_reading()?.get("supportedInterfaces").cloned()).flatten();
    let extended = root.get_set("supportsAuthenticatedExtendedCard").filter(|flag| !flag.is_default());
    let extended = extended.map(|flag| flag.with(Value::Bool(true)));
    let converted = root.keep_members(|member| {
        let value = match &*member.name {
            "skills" if card.skills().iter().any(|skill| skill.get("security").is_some()) => {
                map_items(&member.value, |skill| with_missing(skill, "securityRequirements", requirements_of(skill)))
            }
            "securitySchemes" => map_entries(&member.value, scheme),
            "capabilities" => with_missing(&member.value, "extendedAgentCard", extended.clone()),
            _ => return Some(member.clone()),
        };
        Some(Member::new(&member.name, value))
    });
    let converted = with_missing(&converted, "supportedInterfaces", interfaces);
    let converted = with_missing(&converted, "securityRequirements", requirements_of(root));
    (!converted.shares_all_with(root)).then_some(converted)
}

fn with_missing<'a>(object: &Json<'a>, name: &'static str, value: Option<Json<'a>>) -> Json<'a> {
    match value.filter(|_| object.is_object() && object.get(name).is_none()) {
        Some(value) => {
            object.with(Value::Object(object.members().iter().cloned().chain([Member::new(name, value)]).collect()))
        }
        None => object.clone(),
    }
}

fn requirements_of<'a>(owner: &'a Json<'a>) -> Option<Json<'a>> {
    owner.get_set("security").map(|list| map_items(list, requirement_as_v1))
}

/// It keeps only the first of several flows.
fn scheme<'a>(scheme: &'a Json<'a>) -> Json<'a> {
    fn without<'a>(node: &Json<'a>, dropped: &[crate::json::NodeId]) -> Json<'a> {
        let kept = node.members().iter().filter(|member| !dropped.contains(&member.value.id));
        let kept = kept.map(|member| Member { name: member.name.clone(), value: without(&member.value, dropped) });
        if node.is_object() { node.with(Value::Object(kept.collect())) } else { node.clone() }
    }
    let Some(old) = security::definitions(scheme).last().filter(|_| has_a_legacy_type(scheme)) else {
        return scheme.clone();
    };
    without(&upgrade::scheme(scheme, true), &Vec::from_iter(old.flows().skip(1).map(|(_, flow)| flow.id)))
}
