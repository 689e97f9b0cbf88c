//! Errors as the API gives them, and the JSON that it reads and writes.

use crate::store::StoreError;
use a2a_evidence_core::encoding;
use a2a_evidence_core::text::{abridge, visible};
use axum::extract::Query;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: StatusCode,
    message: String,
    pub retry_after: Option<u64>,
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: visible(&abridge(&message.to_string(), 400)).into_owned(), retry_after: None }
    }

    pub fn bad(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn missing(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("There is no such {what}."))
    }

    pub fn internal(error: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("The service failed: {error}."))
    }

    pub fn busy(why: &str, wait: Duration) -> Self {
        let seconds = (wait.as_secs() + 1).min(60);
        let message = format!("{why} Try again in {seconds} s.");
        Self { retry_after: Some(seconds), ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full => Self::new(StatusCode::INSUFFICIENT_STORAGE, "The service's disk is full."),
            StoreError::Away(_) | StoreError::Unwritable(_) | StoreError::Newer => Self {
                retry_after: Some(5),
                ..Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("The service cannot answer: {error}."))
            },
            _ => Self::internal(error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry_after = self.retry_after.map(|seconds| [(RETRY_AFTER, seconds)]);
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        let body = json(&serde_json::json!({"error": self.message}));
        (self.status, retry_after, challenge, axum::Extension(self), body).into_response()
    }
}

pub fn json(value: &impl Serialize) -> Response {
    json_text(a2a_evidence_core::json::line(value))
}

pub fn json_text(text: impl IntoResponse) -> Response {
    ([(CONTENT_TYPE, "application/json")], text).into_response()
}

pub fn read_json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let text = encoding::decode(body).ok_or_else(|| Refusal::bad("The request is not UTF-8."))?;
    serde_json::from_str(&text).map_err(|error| Refusal::bad(format!("The request is not valid: {error}.")))
}

pub fn read_query<T: DeserializeOwned>(uri: &Uri) -> Result<T> {
    Query::try_from_uri(uri).map(|Query(query)| query).map_err(|error| Refusal::bad(error.body_text()))
}

#[derive(Deserialize)]
pub struct Paging {
    before: Option<i64>,
    limit: Option<u32>,
}

impl Paging {
    /// What to start before, and how many to give.
    pub fn of(uri: &Uri) -> Result<(i64, u32)> {
        let Self { before, limit } = read_query(uri)?;
        Ok((before.unwrap_or(i64::MAX), limit.unwrap_or(200).min(5000)))
    }
}
