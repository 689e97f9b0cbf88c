//! Advice in the terms of each part of the service.

use a2a_evidence_core::advice::{Advice, Wording};

pub const IN_THE_API: Wording = Wording(&[
    (Advice::AllowPrivate, "Only the operator can reach it."),
    (Advice::AcceptProfile, "set `policy` to `interop`, which accepts `"),
    (Advice::GiveKeysOrUrl, "give `jwks` or `url`"),
    (Advice::GiveUrl, "give the card's `url`"),
    (Advice::GiveCredentials, "send the card as `card` instead"),
    (Advice::LongerTimeout, "The service's operator sets that limit."),
    (Advice::SupplyKey, "supply it as `jwks`"),
]);

pub const ON_THE_SCANNER: Wording = Wording(&[
    (Advice::AllowPrivate, "Paste the card instead, or sign in as the operator."),
    (Advice::AcceptProfile, "set Policy to `interop`, which accepts `"),
    (Advice::GiveKeysOrUrl, "fill in “Use my own public keys” or “Where it is published”"),
    (Advice::GiveUrl, "fill in “Where it is published”"),
    (Advice::GiveCredentials, "paste the card instead"),
    (Advice::GiveCertificate, "it needs a client certificate, so paste the card instead"),
    (Advice::ListOfTargets, "to scan an address, choose “At a URL”"),
    (Advice::CardItself, "Give the card itself. A key set goes under “Use my own public keys”."),
    (Advice::LongerTimeout, "The service's operator sets that limit."),
    (Advice::SupplyKey, "paste it under “Use my own public keys”"),
    (Advice::TrustAuthority, "paste the card instead"),
    (Advice::TrustCertificate, "paste the card instead"),
    (Advice::AddToLock, "ask the operator to add it to the lock file, or untick “Hold to the lock file”"),
    (Advice::UpdateLock, "ask the operator to update the lock file"),
]);

pub const ON_THE_MONITOR: Wording = Wording(&[
    (Advice::AcceptProfile, "edit the agent's Policy to `interop`, which accepts `"),
    (Advice::GiveCredentials, "edit the agent's Credentials"),
    (Advice::LongerTimeout, "The service's own timeout sets that limit."),
    (Advice::SupplyKey, "add it to the agent's Public keys"),
    (Advice::TrustAuthority, "start the service with its certificate"),
    (Advice::TrustCertificate, "start the service with it"),
]);

pub const IN_THE_CONSOLE: Wording = Wording(&[
    (Advice::GiveCredentials, "give a bearer token or a header"),
    (Advice::LongerTimeout, "The service's own timeout sets that limit."),
]);
