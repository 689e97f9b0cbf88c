//! Evidence that others can check: bundles and attestations.

pub mod attestation;
#[warn(missing_docs)]
mod baseline;
#[warn(missing_docs)]
pub mod bundle;
mod consistency;
mod contradiction;
mod fingerprint;
pub mod replay;
pub mod sensitivity;
mod stated;

pub use baseline::BaselineError;
pub use contradiction::contradiction;
pub use stated::Stated;
