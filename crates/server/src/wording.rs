//! Advice in the service's terms.

use a2a_evidence_core::advice::{Advice, Wording};

pub const WORDING: Wording = Wording(&[
    (Advice::AllowPrivate, "To reach it, sign in as the operator."),
    (Advice::AcceptProfile, "choose the `interop` policy, which accepts `"),
    (Advice::GiveKeysOrUrl, "give its key set, or scan its URL"),
    (Advice::GiveCredentials, "paste the card instead"),
    (Advice::LongerTimeout, "The service's operator sets that limit."),
]);
