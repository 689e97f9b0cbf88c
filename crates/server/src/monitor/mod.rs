//! Scheduled checks of the operator's agents, and alerts when something changes.

pub mod api;
mod changes;
mod registration;
pub mod view;
mod watch;
mod webhook;

pub use registration::{Registration, read_agents};
pub use watch::{Watchers, start};
pub use webhook::Webhook;
