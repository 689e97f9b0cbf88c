//! What is left of a card once an SDK has forced each value into its field's type.

use crate::card::fields::FieldType;
use crate::card::legacy;
use crate::card::spellings::flag_meant_by;
use crate::json::{Json, Member, Value};
use crate::report::Client;

pub fn coerced<'a>(node: &'a Json<'a>, kind: FieldType, client: Client) -> Json<'a> {
    let entries = |kind| {
        node.keep_members(|entry| {
            (entry.name != "__proto__" || client != Client::JavaScript)
                .then(|| Member::new(&entry.name, coerced(&entry.value, kind, client)))
        })
    };
    match (kind, &node.value) {
        (FieldType::LegacyScheme, _) if let Some(message) = legacy::declared_scheme(node) => {
            coerced(node, FieldType::Message(message), client)
        }
        (_, Value::Null) | (FieldType::Signatures | FieldType::LegacyScheme, _) => node.clone(),
        (FieldType::Flag, _) if client == Client::LegacyPython => {
            flag_meant_by(node).map_or(node.clone(), |flag| node.with(Value::Bool(flag)))
        }
        (FieldType::Flag, Value::Bool(_)) | (FieldType::Text(_), Value::String(_)) => node.clone(),
        (FieldType::Flag, _) => node.with(Value::Bool(node.as_str() != Some("") && node.as_f64() != Some(0.0))),
        (FieldType::Text(_), Value::Object(_)) => node.with(Value::String("[object Object]".into())),
        (FieldType::Text(_), Value::Array(items)) => {
            node.with(Value::String(Vec::from_iter(items.iter().filter_map(Json::as_str)).join(",").into()))
        }
        (FieldType::Text(_), _) => node.with(Value::String(String::from_utf8_lossy_owned(node.to_jcs()).into())),
        (FieldType::Open, Value::Object(_)) => entries(kind),
        (FieldType::Open, Value::Array(_)) => node.keep_items(|item| Some(coerced(item, kind, client))),
        (FieldType::Open, _) => node.clone(),
        (FieldType::List(element), _) => node.keep_items(|item| Some(coerced(item, *element, client))),
        (FieldType::Map(element), _) => entries(*element),
        (FieldType::Message(message), _) => {
            let first = super::alternatives(node, message).next().map(|value| value.id);
            node.keep_members(|member| {
                let field = message
                    .field_spelled(&member.name)
                    .filter(|_| !message.one_of || first == Some(member.value.id))?;
                Some(Member::new(&member.name, coerced(&member.value, field.kind, client)))
            })
        }
    }
}
