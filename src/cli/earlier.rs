//! An earlier card to compare with, which may be saved as a card or as a bundle.

use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::evidence::Stated;
use a2a_evidence_core::evidence::bundle::{self, Bundle, BundleError};
use a2a_evidence_core::limits;
use a2a_evidence_net::local;
use anyhow::{Context, Result};
use std::path::Path;

/// The capture in the file, if it is a bundle. A pipe is left unread, to be read as a card.
pub fn bundle_at(path: &Path) -> Result<Option<Capture>> {
    let Some(bytes) = read_regular_file(path) else {
        return Ok(None);
    };
    match bundle::read(&bytes).and_then(Bundle::into_approved) {
        Err(BundleError::NotABundle) => Ok(None),
        capture => capture.map(Some).with_context(|| format!("cannot use the bundle {}", path.display())),
    }
}

/// What the bundle at `path` says of its inspection, if there is one.
pub fn stated_at(path: &Path) -> Option<Stated> {
    Some(bundle::read(&read_regular_file(path)?).ok()?.stated)
}

fn read_regular_file(path: &Path) -> Option<Vec<u8>> {
    if path.is_file() { local::read_file(path, limits::EVIDENCE_BYTES).ok() } else { None }
}
