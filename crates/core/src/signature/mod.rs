//! JWS signatures: which key, over which bytes, and what those bytes leave out.

mod algorithm;
mod cause;
mod coverage;
mod der;
mod did;
mod header;
mod key;
#[warn(missing_docs)]
mod key_set;
mod payload;
pub(crate) mod pem;
mod profile;
mod restatement;
mod slips;
mod trust;
mod verify;
mod writers;

pub use algorithm::Algorithm;
pub use cause::Cause;
pub(crate) use coverage::missing_from;
pub use header::{Accepted, Header, protected_text, read as read_entry, repeated_parameters};
pub use key::{Curve, PublicKey};
pub use key_set::{KeySet, KeySetError};
pub use payload::Payloads;
pub use trust::{KeyRetrieval, Pin, Trust, check_jku};
pub use verify::{Assessment, Checked, Diagnostic, Outcome, Verified, assess};
