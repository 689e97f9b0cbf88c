//! Scheduled checks of the operator's agents, and alerts when something changes.

mod agents_file;
pub mod api;
mod changes;
mod chart;
mod check;
mod courier;
mod dispatch;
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
pub use dispatch::{Couriers, keep_dispatching};
pub use message::Webhook;
pub use registration::{Registration, VARIABLE_PREFIX};
pub use setup::Setups;
pub use watch::{Watchers, keep_checking};

use crate::Service;
use crate::store::record::Agent;
use anyhow::{Context, Result};
use std::sync::Arc;
use std::time::Duration;

impl Service {
    fn interval_of(&self, agent: &Agent) -> Duration {
        Duration::from_secs(agent.interval_seconds.max(self.config.min_interval).into())
    }
}

/// Takes in the agents file, and makes sure that every agent has a time for its next check.
pub async fn prepare(service: &Arc<Service>, file: Option<AgentsFile>) -> Result<()> {
    if let Some(file) = file {
        let (own, context) = (service.clone(), format!("cannot use the agents file {}", file.path.display()));
        service.store.edit(move |editor| listed::take_in(&own, editor, file)).await.context(context)?;
    }
    review(service).await.context("cannot read the stored agents")
}

/// A start may bring or take away what an agent's settings name, and that must show at once.
async fn review(service: &Arc<Service>) -> Result<()> {
    service.store.edit(|editor| editor.enrol_the_rest()).await?;
    let mut affected = Vec::new();
    for monitored in service.store.agents().await? {
        if monitored.obstacle.is_some() || setup::Setup::for_checks(service, &monitored).await.is_err() {
            affected.push(monitored.id);
        }
    }
    service.store.hurry(affected).await?;
    Ok(dispatch::dispatch(service).await?)
}
