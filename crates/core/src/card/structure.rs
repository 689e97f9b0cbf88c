//! How a card's objects fit the field table: what they lack, and what they have besides.

use super::fields::{Field, FieldType, Format, Message, is_snake_case_of};
use super::security::{self, Definition};
use super::spellings::{MISPLACED_CAPABILITIES, SIGNATURE_MEMBERS, SUPERSEDED};
use super::{Card, Typed, legacy, v1};
use crate::json::{Json, Member, Place};
use crate::report::Shape;
use crate::suggest::closest;

#[derive(Default)]
pub struct Structure<'a> {
    /// The objects that the table describes, with their messages.
    pub objects: Vec<(&'a Json<'a>, &'static Message)>,
    /// The members of those objects that their messages do not define.
    pub strays: Vec<Stray<'a>>,
    /// The objects that have another form altogether, so that the table says nothing of their members.
    pub misshapen: Vec<(&'a Json<'a>, Misshapen<'a>)>,
    pub blanks: Vec<(Blank, &'a Json<'a>, &'static str)>,
}

pub struct Stray<'a> {
    pub object: &'a Json<'a>,
    pub message: &'static Message,
    pub member: &'a Member<'a>,
    pub reading: Reading,
    /// The required field that is missing because of it.
    pub stands_in_for: Option<&'static str>,
}

/// What a stray member is, with the field that it has to do with.
#[derive(Clone, Copy)]
pub enum Reading {
    SnakeCase(&'static str),
    SpelledTwice(&'static str),
    Misspelled(&'static str),
    /// The same, where it hides authentication.
    MisspelledSecurity(&'static str),
    OtherVersion(&'static str),
    /// `security`, with no `securityRequirements` beside it.
    OldRequirements,
    MistypedForLegacyClients(&'static Field),
    /// This capability, under a draft's name or in another object.
    MisplacedCapability(&'static Field),
    Superseded(&'static str),
    IgnoredSignature,
    Obsolete,
    Unknown,
}

pub enum Misshapen<'a> {
    MisspelledAlternative {
        member: &'a Member<'a>,
        message: &'static Message,
        meant: &'static str,
    },
    OldRequirement,
    OldScheme(Definition<'a>),
    /// As the JavaScript SDK holds it.
    InMemoryScheme,
    UnwrappedScheme,
}

/// What it means that a required field is blank.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blank {
    NoInterface,
    NoLocation,
    Undescribed,
    /// The v1.0 SDKs drop it.
    Dropped,
    ReadAsAbsent,
}

impl From<&Stray<'_>> for Place {
    fn from(stray: &Stray) -> Self {
        Self::Name(stray.member.value.id)
    }
}

impl<'a> Structure<'a> {
    pub fn of(card: Card<'a>, typed: &[Typed<'a>]) -> Self {
        let mut structure = Self::default();
        for value in typed {
            if let Some(field) = value.field.filter(|field| field.is_required() && value.is_blank()) {
                structure.blanks.extend(blank(card, field).map(|blank| (blank, value.node, field.name)));
            }
            let Some(message) = value.message() else { continue };
            match misshapen(value.node, message) {
                Some(form) => structure.misshapen.push((value.node, form)),
                None => structure.add_object(card, value.node, message),
            }
        }
        structure
    }

    fn add_object(&mut self, card: Card, object: &'a Json<'a>, message: &'static Message) {
        self.objects.push((object, message));
        let mut strays = object.members().iter().filter(|member| message.field(&member.name).is_none()).peekable();
        if strays.peek().is_none() {
            return;
        }
        let mut lacking: Vec<&Field> = card.lacking(object, message).collect();
        let unset: Vec<&Field> = message.fields.iter().filter(|field| object.field(field.name).is_none()).collect();
        let counterpart = counterpart(object, message);
        for member in strays {
            let stood_in = lacking.iter().position(|field| stands_in_for(member, field, message));
            let stands_in_for = stood_in.map(|index| lacking.remove(index).name);
            let reading = match (
                message.field_spelled(&member.name),
                counterpart.and_then(|other| other.field_spelled(&member.name)),
            ) {
                (Some(field), _) if object.get(field.name).is_some() => Some(Reading::SpelledTwice(field.name)),
                (Some(field), _) => Some(Reading::SnakeCase(field.name)),
                _ if object.id == card.root.id && member.name == "authentication" => Some(Reading::Obsolete),
                (None, Some(field)) => of_other_version(card, object, member, field),
                (None, None) => out_of_place(object, member, message).or_else(|| Some(unknown(member, &unset))),
            };
            let reading = reading.or(stands_in_for.map(|_| Reading::Unknown));
            self.strays.extend(reading.map(|reading| Stray { object, message, member, reading, stands_in_for }));
        }
    }
}

impl Card<'_> {
    /// The required fields that an object does not set.
    pub(crate) fn lacking(self, object: &Json, message: &Message) -> impl Iterator<Item = &'static Field> {
        // 0.3 defines no snake_case names, so there one does not stand for a required field.
        let is_legacy = self.is_legacy();
        let value = move |name| if is_legacy { object.get_set(name) } else { object.field(name) };
        message.fields.iter().filter(move |field| field.is_required() && value(field.name).is_none())
    }
}

fn blank(card: Card, field: &Field) -> Option<Blank> {
    Some(match field.kind {
        FieldType::Text(Format::Endpoint) => return None,
        FieldType::Text(Format::KeyLocation) => Blank::NoLocation,
        FieldType::Text(Format::Prose) | FieldType::List(FieldType::Text(Format::Prose)) => Blank::Undescribed,
        FieldType::List(_) if field.name == "supportedInterfaces" => Blank::NoInterface,
        FieldType::List(_) | FieldType::Text(Format::Link | Format::AgentVersion) => Blank::Dropped,
        _ if card.is_legacy() => Blank::Dropped,
        _ => Blank::ReadAsAbsent,
    })
}

fn misshapen<'a>(object: &'a Json<'a>, message: &'static Message) -> Option<Misshapen<'a>> {
    if let [member] = object.members()
        && message.one_of
        && message.field_spelled(&member.name).is_none()
        && let Some(meant) = closest(&member.name, message.fields.iter().map(|field| field.name))
    {
        return Some(Misshapen::MisspelledAlternative { member, message, meant });
    }
    if message.is(&v1::REQUIREMENT) {
        let is_old = object.field("schemes").is_none() && object.members().iter().any(|entry| entry.name != "schemes");
        return is_old.then_some(Misshapen::OldRequirement);
    }
    if !message.is(&v1::SCHEME) || object.is_empty() {
        return None;
    }
    match security::definitions(object).next() {
        Some(definition) => definition.is_legacy.then_some(Misshapen::OldScheme(definition)),
        None if object.get("scheme").is_some_and(|inner| inner.get("$case").is_some()) => {
            Some(Misshapen::InMemoryScheme)
        }
        None => Some(Misshapen::UnwrappedScheme),
    }
}

/// `None` for a proper 0.3 field of a hybrid.
fn of_other_version(card: Card, object: &Json, member: &Member, field: &'static Field) -> Option<Reading> {
    let is_only_requirement = field.name == "security"
        && !member.value.items().is_empty()
        && object.field_items("securityRequirements").is_empty();
    match card.shape {
        Shape::Legacy => Some(Reading::OtherVersion(field.name)),
        Shape::Hybrid if member.name != field.name && object.get(field.name).is_some() => {
            Some(Reading::SpelledTwice(field.name))
        }
        Shape::Hybrid if !member.value.is_null() && !field.kind.fits(&member.value) => {
            Some(Reading::MistypedForLegacyClients(field))
        }
        _ if is_only_requirement => Some(Reading::OldRequirements),
        Shape::V1 => Some(Reading::OtherVersion(field.name)),
        Shape::Hybrid => None,
    }
}

fn out_of_place(object: &Json, member: &Member, message: &Message) -> Option<Reading> {
    if message.is(&v1::SCOPE_LIST)
        && member.name == "scopes"
        && !member.value.items().is_empty()
        && object.field("list").is_none()
    {
        return Some(Reading::MisspelledSecurity("list"));
    }
    let is_named = |name: &str| member.name == name || is_snake_case_of(&member.name, name);
    let capability = MISPLACED_CAPABILITIES.iter().find(|(owner, name, _)| *owner == message.name && is_named(name));
    if let Some(field) = capability.and_then(|(.., meant)| v1::CAPABILITIES.field(meant)) {
        return field.kind.fits(&member.value).then_some(Reading::MisplacedCapability(field));
    }
    if message.name != v1::CARD.name || member.value.is_null() || member.value.is_default() {
        return None;
    }
    let superseded = SUPERSEDED.iter().find(|(name, _)| is_named(name)).map(|(_, meant)| Reading::Superseded(meant));
    superseded.or(SIGNATURE_MEMBERS.into_iter().any(is_named).then_some(Reading::IgnoredSignature))
}

fn unknown(member: &Member, unset: &[&'static Field]) -> Reading {
    let of_same_type = unset.iter().filter(|field| field.kind.fits(&member.value));
    match closest(&member.name, of_same_type.map(|field| field.name)) {
        Some(name) if name.starts_with("security") && !member.value.is_empty() => Reading::MisspelledSecurity(name),
        Some(name) => Reading::Misspelled(name),
        None => Reading::Unknown,
    }
}

/// Names that people write in place of a required field, and that field.
const STAND_INS: [(&str, &str); 9] = [
    ("interfaces", "supportedInterfaces"),
    ("transport", "protocolBinding"),
    ("binding", "protocolBinding"),
    ("protocolBinding", "transport"),
    ("in", "location"),
    ("location", "in"),
    ("name", "organization"),
    ("inputModes", "defaultInputModes"),
    ("outputModes", "defaultOutputModes"),
];

fn stands_in_for(member: &Member, field: &Field, message: &Message) -> bool {
    match message.field_spelled(&member.name) {
        Some(spelled) => spelled.name == field.name,
        None => STAND_INS.contains(&(&member.name, field.name)) || closest(&member.name, [field.name]).is_some(),
    }
}

/// The messages whose fields changed: v1.0, then 0.3.
static COUNTERPARTS: [(&Message, &Message); 4] = [
    (&v1::CARD, &legacy::CARD),
    (&v1::CAPABILITIES, &legacy::CAPABILITIES),
    (&v1::SKILL, &legacy::SKILL),
    (&v1::INTERFACE, &legacy::INTERFACE),
];

/// The same object in the other version.
fn counterpart(object: &Json, message: &Message) -> Option<&'static Message> {
    if message.is(&v1::SCHEME) {
        return legacy::declared_scheme(object);
    }
    let mut pairs = COUNTERPARTS.iter().flat_map(|&(current, old)| [(current, old), (old, current)]);
    pairs.find(|(own, _)| own.is(message)).map(|(_, other)| other)
}
