//! Finds credentials, by their form or by their value, so that no output shows one.

mod known;
mod patterns;
mod unescaped;
mod urls;

pub use known::KnownSecrets;
pub use patterns::{MASK, has_random_run, mask};
pub(crate) use patterns::{PRIVATE_JWK_MEMBERS, Secrecy, Secret, find, is_named_secret};
pub use urls::{is_a_credential, redact_url};
