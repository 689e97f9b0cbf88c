//! Why a signature was not checked against any key.

use super::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A stable name for a signature's `reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// The signature holds, and covers the card.
    Verified,
    /// It matches its key under no profile.
    Mismatch,
    /// It is genuine and covers the card, under a profile that the policy does not accept.
    ProfileNotAccepted,
    /// It is genuine, and leaves part of the card out.
    ContentUncovered,
    /// The entry, or `signatures` itself, is not in the form of a JWS.
    Malformed,
    /// The card has more signatures than the limit.
    TooManySignatures,
    /// The policy does not accept its algorithm, or no policy can.
    AlgorithmRefused,
    /// The protected header has no `kid`.
    KidMissing,
    /// A header has `crit` or `b64`.
    HeaderUnsupported,
    /// The unprotected header repeats a parameter of the protected one.
    HeaderRepeated,
    /// The `jku` is not HTTPS on the card's origin.
    JkuRefused,
    /// The policy or a key set revokes the key.
    KeyRevoked,
    /// The key's `exp` has passed.
    KeyExpired,
    /// The key's `nbf` has not come.
    KeyNotYetValid,
    /// The policy pins other keys.
    KeyNotPinned,
    /// No key was supplied, and the card has no HTTPS origin to fetch one from.
    NoKeySource,
    /// The key set met a fault that may pass by itself.
    KeySetUnreachable,
    /// The origin has no usable key set.
    KeySetAbsent,
    /// The key set was not asked for, as when offline.
    KeySetNotFetched,
    /// The key set has no key with that `kid`.
    KeyNotFound,
    /// The key is malformed, weak, or meant for something else.
    KeyUnusable,
    /// The key's private half is published.
    KeyCompromised,
}

impl Code {
    /// The verdict of a signature with this code.
    pub fn verdict(self) -> Verdict {
        use Code::*;
        match self {
            Verified => Verdict::Verified,
            Mismatch | ProfileNotAccepted | ContentUncovered => Verdict::DoesNotVerify,
            Malformed | TooManySignatures | AlgorithmRefused | KidMissing | HeaderUnsupported | HeaderRepeated
            | JkuRefused | KeyRevoked | KeyExpired | KeyNotYetValid | KeyNotPinned => Verdict::NotAccepted,
            NoKeySource | KeySetUnreachable | KeySetAbsent | KeySetNotFetched | KeyNotFound | KeyUnusable
            | KeyCompromised => Verdict::KeyUnavailable,
        }
    }

    pub(crate) fn because(self, reason: impl Into<String>) -> Cause {
        Cause { code: self, reason: reason.into(), fix: None }
    }
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub code: Code,
    pub reason: String,
    pub fix: Option<String>,
}
