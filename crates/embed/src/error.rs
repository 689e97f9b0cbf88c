//! What can go wrong apart from a card, sorted as host languages sort their errors.

use a2a_evidence_core::text::visible;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// More than the deepest card or rule needs, even unoptimised. A host's thread may have only 32 KiB.
pub(crate) const STACK_BYTES: usize = if cfg!(debug_assertions) { 4 << 20 } else { 512 << 10 };

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option is unknown, or has the wrong type.
    #[error("{0}")]
    Type(String),
    /// An argument cannot be used.
    #[error("{0}")]
    Value(String),
    /// A file cannot be read.
    #[error("{1}")]
    File(io::ErrorKind, String),
    /// A fault of ours, or of the machine.
    #[error("a2a-evidence could not finish: {0}")]
    Internal(String),
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        let message = visible(&format!("{error:#}")).into_owned();
        match error.downcast_ref::<io::Error>() {
            Some(cause) => Self::File(cause.kind(), message),
            None => Self::Value(message),
        }
    }
}

/// Runs `work` with enough stack, and turns a panic into an error.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(STACK_BYTES, STACK_BYTES, work))).unwrap_or_else(panicked)
}

pub(crate) fn panicked<T>(payload: Box<dyn std::any::Any + Send>) -> Result<T, Error> {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Err(Error::Internal(message.unwrap_or("a panic").to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = contained::<()>(|| panic!("out of range")).unwrap_err();
        assert_eq!(error.to_string(), "a2a-evidence could not finish: out of range");
    }
}
