//! What can go wrong with the store, and the last sign that it cannot be relied on.

use crate::lock;
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, thiserror::Error)]
#[cfg_attr(not(feature = "postgres"), allow(dead_code, reason = "only a shared database is ever away or newer"))]
pub enum StoreError {
    #[error("the disk is full")]
    Full,
    #[error("the database cannot be written ({0})")]
    Unwritable(String),
    #[error("the database is damaged; stop the service and restore a backup")]
    Damaged,
    /// Visitors may read this, so the cause is only logged.
    #[error("the database is away")]
    Away(String),
    #[error("a newer release wrote the database; upgrade a2a-evidence")]
    Newer,
    /// A fault of one operation.
    #[error("{0}")]
    Failed(String),
}

pub type Result<T> = std::result::Result<T, StoreError>;

impl StoreError {
    /// For the operator.
    pub fn in_full(&self) -> String {
        match self {
            Self::Away(cause) => cause.clone(),
            other => other.to_string(),
        }
    }

    fn is_lasting(&self) -> bool {
        matches!(self, Self::Damaged | Self::Newer)
    }
}

#[derive(Clone, Default)]
pub struct LastFault(Arc<Mutex<Option<StoreError>>>);

impl LastFault {
    pub fn get(&self) -> Option<StoreError> {
        lock(&self.0).clone()
    }

    pub fn note(&self, error: impl Into<StoreError>) -> StoreError {
        let (error, mut last) = (error.into(), lock(&self.0));
        if !matches!(error, StoreError::Failed(_)) && !last.as_ref().is_some_and(StoreError::is_lasting) {
            *last = Some(error.clone());
        }
        error
    }

    pub fn clear(&self) {
        lock(&self.0).take_if(|fault| !fault.is_lasting());
    }
}
