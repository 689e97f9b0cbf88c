//! The card and the keys that a request names.

use crate::caller::{Caller, web_url};
use crate::refusal::{Refusal, Result};
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_core::limits;
use a2a_evidence_core::signature::KeySet;
use a2a_evidence_net::{Inspector, Target};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;
use std::sync::Arc;

/// A tree of a visitor's JSON could be a hundred times its size, and would hide a repeated member.
pub type Unparsed = Box<RawValue>;

pub struct CardText(String);

impl<'de> Deserialize<'de> for CardText {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> std::result::Result<Self, D::Error> {
        let refusal = |_| de::Error::custom("`card` must be the card's text, as a JSON string");
        String::deserialize(reader).map(Self).map_err(refusal)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `target` or `card`")]
#[schemars(extend("oneOf" = [{"required": ["target"]}, {"required": ["card"]}, {"required": ["cardBase64"]}]))]
pub struct Subject {
    /// An HTTP or HTTPS URL, or a bare host.
    pub target: Option<String>,
    /// The card's text.
    #[schemars(with = "Option<String>")]
    pub card: Option<CardText>,
    /// A file's exact bytes.
    pub card_base64: Option<String>,
}

impl Subject {
    /// A card that was sent is called `name`.
    pub fn into_target(self, name: &str, caller: Caller) -> Result<Target> {
        match (self.target, self.card, self.card_base64) {
            (Some(url), None, None) => Ok(caller.target(web_url(&url)?)),
            (None, Some(CardText(text)), None) => Ok(Target::bytes(name, text.as_bytes())),
            (None, None, Some(encoded)) => Ok(Target::bytes(
                name,
                &STANDARD.decode(encoded).map_err(|_| Refusal::bad("`cardBase64` is not base64."))?,
            )),
            _ => Err(Refusal::bad("Give either `target` or `card`.")),
        }
    }
}

pub async fn collect(inspector: &Inspector, target: &Target) -> Collected {
    if inspector.needs_network(target) {
        Box::pin(inspector.collect(target)).await
    } else {
        inspector.collect_offline(target)
    }
}

pub fn supplied_keys(jwks: Option<Unparsed>) -> Result<Option<Arc<KeySet>>> {
    let Some(jwks) = jwks else { return Ok(None) };
    let text = serde_json::from_str(jwks.get()).unwrap_or_else(|_| jwks.get().to_owned());
    let unusable = |why: &dyn std::fmt::Display| Refusal::bad(format!("The key set cannot be used: {why}."));
    if text.len() > limits::DOCUMENT_BYTES {
        return Err(unusable(&format_args!("it is larger than {} KiB", limits::DOCUMENT_BYTES >> 10)));
    }
    KeySet::supplied(text.into_bytes()).map(|keys| Some(keys.into())).map_err(|error| unusable(&error))
}
