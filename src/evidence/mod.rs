//! Evidence that others can check: bundles and attestations.

pub mod attestation;
pub mod bundle;
