//! The cards in a folder.

use crate::Location;
use a2a_evidence_core::report::{Failure, Reason};
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// JSON files that lie beside cards and are none.
const NOT_CARDS: [&str; 2] = ["jwks.json", ".bundle.json"];

/// Every `.json` file at any depth, by name. Hidden entries other than `.well-known` are left out.
pub fn cards_in(folder: &Path) -> Vec<Location> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0
            || entry.file_name() == ".well-known"
            || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let (mut files, mut faults) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_visible) {
        match entry {
            Ok(entry) if is_card(&entry) => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                let label = error.path().unwrap_or(folder).display().to_string();
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                faults.push(Location::Unusable(Box::new((
                    label,
                    Failure::new(Reason::Unreadable, format!("The folder could not be read: {cause}.")),
                ))));
            }
        }
    }
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.into_iter().map(Location::File).chain(faults).collect()
}

fn is_card(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
    // A broken link counts, so that it is reported. A pipe does not: reading it could wait for ever.
    let is_file = || {
        entry.file_type().is_file() || (entry.path_is_symlink() && (entry.path().is_file() || !entry.path().exists()))
    };
    name.ends_with(".json") && !NOT_CARDS.iter().any(|ending| name.ends_with(ending)) && is_file()
}
