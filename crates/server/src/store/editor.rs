//! Changes to agents, which are read and written in one transaction while no other replica makes any.

use super::fault::{Result, StoreError};
use super::record::{Agent, Monitored};
use super::sql::Db;
use super::{Listing, Store, agents, listings, schedule};
use std::time::Duration;
use url::Url;

pub struct Editor<'a>(&'a Db);

impl Store {
    /// Stores all that `work` does, or nothing if it fails.
    pub async fn edit<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Editor) -> std::result::Result<T, E> + Send + 'static,
    ) -> std::result::Result<T, E> {
        self.database.write_history(|db| work(&Editor(db))).await
    }
}

impl Editor<'_> {
    pub fn agents(&self) -> Result<Vec<Monitored>> {
        agents::list(self.0)
    }

    pub fn agent(&self, id: i64) -> Result<Option<Monitored>> {
        agents::get(self.0, id)
    }

    pub fn agent_named(&self, url: &Url, name: &str) -> Result<Option<Monitored>> {
        agents::named(self.0, url, name)
    }

    /// Adds the agent, or puts it in place of `old`, whose ID and history it keeps. Its next check is after `delay`.
    pub fn save(&self, old: Option<&Monitored>, agent: &Agent, delay: Duration) -> Result<i64> {
        let id = old.map_or_else(|| agents::insert(self.0, agent), |old| Ok(old.id))?;
        // A check that is being stored locks the schedule's row before the agent's, and so must this.
        schedule::enrol(self.0, id, delay)?;
        old.map_or(Ok(()), |old| agents::update(self.0, old, agent)).map(|()| id)
    }

    /// Removes its history too.
    pub fn remove(&self, old: &Monitored) -> Result<()> {
        schedule::remove(self.0, old.id)?;
        agents::delete(self.0, old)
    }

    pub fn listings(&self) -> Result<Vec<Listing>> {
        listings::list(self.0)
    }

    pub fn replace_listings(&self, all: &[Listing]) -> Result<()> {
        listings::replace(self.0, all)
    }

    /// Gives each agent that has none a time for its next check.
    pub fn enrol_the_rest(&self) -> Result<()> {
        schedule::enrol_the_rest(self.0)
    }
}
