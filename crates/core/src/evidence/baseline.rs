//! An approved card, read from a card or from a bundle.

use super::bundle::{self, BundleError};
use crate::capture::Baseline;
use crate::card::with_card;
use crate::limits;
use crate::policy::Policy;

/// Why a file cannot be a baseline.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It is a bundle that cannot be used.
    #[error(transparent)]
    Bundle(#[from] BundleError),
    /// It is the bundle of an inspection that found no card.
    #[error("that bundle holds no readable card")]
    NoCard,
    /// It is no bundle, and past a card's size limit.
    #[error("it is larger than a card may be")]
    TooLarge,
    /// It is something else.
    #[error("it is neither a valid card nor a bundle; scan it to see why")]
    Unrecognised,
}

impl Baseline {
    /// Reads an approved card, or a bundle, whose signatures are then judged by `policy`.
    pub fn read(bytes: Vec<u8>, policy: &Policy) -> Result<Self, BaselineError> {
        match bundle::read(&bytes) {
            Err(BundleError::NotABundle) if bytes.len() > limits::DOCUMENT_BYTES => Err(BaselineError::TooLarge),
            Err(BundleError::NotABundle) if with_card(&bytes, |card| card.is_recognisable()) == Some(true) => {
                Ok(Self::of_card(bytes))
            }
            Err(BundleError::NotABundle) => Err(BaselineError::Unrecognised),
            bundle => Self::of_capture(&bundle?.into_approved()?, policy).ok_or(BaselineError::NoCard),
        }
    }
}
