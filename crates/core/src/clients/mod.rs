//! How each official SDK's client takes a card. `interop/` holds this to the SDKs themselves.

mod coercion;
mod javascript;
mod legacy_python;
mod python;

use crate::card::Card;
use crate::card::fields::{FieldType, Message};
use crate::card::{legacy, v1};
use crate::json::{Json, Place};
use crate::report::{CardReading, Client, Code, Profile, SignatureReading};
use crate::signature::{Assessment, Checked, missing_from};
use coercion::coerced;

/// Enough to show the way, in a table.
const MOST_BLAMED: usize = 8;

pub struct Reception {
    pub client: Client,
    pub card: CardReading,
    pub signature: Option<SignatureReading>,
    pub blamed: Vec<Place>,
}

/// What keeps a resolver from reading a card.
#[derive(Default)]
struct Faults {
    refused: Vec<Place>,
    misread: Vec<Place>,
    /// It holds some value otherwise than it was written, even if it means the same.
    is_coerced: bool,
}

pub fn receptions<'a>(card: Card<'a>, signatures: &Assessment<'a>) -> [Reception; 3] {
    type Resolver = fn(Card, &mut Faults);
    let resolvers: [(_, Resolver); 3] = [
        (Client::Python, python::read),
        (Client::LegacyPython, legacy_python::read),
        (Client::JavaScript, javascript::read),
    ];
    resolvers.map(|(client, read)| {
        let mut faults = Faults::default();
        read(card, &mut faults);
        let is_coerced = faults.is_coerced || !faults.misread.is_empty();
        let (reading, mut blamed) = match faults {
            Faults { refused, .. } if !refused.is_empty() => (CardReading::Refuses, refused),
            Faults { misread, .. } if !misread.is_empty() => (CardReading::Misreads, misread),
            _ => (CardReading::Reads, Vec::new()),
        };
        let signature = match reading {
            _ if signatures.signatures.is_empty() => None,
            CardReading::Refuses => Some(SignatureReading::Refuses),
            _ => verify(client, card, is_coerced, signatures, &mut blamed),
        };
        let mut distinct = Vec::new();
        for place in blamed {
            if distinct.len() < MOST_BLAMED && !distinct.contains(&place) {
                distinct.push(place);
            }
        }
        Reception { client, card: reading, signature, blamed: distinct }
    })
}

/// What the 1.x SDKs would refuse, misread or alter.
pub fn obstacles_to_current_sdks(card: Card) -> Vec<Place> {
    let (mut faults, mut altered) = (Faults::default(), Vec::new());
    python::read(card, &mut faults);
    javascript::read(card, &mut faults);
    let parsed = coerced(card.root, FieldType::Message(&v1::CARD), Client::JavaScript);
    missing_from(&Profile::SdkV1.select(card.root), &Profile::SdkV1.select(&parsed), &mut altered);
    [faults.refused, faults.misread, altered.into_iter().map(Place::Value).collect()]
        .into_iter()
        .find(|places| !places.is_empty())
        .unwrap_or_default()
}

/// An SDK accepts a card when any one signature holds over the bytes that it rebuilds.
fn verify<'a>(
    client: Client,
    card: Card<'a>,
    is_coerced: bool,
    signatures: &Assessment<'a>,
    blamed: &mut Vec<Place>,
) -> Option<SignatureReading> {
    let (payloads, all) = (&signatures.payloads, &signatures.signatures);
    let (profile, table) =
        if client == Client::LegacyPython { (Profile::SdkLegacy, &legacy::CARD) } else { (Profile::SdkV1, &v1::CARD) };
    let converted = (client == Client::Python).then(|| python::with_old_fields_converted(card)).flatten();
    let forced =
        is_coerced.then(|| coerced(converted.as_ref().unwrap_or(card.root), FieldType::Message(table), client));
    // The profile describes a card that the SDK parses as it stands.
    let converted = forced.as_ref().or(converted.as_ref()).map(|root| profile.select(root));
    let converted_bytes = converted.as_ref().map(|content| content.to_canonical(profile.notation()));
    let fits = |checked: &Checked| match (checked.outcome.profile(), &converted_bytes) {
        (Some(signed), None) => payloads.agree(signed, profile),
        (Some(signed), Some(rebuilt)) => payloads.bytes(signed) == rebuilt,
        (None, rebuilt) => rebuilt.as_ref().is_some_and(|rebuilt| checked.outcome.holds_over(rebuilt)),
    };
    if all.iter().any(|checked| fits(checked) && takes_the_header(client, checked)) {
        return Some(SignatureReading::Accepts);
    }
    let is_open = |checked: &Checked| {
        let is_hopeless = matches!(checked.outcome.code(), Code::Malformed | Code::HeaderUnsupported);
        checked.outcome.key().is_none() && !is_hopeless && takes_the_header(client, checked)
    };
    if all.iter().any(is_open) {
        return None;
    }
    let genuine = all.iter().find_map(|checked| checked.outcome.profile().filter(|_| !fits(checked)));
    let mut different = Vec::new();
    match (genuine, &converted) {
        (Some(signed), Some(rebuilt)) => {
            missing_from(payloads.content(signed), rebuilt, &mut different);
            missing_from(rebuilt, payloads.content(signed), &mut different);
        }
        (Some(signed), None) => different.extend(payloads.differences(signed, profile)),
        (None, _) => different.extend(all.iter().map(|checked| checked.node.id)),
    }
    blamed.extend(different.into_iter().map(Place::Value));
    Some(SignatureReading::Refuses)
}

fn takes_the_header(client: Client, checked: &Checked) -> bool {
    let header = &checked.header;
    match client {
        Client::JavaScript => header.kid.is_some() && header.typ.is_some() && !header.is_repeated,
        _ => header.alg.as_deref() != Some("Ed25519"),
    }
}

/// Calls `visit` on `node` and each value below it that is set, as far as they have the table's types.
/// Free text is left out, since every client takes it.
fn walk<'a>(node: &'a Json<'a>, kind: FieldType, visit: &mut impl FnMut(&'a Json<'a>, FieldType)) {
    visit(node, kind);
    let mut descend = |child, kind: FieldType| {
        if !(kind.is_free_text() && kind.fits(child)) {
            walk(child, kind, visit);
        }
    };
    match kind {
        FieldType::List(element) => node.items().iter().for_each(|item| descend(item, *element)),
        FieldType::Map(element) => node.members().iter().for_each(|entry| descend(&entry.value, *element)),
        FieldType::Message(message) => {
            for member in node.members().iter().filter(|member| !member.value.is_null()) {
                message.field_spelled(&member.name).into_iter().for_each(|field| descend(&member.value, field.kind));
            }
        }
        _ => {}
    }
}

/// The alternatives of a one-of message that are set.
fn alternatives<'a>(object: &'a Json<'a>, message: &Message) -> impl Iterator<Item = &'a Json<'a>> {
    message.fields.iter().filter_map(|field| object.field(field.name))
}

/// What a v1.0 client loses from a value that it has parsed.
fn note_losses(node: &Json, message: &Message, misread: &mut Vec<Place>) {
    let is_lost = match message.name {
        "SecurityScheme" | "OAuthFlows" => alternatives(node, message).count() != 1,
        "SecurityRequirement" => {
            node.field("schemes").is_none() && node.members().iter().any(|member| member.name != "schemes")
        }
        "StringList" => {
            node.field("list").is_none() && node.members().iter().any(|member| !member.value.items().is_empty())
        }
        "AgentInterface" => ["url", "protocolBinding"].iter().any(|name| node.field(name).is_none_or(Json::is_empty)),
        _ => false,
    };
    misread.extend(is_lost.then_some(Place::from(node)));
}

fn has_a_legacy_type(scheme: &Json) -> bool {
    legacy::declared_type(scheme).is_some()
}

fn has_entries(list: Option<&Json>) -> bool {
    list.is_some_and(|list| !list.items().is_empty())
}

fn extended_flags<'a>(card: Card<'a>) -> [Option<&'a Json<'a>>; 2] {
    let current = card.root.field("capabilities").and_then(|capabilities| capabilities.field("extendedAgentCard"));
    [card.root.field("supportsAuthenticatedExtendedCard"), current].map(|flag| flag.filter(|flag| flag.is_true()))
}
