//! Inspecting and signing inside another language's process. The packages in `bindings` only convert values.
//!
//! Nothing here lets a panic or a deep recursion reach the host. This crate changes freely.

mod credentials;
mod error;
mod inspector;
mod language;
mod options;
mod outcome;
mod runtime;
mod signer;

pub use error::Error;
pub use inspector::{Inspector, Role, Scan};
pub use language::Language;
pub use outcome::Outcome;
pub use runtime::{Running, shut_down};
pub use signer::{SignedCard, Signer, generate_key};
