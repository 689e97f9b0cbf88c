//! What the service keeps, in a SQLite database.
//!
//! It is stored data, and so is the JSON in its columns. A change needs a new migration and a
//! sample in `tests/stored`.

mod agents;
mod database;
mod events;
mod history;
mod operations;
pub mod record;
mod reports;
mod sql;

pub use database::{OpenError, StoreError};
pub use operations::{Finished, Store};
