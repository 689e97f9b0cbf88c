//! Published reports.

use super::record::Stored;
use super::sql::{first, run};
use rusqlite::{Connection, Result};

pub fn bytes_used(db: &Connection) -> Result<i64> {
    Ok(first(db, "SELECT report_bytes FROM usage", (), |row| row.get(0))?.unwrap_or_default())
}

/// Returns whether there was room.
pub fn insert(db: &Connection, id: &str, stored: &Stored, capacity: i64) -> Result<bool> {
    let size = stored.size() as i64;
    let sql = "INSERT INTO reports (id, size, report, bundle) VALUES (?, ?, ?, ?)";
    Ok(bytes_used(db)? + size <= capacity && run(db, sql, (id, size, &stored.report, &stored.bundle))? == 1)
}

pub fn get(db: &Connection, id: &str) -> Result<Option<Stored>> {
    first(db, "SELECT report, bundle FROM reports WHERE id = ?", [id], |row| {
        Ok(Stored { report: row.get(0)?, bundle: row.get(1)? })
    })
}

pub fn delete(db: &Connection, id: &str) -> Result<bool> {
    Ok(run(db, "DELETE FROM reports WHERE id = ?", [id])? == 1)
}
