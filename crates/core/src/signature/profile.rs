//! The five ways in which signers choose the content to sign. Released profiles are frozen.

use crate::card::fields::{Field, FieldType, Message, Presence};
use crate::card::{legacy, v1};
use crate::json::{Json, Member, Notation, Revision, Value, is_same_name};
use crate::report::{Profile, Shape};

impl Profile {
    /// The one profile that the default policy accepts for a card.
    pub(crate) fn standard_for(shape: Shape) -> Self {
        if shape == Shape::Legacy { Self::Jcs } else { Self::Specification }
    }

    /// The profile that current official SDKs verify for a card.
    pub(crate) fn sdk_for(shape: Shape) -> Self {
        if shape == Shape::Legacy { Self::SdkLegacy } else { Self::SdkV1 }
    }

    pub(crate) fn is_sdk(self) -> bool {
        !matches!(self, Self::Specification | Self::Jcs)
    }

    pub(crate) fn notation(self) -> Notation {
        match self {
            Self::Specification | Self::Jcs | Self::SdkV1 => Notation::Jcs,
            Self::SdkV1Ascii => Notation::PythonFloats,
            Self::SdkLegacy => Notation::Python,
        }
    }

    /// The content of `card` that this profile signs.
    pub(crate) fn select<'a>(self, card: &'a Json<'a>) -> Json<'a> {
        let revised =
            |revision: Revision<Json<'a>>| revision.of(card).unwrap_or_else(|| card.with(Value::Object([].into())));
        let as_sdk = |table| revised(as_sdk_reads(card, FieldType::Message(table)));
        match self {
            Self::Specification => revised(without_defaults(card, FieldType::Message(&v1::CARD))),
            Self::Jcs => card.keep_members(|member| (member.name != "signatures").then(|| member.clone())),
            Self::SdkV1 | Self::SdkV1Ascii => as_sdk(&v1::CARD),
            Self::SdkLegacy => without_legacy_defaults(as_sdk(&legacy::CARD)),
        }
    }
}

pub fn without_legacy_defaults(card: Json) -> Json {
    let is_default =
        |member: &&Member| member.value.as_str().is_some_and(|text| legacy::DEFAULTS.contains(&(&member.name, text)));
    card.with(Value::Object(card.members().iter().filter(|member| !is_default(member)).cloned().collect()))
}

/// Section 8.4.1. What the table does not describe stays as written.
fn without_defaults<'a>(node: &'a Json<'a>, kind: FieldType) -> Revision<Json<'a>> {
    match kind {
        _ if !kind.fits(node) => Revision::Same,
        FieldType::List(element) => node.revise_items(|item| without_defaults(item, *element)),
        FieldType::Map(element) => {
            node.revise_members(|entry| without_defaults(&entry.value, *element).under(&entry.name))
        }
        FieldType::Message(message) => node.revise_members(|Member { name, value }| {
            let Some(field) = message.field(name) else { return Revision::Same };
            let is_unset = match field.presence {
                Presence::Required => false,
                Presence::Optional => value.is_null(),
                Presence::Implicit => value.is_null() || is_default(value, field.kind),
            };
            let is_signed = !is_unset && !matches!(field.kind, FieldType::Signatures);
            if is_signed { without_defaults(value, field.kind).under(name) } else { Revision::Gone }
        }),
        _ => Revision::Same,
    }
}

fn is_default(value: &Json, kind: FieldType) -> bool {
    kind.fits(value) && value.is_default()
}

/// What is left once an SDK has parsed a value into its own types and pruned everything empty.
fn as_sdk_reads<'a>(node: &'a Json<'a>, kind: FieldType) -> Revision<Json<'a>> {
    let entries = |element| node.revise_members(|entry| as_sdk_reads(&entry.value, element).under(&entry.name));
    let read = match (kind, &node.value) {
        (FieldType::Signatures, _) | (_, Value::Null) => Revision::Gone,
        _ if node.is_empty() => Revision::Gone,
        (FieldType::Message(message), Value::Object(_)) => sdk_fields(node, message),
        (FieldType::LegacyScheme, Value::Object(_)) => sdk_fields(node, scheme_as_python_reads(node)),
        (FieldType::Map(element), Value::Object(_)) => entries(*element),
        (FieldType::List(element), Value::Array(_)) => node.revise_items(|item| as_sdk_reads(item, *element)),
        (_, Value::Object(_)) => entries(FieldType::Open),
        (_, Value::Array(_)) => node.revise_items(|item| as_sdk_reads(item, FieldType::Open)),
        _ => return Revision::Same,
    };
    if matches!(&read, Revision::To(rest) if rest.is_empty()) { Revision::Gone } else { read }
}

/// In the table's order, in which reports list what an SDK signs differently.
fn sdk_fields<'a>(object: &'a Json<'a>, message: &Message) -> Revision<Json<'a>> {
    let read = |field: &Field, value| {
        // A 0.3 scheme's `type` always equals its default, and the SDK signs no defaults.
        let is_unsigned =
            field.name == "type" || (field.presence == Presence::Implicit && is_default(value, field.kind));
        if is_unsigned { Revision::Gone } else { as_sdk_reads(value, field.kind) }
    };
    if follows_the_table(object, message) {
        return object.revise_members(|Member { name, value }| {
            message.field(name).map_or(Revision::Gone, |field| read(field, value).under(name))
        });
    }
    let signed = message.fields.iter().filter_map(|field| {
        let value = object.field(field.name)?;
        Some(Member::new(field.name, read(field, value).of(value)?))
    });
    Revision::To(object.with(Value::Object(signed.collect())))
}

/// Whether an object has only the table's names, in its order.
fn follows_the_table(object: &Json, message: &Message) -> bool {
    let mut fields = message.fields.iter();
    object.members().iter().all(|member| fields.any(|field| is_same_name(field.name, &member.name)))
}

/// `type` is unsigned and may have been changed, so the signed fields decide when it does not fit.
fn scheme_as_python_reads(scheme: &Json) -> &'static Message {
    let fits = |message: &&Message| {
        let mut required = message.fields.iter().filter(|field| field.is_required() && field.name != "type");
        !message.is(&legacy::MUTUAL_TLS) && required.all(|field| scheme.field(field.name).is_some())
    };
    let candidates = legacy::SCHEMES.iter().map(|known| known.message);
    legacy::declared_scheme(scheme).into_iter().chain(candidates).find(fits).unwrap_or(&legacy::MUTUAL_TLS)
}
