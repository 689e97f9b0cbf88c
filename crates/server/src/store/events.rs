//! Events, and how far their delivery has come.

use super::record::{Delivery, Event, Recorded};
use super::sql::{Json, all, first, json, run};
use rusqlite::{Connection, Result, Row};

fn read(row: &Row) -> Result<Recorded> {
    Ok(Recorded {
        id: row.get("id")?,
        event: json(row, "event")?,
        bundle: row.get("bundle")?,
        delivery: row
            .get::<_, Option<String>>("delivery")?
            .and_then(|name| Delivery::ALL.into_iter().find(|state| state.name() == name)),
        attempts: row.get("attempts")?,
        last_error: row.get("last_error")?,
    })
}

pub fn add(db: &Connection, agent: i64, event: &Event, bundle: Option<i64>, has_webhook: bool) -> Result<usize> {
    let sql = "INSERT INTO events (agent, ts, event, bundle, delivery) VALUES (?, ?, ?, ?, ?)";
    run(db, sql, (agent, event.ts, Json(event), bundle, has_webhook.then_some(Delivery::Pending.name())))
}

/// The newest first.
pub fn list(db: &Connection, agent: i64, before: i64, limit: u32) -> Result<Vec<Recorded>> {
    all(db, "SELECT * FROM events WHERE agent = ? AND id < ? ORDER BY id DESC LIMIT ?", (agent, before, limit), read)
}

pub fn oldest_pending(db: &Connection, agent: i64) -> Result<Option<Recorded>> {
    first(db, "SELECT * FROM events WHERE agent = ? AND delivery = 'pending' ORDER BY id LIMIT 1", [agent], read)
}

pub fn count_pending(db: &Connection) -> Result<i64> {
    db.query_one("SELECT count(*) FROM events WHERE delivery = 'pending'", (), |row| row.get(0))
}

pub fn note_attempt(db: &Connection, id: i64, delivery: Delivery, error: Option<&str>) -> Result<usize> {
    run(
        db,
        "UPDATE events SET delivery = ?, last_error = ?, attempts = attempts + 1 WHERE id = ? AND delivery = 'pending'",
        (delivery.name(), error, id),
    )
}
