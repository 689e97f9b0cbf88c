//! A card as CEL values: in the v1.0 shape, with its defaults filled in.

use crate::card::Card;
use crate::card::fields::{FieldType, Message};
use crate::card::v1;
use crate::json::{Json, Value};
use crate::limits;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use std::borrow::Cow;
use std::collections::HashMap;

pub type Boxed<'a> = Box<dyn Val + 'a>;

/// One for each version whose clients read the card, v1.0 first.
pub struct Readings<'a>(pub(super) Vec<Reading<'a>>);

pub struct Reading<'a> {
    pub json: Json<'a>,
    /// `None` past the limit on values.
    pub value: Option<Boxed<'a>>,
}

impl<'a> Readings<'a> {
    pub fn of(card: Card<'a>) -> Self {
        let read = |json: Json<'a>| {
            let value = Converter { room: limits::EXPRESSION_VALUES }.value(&json, Some(FieldType::Message(&v1::CARD)));
            Reading { json, value }
        };
        Self(card.v1_reading().into_iter().chain(card.legacy_reading()).chain(card.mixed_reading()).map(read).collect())
    }
}

struct Converter {
    room: usize,
}

impl Converter {
    fn value<'a>(&mut self, node: &Json<'a>, kind: Option<FieldType>) -> Option<Boxed<'a>> {
        self.room = self.room.checked_sub(1)?;
        let element = match kind {
            Some(FieldType::List(element) | FieldType::Map(element)) => Some(*element),
            _ => None,
        };
        Some(match (&node.value, kind) {
            (Value::Null, _) => Box::new(CelNull),
            (Value::Bool(flag), _) => Box::new(CelBool::from(*flag)),
            (Value::Integer(number), _) => Box::new(CelInt::from(*number)),
            (Value::LongInteger(_) | Value::Float(_), _) => Box::new(CelDouble::from(node.as_f64()?)),
            (Value::String(text), _) => Box::new(CelString::from(text.clone())),
            (Value::Array(items), _) => {
                Box::new(CelList::from(items.iter().map(|item| self.value(item, element)).collect::<Option<Vec<_>>>()?))
            }
            (Value::Object(_), Some(FieldType::Message(message))) => self.message(Some(node), message)?,
            (Value::Object(members), _) => {
                let entries =
                    members.iter().map(|member| Some((key(member.name.clone()), self.value(&member.value, element)?)));
                Box::new(CelMap::from(entries.collect::<Option<HashMap<_, _>>>()?))
            }
        })
    }

    /// An alternative that was not chosen stays absent, so that `has` tells which one was.
    fn message<'a>(&mut self, object: Option<&Json<'a>>, message: &Message) -> Option<Boxed<'a>> {
        let mut entries = HashMap::with_capacity(message.fields.len());
        for field in message.fields {
            let value = match object.and_then(|object| object.field(field.name)) {
                Some(node) => self.value(node, Some(field.kind))?,
                None if message.one_of => continue,
                None => self.default(field.kind)?,
            };
            entries.insert(key(field.name.into()), value);
        }
        for member in object.map_or(&[][..], Json::members) {
            if message.field_spelled(&member.name).is_none() {
                entries.insert(key(member.name.clone()), self.value(&member.value, None)?);
            }
        }
        Some(Box::new(CelMap::from(entries)))
    }

    fn default<'a>(&mut self, kind: FieldType) -> Option<Boxed<'a>> {
        self.room = self.room.checked_sub(1)?;
        Some(match kind {
            FieldType::Text(_) => Box::new(CelString::from("")),
            FieldType::Flag => Box::new(CelBool::from(false)),
            FieldType::List(_) | FieldType::Signatures => Box::new(CelList::from(Vec::new())),
            FieldType::Message(message) => self.message(None, message)?,
            FieldType::Open | FieldType::Map(_) | FieldType::LegacyScheme => Box::new(CelMap::from(HashMap::new())),
        })
    }
}

pub fn key(name: Cow<'_, str>) -> CelMapKey<'_> {
    CelMapKey::String(name.into())
}
