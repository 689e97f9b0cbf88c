//! Whether the parts of a stored capture could have come from one inspection.

use crate::capture::{Capture, Document, Locking};
use crate::policy::Settings;
use crate::report::{Purpose, SourceKind};
use url::Url;

pub fn check(capture: &Capture, settings: &Settings) -> Result<(), &'static str> {
    match (capture.kind, &capture.requested_url) {
        (SourceKind::Url, Some(requested)) => check_served(capture, requested)?,
        (SourceKind::Url, None) => return Err("its card was requested, but `requestedUrl` is null"),
        (SourceKind::File | SourceKind::Stdin, _) => check_local(capture)?,
        (SourceKind::Extended | SourceKind::OtherVersion, _) => return Err("its `kind` is not that of a target"),
    }
    if (capture.lock == Locking::Entry) != capture.baseline.as_ref().is_some_and(|baseline| baseline.is_from_a_lock()) {
        return Err("its `lock` and `baseline` disagree");
    }
    let pinned = settings.pins.values().filter_map(|pin| pin.jwks_url.as_ref());
    let homes: Vec<_> = capture
        .card_url()
        .into_iter()
        .chain(other_version(capture).and_then(final_url))
        .chain(pinned)
        .map(Url::origin)
        .collect();
    let mut requests = capture.attempts.iter().filter(|attempt| attempt.purpose == Purpose::Keys);
    if capture.key_sets.len() > requests.clone().count() {
        return Err("it has key sets that no attempt asked for");
    }
    if !requests.all(|attempt| attempt.redirects.iter().chain([&attempt.url]).all(|url| homes.contains(&url.origin())))
    {
        return Err("its keys were requested from another origin than its card's");
    }
    Ok(())
}

fn other_version(capture: &Capture) -> Option<&Document> {
    capture.other_version.as_ref()?.as_ref().ok()
}

fn final_url(document: &Document) -> Option<&Url> {
    Some(document.delivery.as_ref()?.final_url())
}

fn check_local(capture: &Capture) -> Result<(), &'static str> {
    let was_requested = capture.attempts.iter().any(|attempt| attempt.purpose != Purpose::Keys);
    let names_a_url = ["http://", "https://"].iter().any(|scheme| capture.target.starts_with(scheme));
    if was_requested
        || names_a_url
        || capture.delivery().is_some()
        || capture.other_version.is_some()
        || capture.probe.is_some()
    {
        return Err("its `kind` is local, but its card was requested");
    }
    Ok(())
}

fn check_served(capture: &Capture, requested: &Url) -> Result<(), &'static str> {
    // A fleet tells masked targets apart by a fragment.
    if capture.target.split('#').next() != Some(requested.as_str()) {
        return Err("its `target` and `requestedUrl` disagree");
    }
    if capture
        .attempts
        .iter()
        .any(|attempt| attempt.purpose != Purpose::Keys && attempt.url.origin() != requested.origin())
    {
        return Err("its `attempts` and `requestedUrl` disagree");
    }
    for (document, purpose) in
        [(capture.card.as_ref().ok(), Purpose::Card), (other_version(capture), Purpose::OtherVersion)]
    {
        let Some(document) = document else { continue };
        let delivery = document.delivery.as_ref().ok_or("its `kind` and `delivery` disagree")?;
        let mut used =
            capture.attempts.iter().filter(|attempt| attempt.purpose == purpose && attempt.failure.is_none());
        if !used.any(|attempt| attempt.url == delivery.url && attempt.redirects == delivery.redirects) {
            return Err("its `attempts` and `delivery` disagree");
        }
    }
    Ok(())
}
