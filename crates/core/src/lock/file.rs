//! The lock file, format version 1. `docs/locking.md` describes it.
//!
//! It is stored data. An object may gain an optional member; any other change needs a new version, a reader for
//! this one, and a sample in `tests/stored`.

use crate::json;
use crate::report::Verdict;
use schemars::JsonSchema;
use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};

pub const FORMAT: &str = "a2a-evidence-lock";
pub const FORMAT_VERSION: u64 = 1;

/// The agents that were reviewed, each with its approved card and the keys that signed it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "LockFile")]
pub struct LockFile<E> {
    #[schemars(extend("const" = FORMAT))]
    pub format: String,
    #[schemars(extend("const" = FORMAT_VERSION))]
    pub format_version: u64,
    /// Sorted by address.
    pub agents: Vec<E>,
}

/// One approved agent.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Entry {
    /// The URL or path that was inspected.
    pub(super) address: String,
    /// The path at which the card was found. Absent for a local card.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) found_at: Option<String>,
    pub(super) signature: Signature,
    /// Without its signatures, and with its members sorted.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub(super) card: CardText,
    /// The card for 0.3 clients, when the server has another one for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) other_version: Option<Box<OtherVersion>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OtherVersion {
    pub signature: Signature,
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub card: CardText,
}

/// Who vouched for the card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub verdict: Verdict,
    /// The keys that are proved to have signed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub keys: BTreeSet<Key>,
    /// Each signature's `kid`, and its `jku` if it has one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub names: BTreeSet<String>,
    /// What the signature entries hold besides proof.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// RFC 7638, with SHA-256.
    pub thumbprint: String,
    /// Its public members and its `kid`.
    pub jwk: BTreeMap<String, String>,
}

/// A JSON object, kept as text without white space.
#[derive(Clone, Debug)]
pub struct CardText(pub Box<str>);

impl CardText {
    pub fn of(card: &json::Json) -> Self {
        Self(serde_json::to_string(&json::Sorted(card)).expect("a tree is plain data").into())
    }
}

impl Serialize for CardText {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        json::Sorted(&json::parse(&self.0).map_err(Error::custom)?).serialize(out)
    }
}

impl<'de> Deserialize<'de> for CardText {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(reader)?.get();
        if !text.starts_with('{') {
            return Err(serde::de::Error::custom("a `card` is an object"));
        }
        // No string has a line break, so this touches only the indentation.
        let mut compact = String::with_capacity(text.len());
        compact.extend(text.split('\n').map(str::trim_ascii));
        Ok(Self(compact.into()))
    }
}
