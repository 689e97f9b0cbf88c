//! Published reports.

use super::record::{Published, Stored};
use super::sql::{Json, all, first, json, run};
use rusqlite::{Connection, Result};

pub fn bytes_used(db: &Connection) -> Result<i64> {
    Ok(first(db, "SELECT report_bytes FROM usage", (), |row| row.get(0))?.unwrap_or_default())
}

/// Returns whether there was room.
pub fn insert(db: &Connection, id: &str, stored: &Stored, capacity: i64) -> Result<bool> {
    let size = stored.size() as i64;
    if bytes_used(db)? + size > capacity {
        return Ok(false);
    }
    let sql = "INSERT INTO reports (id, size, report, bundle) VALUES (?, ?, ?, ?)";
    run(db, sql, (id, size, &stored.report, &stored.bundle))?;
    run(db, "INSERT INTO report_notes (report, note) VALUES (?, ?)", (id, Json(&stored.note))).map(|_| true)
}

pub fn get(db: &Connection, id: &str) -> Result<Option<Stored>> {
    let sql = "SELECT reports.report, bundle, note FROM reports LEFT JOIN report_notes ON report_notes.report = id WHERE id = ?";
    first(db, sql, [id], |row| {
        Ok(Stored { report: row.get(0)?, bundle: row.get(1)?, note: json(row, "note").unwrap_or_default() })
    })
}

/// The newest first.
pub fn list(db: &Connection, before: i64, limit: u32) -> Result<Vec<Published>> {
    let sql = "SELECT position, id, size, note FROM report_notes JOIN reports ON id = report_notes.report
        WHERE position < ? ORDER BY position DESC LIMIT ?";
    all(db, sql, (before, limit), |row| {
        let (id, note): (String, _) = (row.get("id")?, json(row, "note").unwrap_or_default());
        Ok(Published {
            permalink: format!("/r/{id}"),
            id,
            position: row.get("position")?,
            bytes: row.get("size")?,
            note,
        })
    })
}

pub fn delete(db: &Connection, id: &str) -> Result<bool> {
    Ok(run(db, "DELETE FROM reports WHERE id = ?", [id])? == 1)
}
