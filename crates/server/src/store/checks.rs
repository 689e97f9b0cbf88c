//! An agent's checks, and their totals by half hour.

use super::record::{Check, DAY, PERIOD, Period};
use super::sql::{Db, Json, NO_LIMIT, Result, Row};
use std::collections::HashMap;

/// The latest checks, which are kept one by one.
const UNFOLDED: u32 = 100;
/// An agent's history is tidied at the first check of a period, and after this many more.
const BATCH: u32 = 20;
/// An agent whose result keeps changing loses its oldest rows.
const ROWS: u32 = 400;

const NEWEST_FIRST: &str = "FROM checks WHERE agent = ?1 ORDER BY ts DESC, rowid DESC";

/// Returns whether it is time to tidy.
pub fn add(db: &Db, agent: i64, check: &Check) -> Result<bool> {
    db.run(
        "INSERT INTO checks (agent, ts, result) VALUES (?1, ?2, ?3)",
        &[&agent, &check.ts, &Json(check.abridged())],
    )?;
    let sql = "INSERT INTO periods VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (agent, start) DO UPDATE
        SET up = periods.up + ?3, down = periods.down + ?4, total_latency_ms = periods.total_latency_ms + ?5,
            failed = periods.failed + ?6
        RETURNING up + down AS value";
    let (start, latency) = (check.ts - check.ts % PERIOD, check.latency_ms.unwrap_or_default());
    let so_far: u32 =
        db.value(sql, &[&agent, &start, &check.up, &!check.up, &latency, &(check.up && !check.passes())])?;
    Ok(so_far % BATCH == 1)
}

/// The newest first.
pub fn list(db: &Db, agent: i64, before: i64, limit: u32) -> Result<Vec<Check>> {
    let sql = "SELECT result FROM checks WHERE agent = ?1 AND ts < ?2 ORDER BY ts DESC, rowid DESC LIMIT ?3";
    db.readable(sql, &[&agent, &before, &limit], |row| row.json("result"))
}

fn period(row: &Row) -> Result<Period> {
    let (start, total_latency_ms) = (row.get("start")?, row.get("total_latency_ms")?);
    Ok(Period { start, up: row.get("up")?, down: row.get("down")?, failed: row.get("failed")?, total_latency_ms })
}

pub fn periods(db: &Db, agent: i64, now: i64) -> Result<Vec<Period>> {
    let sql = "SELECT start, up, down, failed, total_latency_ms FROM periods
        WHERE agent = ?1 AND start > ?2 AND start <= ?3 ORDER BY start";
    db.all(sql, &[&agent, &(now - DAY), &now], period)
}

/// Each agent's last day, as one period.
pub fn days(db: &Db, now: i64) -> Result<HashMap<i64, Period>> {
    let sums =
        ["up", "down", "failed", "total_latency_ms"].map(|name| format!("CAST(sum({name}) AS BIGINT) AS {name}"));
    let sql = format!(
        "SELECT agent, min(start) AS start, {} FROM periods WHERE start > ?1 AND start <= ?2 GROUP BY agent",
        sums.join(", ")
    );
    Ok(db.all(&sql, &[&(now - DAY), &now], |row| Ok((row.get("agent")?, period(row)?)))?.into_iter().collect())
}

pub fn prune(db: &Db, agent: i64, now: i64, retention: i64) -> Result<()> {
    db.run("DELETE FROM periods WHERE agent = ?1 AND start <= ?2", &[&agent, &(now - DAY)])?;
    db.run("DELETE FROM checks WHERE agent = ?1 AND ts < ?2", &[&agent, &(now - retention)])?;
    fold(db, agent)
}

/// Rewrites the older checks as runs, the first of which may continue the newest run so far.
fn fold(db: &Db, agent: i64) -> Result<()> {
    let (mut places, mut runs, mut is_done) = (Vec::<[i64; 2]>::new(), Vec::<Check>::new(), false);
    let sql =
        format!("SELECT ts, rowid AS number, is_folded, result {NEWEST_FIRST} LIMIT {NO_LIMIT} OFFSET {UNFOLDED}");
    db.each(&sql, &[&agent], &mut |row| {
        let Some(check) = (!is_done).then(|| row.json::<Check>("result").ok()).flatten() else { return Ok(()) };
        places.push([row.get("ts")?, row.get("number")?]);
        match runs.last_mut() {
            Some(later) if later.has_the_result_of(&check) => later.absorb(&check),
            _ => runs.push(check.abridged()),
        }
        is_done = row.get("is_folded")?;
        Ok(())
    })?;
    let [newest, .., oldest] = &places[..] else { return Ok(()) };
    let sql = "DELETE FROM checks WHERE agent = ?1 AND (ts, rowid) BETWEEN (?2, ?3) AND (?4, ?5)";
    db.run(sql, &[&agent, &oldest[0], &oldest[1], &newest[0], &newest[1]])?;
    for check in runs.iter().take(ROWS as usize).rev() {
        let sql = "INSERT INTO checks (agent, ts, result, is_folded) VALUES (?1, ?2, ?3, TRUE)";
        db.run(sql, &[&agent, &check.ts, &Json(check)])?;
    }
    let excess = format!("SELECT rowid {NEWEST_FIRST} LIMIT {NO_LIMIT} OFFSET {ROWS}");
    db.run(&format!("DELETE FROM checks WHERE agent = ?1 AND rowid IN ({excess})"), &[&agent]).map(drop)
}
