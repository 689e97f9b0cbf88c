//! Output files that appear whole or not at all, and never in place of an input.

use super::locks::{self, identity};
use super::outcome::refuse;
use a2a_evidence_core::{encoding, json, limits};
use a2a_evidence_net::local;
use anyhow::{Context, Result};
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Refuses, before any work, paths that cannot be written or that would destroy an input.
pub fn check_paths<'a>(
    outputs: impl IntoIterator<Item = &'a Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let mut resolved: Vec<PathBuf> = Vec::new();
    for path in outputs.into_iter().filter(|path| !is_stream(path)) {
        let real = real_path(path)
            .and_then(|real| temporary_beside(&real).map(|_| real))
            .with_context(|| cannot_write(path))?;
        if resolved.contains(&real) {
            return refuse(format!("{} is given for two outputs", path.display()));
        }
        check_replaceable(path)?;
        resolved.push(real);
    }
    // Only an output that exists can be an input.
    let existing: Vec<_> = resolved.iter().filter_map(|real| identity(real).ok()).collect();
    let is_output = |input: &&Path| !existing.is_empty() && identity(input).is_ok_and(|file| existing.contains(&file));
    match inputs.into_iter().find(is_output) {
        Some(input) => {
            refuse(format!("{} is an input, and would be overwritten; choose another path", input.display()))
        }
        None => Ok(()),
    }
}

/// Whether the file starts as our JSON formats do. Any other file in a scanned folder may be a card.
pub fn is_an_earlier_output(path: &Path) -> bool {
    let start: String = start_of(path, 80).split_whitespace().collect();
    [
        "schemaVersion\":\"1\",\"tool",
        "summary\":{\"targets",
        "payloadType",
        "$schema\":\"https://json.schemastore.org/sarif",
    ]
    .iter()
    .any(|first| start.starts_with(&format!("{{\"{first}")))
}

/// Refuses a file that holds keys, or that another run is writing.
pub fn check_replaceable(path: &Path) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    if let Some(keys) = keys_in(path) {
        return refuse(format!("{} holds {keys}, which is never overwritten", path.display()));
    }
    locks::check_free(path).with_context(|| cannot_write(path))
}

fn keys_in(path: &Path) -> Option<&'static str> {
    // A key may follow a chain of certificates.
    let start = start_of(path, 64 * 1024);
    // No output has such bytes, and every key in DER or PKCS #12 does.
    if start.contains(|c| c < '\t') {
        return Some("binary data, perhaps a key");
    }
    let labels: Vec<&str> = start.lines().filter(|line| line.starts_with("-----BEGIN")).collect();
    if !labels.is_empty() {
        return Some(if labels.iter().any(|label| label.contains("PRIVATE KEY")) {
            "a private key"
        } else {
            "a public key or certificate"
        });
    }
    let bytes = local::read_file(path, limits::DOCUMENT_BYTES).ok()?;
    let text = encoding::decode(&bytes).filter(|text| text.contains("\"kty\"") || text.contains("\"keys\""))?;
    let root = json::parse(&text).ok()?;
    let is_key = |value: &json::Json| value.get("kty").is_some();
    if is_key(&root) || root.items().iter().any(is_key) {
        Some("a key")
    } else {
        (root.get("keys").is_some_and(json::Json::is_array) && root.get("skills").is_none()).then_some("a key set")
    }
}

fn start_of(path: &Path, bytes: u64) -> String {
    let mut start = Vec::new();
    let _ = fs::File::open(path).and_then(|file| file.take(bytes).read_to_end(&mut start));
    encoding::decode_lossy(&start).into_owned()
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_file_with(path, |file| file.write_all(bytes))
}

pub fn write_file_with(path: &Path, fill: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<()> {
    let write = || {
        if is_stream(path) {
            return fill(&mut fs::File::options().append(true).open(path)?);
        }
        let real = real_path(path)?;
        let mut file = temporary_beside(&real)?;
        if let Ok(old) = fs::metadata(&real) {
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file_mut())?;
        file.persist(real).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| cannot_write(path))
}

/// Opens a file for output that must survive an interruption, and so cannot wait to be whole.
pub fn create_stream(path: &Path) -> Result<fs::File> {
    let opened = if is_stream(path) {
        fs::File::options().append(true).open(path)
    } else {
        locks::claim(path).and_then(|file| file.set_len(0).map(|()| file))
    };
    opened.with_context(|| cannot_write(path))
}

/// Creates a file whole, unless the path is taken. Returns whether it did.
pub fn write_new_file(path: &Path, bytes: &[u8]) -> Result<bool> {
    let write = || {
        let mut file = temporary_beside(&real_path(path)?)?;
        file.write_all(bytes)?;
        match file.persist_noclobber(path) {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            result => result.map(|_| true).map_err(|failed| failed.error),
        }
    };
    write().with_context(|| cannot_write(path))
}

/// Creates a file that only its owner can read, and fails if the path is taken.
pub fn write_new_private_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = NamedTempFile::new_in(real_path(path)?.with_file_name(""))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| cannot_write(path))
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A device or pipe, such as `/dev/stderr`, is written to and never replaced.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    is_descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The file that `path` names, through any links, whether or not it exists yet.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), path.file_name()) {
        (Ok(real), _) if !real.is_dir() => Ok(real),
        (Err(_), Some(name)) => match Path::new(".").join(path).with_file_name("").canonicalize() {
            Ok(folder) => Ok(folder.join(name)),
            Err(_) => Err(io::Error::other("its folder does not exist")),
        },
        _ => Err(io::Error::other("it is a folder")),
    }
}

fn temporary_beside(real: &Path) -> io::Result<NamedTempFile> {
    // Created like any file, under the umask, and not owner-only as temporary files are.
    let create = |path: &Path| fs::File::options().read(true).write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(".a2a-evidence-").make_in(real.with_file_name(""), create)
}
