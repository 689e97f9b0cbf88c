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
use serde_json::Value;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `target` or `card`")]
pub struct Subject {
    pub target: Option<String>,
    pub card: Option<Value>,
    pub card_base64: Option<String>,
}

impl Subject {
    pub async fn collect(self, name: &str, inspector: &Inspector, caller: Caller) -> Result<Capture> {
        match (self.target, self.card, self.card_base64) {
            (Some(url), None, None) => Ok(Box::pin(inspector.collect(&caller.target(web_url(&url)?))).await),
            (None, Some(Value::String(text)), None) => Ok(inspector.collect_bytes(name, text.as_bytes())),
            (None, None, Some(encoded)) => {
                let bytes = STANDARD.decode(encoded).map_err(|_| Refusal::bad("`cardBase64` is not base64."))?;
                Ok(inspector.collect_bytes(name, &bytes))
            }
            // Parsing it here would hide a repeated member.
            (None, Some(_), None) => Err(Refusal::bad("`card` must be the card's text, as a JSON string.")),
            _ => Err(Refusal::bad("Give either `target` or `card`.")),
        }
    }
}

pub fn supplied_keys(jwks: Option<Value>) -> Result<Option<Arc<KeySet>>> {
    let text = match jwks {
        None => return Ok(None),
        Some(Value::String(text)) => text,
        Some(other) => other.to_string(),
    };
    let unusable = |why: &dyn std::fmt::Display| Refusal::bad(format!("The key set cannot be used: {why}."));
    if text.len() > limits::DOCUMENT_BYTES {
        return Err(unusable(&format_args!("it is larger than {} KiB", limits::DOCUMENT_BYTES >> 10)));
    }
    KeySet::supplied(text.into_bytes()).map(|keys| Some(keys.into())).map_err(|error| unusable(&error))
}
