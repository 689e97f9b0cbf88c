//! Reads files and standard input, never past a limit.

use crate::explain;
use a2a_evidence_core::capture::Document;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::{Failure, Reason};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

pub fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    match file.metadata()? {
        found if found.is_dir() => Err(io::Error::other("it is a folder; give one file")),
        found if found.len() > limit as u64 => Err(past(limit)),
        found => read_capped(file, found.len() as usize, limit),
    }
}

fn read_capped(source: impl Read, expected: usize, limit: usize) -> io::Result<Vec<u8>> {
    // With a byte to spare, the end is found without growing.
    let mut bytes = Vec::with_capacity(expected.min(limit) + 1);
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(past(limit)) } else { Ok(bytes) }
}

fn past(limit: usize) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {} KiB", limit / 1024))
}

pub fn card_from_file(path: &Path) -> Result<Document, Failure> {
    as_card(read_file(path, limits::DOCUMENT_BYTES))
}

pub fn card_from_stdin() -> Result<Document, Failure> {
    as_card(read_capped(io::stdin().lock(), 0, limits::DOCUMENT_BYTES))
}

pub fn card_from_memory(bytes: &[u8]) -> Result<Document, Failure> {
    as_card(read_capped(bytes, bytes.len(), limits::DOCUMENT_BYTES))
}

fn as_card(bytes: io::Result<Vec<u8>>) -> Result<Document, Failure> {
    bytes.map(|bytes| Document { bytes, delivery: None }).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => explain::too_large(limits::DOCUMENT_BYTES),
        ErrorKind::NotFound => {
            Failure::new(Reason::Unreadable, "There is no such file. Check the path, or write a URL with `https://`.")
        }
        _ => Failure::new(Reason::Unreadable, format!("The file could not be read: {error}.")),
    })
}
