//! Scheduled checks of the operator's agents, and alerts when something changes.

mod agents_file;
pub mod api;
mod changes;
mod chart;
mod check;
mod courier;
pub mod editing;
mod excerpt;
pub mod health;
mod listed;
mod message;
mod registration;
mod setup;
mod signing;
pub mod view;
mod watch;

pub use agents_file::AgentsFile;
pub use courier::{Couriers, test_webhook};
pub use message::Webhook;
pub use registration::{Registration, VARIABLE_PREFIX};
pub use setup::Files;
pub use watch::{Watchers, repeat_lost_checks};

use crate::Service;
use anyhow::{Context, Result};
use std::sync::Arc;

/// Takes in the agents file, and starts every agent's checks and every hook's deliveries.
pub async fn start(service: &Arc<Service>, file: Option<AgentsFile>) -> Result<()> {
    if let Some(file) = file {
        let context = format!("cannot use the agents file {}", file.path.display());
        listed::take_in(service, file).await.context(context)?;
    }
    let context = || format!("cannot read the agents in {}", service.config.data.display());
    watch::start(service, service.store.agents().await.with_context(context)?);
    service.store.hooks().await.with_context(context)?.into_iter().for_each(|hook| courier::employ(service, hook));
    Ok(())
}
