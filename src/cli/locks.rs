//! Keeps two runs from writing one file.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

/// Equal for all names of one file.
#[cfg(unix)]
pub fn identity(path: &Path) -> io::Result<impl PartialEq + use<>> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).map(|found| (found.dev(), found.ino()))
}

#[cfg(not(unix))]
pub fn identity(path: &Path) -> io::Result<impl PartialEq + use<>> {
    path.canonicalize()
}

/// Opens a file to read and append, and holds it against other runs until it is dropped.
pub fn claim(path: &Path) -> io::Result<File> {
    hold(path, File::options().read(true).append(true).create(true), take)
}

/// Opens an existing file once no other run holds it.
pub fn wait_for(path: &Path) -> io::Result<File> {
    hold(path, File::options().read(true).write(true), File::lock)
}

pub fn check_free(path: &Path) -> io::Result<()> {
    File::open(path).map_or(Ok(()), |file| in_use(file.try_lock_shared()))
}

fn take(file: &File) -> io::Result<()> {
    in_use(file.try_lock())
}

fn in_use(attempt: Result<(), TryLockError>) -> io::Result<()> {
    match attempt {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another run is writing it")),
        // Some file systems have no locks, and are still written to.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}

fn hold(path: &Path, options: &fs::OpenOptions, lock: fn(&File) -> io::Result<()>) -> io::Result<File> {
    loop {
        let file = options.open(path)?;
        lock(&file)?;
        // The last holder may have put another file in its place.
        if same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(path)? {
            return Ok(file);
        }
    }
}
