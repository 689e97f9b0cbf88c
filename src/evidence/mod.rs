//! Evidence that others can check: bundles and attestations.

pub mod attestation;
pub mod bundle;
pub mod secrets;
