//! An earlier card to compare with, which may be saved as a card or as a bundle.

use super::{Doing, Result, refuse};
use a2a_evidence::capture::{Baseline, Capture};
use a2a_evidence::evidence::bundle::{self, BundleError};
use a2a_evidence::fetch::local;
use a2a_evidence::judge::judge;
use a2a_evidence::policy::Policy;
use a2a_evidence::{card, limits};
use std::path::Path;

/// The capture in the file, if it is a bundle. A pipe is left unread, to be read as a card.
pub fn bundle_at(path: &Path) -> Result<Option<Capture>> {
    let Some(bytes) = path.is_file().then(|| local::read_file(path, limits::EVIDENCE_BYTES).ok()).flatten() else {
        return Ok(None);
    };
    as_bundle(&bytes).doing(|| format!("cannot use the bundle {}", path.display()))
}

/// A bundle that does not replay approves nothing.
fn as_bundle(bytes: &[u8]) -> Result<Option<Capture>> {
    let bundle = match bundle::read(bytes) {
        Err(BundleError::NotABundle) => return Ok(None),
        result => result?,
    };
    if !bundle.stated.is_of_another_release()
        && !bundle.stated.departures(&judge(&bundle.capture, &bundle.policy)).is_empty()
    {
        return refuse("its stored report does not follow from it, so it was changed; `replay` shows where");
    }
    Ok(Some(bundle.capture))
}

pub fn load_baseline(path: &Path, policy: &Policy) -> Result<Baseline> {
    let load = || {
        let bytes = local::read_file(path, limits::EVIDENCE_BYTES)?;
        match as_bundle(&bytes)? {
            Some(capture) => {
                Baseline::of_capture(&capture, policy).map_or_else(|| refuse("that bundle holds no readable card"), Ok)
            }
            None if bytes.len() > limits::DOCUMENT_BYTES => refuse("it is larger than a card may be"),
            None if card::with_card(&bytes, |card| card.is_recognisable()) == Some(true) => {
                Ok(Baseline::of_card(bytes))
            }
            None => refuse("it is neither a valid card nor a bundle; scan it to see why"),
        }
    };
    load().doing(|| format!("cannot use the baseline {}", path.display()))
}
