//! The rules. Each observes on its own; the policy decides what an observation weighs.

mod catalogue;
mod engine;
mod facts;
mod observation;
mod prelude;
mod profile_advice;
mod rule;
mod scope;
mod shared;

mod baseline;
mod content;
mod delivery;
mod document;
mod endpoints;
pub(crate) mod fields;
pub(crate) mod gate;
pub mod live;
mod migration;
mod security;
mod signatures;
pub(crate) mod signing;
mod values;

pub use catalogue::{AddedRule, Catalogue, Entry};
pub(crate) use engine::{Observed, Subject, observe};
pub(crate) use facts::{Demand, Facts, IdleWaiver, Received, Score, Standing, Terms};
pub use observation::{Observation, Observations};
pub use rule::{Basis, Effect, Example, LiveCheck, Rule};
pub(crate) use rule::{Check, Overlap, Raised};
pub use scope::Scope;
