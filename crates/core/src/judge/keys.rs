//! Which keys may vouch for a captured card, and whether one must.

use crate::address::UrlPattern;
use crate::capture::Capture;
use crate::card::{Card, with_card};
use crate::policy::{MinimumScores, Policy, Settings};
use crate::report::KeySource;
use crate::rules::{Demand, Terms};
use crate::signature::{Assessment, KeySet, Pin, Trust};
use std::sync::Arc;
use url::Url;

pub fn trust<'a>(card: Card, capture: &'a Capture, settings: &'a Settings) -> Trust<'a> {
    Trust {
        profiles: settings.profiles_for(card.shape),
        headers: settings.headers(),
        revoked: &settings.revoked_thumbprints,
        pins: pins(capture, settings),
        approved: capture.approved().and_then(|baseline| baseline.signers()),
        supplied: named_keys(capture, settings).map(|(keys, source)| (&**keys, source)),
        card_url: capture.card_url(),
        fetched: &capture.key_sets,
        now: capture.retrieved_at,
    }
}

/// The key set that the user gave for this card, in one way or another.
pub fn named_keys<'a>(capture: &'a Capture, settings: &'a Settings) -> Option<(&'a Arc<KeySet>, KeySource)> {
    let supplied = capture.supplied_keys.as_ref().map(|keys| (keys, KeySource::Supplied));
    let pinned = pins(capture, settings).into_iter().find_map(|pin| Some((pin.keys.as_ref()?, KeySource::Pinned)));
    let approved = capture.approved_keys().map(|keys| (keys, KeySource::Baseline));
    supplied.or(pinned).or(approved)
}

/// Those of every URL, so that neither a redirect nor an edited bundle leads out from under one.
pub fn pins<'a>(capture: &Capture, settings: &'a Settings) -> Vec<&'a Pin> {
    let mut pins: Vec<&Pin> = capture.urls().filter_map(|url| settings.pin_for(url)).collect();
    pins.dedup_by(|a, b| std::ptr::eq(*a, *b));
    pins
}

/// The key sets that the captured card's signatures need and may have.
pub fn key_sets_to_fetch(capture: &Capture, policy: &Policy) -> Vec<Url> {
    let Ok(document) = &capture.card else { return Vec::new() };
    if capture.supplied_keys.is_some() && policy.key_urls().next().is_none() {
        return Vec::new();
    }
    with_card(&document.bytes, |card| trust(card, capture, policy.settings()).urls_to_fetch(card)).unwrap_or_default()
}

pub fn terms<'a>(capture: &'a Capture, settings: &'a Settings) -> Terms<'a> {
    Terms {
        demand: demand(capture, settings),
        allowed_hosts: settings.allowed_endpoint_hosts.as_ref(),
        has_pins: !settings.pins.is_empty(),
        is_pinned: !pins(capture, settings).is_empty(),
        has_minimum_scores: settings.minimum_scores != MinimumScores::default(),
        has_waivers: !settings.waivers.is_empty(),
    }
}

/// Whoever names keys means them to have signed.
fn demand<'a>(capture: &'a Capture, settings: &Settings) -> Option<Demand<'a>> {
    if capture.supplied_keys.is_some() || !pins(capture, settings).is_empty() {
        Some(Demand::NamedKeys)
    } else if let Some(signers) = capture.approved().and_then(|baseline| baseline.signers()) {
        Some(Demand::BaselineKeys(signers))
    } else {
        settings.require_signature.then_some(Demand::AnyKey)
    }
}

/// The origin of a pin that may be meant for this card, and that does not apply to it.
pub fn missed_pin<'a>(capture: &Capture, settings: &'a Settings, signatures: &Assessment) -> Option<&'a UrlPattern> {
    if capture.card_url().is_none() {
        let is_pinned = |thumbprint| settings.pins.values().any(|pin| pin.thumbprints.contains(thumbprint));
        let is_vouched_for = signatures.verified().any(|(_, proof)| is_pinned(proof.thumbprint()));
        return if is_vouched_for { None } else { settings.pins.keys().next() };
    }
    if pins(capture, settings).is_empty() { capture.urls().find_map(|url| settings.pin_near(url)) } else { None }
}
