//! What the service can ask of its store.

use super::database::{Database, OpenError, StoreError, StoreResult};
use super::record::{
    Agent, Check, Delivery, Event, Hook, HookState, Monitored, Period, Published, Recorded, State, Stored,
};
use super::{Listing, Packed, agents, bundles, checks, events, hooks, listings, reports};
use rusqlite::Connection;
use std::collections::HashMap;
use std::path::Path;
use url::Url;

pub struct Store(Database);

/// A check with all that follows from it.
pub struct Finished {
    pub check: Check,
    pub events: Vec<Event>,
    pub bundle: Option<Packed>,
    /// Whether later checks are compared with this one's bundle.
    pub is_baseline: bool,
    pub state: State,
}

/// The file as a whole.
impl Store {
    pub fn open(folder: &Path) -> Result<Self, OpenError> {
        Database::open(folder).map(Self)
    }

    /// Says what is damaged.
    pub async fn audit(&self) -> Vec<String> {
        self.0.audit().await
    }

    /// Why nothing can be relied on to be stored, as far as is known.
    pub fn fault(&self) -> Option<StoreError> {
        self.0.fault()
    }

    /// Brings [`Self::fault`] up to date.
    pub async fn beat(&self, now: i64) {
        self.0.beat(now).await;
    }

    /// Leaves everything in the one file.
    pub async fn settle(&self) {
        self.0.checkpoint().await;
    }
}

/// Published reports.
impl Store {
    /// Returns whether there was room. Blocks until the report is on disk.
    pub fn publish_blocking(&self, id: &str, report: &Stored, capacity: i64) -> StoreResult<bool> {
        self.0.write_blocking(true, |db| reports::insert(db, id, report, capacity))
    }

    pub async fn report(&self, id: String) -> StoreResult<Option<Stored>> {
        self.0.read(move |db| reports::get(db, &id)).await
    }

    /// The newest first, from before this position.
    pub async fn reports(&self, before: i64, limit: u32) -> StoreResult<Vec<Published>> {
        self.0.read(move |db| reports::list(db, before, limit)).await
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
}

fn save(db: &Connection, old: Option<&Monitored>, agent: &Agent) -> rusqlite::Result<i64> {
    match old {
        Some(old) => agents::update(db, old, agent).map(|()| old.id),
        None => agents::insert(db, agent),
    }
}

/// Agents.
impl Store {
    /// Adds the agent, or puts it in place of `old`, whose ID and history it keeps.
    pub async fn save_agent(&self, old: Option<Monitored>, agent: Agent) -> StoreResult<Monitored> {
        let saved = move |db: &Connection| {
            agents::get(db, save(db, old.as_ref(), &agent)?)?.ok_or(rusqlite::Error::QueryReturnedNoRows)
        };
        self.0.write(saved).await
    }

    pub async fn listings(&self) -> StoreResult<Vec<Listing>> {
        self.0.read(listings::list).await
    }

    /// Replaces all listings, and saves the settings that come with any.
    pub async fn relist(&self, all: Vec<(Listing, Option<Agent>)>) -> StoreResult<()> {
        let relist = move |db: &Connection| {
            listings::clear(db)?;
            for (mut listing, agent) in all {
                if let Some(agent) = agent {
                    let old = listing.agent.map(|id| agents::get(db, id)).transpose()?.flatten();
                    listing.agent = Some(save(db, old.as_ref(), &agent)?);
                }
                listings::add(db, &listing)?;
            }
            Ok(())
        };
        self.0.write(relist).await
    }

    /// Removes its history too.
    pub async fn remove_agent(&self, old: Monitored) -> StoreResult<()> {
        self.0.write(move |db| agents::delete(db, &old)).await
    }

    pub async fn agents(&self) -> StoreResult<Vec<Monitored>> {
        self.0.read(agents::list).await
    }

    pub async fn agent(&self, id: i64) -> StoreResult<Option<Monitored>> {
        self.0.read(move |db| agents::get(db, id)).await
    }

    pub fn agent_blocking(&self, id: i64) -> StoreResult<Option<Monitored>> {
        self.0.read_blocking(|db| agents::get(db, id))
    }

    pub async fn agents_at(&self, url: Url) -> StoreResult<Vec<Monitored>> {
        self.0.read(move |db| agents::at(db, &url)).await
    }

    pub async fn agent_named(&self, url: Url, name: String) -> StoreResult<Option<Monitored>> {
        self.0.read(move |db| agents::named(db, &url, &name)).await
    }
}

/// Their history.
impl Store {
    /// Stores all of it or nothing, and forgets what is older than `retention` seconds or past the agent's share.
    /// Returns how many waiting events had to make room.
    pub fn record_blocking(&self, id: i64, finished: Finished, retention: i64) -> StoreResult<usize> {
        let Finished { check, events, bundle, is_baseline, mut state } = finished;
        self.0.write_blocking(!events.is_empty(), |db| {
            let bundle = bundle.map(|packed| bundles::add(db, id, check.ts, &packed)).transpose()?;
            for event in &events {
                events::add(db, id, event, [state.bundle.filter(|_| event.event.has_two_sides()), bundle])?;
            }
            if is_baseline {
                state.bundle = bundle;
            }
            checks::add(db, id, &check)?;
            agents::set_state(db, id, &state)?;
            checks::prune(db, id, check.ts, retention)?;
            events::prune(db, id, check.ts - retention)?;
            bundles::prune(db, id, check.ts - retention, state.bundle)?;
            if bundle.is_none() && events.is_empty() {
                return Ok(0);
            }
            let dropped = events::bound(db, id)?;
            bundles::bound(db, id, state.bundle)?;
            Ok(dropped)
        })
    }

    /// For an event that no check brought.
    pub async fn add_event(&self, agent: i64, event: Event) -> StoreResult<()> {
        self.0.write(move |db| events::add(db, agent, &event, [None; 2]).and(events::bound(db, agent)).map(drop)).await
    }

    /// Each agent's last day, by half hour.
    pub async fn last_days(&self, agents: Vec<i64>, now: i64) -> StoreResult<Vec<Vec<Period>>> {
        self.0.read(move |db| agents.iter().map(|agent| checks::periods(db, *agent, now)).collect()).await
    }

    /// Every agent's last day, in total.
    pub async fn day_totals(&self, now: i64) -> StoreResult<HashMap<i64, Period>> {
        self.0.read(move |db| checks::days(db, now)).await
    }

    /// The newest first, from before this time.
    pub async fn checks(&self, agent: i64, before: i64, limit: u32) -> StoreResult<Vec<Check>> {
        self.0.read(move |db| checks::list(db, agent, before, limit)).await
    }

    /// Of one agent or of all, the newest first, from before this ID.
    pub async fn events(&self, agent: Option<i64>, before: i64, limit: u32) -> StoreResult<Vec<Recorded>> {
        self.0.read(move |db| events::list(db, agent, before, limit)).await
    }

    /// For each agent, the newest first.
    pub async fn unacknowledged(&self, agents: Vec<i64>, limit: u32) -> StoreResult<Vec<Vec<Recorded>>> {
        self.0.read(move |db| agents.iter().map(|agent| events::unacknowledged(db, *agent, limit)).collect()).await
    }

    pub async fn newest_event(&self) -> StoreResult<i64> {
        self.0.read(events::newest_id).await
    }

    /// Up to and with this event.
    pub async fn acknowledge(&self, agents: Vec<i64>, through: i64) -> StoreResult<()> {
        self.0
            .write(move |db| agents.iter().try_for_each(|agent| events::acknowledge(db, *agent, through).map(drop)))
            .await
    }

    pub async fn bundle(&self, id: i64) -> StoreResult<Option<String>> {
        self.0.read(move |db| bundles::get(db, id)).await
    }

    pub fn bundle_blocking(&self, id: i64) -> StoreResult<Option<String>> {
        self.0.read_blocking(|db| bundles::get(db, id))
    }
}

/// Webhooks.
impl Store {
    pub async fn hooks(&self) -> StoreResult<Vec<Hook>> {
        self.0.read(hooks::list).await
    }

    pub async fn hook(&self, id: i64) -> StoreResult<Option<Hook>> {
        self.0.read(move |db| hooks::get(db, id)).await
    }

    /// The oldest first.
    pub async fn undelivered(&self, hook: i64, limit: u32) -> StoreResult<Vec<Recorded>> {
        self.0.read(move |db| events::pending(db, hook, limit)).await
    }

    pub async fn count_undelivered(&self) -> StoreResult<i64> {
        self.0.read(events::count_pending).await
    }

    /// What came of posting these events, and how the hook stands. One that is given up fails all that wait for it.
    pub async fn note_attempt(
        &self,
        hook: i64,
        state: HookState,
        sent: Vec<i64>,
        delivery: Delivery,
    ) -> StoreResult<()> {
        let note = move |db: &Connection| {
            let error = state.last_error.as_deref();
            sent.iter().try_for_each(|event| events::note_attempt(db, *event, hook, delivery, error).map(drop))?;
            if state.given_up {
                events::abandon(db, hook, error)?;
            }
            hooks::set_state(db, hook, &state).map(drop)
        };
        self.0.write(note).await
    }

    /// Forgets the hook's faults, and queues again what it missed.
    pub async fn revive_hook(&self, hook: i64) -> StoreResult<()> {
        self.0
            .write(move |db| hooks::set_state(db, hook, &HookState::default()).and(events::resume(db, hook)).map(drop))
            .await
    }
}
