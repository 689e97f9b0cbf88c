//! Advice that each interface words in its own terms.
//!
//! A message holds the neutral phrase. An interface that has a flag or a control for it swaps in its own.

use crate::report::{Comparison, Report, Verdict};
use std::borrow::Cow;
use std::fmt;

/// A next step that depends on how the inspection was asked for. It displays as its neutral phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    AcceptProfile,
    AllFindings,
    AllowPrivate,
    AllowSending,
    CardItself,
    GiveCredentials,
    GiveKeysOrUrl,
    GiveUrl,
    GiveWebhook,
    ListOfTargets,
    ListRules,
    LongerTimeout,
    MakeBundle,
    MakeKey,
    NameOrigin,
    Offline,
    OnlyVersion,
    PublicHalf,
    Retry,
    SupplyKey,
    TrustAuthority,
    TrustCertificate,
    AddToLock,
    GiveCertificate,
    UpdateLock,
    AllowGuesses,
    GiveListener,
    GivePassphrase,
    PrepareForSdks,
    RunFix,
}

impl Advice {
    /// Two of them end in the backtick that opens their argument.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::AcceptProfile => "accept the profile `",
            Self::AddToLock => "add it to the lock file",
            Self::GiveCertificate => "it needs a client certificate",
            Self::UpdateLock => "approve it by updating the lock file",
            Self::AllowGuesses => "if it may guess or drop content",
            Self::GiveListener => "This needs an address to listen on.",
            Self::GivePassphrase => "give its passphrase",
            Self::PrepareForSdks => "The `fix` command can prepare a card for the SDKs.",
            Self::RunFix => "The `fix` command can mend",
            Self::AllFindings => "the JSON report lists all",
            Self::AllowPrivate => "Only an address that you chose yourself may be private.",
            Self::AllowSending => "This needs leave to send a message.",
            Self::CardItself => "Give the card itself, not a file that goes with it.",
            Self::GiveCredentials => "give a token or key with the request",
            Self::GiveKeysOrUrl => "give its keys, or where it is published",
            Self::GiveUrl => "give a local card the URL where it is published",
            Self::GiveWebhook => "Give a webhook URL that the agent allows.",
            Self::ListOfTargets => "a list of targets is not a card",
            Self::ListRules => "the rule reference lists them",
            Self::LongerTimeout => "A longer timeout allows more.",
            Self::MakeBundle => "an inspection can be saved as one",
            Self::MakeKey => "make a new PEM key",
            Self::NameOrigin => "only if you name `",
            Self::Offline => "Nothing is fetched while offline.",
            Self::OnlyVersion => "Only the other version was asked for.",
            Self::PublicHalf => "give only its public half",
            Self::Retry => "Retries would wait for it.",
            Self::SupplyKey => "supply it as a trusted key",
            Self::TrustAuthority => "add its certificate to the trusted ones",
            Self::TrustCertificate => "add it to the trusted certificates",
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.phrase())
    }
}

/// An interface's own phrases. The default has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wording(pub &'static [(Advice, &'static str)]);

impl Wording {
    /// The interface's own phrase, or else the neutral one.
    pub fn phrase(self, advice: Advice) -> &'static str {
        self.0.iter().find(|(known, _)| *known == advice).map_or(advice.phrase(), |(_, own)| own)
    }

    /// The message in this wording. What stands between backticks is a card's text, and stays as it is.
    pub fn apply(self, message: &str) -> Cow<'_, str> {
        let mut message = Cow::from(message);
        for (advice, own) in self.0 {
            // The phrase's start is several times quicker to look for, and is nearly always absent.
            if !message.contains(&advice.phrase()[..advice.phrase().floor_char_boundary(16)]) {
                continue;
            }
            let mut places = message.match_indices(advice.phrase()).map(|(at, _)| at);
            if let Some(at) = places.find(|at| message[..*at].matches('`').count().is_multiple_of(2)) {
                message.to_mut().replace_range(at..at + advice.phrase().len(), own);
            }
        }
        message
    }

    /// Rewords why a comparison is incomplete.
    pub fn reword_comparison(self, comparison: &mut Comparison) {
        if let Some(failure) = &mut comparison.incomplete {
            self.reword_text(&mut failure.message);
        }
    }

    /// Rewords every message and fix.
    pub fn reword(self, report: &mut Report) {
        let failures = report.source.attempts.iter_mut().flat_map(|attempt| &mut attempt.failure);
        report.incomplete.iter_mut().chain(failures).for_each(|failure| self.reword_text(&mut failure.message));
        let signatures = report.signature.iter_mut().flat_map(|summary| &mut summary.signatures);
        for signature in signatures.filter(|signature| signature.verdict != Verdict::Verified) {
            self.reword_text(&mut signature.reason);
        }
        for finding in &mut report.findings {
            self.reword_text(&mut finding.message);
            if let Cow::Owned(fix) = self.apply(&finding.fix) {
                finding.fix = fix.into();
            }
        }
        if let Some(probe) = &mut report.probe {
            probe.checks.iter_mut().for_each(|check| self.reword_text(&mut check.detail));
            probe.extended_card.iter_mut().for_each(|extended| self.reword(extended));
        }
        report.other_version.iter_mut().for_each(|other| self.reword(other));
    }

    fn reword_text(self, text: &mut String) {
        if let Cow::Owned(reworded) = self.apply(text) {
            *text = reworded;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_cannot_have_its_own_text_reworded() {
        let wording = Wording(&[(Advice::AcceptProfile, "tick `"), (Advice::Retry, "Press `Again`.")]);
        let message = "`Retries would wait for it.` is odd. Or accept the profile `jcs`.";
        assert_eq!(wording.apply(message), "`Retries would wait for it.` is odd. Or tick `jcs`.");
    }
}
