//! What requests can ask of the store.

use super::database::{Database, Storage};
use super::fault::{Result, StoreError};
use super::record::{Check, Hook, Monitored, Period, Published, Recorded, Stored};
use super::{Spent, admissions, agents, badges, bundles, checks, events, hooks, reports};
use crate::admission::AdmissionLimits;
use crate::badge::Shown;
use std::collections::HashMap;
use url::Url;

pub struct Store {
    pub(super) database: Database,
    /// Names this process in leases.
    pub(super) replica: i64,
}

/// The database as a whole.
impl Store {
    pub async fn open(storage: &Storage) -> anyhow::Result<Self> {
        Ok(Self { database: Database::open(storage).await?, replica: crate::random_number() })
    }

    /// Whether other replicas may use it too.
    pub fn is_shared(&self) -> bool {
        self.database.is_shared()
    }

    /// Why nothing can be relied on to be stored, as far as is known.
    pub fn fault(&self) -> Option<StoreError> {
        self.database.fault.get()
    }

    /// Brings [`Self::fault`] up to date.
    pub async fn beat(&self, now: i64) {
        self.database.beat(now).await;
    }

    /// Leaves everything in SQLite's one file.
    pub async fn settle(&self) {
        self.database.settle().await;
    }
}

/// What visitors leave.
impl Store {
    /// Returns whether there was room. Blocks until the report is on disk.
    pub fn publish_blocking(&self, id: &str, report: &Stored, capacity: i64) -> Result<bool> {
        self.database.connect_blocking()?.transaction(true, |db| reports::insert(db, id, report, capacity))
    }

    pub async fn report(&self, id: String) -> Result<Option<Stored>> {
        self.database.query(move |db| reports::get(db, &id)).await
    }

    /// The newest first, from before this position.
    pub async fn reports(&self, before: i64, limit: u32) -> Result<Vec<Published>> {
        self.database.query(move |db| reports::list(db, before, limit)).await
    }

    /// Leaves no trace of it in SQLite's files. Returns whether it was there.
    pub async fn unpublish(&self, id: String) -> Result<bool> {
        let was_there = self.database.write(move |db| reports::delete(db, &id)).await?;
        self.settle().await;
        Ok(was_there)
    }

    pub async fn published_bytes(&self) -> Result<i64> {
        self.database.query(reports::bytes_used).await
    }

    pub async fn badge(&self, id: String) -> Result<Option<Shown>> {
        self.database.query(move |db| badges::get(db, &id)).await
    }

    pub async fn keep_badge(&self, id: String, shown: Shown) -> Result<()> {
        self.database.query(move |db| badges::put(db, &id, shown).map(drop)).await
    }

    /// Only for a shared store.
    pub async fn admit(&self, client: String, limits: AdmissionLimits) -> Result<Option<Spent>> {
        self.database.query(move |db| db.transaction(false, |db| admissions::admit(db, &client, limits))).await
    }
}

/// Agents, their history and their webhooks.
impl Store {
    pub async fn agents(&self) -> Result<Vec<Monitored>> {
        self.database.query(agents::list).await
    }

    pub async fn agent(&self, id: i64) -> Result<Option<Monitored>> {
        self.database.query(move |db| agents::get(db, id)).await
    }

    pub async fn agents_at(&self, url: Url) -> Result<Vec<Monitored>> {
        self.database.query(move |db| agents::at(db, &url)).await
    }

    /// Each agent's last day, by half hour.
    pub async fn last_days(&self, agents: Vec<i64>, now: i64) -> Result<Vec<Vec<Period>>> {
        self.database.query(move |db| agents.iter().map(|agent| checks::periods(db, *agent, now)).collect()).await
    }

    /// Every agent's last day, in total.
    pub async fn day_totals(&self, now: i64) -> Result<HashMap<i64, Period>> {
        self.database.query(move |db| checks::days(db, now)).await
    }

    /// The newest first, from before this time.
    pub async fn checks(&self, agent: i64, before: i64, limit: u32) -> Result<Vec<Check>> {
        self.database.query(move |db| checks::list(db, agent, before, limit)).await
    }

    /// Of one agent or of all, the newest first, from before this ID.
    pub async fn events(&self, agent: Option<i64>, before: i64, limit: u32) -> Result<Vec<Recorded>> {
        self.database.query(move |db| events::list(db, agent, before, limit)).await
    }

    /// For each agent, the newest first.
    pub async fn unacknowledged(&self, agents: Vec<i64>, limit: u32) -> Result<Vec<Vec<Recorded>>> {
        self.database
            .query(move |db| agents.iter().map(|agent| events::unacknowledged(db, *agent, limit)).collect())
            .await
    }

    pub async fn newest_event(&self) -> Result<i64> {
        self.database.query(events::newest_id).await
    }

    /// Up to and with this event.
    pub async fn acknowledge(&self, agents: Vec<i64>, through: i64) -> Result<()> {
        self.database.write_history(move |db| events::acknowledge(db, &agents, through).map(drop)).await
    }

    pub async fn bundle(&self, id: i64) -> Result<Option<String>> {
        self.database.query(move |db| bundles::get(db, id)).await
    }

    pub fn bundle_blocking(&self, id: i64) -> Result<Option<String>> {
        bundles::get(&*self.database.connect_blocking()?, id)
    }

    pub async fn hooks(&self) -> Result<Vec<Hook>> {
        self.database.query(hooks::list).await
    }

    pub async fn hook(&self, id: i64) -> Result<Option<Hook>> {
        self.database.query(move |db| hooks::get(db, id)).await
    }

    pub async fn count_undelivered(&self) -> Result<i64> {
        self.database.query(events::count_pending).await
    }
}
