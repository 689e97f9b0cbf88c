//! The vocabulary of the field tables.

use crate::json::{Json, Value, is_same_name};

/// One object type of the specification.
#[derive(Debug)]
pub struct Message {
    pub name: &'static str,
    /// The section of its own version's specification that defines it.
    pub section: &'static str,
    pub fields: &'static [Field],
    /// Exactly one field may be set.
    pub one_of: bool,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub kind: FieldType,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// Setting it to its default differs from leaving it out.
    Optional,
    /// Its default means "not set", as for a plain Protocol Buffers field.
    Implicit,
}

#[derive(Clone, Copy, Debug)]
pub enum FieldType {
    Text(Format),
    Flag,
    /// An object whose content the specification leaves open.
    Open,
    Message(&'static Message),
    List(&'static FieldType),
    Map(&'static FieldType),
    /// A 0.3 security scheme, whose `type` picks its message.
    LegacyScheme,
    /// Judged by the signature code alone.
    Signatures,
}

/// What a string is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Clients act on it.
    Identifier,
    /// People and models read it.
    Prose,
    Link,
    Endpoint,
    AuthUrl,
    MediaType,
    Binding,
    ProtocolVersion,
    AgentVersion,
    KeyLocation,
}

pub const IDENTIFIER: FieldType = FieldType::Text(Format::Identifier);
pub const PROSE: FieldType = FieldType::Text(Format::Prose);
pub const LINK: FieldType = FieldType::Text(Format::Link);
pub const ENDPOINT: FieldType = FieldType::Text(Format::Endpoint);
pub const AUTH_URL: FieldType = FieldType::Text(Format::AuthUrl);
pub const MEDIA_TYPES: FieldType = FieldType::List(&FieldType::Text(Format::MediaType));
pub const SCOPES: FieldType = FieldType::Map(&PROSE);

pub const fn required(name: &'static str, kind: FieldType) -> Field {
    Field { name, kind, presence: Presence::Required }
}

pub const fn optional(name: &'static str, kind: FieldType) -> Field {
    Field { name, kind, presence: Presence::Optional }
}

pub const fn implicit(name: &'static str, kind: FieldType) -> Field {
    Field { name, kind, presence: Presence::Implicit }
}

pub const fn message(name: &'static str, section: &'static str, fields: &'static [Field]) -> Message {
    Message { name, section, fields, one_of: false }
}

pub const fn one_of(name: &'static str, section: &'static str, fields: &'static [Field]) -> Message {
    Message { name, section, fields, one_of: true }
}

impl Message {
    #[inline]
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| is_same_name(field.name, name))
    }

    /// The field that `name` spells, in camelCase or snake_case.
    pub fn field_spelled(&self, name: &str) -> Option<&'static Field> {
        self.field(name).or_else(|| self.fields.iter().find(|field| is_snake_case_of(name, field.name)))
    }

    pub fn is(&self, other: &Message) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Field {
    pub fn is_required(&self) -> bool {
        self.presence == Presence::Required
    }
}

impl FieldType {
    /// Whether `node` has this kind's JSON type.
    pub fn fits(self, node: &Json) -> bool {
        match self {
            FieldType::Text(_) => matches!(node.value, Value::String(_)),
            FieldType::Flag => matches!(node.value, Value::Bool(_)),
            FieldType::List(_) | FieldType::Signatures => node.is_array(),
            FieldType::Open | FieldType::Message(_) | FieldType::Map(_) | FieldType::LegacyScheme => node.is_object(),
        }
    }

    /// Whether any string will do. Most values of a card are of this kind.
    pub fn is_free_text(self) -> bool {
        matches!(self, FieldType::Text(Format::Identifier | Format::Prose))
    }

    pub fn type_name(self) -> &'static str {
        match self {
            FieldType::Text(_) => "a string",
            FieldType::Flag => "a boolean",
            FieldType::List(_) | FieldType::Signatures => "an array",
            FieldType::Open | FieldType::Message(_) | FieldType::Map(_) | FieldType::LegacyScheme => "an object",
        }
    }
}

pub fn is_snake_case_of(name: &str, camel_case: &str) -> bool {
    let mut rest = name.bytes();
    name.len() > camel_case.len()
        && camel_case.bytes().all(|byte| {
            (!byte.is_ascii_uppercase() || rest.next() == Some(b'_')) && rest.next() == Some(byte.to_ascii_lowercase())
        })
        && rest.next().is_none()
}

impl<'a> Json<'a> {
    /// A field that is set, under either spelling: the official SDKs read both.
    pub fn field(&self, name: &str) -> Option<&Json<'a>> {
        self.get_set(name).or_else(|| {
            let member = self.members().iter().find(|member| is_snake_case_of(&member.name, name))?;
            Some(&member.value).filter(|value| !value.is_null())
        })
    }

    /// Whether this is what Protocol Buffers reads for a field that is not set.
    pub fn is_default(&self) -> bool {
        self.is_empty() || matches!(self.value, Value::Bool(false))
    }

    pub fn field_str(&self, name: &str) -> Option<&str> {
        self.field(name)?.as_str()
    }

    pub fn field_items(&self, name: &str) -> &[Json<'a>] {
        self.field(name).map_or(&[], Json::items)
    }
}

pub fn is_media_type(text: &str) -> bool {
    let is_name = |name: &str| {
        name == "*"
            || (!name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$&-^_.+".contains(&byte)))
    };
    let essence = text.split(';').next().unwrap_or_default().trim_end();
    essence.split_once('/').is_some_and(|(kind, subtype)| is_name(kind) && is_name(subtype))
}

pub fn version_numbers(text: &str) -> Option<Vec<u32>> {
    text.split('.').map(|part| part.parse().ok().filter(|_| !part.starts_with('+'))).collect()
}
