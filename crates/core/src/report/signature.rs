//! What a report says of signatures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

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
}

/// In order of precedence: a card has the first verdict that any of its signatures has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// A signature holds under a trusted key, over a payload that the policy accepts.
    Verified,
    /// A key was found, and the signature does not hold over such a payload.
    DoesNotVerify,
    /// The signature was refused as it stands, as for its algorithm or its key.
    NotAccepted,
    /// No key was found to check it with.
    KeyUnavailable,
    /// The card has no signature.
    Unsigned,
}

impl Verdict {
    /// Every verdict, the best first.
    pub const ALL: [Self; 5] =
        [Self::Verified, Self::DoesNotVerify, Self::NotAccepted, Self::KeyUnavailable, Self::Unsigned];

    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::DoesNotVerify => "does_not_verify",
            Self::NotAccepted => "not_accepted",
            Self::KeyUnavailable => "key_unavailable",
            Self::Unsigned => "unsigned",
        }
    }

    /// What it means, in a sentence.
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

/// Where a key came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum KeySource {
    /// Supplied by the user.
    Supplied,
    /// Pinned in the policy.
    Pinned,
    /// Fetched from the protected `jku`.
    Jku,
    /// Fetched from `/.well-known/jwks.json`.
    WellKnown,
    /// The baseline was verified with it, and the card has no origin to ask.
    Baseline,
}

impl KeySource {
    /// Whether the card's own origin gave it, as opposed to the user.
    pub fn is_fetched(self) -> bool {
        matches!(self, Self::Jku | Self::WellKnown)
    }
}

/// The key that a signature was checked with.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct KeyUsed {
    /// RFC 7638, with SHA-256.
    pub thumbprint: String,
    /// Where it came from.
    pub source: KeySource,
    /// Whether the user named it: by supplying it, in a pin, or in a baseline or lock. Absent when it is only the origin's word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub named: bool,
    /// Where a fetched key came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
}

/// A way of turning a card into the bytes that are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Profile {
    /// A2A v1.0.1 section 8.4.1.
    #[serde(rename = "a2a-v1.0.1")]
    Specification,
    /// RFC 8785 over the card without `signatures`.
    #[serde(rename = "jcs")]
    Jcs,
    /// The official 1.x SDKs.
    #[serde(rename = "sdk-v1")]
    SdkV1,
    /// The Python SDK from 1.0.0 to 1.1.3.
    #[serde(rename = "sdk-v1-ascii")]
    SdkV1Ascii,
    /// The Python SDK 0.3.
    #[serde(rename = "sdk-v0.3")]
    SdkLegacy,
}

impl std::fmt::Display for Profile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Profile {
    /// Every profile, in the order in which they are tried.
    pub const ALL: [Self; 5] = [Self::Specification, Self::Jcs, Self::SdkV1, Self::SdkV1Ascii, Self::SdkLegacy];

    /// As reports and policies spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Specification => "a2a-v1.0.1",
            Self::Jcs => "jcs",
            Self::SdkV1 => "sdk-v1",
            Self::SdkV1Ascii => "sdk-v1-ascii",
            Self::SdkLegacy => "sdk-v0.3",
        }
    }

    /// The profile that is spelled so.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|profile| profile.name() == name)
    }
}

/// What the card's signatures show.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SignatureSummary {
    /// The best of their verdicts.
    pub verdict: Verdict,
    /// In the card's order.
    pub signatures: Vec<SignatureReport>,
}

/// One entry of the card's `signatures`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SignatureReport {
    /// Its place there, from 0.
    pub index: usize,
    /// Of this signature alone.
    pub verdict: Verdict,
    /// A stable name for `reason`. Absent in reports of release 0.1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// Why, for people.
    pub reason: String,
    /// As its protected header gives it.
    pub alg: Option<String>,
    /// As its protected header gives it.
    pub kid: Option<String>,
    /// The profile that verified, or else the one that the policy expected.
    pub profile: Profile,
    /// The key that was tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<KeyUsed>,
    /// Present when it holds only over a payload that the policy does not accept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostic: Option<DiagnosticReport>,
}

/// The signature is genuine under a profile that is not accepted, or that leaves content out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiagnosticReport {
    /// The profile under which it holds.
    pub profile: Profile,
    /// JSON Pointers to the fields on which it differs from the expected profile.
    pub differences: Vec<String>,
    /// JSON Pointers to meaningful content outside the signed bytes.
    pub uncovered: Vec<String>,
}
