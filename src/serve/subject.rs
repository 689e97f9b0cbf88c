//! The card and the keys that a request names.

use super::caller::{Caller, web_url};
use super::refusal::{Refusal, Result};
use crate::capture::Capture;
use crate::inspect::Inspector;
use crate::limits;
use crate::signature::KeySet;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::sync::Arc;

/// A tree of a visitor's JSON could be a hundred times its size, and would hide a repeated member.
pub type Unparsed = Box<RawValue>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `target` or `card`")]
pub struct Subject {
    pub target: Option<String>,
    pub card: Option<Unparsed>,
    pub card_base64: Option<String>,
}

impl Subject {
    pub async fn collect(self, name: &str, inspector: &Inspector, caller: Caller) -> Result<Capture> {
        match (self.target, self.card, self.card_base64) {
            (Some(url), None, None) => Ok(Box::pin(inspector.collect(&caller.target(web_url(&url)?))).await),
            (None, Some(card), None) => {
                let text = as_string(&card)
                    .ok_or_else(|| Refusal::bad("`card` must be the card's text, as a JSON string."))?;
                Ok(inspector.collect_bytes(name, text.as_bytes()))
            }
            (None, None, Some(encoded)) => {
                let bytes = STANDARD.decode(encoded).map_err(|_| Refusal::bad("`cardBase64` is not base64."))?;
                Ok(inspector.collect_bytes(name, &bytes))
            }
            _ => Err(Refusal::bad("Give either `target` or `card`.")),
        }
    }
}

pub fn supplied_keys(jwks: Option<Unparsed>) -> Result<Option<Arc<KeySet>>> {
    let Some(jwks) = jwks else { return Ok(None) };
    let text = as_string(&jwks).unwrap_or_else(|| jwks.get().to_owned());
    let unusable = |why: &dyn std::fmt::Display| Refusal::bad(format!("The key set cannot be used: {why}."));
    if text.len() > limits::DOCUMENT_BYTES {
        return Err(unusable(&format_args!("it is larger than {} KiB", limits::DOCUMENT_BYTES >> 10)));
    }
    KeySet::supplied(text.into_bytes()).map(|keys| Some(keys.into())).map_err(|error| unusable(&error))
}

fn as_string(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok()
}
