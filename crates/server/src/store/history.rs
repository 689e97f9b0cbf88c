//! Checks, their totals by half hour, and the bundles of changes.

use super::record::{Check, DAY, PERIOD, Period};
use super::sql::{Json, all, first, json, run};
use a2a_evidence_core::limits;
use rusqlite::{Connection, Result};

pub fn add_check(db: &Connection, agent: i64, check: &Check) -> Result<usize> {
    run(db, "INSERT INTO checks (agent, ts, result) VALUES (?, ?, ?)", (agent, check.ts, Json(check)))?;
    let sql = "INSERT INTO periods VALUES (?1, ?2, ?3, 1 - ?3, ?4) ON CONFLICT DO UPDATE
        SET up = up + ?3, down = down + 1 - ?3, total_latency_ms = total_latency_ms + ?4";
    run(db, sql, (agent, check.ts - check.ts % PERIOD, check.up, check.latency_ms.unwrap_or_default()))
}

/// The newest first.
pub fn checks(db: &Connection, agent: i64, before: i64, limit: u32) -> Result<Vec<Check>> {
    let sql = "SELECT result FROM checks WHERE agent = ? AND ts < ? ORDER BY ts DESC, rowid DESC LIMIT ?";
    all(db, sql, (agent, before, limit), |row| json(row, "result"))
}

pub fn periods(db: &Connection, agent: i64, now: i64) -> Result<Vec<Period>> {
    let sql = "SELECT start, up, down, total_latency_ms FROM periods WHERE agent = ? AND start > ? AND start <= ?";
    all(db, sql, (agent, now - DAY, now), |row| {
        Ok(Period { start: row.get(0)?, up: row.get(1)?, down: row.get(2)?, total_latency_ms: row.get(3)? })
    })
}

pub fn add_bundle(db: &Connection, agent: i64, ts: i64, bundle: &str) -> Result<i64> {
    run(db, "INSERT INTO bundles (agent, ts, bundle) VALUES (?, ?, ?)", (agent, ts, bundle))?;
    Ok(db.last_insert_rowid())
}

pub fn bundle(db: &Connection, id: i64) -> Result<Option<String>> {
    first(db, "SELECT bundle FROM bundles WHERE id = ?", [id], |row| row.get(0))
}

/// Keeps the bundle that the next check is compared with, and events that await delivery.
pub fn prune(db: &Connection, agent: i64, now: i64, retention: i64, current_bundle: Option<i64>) -> Result<usize> {
    run(db, "DELETE FROM periods WHERE agent = ? AND start <= ?", (agent, now - DAY))?;
    run(db, "DELETE FROM checks WHERE agent = ? AND ts < ?", (agent, now - retention))?;
    run(db, "DELETE FROM events WHERE agent = ? AND ts < ? AND delivery IS NOT 'pending'", (agent, now - retention))?;
    let sql = "DELETE FROM bundles WHERE agent = ?1 AND id IS NOT ?3
        AND (ts < ?2 OR id <= (SELECT id FROM bundles WHERE agent = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?4))";
    run(db, sql, (agent, now - retention, current_bundle, limits::SNAPSHOTS_PER_AGENT as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn history_is_pruned_by_age_and_number_but_keeps_what_is_still_needed() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(include_str!("1.sql")).unwrap();
        db.execute_batch(
            "INSERT INTO agents (url, name, settings) VALUES ('', '', '');
            INSERT INTO checks VALUES (1, 1, ''), (1, 950, '');
            INSERT INTO events (agent, ts, delivery, event) VALUES (1, 1, NULL, ''), (1, 1, 'pending', ''), (1, 950, NULL, '')",
        )
        .unwrap();
        let count = |table: &str| {
            db.query_one(&format!("SELECT count(*) FROM {table}"), (), |row| row.get::<_, u32>(0)).unwrap()
        };
        let (_, current) = (add_bundle(&db, 1, 1, ""), add_bundle(&db, 1, 2, "").ok());
        prune(&db, 1, 1000, 100, current).unwrap();
        assert_eq!(["checks", "events", "bundles"].map(count), [1, 2, 1]);
        (0..300).for_each(|_| _ = add_bundle(&db, 1, 990, ""));
        prune(&db, 1, 1000, 100, None).unwrap();
        assert_eq!(count("bundles") as usize, limits::SNAPSHOTS_PER_AGENT);
    }
}
