//! What the specification says a card is, and views of a card that hide its version.

pub(crate) mod convert;
pub mod endpoints;
pub mod exposure;
pub mod fields;
mod flows;
pub(crate) mod in_memory;
pub(crate) mod legacy;
pub mod other_documents;
pub mod security;
mod shadows;
pub(crate) mod spellings;
pub(crate) mod structure;
pub(crate) mod upgrade;
pub(crate) mod v1;

use crate::encoding;
use crate::json::{self, Json};
use crate::report::Shape;
use fields::{Field, FieldType, Message};

/// A JSON object, read as an Agent Card.
#[derive(Clone, Copy)]
pub struct Card<'a> {
    pub root: &'a Json<'a>,
    pub shape: Shape,
}

/// A value of the card, with what the field table expects there.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub node: &'a Json<'a>,
    pub kind: FieldType,
    /// The field that holds the value, directly or in a list or map. None for the root.
    pub field: Option<&'static Field>,
    /// A list element or map entry, as opposed to the field's own value.
    pub is_element: bool,
}

impl Typed<'_> {
    /// A field that is `null`.
    pub fn is_unset(&self) -> bool {
        !self.is_element && self.node.is_null()
    }

    /// A field whose text is only white space, or whose list is empty.
    pub fn is_blank(&self) -> bool {
        !self.is_element
            && match self.kind {
                FieldType::Text(_) => self.node.as_str().is_some_and(|text| text.chars().all(char::is_whitespace)),
                FieldType::List(_) => self.node.is_array() && self.node.is_empty(),
                _ => false,
            }
    }

    /// The message of an object that has one.
    pub fn message(&self) -> Option<&'static Message> {
        match self.kind {
            FieldType::Message(message) if self.node.is_object() => Some(message),
            FieldType::LegacyScheme => legacy::declared_scheme(self.node),
            _ => None,
        }
    }
}

impl<'a> Card<'a> {
    pub fn new(root: &'a Json<'a>) -> Self {
        let shape = match (root.get_set("url"), root.get_set("supportedInterfaces")) {
            (Some(_), None) => Shape::Legacy,
            (Some(_), Some(_)) => Shape::Hybrid,
            (None, _) => Shape::V1,
        };
        Self { root, shape }
    }

    /// The card, unless `root` is no object or is plainly something else.
    pub fn read(root: &'a Json<'a>) -> Option<Self> {
        Some(Self::new(root)).filter(|card| root.is_object() && card.other_document().is_none())
    }

    pub fn is_legacy(&self) -> bool {
        self.shape == Shape::Legacy
    }

    pub fn table(&self) -> &'static Message {
        if self.is_legacy() { &legacy::CARD } else { &v1::CARD }
    }

    pub fn skills(&self) -> &'a [Json<'a>] {
        self.root.field_items("skills")
    }

    /// Every value that the card's field table describes, parents first.
    pub fn typed_values(&self) -> Vec<Typed<'a>> {
        let mut values = Vec::with_capacity(128);
        self.each_typed_value(&mut |value| values.push(value));
        values
    }

    /// The same without free text, and lists of it, that are filled in and of the right type.
    pub fn notable_values(&self) -> Vec<Typed<'a>> {
        let mut values = Vec::with_capacity(64);
        self.each_typed_value(&mut |value| {
            let content = if let FieldType::List(element) = value.kind { *element } else { value.kind };
            if !content.is_free_text() || !value.kind.fits(value.node) || value.is_blank() {
                values.push(value);
            }
        });
        values
    }

    pub fn each_typed_value(&self, visit: &mut impl FnMut(Typed<'a>)) {
        walk(Typed { node: self.root, kind: FieldType::Message(self.table()), field: None, is_element: false }, visit);
    }
}

/// Runs `read` on the card in `bytes`, if they hold a JSON object.
pub fn with_card<T>(bytes: &[u8], read: impl FnOnce(Card) -> T) -> Option<T> {
    let text = encoding::decode(bytes)?;
    let root = json::parse(&text).ok().filter(Json::is_object)?;
    Some(read(Card::new(&root)))
}

#[inline(always)]
fn walk<'a>(value: Typed<'a>, visit: &mut impl FnMut(Typed<'a>)) {
    match value.kind {
        FieldType::Signatures => {}
        FieldType::Text(_) => visit(value),
        _ => {
            visit(value);
            walk_below(value, visit);
        }
    }
}

fn walk_below<'a>(value: Typed<'a>, visit: &mut impl FnMut(Typed<'a>)) {
    let element = |node, kind: &FieldType| Typed { node, kind: *kind, is_element: true, ..value };
    match value.kind {
        FieldType::List(kind) => value.node.items().iter().for_each(|item| walk(element(item, kind), visit)),
        FieldType::Map(kind) => {
            value.node.members().iter().for_each(|entry| walk(element(&entry.value, kind), visit));
        }
        _ => {
            let Some(message) = value.message() else { return };
            for member in value.node.members() {
                if let Some(field) = message.field_spelled(&member.name) {
                    let node = &member.value;
                    walk(Typed { node, kind: field.kind, field: Some(field), is_element: false }, visit);
                }
            }
        }
    }
}
