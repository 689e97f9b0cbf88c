//! Published reports.

use super::record::{Published, Stored};
use super::sql::{Db, Json, Lock, Result};

pub fn bytes_used(db: &Db) -> Result<i64> {
    db.value("SELECT report_bytes AS value FROM usage", &[])
}

/// Returns whether there was room.
pub fn insert(db: &Db, id: &str, stored: &Stored, capacity: i64) -> Result<bool> {
    let size = stored.size() as i64;
    db.lock(Lock::Reports)?;
    if bytes_used(db)? + size > capacity {
        return Ok(false);
    }
    let sql = "INSERT INTO reports (id, size, report, bundle) VALUES (?1, ?2, ?3, ?4)";
    db.run(sql, &[&id, &size, &stored.report, &stored.bundle])?;
    db.run("INSERT INTO report_notes (report, note) VALUES (?1, ?2)", &[&id, &Json(&stored.note)]).map(|_| true)
}

pub fn get(db: &Db, id: &str) -> Result<Option<Stored>> {
    let sql = "SELECT reports.report, bundle, note FROM reports LEFT JOIN report_notes ON report_notes.report = id
        WHERE id = ?1";
    db.optional(sql, &[&id], |row| {
        Ok(Stored {
            report: row.get("report")?,
            bundle: row.get("bundle")?,
            note: row.json("note").unwrap_or_default(),
        })
    })
}

/// The newest first.
pub fn list(db: &Db, before: i64, limit: u32) -> Result<Vec<Published>> {
    let sql = "SELECT position, id, size, note FROM report_notes JOIN reports ON id = report_notes.report
        WHERE position < ?1 ORDER BY position DESC LIMIT ?2";
    db.all(sql, &[&before, &limit], |row| {
        let (id, note): (String, _) = (row.get("id")?, row.json("note").unwrap_or_default());
        Ok(Published {
            permalink: format!("/r/{id}"),
            id,
            position: row.get("position")?,
            bytes: row.get("size")?,
            note,
        })
    })
}

pub fn delete(db: &Db, id: &str) -> Result<bool> {
    Ok(db.run("DELETE FROM reports WHERE id = ?1", &[&id])? == 1)
}
