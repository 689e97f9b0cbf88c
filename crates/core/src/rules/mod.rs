//! The rules. Each observes on its own; the policy decides what an observation weighs.

mod catalogue;
mod engine;
mod facts;
mod observation;
mod orders;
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
mod fields;
pub(crate) mod gate;
mod links;
pub mod live;
mod migration;
mod retyping;
mod security;
mod signatures;
mod signing;
mod strays;
mod values;

pub use catalogue::{AddedRule, Catalogue, Entry};
pub(crate) use engine::{Subject, observe};
pub(crate) use facts::{Demand, Facts, IdleWaiver, Received, Score, Standing, Terms};
pub(crate) use observation::Mend;
pub use observation::{Observation, Observations};
pub use rule::{Basis, Effect, Example, LiveCheck, Rule};
pub(crate) use rule::{Check, Overlap, Raised};
pub use scope::Scope;
