//! What the service stores. Members may be added with a default; none changes its meaning.

mod agent;
mod check;
mod event;
mod report;

pub use agent::{Agent, CredentialSources, Members, Monitored, Obstacle, Outcome, Signed, State, USUAL_INTERVAL};
pub use check::{Check, DAY, PERIOD, Period};
pub use event::{Delivery, Event, EventType, Hook, HookState, Recorded, WebhookFormat};
pub use report::{Published, ReportNote, Stored};
