//! What a JSON object is, when it is not a card.

use super::{Card, legacy, v1};
use crate::json::{Json, Member};

pub enum OtherDocument<'a> {
    /// It has a card as this member, directly or one level further down.
    Wrapper(&'a Member<'a>),
    /// One of ours, or another well-known kind.
    Known(&'static str),
    Unrelated,
}

/// A member that tells each.
const KINDS: [(&str, &str); 9] = [
    ("keys", "a key set"),
    ("keySets", "a bundle"),
    ("limitations", "a report"),
    ("payloadType", "an attestation"),
    ("entries", "a catalog"),
    ("openapi", "an OpenAPI description"),
    ("swagger", "an OpenAPI description"),
    ("error", "an error message"),
    ("jsonrpc", "a JSON-RPC message"),
];

/// Fields that other documents have too.
const COMMON_FIELDS: [&str; 5] = ["name", "description", "version", "security", "signatures"];

impl<'a> Card<'a> {
    /// Tells a card, however broken, from the other JSON that an endpoint may answer with.
    pub fn is_recognisable(&self) -> bool {
        let has = |name: &str| self.root.field(name).is_some();
        ["supportedInterfaces", "defaultInputModes", "defaultOutputModes"].into_iter().any(has)
            || (has("name") && has("url") && (has("skills") || has("capabilities")))
            || (has("skills") && has("capabilities"))
    }

    /// `None` for anything that may be meant as a card.
    pub fn other_document(&self) -> Option<OtherDocument<'a>> {
        if self.is_recognisable() {
            return None;
        }
        let members = self.root.members();
        let known =
            KINDS.into_iter().find(|(member, _)| self.root.get(member).is_some() && self.root.get("name").is_none());
        let is_field =
            |member: &&Member| [&v1::CARD, &legacy::CARD].iter().any(|card| card.field_spelled(&member.name).is_some());
        let fields: Vec<_> = members.iter().filter(is_field).collect();
        let is_unrelated =
            2 * fields.len() < members.len() && fields.iter().all(|field| COMMON_FIELDS.contains(&&*field.name));
        match (known, wrapped_card(self.root).or_else(|| members.iter().find_map(|member| wrapped_card(&member.value))))
        {
            (Some((name, kind)), _) if name != "jsonrpc" => Some(OtherDocument::Known(kind)),
            (_, Some(card)) => Some(OtherDocument::Wrapper(card)),
            (Some((_, kind)), None) => Some(OtherDocument::Known(kind)),
            (None, None) => is_unrelated.then_some(OtherDocument::Unrelated),
        }
    }
}

fn wrapped_card<'a>(object: &'a Json<'a>) -> Option<&'a Member<'a>> {
    object
        .members()
        .iter()
        .find(|member| member.value.get("name").is_some() && Card::new(&member.value).is_recognisable())
}
