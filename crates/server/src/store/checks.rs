//! An agent's checks, and their totals by half hour.

use super::record::{Check, DAY, PERIOD, Period};
use super::sql::{Json, all, first, json, readable, run};
use rusqlite::{Connection, Result, Row};
use std::collections::HashMap;

/// The latest checks, which are kept one by one.
const UNFOLDED: u32 = 100;
/// Folding waits for this many more, so that most checks are one insert.
const BATCH: u32 = 20;
/// An agent whose result keeps changing loses its oldest rows.
const ROWS: u32 = 400;

const NEWEST_FIRST: &str = "FROM checks WHERE agent = ?1 ORDER BY ts DESC, rowid DESC";

pub fn add(db: &Connection, agent: i64, check: &Check) -> Result<()> {
    run(db, "INSERT INTO checks (agent, ts, result) VALUES (?, ?, ?)", (agent, check.ts, Json(check.abridged())))?;
    let sql = "INSERT INTO periods VALUES (?1, ?2, ?3, 1 - ?3, ?4, ?5) ON CONFLICT DO UPDATE
        SET up = up + ?3, down = down + 1 - ?3, total_latency_ms = total_latency_ms + ?4, failed = failed + ?5";
    let (start, latency) = (check.ts - check.ts % PERIOD, check.latency_ms.unwrap_or_default());
    run(db, sql, (agent, start, check.up, latency, check.up && !check.passes())).map(drop)
}

/// The newest first.
pub fn list(db: &Connection, agent: i64, before: i64, limit: u32) -> Result<Vec<Check>> {
    let sql = "SELECT result FROM checks WHERE agent = ? AND ts < ? ORDER BY ts DESC, rowid DESC LIMIT ?";
    readable(db, sql, (agent, before, limit), |row| json(row, "result"))
}

fn period(row: &Row) -> Result<Period> {
    let (start, total_latency_ms) = (row.get(0)?, row.get(4)?);
    Ok(Period { start, up: row.get(1)?, down: row.get(2)?, failed: row.get(3)?, total_latency_ms })
}

pub fn periods(db: &Connection, agent: i64, now: i64) -> Result<Vec<Period>> {
    let sql =
        "SELECT start, up, down, failed, total_latency_ms FROM periods WHERE agent = ? AND start > ? AND start <= ?";
    all(db, sql, (agent, now - DAY, now), period)
}

/// Each agent's last day, as one period.
pub fn days(db: &Connection, now: i64) -> Result<HashMap<i64, Period>> {
    let sql = "SELECT min(start), sum(up), sum(down), sum(failed), sum(total_latency_ms), agent FROM periods
        WHERE start > ? AND start <= ? GROUP BY agent";
    Ok(all(db, sql, (now - DAY, now), |row| Ok((row.get("agent")?, period(row)?)))?.into_iter().collect())
}

pub fn prune(db: &Connection, agent: i64, now: i64, retention: i64) -> Result<()> {
    run(db, "DELETE FROM periods WHERE agent = ? AND start <= ?", (agent, now - DAY))?;
    run(db, "DELETE FROM checks WHERE agent = ? AND ts < ?", (agent, now - retention))?;
    let sql = format!("SELECT NOT is_folded {NEWEST_FIRST} LIMIT 1 OFFSET ?2");
    if first(db, &sql, (agent, UNFOLDED + BATCH), |row| row.get(0))? == Some(true) {
        fold(db, agent)?;
    }
    Ok(())
}

/// Rewrites the older checks as runs, the first of which may continue the newest run so far.
fn fold(db: &Connection, agent: i64) -> Result<()> {
    let mut older = db.prepare_cached(&format!("SELECT rowid, is_folded, result {NEWEST_FIRST} LIMIT -1 OFFSET ?2"))?;
    let (mut rows, mut replaced, mut runs) = (older.query((agent, UNFOLDED))?, Vec::<i64>::new(), Vec::<Check>::new());
    while let Some(row) = rows.next()? {
        let Ok(check) = json::<Check>(row, "result") else { continue };
        replaced.push(row.get(0)?);
        match runs.last_mut() {
            Some(later) if later.has_the_result_of(&check) => later.absorb(&check),
            _ => runs.push(check.abridged()),
        }
        if row.get("is_folded")? {
            break;
        }
    }
    drop(rows);
    replaced.iter().try_for_each(|row| run(db, "DELETE FROM checks WHERE rowid = ?", [row]).map(drop))?;
    for check in runs.iter().take(ROWS as usize).rev() {
        run(db, "INSERT INTO checks VALUES (?, ?, ?, TRUE)", (agent, check.ts, Json(check)))?;
    }
    let sql = format!("DELETE FROM checks WHERE rowid IN (SELECT rowid {NEWEST_FIRST} LIMIT -1 OFFSET ?2)");
    run(db, &sql, (agent, ROWS)).map(drop)
}
