//! What the agents file said at the last start, by which an edit can be told from a change to the file.

use super::record::Members;
use super::sql::{Json, json, readable, run};
use rusqlite::{Connection, Result};

pub struct Listing {
    /// `None` once the operator has removed it.
    pub agent: Option<i64>,
    pub url: String,
    pub name: String,
    pub members: Members,
}

pub fn list(db: &Connection) -> Result<Vec<Listing>> {
    readable(db, "SELECT * FROM listings", (), |row| {
        let members = json(row, "members")?;
        Ok(Listing { agent: row.get("agent")?, url: row.get("url")?, name: row.get("name")?, members })
    })
}

pub fn clear(db: &Connection) -> Result<usize> {
    run(db, "DELETE FROM listings", ())
}

pub fn add(db: &Connection, Listing { agent, url, name, members }: &Listing) -> Result<usize> {
    run(db, "INSERT INTO listings VALUES (?, ?, ?, ?)", (agent, url, name, Json(members)))
}
