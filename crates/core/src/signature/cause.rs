//! Why a signature was not checked against any key.

use crate::report::Code;

#[derive(Clone, Debug)]
pub struct Cause {
    pub code: Code,
    pub reason: String,
    pub fix: Option<String>,
}

impl Code {
    pub(crate) fn because(self, reason: impl Into<String>) -> Cause {
        Cause { code: self, reason: reason.into(), fix: None }
    }

    pub(super) fn fix(self) -> Option<&'static str> {
        Some(match self {
            Self::Malformed => {
                r#"Write each entry of `signatures` as `{"protected": "…", "signature": "…"}`, in unpadded base64url. Remove any that is no JWS."#
            }
            Self::TooManySignatures => "Remove the signatures that are no longer needed.",
            Self::AlgorithmRefused => "Sign with a public-key algorithm that the policy accepts, such as ES256.",
            Self::KidMissing => "Put the key's `kid` into the protected header, and sign again.",
            Self::HeaderUnsupported => "Sign again without `crit` and `b64`.",
            Self::JkuRefused => {
                "Publish the key set on the card's own HTTPS origin, point `jku` there, and sign again."
            }
            Self::KeyRevoked | Self::KeyCompromised => {
                "Make a new key with a new `kid`, publish its public half, and sign with it."
            }
            Self::KeyExpired => "Sign with a current key, or move this one's `exp` in the key set.",
            Self::KeyNotYetValid => "Sign with a current key, or correct this one's `nbf` in the key set.",
            Self::KeyNotPinned => "Sign with a pinned key. Pin this one only if its owner confirms it.",
            Self::KeySetUnreachable => "Try again. If it lasts, repair the server of the key set.",
            Self::KeyUnusable => "Correct the key's entry in its set, or sign with another key.",
            _ => return None,
        })
    }
}
