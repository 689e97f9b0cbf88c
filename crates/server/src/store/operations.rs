//! What the service can ask of its store.

use super::database::{Database, OpenError, StoreResult};
use super::record::{Agent, Check, Delivery, Event, Monitored, Period, Recorded, State, Stored};
use super::{agents, events, history, reports};
use rusqlite::Connection;
use std::path::Path;
use url::Url;

pub struct Store(Database);

/// A check with all that follows from it.
pub struct Finished {
    pub check: Check,
    pub events: Vec<Event>,
    pub bundle: Option<String>,
    /// Whether later checks are compared with this one's bundle.
    pub is_baseline: bool,
    pub state: State,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self, OpenError> {
        Database::open(folder).map(Self)
    }

    /// Leaves everything in the one file.
    pub async fn settle(&self) {
        self.0.checkpoint().await;
    }

    /// Returns whether there was room. Blocks until the report is on disk.
    pub fn publish_blocking(&self, id: &str, report: &Stored, capacity: i64) -> StoreResult<bool> {
        self.0.write_blocking(true, |db| reports::insert(db, id, report, capacity))
    }

    pub async fn report(&self, id: String) -> StoreResult<Option<Stored>> {
        self.0.read(move |db| reports::get(db, &id)).await
    }

    /// Leaves no trace of it on disk. Returns whether it was there.
    pub async fn unpublish(&self, id: String) -> StoreResult<bool> {
        let was_there = self.0.write(move |db| reports::delete(db, &id)).await?;
        self.settle().await;
        Ok(was_there)
    }

    pub async fn published_bytes(&self) -> StoreResult<i64> {
        self.0.read(reports::bytes_used).await
    }

    /// An agent with the same URL and name keeps its ID and history. Also returns whether it is new.
    pub async fn register(&self, agent: Agent) -> StoreResult<(Monitored, bool)> {
        self.0.write(move |db| agents::save(db, &agent)).await
    }

    /// Registers these, and returns every agent.
    pub async fn register_all(&self, listed: Vec<Agent>) -> StoreResult<Vec<Monitored>> {
        let save_and_list = move |db: &Connection| {
            listed.iter().try_for_each(|agent| agents::save(db, agent).map(drop))?;
            agents::list(db)
        };
        self.0.write(save_and_list).await
    }

    /// Removes its history too.
    pub async fn unregister(&self, agent: i64) -> StoreResult<bool> {
        self.0.write(move |db| agents::delete(db, agent)).await
    }

    pub async fn agent(&self, id: i64) -> StoreResult<Option<Monitored>> {
        self.0.read(move |db| agents::get(db, id)).await
    }

    pub fn agent_blocking(&self, id: i64) -> StoreResult<Option<Monitored>> {
        self.0.read_blocking(|db| agents::get(db, id))
    }

    /// The one that was checked last, of those at this URL.
    pub async fn agent_at(&self, url: Url) -> StoreResult<Option<Monitored>> {
        self.0.read(move |db| agents::at(db, &url)).await
    }

    /// Every agent, with its last day.
    pub async fn overview(&self, now: i64) -> StoreResult<Vec<(Monitored, Vec<Period>)>> {
        let with_day = move |db: &Connection, monitored: Monitored| {
            history::periods(db, monitored.id, now).map(|day| (monitored, day))
        };
        self.0.read(move |db| agents::list(db)?.into_iter().map(|monitored| with_day(db, monitored)).collect()).await
    }

    pub async fn last_day(&self, agent: i64, now: i64) -> StoreResult<Vec<Period>> {
        self.0.read(move |db| history::periods(db, agent, now)).await
    }

    /// The newest first, from before this time.
    pub async fn checks(&self, agent: i64, before: i64, limit: u32) -> StoreResult<Vec<Check>> {
        self.0.read(move |db| history::checks(db, agent, before, limit)).await
    }

    /// The newest first, from before this ID.
    pub async fn events(&self, agent: i64, before: i64, limit: u32) -> StoreResult<Vec<Recorded>> {
        self.0.read(move |db| events::list(db, agent, before, limit)).await
    }

    pub async fn bundle(&self, id: i64) -> StoreResult<Option<String>> {
        self.0.read(move |db| history::bundle(db, id)).await
    }

    pub fn bundle_blocking(&self, id: i64) -> StoreResult<Option<String>> {
        self.0.read_blocking(|db| history::bundle(db, id))
    }

    /// Stores all of it or nothing, and forgets what is older than `retention` seconds.
    pub fn record_blocking(&self, id: i64, agent: &Agent, finished: Finished, retention: i64) -> StoreResult<()> {
        let Finished { check, events, bundle, is_baseline, mut state } = finished;
        self.0.write_blocking(!events.is_empty(), |db| {
            let bundle = bundle.map(|text| history::add_bundle(db, id, check.ts, &text)).transpose()?;
            if is_baseline {
                state.bundle = bundle;
            }
            for event in &events {
                events::add(db, id, event, bundle, agent.webhook.is_some())?;
            }
            history::add_check(db, id, &check)?;
            agents::set_state(db, id, &state)?;
            history::prune(db, id, check.ts, retention, state.bundle).map(drop)
        })
    }

    pub async fn oldest_undelivered(&self, agent: i64) -> StoreResult<Option<Recorded>> {
        self.0.read(move |db| events::oldest_pending(db, agent)).await
    }

    pub async fn count_undelivered(&self) -> StoreResult<i64> {
        self.0.read(events::count_pending).await
    }

    pub async fn note_attempt(&self, event: i64, delivery: Delivery, error: Option<String>) -> StoreResult<()> {
        self.0.write(move |db| events::note_attempt(db, event, delivery, error.as_deref()).map(drop)).await
    }
}
