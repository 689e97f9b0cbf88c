//! CEL over the v1.0 reading of a card.

mod assertion;
mod compile;
mod meter;
mod reading;

pub use assertion::{Assertion, Breach, Selection};
pub use compile::Expression;
pub use reading::Readings;
