//! Events, whether they are acknowledged, and how far their delivery has come.

use super::record::{Delivery, Event, Recorded};
use super::sql::{Db, Json, Result, Row};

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
        event: row.json("event")?,
        bundle: row.get("bundle")?,
        before_bundle: row.get("before_bundle")?,
        unacknowledged: row.get("is_unacknowledged")?,
        delivery: row
            .get::<Option<String>>("delivery")?
            .and_then(|name| Delivery::ALL.into_iter().find(|state| state.name() == name)),
        attempts: row.get("attempts")?,
        last_error: row.get("last_error")?,
    })
}

/// `bundles` are those from before and after it.
pub fn add(db: &Db, agent: i64, event: &Event, bundles: [Option<i64>; 2]) -> Result<usize> {
    let sql = "INSERT INTO events (agent, ts, event, before_bundle, bundle, is_unacknowledged, hook, delivery)
        SELECT id, ?2, ?3, ?4, ?5, ?6, hook, CASE WHEN hook IS NOT NULL THEN 'pending' END FROM agents WHERE id = ?1";
    db.run(sql, &[&agent, &event.ts, &Json(event), &bundles[0], &bundles[1], &event.security])
}

/// Of one agent or of all, the newest first.
pub fn list(db: &Db, agent: Option<i64>, before: i64, limit: u32) -> Result<Vec<Recorded>> {
    let whose = if agent.is_some() { "agent = ?1" } else { "CAST(?1 AS BIGINT) IS NULL" };
    let sql = format!("{SELECT} WHERE {whose} AND events.id < ?2 ORDER BY events.id DESC LIMIT ?3");
    db.readable(&sql, &[&agent, &before, &limit], read)
}

/// The newest first.
pub fn unacknowledged(db: &Db, agent: i64, limit: u32) -> Result<Vec<Recorded>> {
    let sql = format!("{SELECT} WHERE agent = ?1 AND is_unacknowledged ORDER BY events.id DESC LIMIT ?2");
    db.readable(&sql, &[&agent, &limit], read)
}

pub fn newest_id(db: &Db) -> Result<i64> {
    db.value("SELECT coalesce(max(id), 0) AS value FROM events", &[])
}

/// In one statement, since no replica can store an event meanwhile.
pub fn acknowledge(db: &Db, agents: &[i64], through: i64) -> Result<usize> {
    let each =
        if db.is_shared() { "json_array_elements_text(CAST(CAST(?1 AS TEXT) AS json))" } else { "json_each(?1)" };
    let sql = format!(
        "UPDATE events SET is_unacknowledged = FALSE
        WHERE is_unacknowledged AND id <= ?2 AND agent IN (SELECT CAST(value AS BIGINT) FROM {each})"
    );
    db.run(&sql, &[&Json(agents), &through])
}

/// The oldest first.
pub fn pending(db: &Db, hook: i64, limit: u32) -> Result<Vec<Recorded>> {
    let sql = format!("{SELECT} WHERE events.hook = ?1 AND delivery = 'pending' ORDER BY events.id LIMIT ?2");
    db.readable(&sql, &[&hook, &limit], read)
}

pub fn count_pending(db: &Db) -> Result<i64> {
    db.value("SELECT count(*) AS value FROM events WHERE hook IS NOT NULL AND delivery = 'pending'", &[])
}

/// An event that has since moved to another hook is left to that one.
pub fn note_attempt(db: &Db, id: i64, hook: i64, delivery: Delivery, error: Option<&str>) -> Result<usize> {
    let sql = "UPDATE events SET delivery = ?3, last_error = ?4, attempts = attempts + 1,
        hook = CASE WHEN ?3 = 'pending' THEN hook END WHERE id = ?1 AND hook = ?2";
    db.run(sql, &[&id, &hook, &delivery.name(), &error])
}

/// They keep their hook, so that they can be sent if it comes back.
pub fn abandon(db: &Db, hook: i64, error: Option<&str>) -> Result<usize> {
    let sql = "UPDATE events SET delivery = 'failed', last_error = ?1 WHERE hook = ?2 AND delivery = 'pending'";
    db.run(sql, &[&error, &hook])
}

pub fn resume(db: &Db, hook: i64) -> Result<usize> {
    db.run("UPDATE events SET delivery = 'pending' WHERE hook = ?1 AND delivery = 'failed'", &[&hook])
}

/// Hands the agent's unsent events to another hook, or to none.
pub fn redirect(db: &Db, agent: i64, hook: Option<i64>) -> Result<usize> {
    let delivery = if hook.is_some() { Delivery::Pending } else { Delivery::Failed };
    let sql = "UPDATE events SET hook = ?2, delivery = ?3 WHERE agent = ?1 AND hook IS NOT NULL";
    db.run(sql, &[&agent, &hook, &delivery.name()])
}

/// An event outlives its time while it waits for delivery or for the operator.
pub fn prune(db: &Db, agent: i64, before: i64) -> Result<usize> {
    let sql = "DELETE FROM events
        WHERE agent = ?1 AND ts < ?2 AND delivery IS DISTINCT FROM 'pending' AND NOT is_unacknowledged";
    db.run(sql, &[&agent, &before])
}

/// The oldest lose their lists of changes first, and then go, apart from the first that is still to be acknowledged.
/// Returns how many went that were still waiting, for delivery or for the operator.
pub fn bound(db: &Db, agent: i64) -> Result<usize> {
    let beyond =
        "agent = ?1 AND id IS DISTINCT FROM (SELECT min(id) FROM events WHERE agent = ?1 AND is_unacknowledged)
        AND id IN (
            SELECT id FROM (
                SELECT id, count(*) OVER newest AS number, sum(octet_length(event)) OVER newest AS total
                FROM events WHERE agent = ?1 WINDOW newest AS (PARTITION BY is_unacknowledged ORDER BY id DESC)
            ) AS ranked WHERE number > ?2 OR total > ?3
        )";
    let sql = format!("SELECT id, event FROM events WHERE {beyond} AND event LIKE '%\"diff\":%'");
    let read = |row: &Row| Ok((row.get::<i64>("id")?, row.json::<Event>("event")?));
    for (id, event) in db.readable(&sql, &[&agent, &EVENTS, &(EVENT_BYTES / 2)], read)? {
        db.run("UPDATE events SET event = ?2 WHERE id = ?1", &[&id, &Json(Event { diff: Vec::new(), ..event })])?;
    }
    let sql = format!(
        "DELETE FROM events WHERE {beyond}
        RETURNING is_unacknowledged OR delivery IS NOT DISTINCT FROM 'pending' AS was_waiting"
    );
    let were_waiting: Vec<bool> = db.all(&sql, &[&agent, &EVENTS, &EVENT_BYTES], |row| row.get("was_waiting"))?;
    Ok(were_waiting.into_iter().filter(|was| *was).count())
}
