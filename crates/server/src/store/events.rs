//! Events, whether they are acknowledged, and how far their delivery has come.

use super::record::{Delivery, Event, Recorded};
use super::sql::{Json, all, first, json, readable, run};
use rusqlite::{Connection, Result, Row};

/// For one agent's unacknowledged events, and again for its others, so that neither can push out the other.
const EVENTS: u32 = 1000;
const EVENT_BYTES: u32 = 1 << 20;

const SELECT: &str = "SELECT events.*, agents.name, agents.url FROM events JOIN agents ON agents.id = agent";

fn read(row: &Row) -> Result<Recorded> {
    Ok(Recorded {
        id: row.get("id")?,
        agent: row.get("agent")?,
        agent_name: row.get("name")?,
        agent_url: row.get("url")?,
        event: json(row, "event")?,
        bundle: row.get("bundle")?,
        before_bundle: row.get("before_bundle")?,
        unacknowledged: row.get("is_unacknowledged")?,
        delivery: row
            .get::<_, Option<String>>("delivery")?
            .and_then(|name| Delivery::ALL.into_iter().find(|state| state.name() == name)),
        attempts: row.get("attempts")?,
        last_error: row.get("last_error")?,
    })
}

/// `bundles` are those from before and after it.
pub fn add(db: &Connection, agent: i64, event: &Event, bundles: [Option<i64>; 2]) -> Result<usize> {
    let sql = "INSERT INTO events (agent, ts, event, before_bundle, bundle, is_unacknowledged, hook, delivery)
        SELECT id, ?2, ?3, ?4, ?5, ?6, hook, CASE WHEN hook IS NOT NULL THEN 'pending' END FROM agents WHERE id = ?1";
    run(db, sql, (agent, event.ts, Json(event), bundles[0], bundles[1], event.security))
}

/// Of one agent or of all, the newest first.
pub fn list(db: &Connection, agent: Option<i64>, before: i64, limit: u32) -> Result<Vec<Recorded>> {
    let whose = if agent.is_some() { "agent = ?1" } else { "?1 IS NULL" };
    let sql = format!("{SELECT} WHERE {whose} AND events.id < ?2 ORDER BY events.id DESC LIMIT ?3");
    readable(db, &sql, (agent, before, limit), read)
}

/// The newest first.
pub fn unacknowledged(db: &Connection, agent: i64, limit: u32) -> Result<Vec<Recorded>> {
    readable(
        db,
        &format!("{SELECT} WHERE agent = ? AND is_unacknowledged ORDER BY events.id DESC LIMIT ?"),
        (agent, limit),
        read,
    )
}

pub fn newest_id(db: &Connection) -> Result<i64> {
    Ok(first(db, "SELECT id FROM events ORDER BY id DESC LIMIT 1", (), |row| row.get(0))?.unwrap_or_default())
}

pub fn acknowledge(db: &Connection, agent: i64, through: i64) -> Result<usize> {
    run(
        db,
        "UPDATE events SET is_unacknowledged = FALSE WHERE agent = ? AND is_unacknowledged AND id <= ?",
        (agent, through),
    )
}

/// The oldest first.
pub fn pending(db: &Connection, hook: i64, limit: u32) -> Result<Vec<Recorded>> {
    let sql = format!("{SELECT} WHERE events.hook = ? AND delivery = 'pending' ORDER BY events.id LIMIT ?");
    readable(db, &sql, (hook, limit), read)
}

pub fn count_pending(db: &Connection) -> Result<i64> {
    db.query_one("SELECT count(*) FROM events WHERE hook IS NOT NULL AND delivery = 'pending'", (), |row| row.get(0))
}

/// An event that has since moved to another hook is left to that one.
pub fn note_attempt(db: &Connection, id: i64, hook: i64, delivery: Delivery, error: Option<&str>) -> Result<usize> {
    let sql = "UPDATE events SET delivery = ?3, last_error = ?4, attempts = attempts + 1,
        hook = CASE WHEN ?3 = 'pending' THEN hook END WHERE id = ?1 AND hook = ?2";
    run(db, sql, (id, hook, delivery.name(), error))
}

/// They keep their hook, so that they can be sent if it comes back.
pub fn abandon(db: &Connection, hook: i64, error: Option<&str>) -> Result<usize> {
    run(
        db,
        "UPDATE events SET delivery = 'failed', last_error = ? WHERE hook = ? AND delivery = 'pending'",
        (error, hook),
    )
}

pub fn resume(db: &Connection, hook: i64) -> Result<usize> {
    run(db, "UPDATE events SET delivery = 'pending' WHERE hook = ? AND delivery = 'failed'", [hook])
}

/// Hands the agent's unsent events to another hook, or to none.
pub fn redirect(db: &Connection, agent: i64, hook: Option<i64>) -> Result<usize> {
    let sql = "UPDATE events SET hook = ?2, delivery = CASE WHEN ?2 IS NULL THEN 'failed' ELSE 'pending' END
        WHERE agent = ?1 AND hook IS NOT NULL";
    run(db, sql, (agent, hook))
}

/// An event outlives its time while it waits for delivery or for the operator.
pub fn prune(db: &Connection, agent: i64, before: i64) -> Result<usize> {
    let sql = "DELETE FROM events WHERE agent = ? AND ts < ? AND delivery IS NOT 'pending' AND NOT is_unacknowledged";
    run(db, sql, (agent, before))
}

/// The oldest lose their lists of changes first, and then go, apart from the first that is still to be acknowledged.
/// Returns how many went that were still waiting, for delivery or for the operator.
pub fn bound(db: &Connection, agent: i64) -> Result<usize> {
    let beyond = "id IS NOT (SELECT min(id) FROM events WHERE agent = ?1 AND is_unacknowledged) AND id IN (
        SELECT id FROM (
            SELECT id, count(*) OVER newest AS number, sum(octet_length(event)) OVER newest AS total
            FROM events WHERE agent = ?1 WINDOW newest AS (PARTITION BY is_unacknowledged ORDER BY id DESC)
        ) WHERE number > ?2 OR total > ?3
    )";
    let abridge = format!(
        "UPDATE events SET event = json_remove(event, '$.diff') WHERE json_valid(event) AND instr(event, '\"diff\"') AND {beyond}"
    );
    run(db, &abridge, (agent, EVENTS, EVENT_BYTES / 2))?;
    let remove = format!("DELETE FROM events WHERE {beyond} RETURNING is_unacknowledged OR delivery IS 'pending'");
    let were_waiting: Vec<bool> = all(db, &remove, (agent, EVENTS, EVENT_BYTES), |row| row.get(0))?;
    Ok(were_waiting.into_iter().filter(|was| *was).count())
}
