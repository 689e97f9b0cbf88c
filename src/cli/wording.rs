//! Advice in the command line's terms.

use a2a_evidence_core::advice::{Advice, Wording};
use a2a_evidence_render::{Presentation, Terminal};

pub const WORDING: Wording = Wording(&[
    (Advice::AcceptProfile, "pass `--accept-profile "),
    (Advice::AddToLock, "add it with `a2a-evidence lock`"),
    (Advice::GiveCertificate, "it needs a client certificate, from `--client-cert` and `--client-key`"),
    (Advice::UpdateLock, "approve it with `a2a-evidence lock --update`"),
    (Advice::AllowGuesses, "with `--unsafe`"),
    (Advice::GiveListener, "This needs `--listen`."),
    (Advice::GivePassphrase, "put its passphrase into A2A_EVIDENCE_KEY_PASSPHRASE"),
    (Advice::PrepareForSdks, "`a2a-evidence fix --for-sdks` prepares a card for the SDKs."),
    (Advice::RunFix, "`a2a-evidence fix` can mend"),
    (Advice::AllFindings, "`--format json` lists all"),
    (Advice::AllowPrivate, "Type it as the target, or add `--allow-private`."),
    (Advice::AllowSending, "This needs `--send`."),
    (
        Advice::CardItself,
        "Give the card itself. A key set goes to `--jwks`, a bundle to `replay`, and an attestation to `verify-attestation`.",
    ),
    (Advice::GiveCredentials, "pass `--bearer-token`, `--api-key` or `--header`"),
    (Advice::GiveKeysOrUrl, "give `--jwks` or `--url`"),
    (Advice::GiveUrl, "give a local card its `--url`"),
    (Advice::GiveWebhook, "Give `--webhook` a URL that the agent allows."),
    (Advice::ListOfTargets, "a list of targets goes to `--targets`"),
    (Advice::ListRules, "`a2a-evidence rules` lists them"),
    (Advice::LongerTimeout, "`--timeout` allows more."),
    (Advice::MakeBundle, "`scan --bundle PATH` writes one"),
    (Advice::MakeKey, "`a2a-evidence keygen` makes a PEM key"),
    (Advice::NameOrigin, "only with `--credentials-for "),
    (Advice::Offline, "Nothing is fetched under `--offline`."),
    (Advice::OnlyVersion, "`--profile` leaves this version out."),
    (Advice::PublicHalf, "give its public half, which `keygen --existing-key` writes"),
    (Advice::Retry, "`--retries` waits for it."),
    (Advice::SupplyKey, "supply it with `--jwks`"),
    (Advice::TrustAuthority, "pass `--ca-cert FILE`"),
    (Advice::TrustCertificate, "pass it with `--ca-cert FILE`"),
]);

pub fn presentation(terminal: Terminal) -> Presentation {
    Presentation { terminal, wording: WORDING }
}
