//! TOML errors that name their line and never repeat it, since it may hold a secret.

use crate::text::visible;
use serde::de::DeserializeOwned;

/// A mistake in a TOML file, with its line.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct TomlError {
    line: usize,
    message: String,
}

impl TomlError {
    /// A mistake at a byte offset of `text`.
    pub fn at(text: &str, offset: usize, message: &str) -> Self {
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        Self { line, message: visible(message).into_owned() }
    }
}

/// Reads a settings file. Errors never repeat a value that may be a secret.
pub fn read_toml<T: DeserializeOwned>(text: &str) -> Result<T, TomlError> {
    toml::from_str(text)
        .map_err(|error| TomlError::at(text, error.span().map_or(0, |span| span.start), error.message()))
}
