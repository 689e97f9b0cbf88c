//! What the service keeps, in a SQLite database.
//!
//! It is stored data, and so is the JSON in its columns. A change needs a new migration and a
//! sample in `tests/stored`.

mod agents;
mod audit;
mod bundles;
mod checks;
mod database;
mod events;
mod hooks;
mod listings;
mod operations;
pub mod record;
mod reports;
mod sql;

pub use bundles::Packed;
pub use database::StoreError;
pub use listings::Listing;
pub use operations::{Finished, Store};
