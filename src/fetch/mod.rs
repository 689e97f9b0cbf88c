//! Input: files, and HTTP under the address rule and the budgets.

mod body;
mod credentials;
pub mod discovery;
pub mod explain;
mod guard;
mod http;
pub mod keys;
pub mod local;
mod route;
mod target;
mod tls;

pub use body::read_body;
pub use credentials::{CredentialError, Credentials};
pub use http::{Session, backoff, redirect_target, retry_after};
pub use route::{Network, Route};
pub use target::{Location, Target, TargetError, parse_url};
pub use tls::{Roots, RootsError};
