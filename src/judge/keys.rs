//! Which keys may vouch for a captured card, and whether one must.

use crate::capture::Capture;
use crate::card::Card;
use crate::policy::{Pin, Settings};
use crate::rules::Demand;
use crate::signature::{Assessment, KeySource, Trust};

pub fn trust<'a>(card: Card, capture: &'a Capture, settings: &'a Settings) -> Trust<'a> {
    let pins = pins(capture, settings);
    let supplied = capture.supplied_keys.as_deref().map(|keys| (keys, KeySource::Supplied));
    let pinned = pins.iter().find_map(|pin| pin.keys.as_deref()).map(|keys| (keys, KeySource::Pinned));
    let approved = match (capture.card_url(), capture.approved()) {
        (None, Some(baseline)) => baseline.keys.as_deref().map(|keys| (keys, KeySource::Baseline)),
        _ => None,
    };
    Trust {
        profiles: settings.profiles_for(card.shape),
        headers: settings.headers(),
        revoked: &settings.revoked_thumbprints,
        pins: pins.iter().map(|pin| &pin.thumbprints).collect(),
        supplied: supplied.or(pinned).or(approved),
        card_url: capture.card_url(),
        fetched: &capture.key_sets,
        now: capture.retrieved_at,
    }
}

/// Those of every URL, so that neither a redirect nor an edited bundle leads out from under one.
pub fn pins<'a>(capture: &Capture, settings: &'a Settings) -> Vec<&'a Pin> {
    let mut pins: Vec<&Pin> = capture.urls().filter_map(|url| settings.pin_for(url)).collect();
    pins.dedup_by(|a, b| std::ptr::eq(*a, *b));
    pins
}

/// Whoever names keys means them to have signed.
pub fn demand<'a>(capture: &'a Capture, settings: &Settings) -> Option<Demand<'a>> {
    if capture.supplied_keys.is_some() || !pins(capture, settings).is_empty() {
        Some(Demand::NamedKeys)
    } else if let Some(signers) = capture.approved().and_then(|baseline| baseline.signers()) {
        Some(Demand::BaselineKeys(signers))
    } else {
        settings.require_signature.then_some(Demand::AnyKey)
    }
}

/// The origin of a pin that may be meant for this card, and that does not apply to it.
pub fn missed_pin<'a>(capture: &Capture, settings: &'a Settings, signatures: &Assessment) -> Option<&'a str> {
    if capture.card_url().is_none() {
        let is_pinned = |thumbprint| settings.pins.values().any(|pin| pin.thumbprints.contains(thumbprint));
        let is_vouched_for = signatures.verified().any(|(_, proof)| is_pinned(proof.thumbprint()));
        return if is_vouched_for { None } else { settings.pins.keys().next().map(String::as_str) };
    }
    if pins(capture, settings).is_empty() { capture.urls().find_map(|url| settings.pin_near(url)) } else { None }
}
