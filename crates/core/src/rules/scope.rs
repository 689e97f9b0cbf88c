//! When a rule runs. One that does not is never shown as passed.

use super::facts::{Facts, Received, Terms};
use crate::capture::Locking;
use crate::json::Problem;
use crate::report::probe::CheckStatus;
use crate::report::{Shape, SourceKind, Verdict};

/// The inspections in which a rule runs. [`Scope::label`] describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    Document,
    ValidSyntax,
    Parsed,
    Published,
    Served,
    Https,
    Card,
    V1,
    Hybrid,
    Legacy,
    Public,
    AnyHostAllowed,
    Signed,
    WellFormed,
    KeyTried,
    Verified,
    SuppliedKeys,
    FetchedKeys,
    Baseline,
    Locked,
    Catalogued,
    Probed,
    ExtendedCard,
    OtherVersion,
    Replayed,
    AllowedHosts,
    Pins,
    Pinned,
    SignatureRequired,
    MinimumScores,
    Waivers,
}

impl Scope {
    /// What it applies to, as the rule reference says it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Document | Self::Card => "all cards",
            Self::ValidSyntax => "all documents without a syntax error",
            Self::Parsed => "all valid JSON",
            Self::Published => "all cards with a known URL",
            Self::Served => "all cards retrieved over HTTP",
            Self::Https => "all cards retrieved over HTTPS",
            Self::V1 => "v1.0 and hybrid cards",
            Self::Hybrid => "hybrid cards",
            Self::Legacy => "0.3 cards",
            Self::Public => "all cards with a public URL",
            Self::AnyHostAllowed => "all cards with a known URL, unless the policy lists the allowed hosts",
            Self::Signed => "all signed cards",
            Self::WellFormed => "all cards with a signature that was not refused",
            Self::KeyTried => "all signed cards for which a key was found",
            Self::Verified => "all verified cards",
            Self::SuppliedKeys => "all signed cards whose keys are supplied",
            Self::FetchedKeys => "all cards whose keys are fetched",
            Self::Baseline => "all cards with a baseline or an entry in a lock file",
            Self::Locked => "all cards that are held to a lock file",
            Self::Catalogued => "all cards from a catalog entry that names its publisher",
            Self::Probed => "all probed agents",
            Self::ExtendedCard => "all probed agents that give an extended card",
            Self::OtherVersion => "all servers that have another card for 0.3 clients",
            Self::Replayed => "all replays of a bundle from this release",
            Self::AllowedHosts
            | Self::Pins
            | Self::Pinned
            | Self::SignatureRequired
            | Self::MinimumScores
            | Self::Waivers => "all cards, when the policy has the setting",
        }
    }

    /// Whether it needs a setting that `terms` lack.
    pub(crate) fn lacks_its_setting(self, terms: Terms) -> bool {
        match self {
            Self::AllowedHosts => terms.allowed_hosts.is_none(),
            Self::Pinned => !terms.is_pinned,
            Self::SignatureRequired => terms.demand.is_none(),
            Self::MinimumScores => !terms.has_minimum_scores,
            Self::Waivers => !terms.has_waivers,
            _ => false,
        }
    }

    /// Whether the rule `id` runs on this document, whose `facts` are known if it is a card.
    pub(super) fn holds(self, id: &str, document: &Received, facts: Option<&Facts>) -> bool {
        let capture = document.capture;
        // The extended card came through the agent, not from the public card's URL.
        let has_own_url = capture.kind != SourceKind::Extended;
        match self {
            Self::Document => true,
            Self::ValidSyntax => !document.parsed.is_err_and(|error| matches!(error.problem, Problem::Syntax(_))),
            Self::Parsed => document.parsed.is_ok(),
            Self::Published => has_own_url && capture.card_url().is_some(),
            Self::Served => has_own_url && capture.delivery().is_some(),
            Self::Https => has_own_url && capture.delivery().is_some_and(|delivery| delivery.certificate.is_some()),
            Self::Waivers => document.terms.has_waivers,
            _ => facts.is_some_and(|facts| self.holds_for_card(id, facts)),
        }
    }

    fn holds_for_card(self, id: &str, facts: &Facts) -> bool {
        let (capture, signatures) = (facts.capture, facts.signatures);
        let is_signed = !signatures.signatures.is_empty();
        match self {
            Self::V1 => !facts.card.is_legacy(),
            Self::Hybrid => facts.card.shape == Shape::Hybrid,
            Self::Legacy => facts.card.is_legacy(),
            Self::Public => capture.is_public(),
            Self::AnyHostAllowed => capture.card_url().is_some() && facts.terms.allowed_hosts.is_none(),
            Self::Signed => is_signed,
            Self::WellFormed => signatures.well_formed().next().is_some(),
            Self::KeyTried => signatures.signatures.iter().any(|checked| checked.outcome.key().is_some()),
            Self::Verified => signatures.verdict() == Verdict::Verified,
            Self::SuppliedKeys => is_signed && facts.has_supplied_keys,
            Self::FetchedKeys => is_signed && capture.key_sets.iter().any(|retrieval| retrieval.result.is_ok()),
            Self::Baseline => capture.baseline.is_some(),
            Self::Locked => capture.lock != Locking::None,
            Self::Catalogued => capture.publisher.is_some(),
            Self::Probed => {
                let mut checks =
                    capture.probe.iter().flat_map(|probe| &probe.interfaces).flat_map(|interface| &interface.checks);
                checks.any(|check| check.id == id && check.status != CheckStatus::Skip)
            }
            Self::ExtendedCard => facts.extended.is_some(),
            Self::OtherVersion => facts.other_version.is_some(),
            Self::Pins => facts.terms.has_pins,
            Self::Replayed => false,
            _ => !self.lacks_its_setting(facts.terms),
        }
    }
}
