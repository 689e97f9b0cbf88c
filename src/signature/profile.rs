//! The five ways in which signers choose the content to sign. Released profiles are frozen.

use crate::card::fields::{Kind, Message, Presence};
use crate::card::{Shape, legacy, v1};
use crate::json::{Dialect, Json, Member, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Profile {
    /// A2A v1.0.1 section 8.4.1.
    #[serde(rename = "a2a-v1.0.1")]
    Specification,
    /// RFC 8785 over the card without `signatures`.
    #[serde(rename = "jcs")]
    Jcs,
    /// The official 1.x SDKs.
    #[serde(rename = "sdk-v1")]
    SdkV1,
    /// The Python SDK from 1.0.0 to 1.1.3.
    #[serde(rename = "sdk-v1-ascii")]
    SdkV1Ascii,
    /// The Python SDK 0.3.
    #[serde(rename = "sdk-v0.3")]
    SdkLegacy,
}

impl Profile {
    pub const ALL: [Self; 5] = [Self::Specification, Self::Jcs, Self::SdkV1, Self::SdkV1Ascii, Self::SdkLegacy];

    /// The one profile that the default policy accepts for a card.
    pub fn standard_for(shape: Shape) -> Self {
        if shape == Shape::Legacy { Self::Jcs } else { Self::Specification }
    }

    /// The profile that current official SDKs verify for a card.
    pub fn sdk_for(shape: Shape) -> Self {
        if shape == Shape::Legacy { Self::SdkLegacy } else { Self::SdkV1 }
    }

    pub fn is_sdk(self) -> bool {
        !matches!(self, Self::Specification | Self::Jcs)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Specification => "a2a-v1.0.1",
            Self::Jcs => "jcs",
            Self::SdkV1 => "sdk-v1",
            Self::SdkV1Ascii => "sdk-v1-ascii",
            Self::SdkLegacy => "sdk-v0.3",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|profile| profile.name() == name)
    }

    pub fn dialect(self) -> Dialect {
        match self {
            Self::Specification | Self::Jcs | Self::SdkV1 => Dialect::Jcs,
            Self::SdkV1Ascii => Dialect::PythonFloats,
            Self::SdkLegacy => Dialect::Python,
        }
    }

    /// The content of `card` that this profile signs.
    pub fn select<'a>(self, card: &'a Json<'a>) -> Json<'a> {
        let as_sdk = |table| as_sdk_reads(card, Kind::Message(table)).unwrap_or(card.with(Value::Object([].into())));
        match self {
            Self::Specification => without_defaults(card, Kind::Message(&v1::CARD)),
            Self::Jcs => card.keep_members(|member| (member.name != "signatures").then(|| member.clone())),
            Self::SdkV1 | Self::SdkV1Ascii => as_sdk(&v1::CARD),
            Self::SdkLegacy => without_legacy_defaults(as_sdk(&legacy::CARD)),
        }
    }
}

impl std::fmt::Display for Profile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

pub fn without_legacy_defaults(card: Json) -> Json {
    let is_default =
        |member: &&Member| member.value.as_str().is_some_and(|text| legacy::DEFAULTS.contains(&(&member.name, text)));
    card.with(Value::Object(card.members().iter().filter(|member| !is_default(member)).cloned().collect()))
}

/// Section 8.4.1. What the table does not describe stays as written.
fn without_defaults<'a>(node: &'a Json<'a>, kind: Kind) -> Json<'a> {
    match kind {
        _ if !kind.fits(node) => node.clone(),
        Kind::List(element) => node.keep_items(|item| Some(without_defaults(item, *element))),
        Kind::Map(element) => {
            node.keep_members(|entry| Some(Member::new(&entry.name, without_defaults(&entry.value, *element))))
        }
        Kind::Message(message) => node.keep_members(|member| {
            let Some(field) = message.field(&member.name) else { return Some(member.clone()) };
            let value = &member.value;
            let is_unset = match field.presence {
                Presence::Required => false,
                Presence::Optional => value.is_null(),
                Presence::Implicit => value.is_null() || is_default(value, field.kind),
            };
            let is_signed = !is_unset && !matches!(field.kind, Kind::Signatures);
            is_signed.then(|| Member::new(field.name, without_defaults(value, field.kind)))
        }),
        _ => node.clone(),
    }
}

fn is_default(value: &Json, kind: Kind) -> bool {
    kind.fits(value) && value.is_default()
}

/// What is left once an SDK has parsed a value into its own types and pruned everything empty.
fn as_sdk_reads<'a>(node: &'a Json<'a>, kind: Kind) -> Option<Json<'a>> {
    let entries =
        |element| node.keep_members(|entry| Some(Member::new(&entry.name, as_sdk_reads(&entry.value, element)?)));
    let read = match (kind, &node.value) {
        (Kind::Signatures, _) | (_, Value::Null) => return None,
        (Kind::Message(message), Value::Object(_)) => sdk_fields(node, message),
        (Kind::LegacyScheme, Value::Object(_)) => sdk_fields(node, scheme_as_python_reads(node)),
        (Kind::Map(element), Value::Object(_)) => entries(*element),
        (Kind::List(element), Value::Array(_)) => node.keep_items(|item| as_sdk_reads(item, *element)),
        (_, Value::Object(_)) => entries(Kind::Open),
        (_, Value::Array(_)) => node.keep_items(|item| as_sdk_reads(item, Kind::Open)),
        _ => node.clone(),
    };
    Some(read).filter(|read| !read.is_empty())
}

fn sdk_fields<'a>(object: &'a Json<'a>, message: &Message) -> Json<'a> {
    // A 0.3 scheme's `type` always equals its default, and the SDK signs no defaults.
    let signed = message.fields.iter().filter(|field| field.name != "type").filter_map(|field| {
        let value = object.field(field.name)?;
        if field.presence == Presence::Implicit && is_default(value, field.kind) {
            return None;
        }
        Some(Member::new(field.name, as_sdk_reads(value, field.kind)?))
    });
    object.with(Value::Object(signed.collect()))
}

/// `type` is unsigned and may have been changed, so the signed fields decide when it does not fit.
fn scheme_as_python_reads(scheme: &Json) -> &'static Message {
    let fits = |message: &&Message| {
        let mut required = message.fields.iter().filter(|field| field.is_required() && field.name != "type");
        !message.is(&legacy::MUTUAL_TLS) && required.all(|field| scheme.field(field.name).is_some())
    };
    let candidates = legacy::SCHEMES.iter().map(|(_, message)| *message);
    legacy::declared_scheme(scheme).into_iter().chain(candidates).find(fits).unwrap_or(&legacy::MUTUAL_TLS)
}
