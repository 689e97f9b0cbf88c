//! From a capture and a policy to a report.

mod baseline;
mod card;
mod comparison;
mod decision;
mod keys;
mod mends;
mod probe;
mod redundancy;
mod scales;
mod score;
mod seal;
mod summaries;
mod waivers;

pub use card::judge;
pub(crate) use comparison::changes_since;
pub use comparison::compare;
pub use keys::key_sets_to_fetch;
pub(crate) use keys::{named_keys, trust};
pub(crate) use mends::proposals;
