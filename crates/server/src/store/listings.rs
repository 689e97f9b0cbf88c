//! What the agents file said at the last start, by which an edit can be told from a change to the file.

use super::record::Members;
use super::sql::{Db, Json, Result};

#[derive(Clone, PartialEq)]
pub struct Listing {
    /// `None` once the operator has removed it.
    pub agent: Option<i64>,
    pub url: String,
    pub name: String,
    pub members: Members,
}

pub fn list(db: &Db) -> Result<Vec<Listing>> {
    db.readable("SELECT agent, url, name, members FROM listings ORDER BY rowid", &[], |row| {
        let members = row.json("members")?;
        Ok(Listing { agent: row.get("agent")?, url: row.get("url")?, name: row.get("name")?, members })
    })
}

pub fn replace(db: &Db, all: &[Listing]) -> Result<()> {
    db.run("DELETE FROM listings", &[])?;
    all.iter().try_for_each(|Listing { agent, url, name, members }| {
        db.run("INSERT INTO listings VALUES (?1, ?2, ?3, ?4)", &[agent, url, name, &Json(members)]).map(drop)
    })
}
