//! Named options, as a binding hands them over in JSON.
//!
//! A misspelled option could turn a check off, so one that nothing reads is an error. No error repeats a value, which
//! may be a secret.

use crate::{Error, Language};
use a2a_evidence_core::text::quote;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub struct Options {
    members: Map<String, Value>,
    pub language: Language,
    known: Vec<String>,
}

/// Text, or the bytes of a file.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Contents {
    Text(String),
    Bytes { bytes: Vec<u8> },
    Parsed(Map<String, Value>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl Options {
    pub fn parse(json: &str, language: Language) -> Result<Self, Error> {
        let members =
            serde_json::from_str(json).map_err(|_| Error::Type("the options must be an object".to_owned()))?;
        Ok(Self::new(members, language))
    }

    pub fn new(members: Map<String, Value>, language: Language) -> Self {
        Self { members, language, known: Vec::new() }
    }

    /// `expected` completes "must be".
    pub fn take<T: DeserializeOwned>(&mut self, name: &str, expected: &str) -> Result<Option<T>, Error> {
        let name = self.language.spell(name);
        let value = self.members.remove(&name).unwrap_or_default();
        let taken = serde_json::from_value(value).map_err(|_| Error::Type(format!("`{name}` must be {expected}")));
        self.known.push(name);
        taken
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>, Error> {
        match self.take::<String>(name, "a string")? {
            Some(text) if text.trim().is_empty() => Err(self.unusable(name, "it is empty")),
            text => Ok(text),
        }
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, Error> {
        Ok(self.take(name, "a boolean")?.unwrap_or_default())
    }

    pub fn list<T: DeserializeOwned>(&mut self, name: &str, expected: &str) -> Result<Vec<T>, Error> {
        Ok(match self.take(name, &format!("{expected}, or a list of them"))? {
            None => Vec::new(),
            Some(OneOrMany::One(one)) => vec![one],
            Some(OneOrMany::Many(many)) => many,
        })
    }

    pub fn unusable(&self, name: &str, why: impl std::fmt::Display) -> Error {
        let why = self.language.wording().apply(&why.to_string()).into_owned();
        Error::Value(format!("cannot use `{}`: {why}", self.language.spell(name)))
    }

    pub fn finish(self) -> Result<(), Error> {
        match self.members.keys().next() {
            None => Ok(()),
            Some(name) => {
                Err(Error::Type(format!("there is no option {}; use {}", quote(name), self.known.join(", "))))
            }
        }
    }
}

impl Contents {
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.into_bytes(),
            Self::Bytes { bytes } => bytes,
            Self::Parsed(object) => Value::Object(object).to_string().into_bytes(),
        }
    }
}
