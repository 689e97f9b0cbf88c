//! The monitor's work, which a replica claims before it does it: checks and deliveries.

use super::fault::Result;
use super::record::{Check, Delivery, Event, Hook, HookState, Obstacle, Recorded, State};
use super::sql::Lock;
use super::{Claim, Packed, Store, agents, bundles, checks, events, hooks, schedule};
use std::time::Duration;

/// A check with all that follows from it.
pub struct Finished {
    pub check: Check,
    pub events: Vec<Event>,
    pub bundle: Option<Packed>,
    /// Whether later checks are compared with this one's bundle.
    pub is_baseline: bool,
    pub state: State,
    /// Between the agent's checks.
    pub interval: Duration,
}

/// Checks.
impl Store {
    pub async fn claim_checks(&self, ahead: Duration, limit: u32, takes_over: bool) -> Result<Vec<Claim>> {
        let replica = self.replica;
        self.database.query(move |db| schedule::claim(db, replica, ahead, limit, takes_over)).await
    }

    /// Returns whether the claim still stands.
    pub async fn renew(&self, claim: Claim) -> Result<bool> {
        self.database.query(move |db| schedule::renew(db, claim)).await
    }

    /// Stores all of it, or nothing if the claim no longer stands. Forgets what is older than `retention` seconds or past
    /// the agent's share, and returns how many waiting events had to make room.
    pub fn record_blocking(&self, claim: Claim, finished: &Finished, retention: i64) -> Result<Option<usize>> {
        let (Finished { check, events, .. }, id, mut state) = (finished, claim.agent, finished.state.clone());
        self.database.connect_blocking()?.transaction(!events.is_empty(), |db| {
            if !events.is_empty() {
                db.lock(Lock::History)?;
            }
            if !schedule::release(db, claim, finished.interval, None)? {
                return Ok(None);
            }
            let bundle = finished.bundle.as_ref().map(|packed| bundles::add(db, id, check.ts, packed)).transpose()?;
            for event in events {
                events::add(db, id, event, [state.bundle.filter(|_| event.event.has_two_sides()), bundle])?;
            }
            if finished.is_baseline {
                state.bundle = bundle;
            }
            agents::set_state(db, id, &state)?;
            if checks::add(db, id, check)? {
                checks::prune(db, id, check.ts, retention)?;
                events::prune(db, id, check.ts - retention)?;
                bundles::prune(db, id, check.ts - retention, state.bundle)?;
            }
            if events.is_empty() {
                return Ok(Some(0));
            }
            bundles::bound(db, id, state.bundle)?;
            events::bound(db, id).map(Some)
        })
    }

    /// Ends a claim that brought no check to store.
    pub async fn give_up(&self, claim: Claim, interval: Duration, why: Obstacle, event: Option<Event>) -> Result<()> {
        let Some(event) = event else {
            return self.database.query(move |db| schedule::release(db, claim, interval, Some(&why)).map(drop)).await;
        };
        self.database
            .write_history(move |db| {
                if schedule::release(db, claim, interval, Some(&why))? {
                    events::add(db, claim.agent, &event, [None; 2])?;
                    events::bound(db, claim.agent)?;
                }
                Ok(())
            })
            .await
    }

    pub async fn mark_lost(&self, claim: Claim, cause: String) -> Result<()> {
        self.database.query(move |db| schedule::mark_lost(db, claim, &cause).map(drop)).await
    }

    /// The cause of one, if any agent's last check was lost.
    pub async fn any_lost_check(&self) -> Result<Option<String>> {
        self.database.query(schedule::any_lost_check).await
    }

    pub async fn hurry(&self, agents: Vec<i64>) -> Result<()> {
        self.database.query(move |db| agents.iter().try_for_each(|agent| schedule::hurry(db, *agent).map(drop))).await
    }

    pub async fn hurry_the_lost(&self) -> Result<()> {
        self.database.query(schedule::hurry_the_lost).await.map(drop)
    }

    pub async fn hand_over(&self) -> Result<()> {
        let replica = self.replica;
        self.database.query(move |db| schedule::hand_over(db, replica).map(drop)).await
    }
}

/// Deliveries, which one replica makes at a time.
impl Store {
    /// Returns whether this replica is the one.
    pub async fn claim_deliveries(&self) -> Result<bool> {
        let replica = self.replica;
        self.database.query(move |db| schedule::claim_deliveries(db, replica)).await
    }

    /// The hook as it stands, and the oldest events that this replica should send it.
    pub async fn undelivered(&self, hook: i64, limit: u32) -> Result<(Option<Hook>, Vec<Recorded>)> {
        let replica = self.replica;
        self.database
            .query(move |db| {
                let stored = hooks::get(db, hook)?;
                let is_due = stored.as_ref().is_some_and(|hook| hook.has_pending) && schedule::delivers(db, replica)?;
                Ok((stored, if is_due { events::pending(db, hook, limit)? } else { Vec::new() }))
            })
            .await
    }

    /// What came of posting these events, and how the hook stands. One that is given up fails all that wait for it.
    pub async fn note_attempt(&self, hook: i64, state: HookState, sent: Vec<i64>, delivery: Delivery) -> Result<()> {
        let replica = self.replica;
        self.database
            .write_history(move |db| {
                // What a replica learnt before it stalled says nothing of the hook now. The event is sent again.
                if !schedule::was_the_last_to_deliver(db, replica)? {
                    return Ok(());
                }
                let error = state.last_error.as_deref();
                sent.iter().try_for_each(|event| events::note_attempt(db, *event, hook, delivery, error).map(drop))?;
                if state.given_up {
                    events::abandon(db, hook, error)?;
                }
                hooks::set_state(db, hook, &state).map(drop)
            })
            .await
    }

    /// Forgets the hook's faults, and queues again what it missed.
    pub async fn revive_hook(&self, hook: i64) -> Result<()> {
        self.database
            .write_history(move |db| {
                hooks::set_state(db, hook, &HookState::default())?;
                events::resume(db, hook).map(drop)
            })
            .await
    }
}
