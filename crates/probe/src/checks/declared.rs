//! What the card promises.

use a2a_evidence_core::card::Card;
use a2a_evidence_core::rules::{Rule, live};

/// What the card promises.
pub struct Declared {
    pub streaming: bool,
    pub push: bool,
    pub extended_card: bool,
    pub requires_credentials: bool,
    pub has_schemes: bool,
    pub mentions_mutual_tls: bool,
}

impl Declared {
    pub fn by(card: Card) -> Self {
        let is_on = |name| {
            card.root.field("capabilities").and_then(|flags| flags.field(name)).is_some_and(|flag| flag.is_true())
        };
        Self {
            streaming: is_on("streaming"),
            push: is_on("pushNotifications"),
            extended_card: is_on("extendedAgentCard")
                || card.root.field("supportsAuthenticatedExtendedCard").is_some_and(|flag| flag.is_true()),
            requires_credentials: card.requires_credentials(),
            has_schemes: !card.schemes().is_empty(),
            mentions_mutual_tls: card.declares_mutual_tls(),
        }
    }

    /// A capability is checked to be there or to be refused, never both.
    pub fn rules_out(&self, check: &Rule) -> bool {
        let streaming = if self.streaming { &live::STREAMING_REFUSED } else { &live::STREAMING_PRESENT };
        let push = if self.push { &live::PUSH_REFUSED } else { &live::PUSH_PRESENT };
        let extended = if self.extended_card { &live::EXTENDED_REFUSED } else { &live::EXTENDED_PRESENT };
        [streaming, push, extended].iter().any(|other| other.id == check.id)
    }
}
