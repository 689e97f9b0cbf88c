//! The value that one of the wrong type or form stands for.

use super::prelude::*;
use crate::card::convert::{requirement_as_legacy, scopes_as_legacy};
use crate::card::fields::{Field, FieldType, Format, Message};
use crate::card::spellings::flag_meant_by;
use crate::card::{Card, Typed, legacy, v1};
use crate::json::Member;

pub fn retyped(card: Card, value: &Typed) -> Option<Mend> {
    let node = value.node;
    let replace = |is_safe, piece: Piece| Some(Mend::safe_if(is_safe, [Edit::replace(node, piece)]));
    match value.kind {
        FieldType::Flag => {
            let is_spelled_out = node.as_str().is_some_and(|text| text.len() >= 4);
            replace(is_spelled_out, flag_meant_by(node)?.into())
        }
        FieldType::Text(Format::AgentVersion | Format::ProtocolVersion) if node.as_f64().is_some() => {
            replace(true, Piece::Quoted(node.id))
        }
        FieldType::Text(Format::MediaType | Format::Prose) if node.is_null() => {
            Some(Mend::risky([Edit::Remove(node.id)]))
        }
        FieldType::Message(message) if message.is(&v1::SCOPE_LIST) && node.is_array() => {
            replace(true, Piece::from(node).wrapped_in("list"))
        }
        FieldType::List(FieldType::Text(Format::Identifier)) if node.is_object() && card.is_legacy() => {
            let requirement = card.root.path_to(node.id).take_while(|above| above.id != node.id).last()?;
            match requirement_as_legacy(requirement).filter(|_| scopes_as_legacy(node).is_none()) {
                Some(whole) => Some(Mend::safe([Edit::replace(requirement, whole)])),
                None => replace(true, scopes_as_legacy(node)?),
            }
        }
        // A comma or a space may part several entries, or belong to one.
        FieldType::List(FieldType::Text(_)) => {
            let text = node.as_str().filter(|text| !text.trim().is_empty())?;
            let is_a_sentence = value.field?.name == "examples";
            (is_a_sentence || !text.contains([',', ' ', '[']))
                .then(|| replace(true, Piece::Array(vec![node.into()])))?
        }
        FieldType::List(FieldType::Message(message)) if is_one_of(node, message) => {
            replace(true, Piece::Array(vec![node.into()]))
        }
        _ => None,
    }
}

fn is_one_of(node: &Json, message: &Message) -> bool {
    let is_field = |member: &Member| message.field(&member.name).is_some();
    node.members().iter().any(is_field)
        && message.fields.iter().all(|field| !field.is_required() || node.get_set(field.name).is_some())
}

/// The wrapper that a v1.0 scheme lacks, with the edits that add it.
pub fn wrapper_for(scheme: &Json) -> Option<(&'static Field, Option<Mend>)> {
    if let [only] = scheme.members()
        && only.value.is_object()
        && let Some(wrapper) = wrapper_called(&only.name)
    {
        return Some((wrapper, Some(Mend::safe([Edit::Rename(only.value.id, wrapper.name)]))));
    }
    let is_complete = |wrapper: &&Field| match wrapper.kind {
        FieldType::Message(message) => {
            let has = |name| scheme.field(name).or(scheme.get("in").filter(|_| name == "location")).is_some();
            let mut required = message.fields.iter().filter(|field| field.is_required()).peekable();
            required.peek().is_some() && required.all(|field| has(field.name))
        }
        _ => false,
    };
    match v1::SCHEME.fields.iter().filter(is_complete).collect::<Vec<_>>()[..] {
        [wrapper] => {
            let is_consistent = scheme
                .get_str("type")
                .is_none_or(|name| wrapper_called(name).is_some_and(|named| named.name == wrapper.name));
            let body = scheme
                .members()
                .iter()
                .filter(|member| member.name != "type")
                .map(|member| (&*member.name, Piece::from(&member.value)));
            Some((
                wrapper,
                Some(Mend::safe_if(
                    is_consistent,
                    [Edit::replace(scheme, Piece::object(body).wrapped_in(wrapper.name))],
                )),
            ))
        }
        _ => Some((wrapper_called(scheme.get_str("type")?)?, None)),
    }
}

/// For a kind of scheme under a short name, such as `apiKey` or `openIdConnect`.
fn wrapper_called(name: &str) -> Option<&'static Field> {
    let is_called = |kind: &&legacy::SchemeType| {
        [kind.name, kind.wrapper.trim_end_matches("SecurityScheme")]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
    };
    v1::SCHEME.field(legacy::SCHEMES.iter().find(is_called)?.wrapper)
}
