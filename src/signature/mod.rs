//! JWS signatures: which key, over which bytes, and what those bytes leave out.

mod algorithm;
mod coverage;
mod header;
mod key;
mod key_set;
mod payload;
mod profile;
mod refusal;
mod restatement;
mod trust;
mod verify;

pub use algorithm::Algorithm;
pub use header::{Accepted, Header, protected_text, read as read_entry};
pub use key::{Curve, PublicKey};
pub use key_set::{KeySet, KeySetError};
pub use payload::Payloads;
pub use profile::Profile;
pub use refusal::{Cause, Code};
pub use trust::{KeyRetrieval, KeySource, Trust, check_jku};
pub use verify::{Assessment, Checked, Diagnostic, KeyUsed, Outcome, Verified, assess};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In order of precedence: a card has the first verdict that any of its signatures has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    DoesNotVerify,
    NotAccepted,
    KeyUnavailable,
    Unsigned,
}

impl Verdict {
    pub const ALL: [Self; 5] =
        [Self::Verified, Self::DoesNotVerify, Self::NotAccepted, Self::KeyUnavailable, Self::Unsigned];

    pub fn name(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::DoesNotVerify => "does_not_verify",
            Self::NotAccepted => "not_accepted",
            Self::KeyUnavailable => "key_unavailable",
            Self::Unsigned => "unsigned",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Verified => "A signature by an accepted key covers everything that the card says.",
            Self::DoesNotVerify => "A key was found, but no accepted signature covers the whole card.",
            Self::NotAccepted => "The signature was refused before any cryptography.",
            Self::KeyUnavailable => "No usable key was found, so the signature is neither proved nor disproved.",
            Self::Unsigned => "The card carries no signature.",
        }
    }
}
