//! How each official SDK's client takes a card.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What one SDK makes of the card.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClientReport {
    /// The SDK.
    pub client: Client,
    /// What its card resolver does.
    pub card: CardReading,
    /// What its verifier does, given the key. Null when the card is unsigned, or a signature could not be checked.
    pub signature: Option<SignatureReading>,
    /// JSON Pointers to the first fields that are to blame.
    pub pointers: Vec<String>,
}

/// An official SDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Client {
    /// PyPI `a2a-sdk` 1.x.
    #[serde(rename = "python-1")]
    Python,
    /// PyPI `a2a-sdk` 0.3.
    #[serde(rename = "python-0.3")]
    LegacyPython,
    /// npm `@a2a-js/sdk` 1.x, without `legacyCompat`.
    #[serde(rename = "js-1")]
    JavaScript,
}

/// What a card resolver does with a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CardReading {
    /// It gives what the card says.
    Reads,
    /// It gives a card without an endpoint, or loses or garbles authentication, a capability or another field.
    Misreads,
    /// It raises an error.
    Refuses,
}

/// What a verifier does with a card's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SignatureReading {
    /// One of them holds, whatever it leaves unsigned.
    Accepts,
    /// None does.
    Refuses,
}

impl Client {
    /// Its package, for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Python => "a2a-sdk 1.x (Python)",
            Self::LegacyPython => "a2a-sdk 0.3 (Python)",
            Self::JavaScript => "@a2a-js/sdk 1.x",
        }
    }
}

impl CardReading {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reads => "reads",
            Self::Misreads => "misreads",
            Self::Refuses => "refuses",
        }
    }
}

impl SignatureReading {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        if self == Self::Accepts { "accepts" } else { "refuses" }
    }
}
