#![doc = include_str!("../docs/library.md")]

pub use a2a_evidence_core::capture::Baseline;
pub use a2a_evidence_core::evidence::BaselineError;
pub use a2a_evidence_core::evidence::bundle::BundleError;
pub use a2a_evidence_core::inspection::{Collected, Inspection};
pub use a2a_evidence_core::lock::{Lock, LockError};
pub use a2a_evidence_core::policy::{Policy, PolicyError};
pub use a2a_evidence_core::report::{self, Code, Failure, Profile, Reason, Report, Severity, Threshold, Verdict};
pub use a2a_evidence_core::signature::{KeySet, KeySetError};
pub use a2a_evidence_net::{
    ChosenBy, CredentialError, Credentials, Inspector, KeyCache, Location, Network, OAuthClient, Roots, RootsError,
    Target, TargetError, parse_url,
};
pub use jiff::Timestamp;
pub use url::Url;
