//! When each agent is next checked, and by which replica. All times are on the database's clock.

use super::agents;
use super::record::{Agent, Obstacle};
use super::sql::{Db, Result};
use std::time::Duration;

/// Work whose replica has not renewed its lease for this long is taken over.
pub const LEASE: Duration = Duration::from_secs(15);
const LEASE_MS: i64 = LEASE.as_millis() as i64;

/// Between first checks, so that they do not all fall due together ever after.
const STAGGER_MS: u64 = 20;

/// The right to make one check of one agent.
#[derive(Clone, Copy)]
pub struct Claim {
    pub agent: i64,
    number: i64,
    /// From when it was claimed to when it should start. Negative if it is late.
    pub wait_ms: i64,
}

/// The delay of the first check of one agent among many.
pub fn stagger(index: usize, agent: &Agent) -> Duration {
    Duration::from_millis(STAGGER_MS * index as u64 % (u64::from(agent.interval_seconds.max(1)) * 1000))
}

/// Any check that is under way will not be stored.
pub fn enrol(db: &Db, agent: i64, delay: Duration) -> Result<usize> {
    let sql = "INSERT INTO schedule (agent, due, free_at) VALUES (?1, now_ms() + ?2, now_ms() + ?2)
        ON CONFLICT (agent) DO UPDATE SET due = excluded.due, free_at = excluded.free_at,
            holder = NULL, claim = NULL, is_hurried = FALSE, obstacle = NULL, is_lost = FALSE";
    db.run(sql, &[&agent, &(delay.as_millis() as i64)])
}

pub fn enrol_the_rest(db: &Db) -> Result<()> {
    let mut rest = agents::unscheduled(db)?.into_iter().enumerate();
    rest.try_for_each(|(index, one)| enrol(db, one.id, stagger(index, &one.agent)).map(drop))
}

pub fn remove(db: &Db, agent: i64) -> Result<usize> {
    db.run("DELETE FROM schedule WHERE agent = ?1", &[&agent])
}

/// The most urgent checks of those that are due within `ahead`. With `takes_over`, also those whose lease has run out.
pub fn claim(db: &Db, replica: i64, ahead: Duration, limit: u32, takes_over: bool) -> Result<Vec<Claim>> {
    let (locking, number) = (if db.is_shared() { "FOR UPDATE SKIP LOCKED" } else { "" }, crate::random_number());
    let sql = format!(
        "WITH urgent AS MATERIALIZED (
            SELECT agent FROM schedule WHERE free_at <= now_ms() + ?3 AND (claim IS NULL OR ?4)
            ORDER BY free_at LIMIT {limit} {locking}
        )
        UPDATE schedule SET holder = ?1, claim = ?2, free_at = now_ms() + {LEASE_MS},
            starts = CASE WHEN claim IS NOT NULL THEN starts WHEN free_at < due THEN free_at ELSE due END
        WHERE agent IN (SELECT agent FROM urgent) RETURNING agent, starts - now_ms() AS wait_ms"
    );
    db.all(&sql, &[&replica, &number, &(ahead.as_millis() as i64), &takes_over], |row| {
        Ok(Claim { agent: row.get("agent")?, wait_ms: row.get("wait_ms")?, number })
    })
}

/// Returns whether the claim still stands.
pub fn renew(db: &Db, claim: Claim) -> Result<bool> {
    let sql = format!("UPDATE schedule SET free_at = now_ms() + {LEASE_MS} WHERE agent = ?1 AND claim = ?2");
    Ok(db.run(&sql, &[&claim.agent, &claim.number])? == 1)
}

/// Ends the claim, and sets the time of the next check. Returns whether the claim still stood.
pub fn release(db: &Db, claim: Claim, interval: Duration, obstacle: Option<&Obstacle>) -> Result<bool> {
    // A check that was asked for moves no regular one, and those that were missed are not made up for.
    let next = "CASE WHEN starts < due AND now_ms() < due THEN due ELSE due + ?3 * ((now_ms() - due) / ?3 + 1) END";
    let sql = format!(
        "UPDATE schedule SET due = {next}, free_at = CASE WHEN is_hurried THEN now_ms() ELSE {next} END,
            holder = NULL, claim = NULL, is_hurried = FALSE, obstacle = ?4, is_lost = ?5
        WHERE agent = ?1 AND claim = ?2"
    );
    let (interval, is_lost) = (interval.as_millis() as i64, matches!(obstacle, Some(Obstacle::Lost(_))));
    Ok(db.run(&sql, &[&claim.agent, &claim.number, &interval, &obstacle.map(Obstacle::cause), &is_lost])? == 1)
}

/// For a check that keeps its claim until it can be stored.
pub fn mark_lost(db: &Db, claim: Claim, cause: &str) -> Result<usize> {
    let sql = "UPDATE schedule SET obstacle = ?3, is_lost = TRUE WHERE agent = ?1 AND claim = ?2";
    db.run(sql, &[&claim.agent, &claim.number, &cause])
}

pub fn any_lost_check(db: &Db) -> Result<Option<String>> {
    db.value("SELECT obstacle AS value FROM schedule WHERE is_lost LIMIT 1", &[])
}

const HURRY: &str = "UPDATE schedule SET is_hurried = claim IS NOT NULL,
    free_at = CASE WHEN claim IS NULL AND free_at > now_ms() THEN now_ms() ELSE free_at END";

/// Makes the next check now, or as soon as one that is under way has ended.
pub fn hurry(db: &Db, agent: i64) -> Result<usize> {
    db.run(&format!("{HURRY} WHERE agent = ?1"), &[&agent])
}

pub fn hurry_the_lost(db: &Db) -> Result<usize> {
    db.run(&format!("{HURRY} WHERE is_lost"), &[])
}

/// Takes or renews the lease on delivering events. Returns whether this replica has it.
pub fn claim_deliveries(db: &Db, replica: i64) -> Result<bool> {
    let sql = format!(
        "UPDATE courier SET holder = ?1, free_at = now_ms() + {LEASE_MS} WHERE holder = ?1 OR free_at <= now_ms()"
    );
    Ok(db.run(&sql, &[&replica])? == 1)
}

/// Whether no other replica has taken the deliveries over.
pub fn was_the_last_to_deliver(db: &Db, replica: i64) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM courier WHERE holder = ?1) AS value", &[&replica])
}

pub fn delivers(db: &Db, replica: i64) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM courier WHERE holder = ?1 AND free_at > now_ms()) AS value", &[&replica])
}

/// Frees the work of a replica that is stopping, so that the others need not wait for its leases.
pub fn hand_over(db: &Db, replica: i64) -> Result<usize> {
    db.run("UPDATE courier SET holder = NULL, free_at = 0 WHERE holder = ?1", &[&replica])?;
    db.run("UPDATE schedule SET holder = NULL, claim = NULL, free_at = starts WHERE holder = ?1", &[&replica])
}
