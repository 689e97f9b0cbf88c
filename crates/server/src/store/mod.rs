//! What the service keeps, in SQLite or in PostgreSQL.
//!
//! It is stored data, and so is the JSON in its columns. A change needs a new migration for each database, and
//! samples in `tests/stored`.

mod admissions;
mod agents;
mod badges;
mod bundles;
mod checks;
mod database;
mod editor;
mod events;
mod fault;
mod hooks;
mod listings;
mod operations;
#[cfg(feature = "postgres")]
pub mod postgres;
pub mod record;
mod reports;
mod schedule;
mod sql;
mod sqlite;
mod work;

pub use admissions::Spent;
pub use bundles::Packed;
pub use database::Storage;
pub use editor::Editor;
pub use fault::StoreError;
pub use listings::Listing;
pub use operations::Store;
pub use schedule::{Claim, LEASE, stagger};
pub use work::Finished;
