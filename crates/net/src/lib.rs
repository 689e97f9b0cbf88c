//! Input for a2a-evidence: files, and HTTP under the address rule and the budgets.
//!
//! This crate serves the other crates of a2a-evidence, and changes freely.

mod body;
#[warn(missing_docs)]
mod credentials;
mod discovery;
pub mod explain;
pub mod fleet;
mod guard;
mod http;
#[warn(missing_docs)]
mod inspect;
#[warn(missing_docs)]
mod keys;
pub mod load;
pub mod local;
#[warn(missing_docs)]
mod oauth;
#[warn(missing_docs)]
mod route;
#[warn(missing_docs)]
mod target;
#[warn(missing_docs)]
mod tls;

pub use body::read_body;
pub use credentials::{CredentialError, Credentials};
pub use http::{Session, backoff, redirect_target, retry_after};
pub use inspect::{Inspector, collect_keys, collect_on};
pub use keys::KeyCache;
pub use oauth::OAuthClient;
pub use route::{Manner, Network, Route};
pub use target::{ChosenBy, Location, Target, TargetError, parse_url};
pub use tls::{Roots, RootsError};
