//! Scheduled checks of the operator's agents, and alerts when something changes.

mod agent;
pub mod api;
mod changes;
mod record;
pub mod view;
mod watch;
mod webhook;

pub use agent::{Agent, USUAL_INTERVAL, read_agents};
pub use record::{Check, DAY, Event, Monitored, PERIOD, Period, State};
pub use watch::{Watchers, start};
