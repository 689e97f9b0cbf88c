//! Evidence that others can check: bundles and attestations.

pub mod attestation;
pub mod bundle;
mod consistency;
mod fingerprint;
pub mod replay;
pub mod secrets;
