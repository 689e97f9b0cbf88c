#![doc = include_str!("../docs/library.md")]

#[doc(inline)]
pub use failure::{Failure, Reason};
#[doc(inline)]
pub use fetch::{Network, Target, TargetError, parse_url};
#[doc(inline)]
pub use inspect::Inspector;
#[doc(inline)]
pub use policy::{Policy, PolicyError};
pub use report::Report;
#[doc(inline)]
pub use rules::Severity;
#[doc(inline)]
pub use signature::{KeySet, KeySetError, Profile, Verdict};

// Each group of modules imports only from the groups above it. The hidden ones are public for
// the command line alone.

mod address;
#[doc(hidden)]
pub mod digest;
#[doc(hidden)]
pub mod failure;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod text;

#[doc(hidden)]
pub mod json;

#[doc(hidden)]
pub mod card;

#[doc(hidden)]
pub mod signature;

#[doc(hidden)]
pub mod diff;

#[doc(hidden)]
pub mod capture;

#[doc(hidden)]
pub mod rules;

#[doc(hidden)]
pub mod policy;

pub mod report;

#[doc(hidden)]
pub mod judge;
#[doc(hidden)]
pub mod summary;

#[doc(hidden)]
pub mod render;

#[doc(hidden)]
pub mod publish;

#[doc(hidden)]
pub mod evidence;

// Input and output start here.

#[doc(hidden)]
pub mod fetch;

#[doc(hidden)]
pub mod inspect;

#[doc(hidden)]
pub mod fleet;
#[cfg(feature = "probe")]
#[doc(hidden)]
pub mod probe;

#[cfg(feature = "serve")]
#[doc(hidden)]
pub mod serve;
