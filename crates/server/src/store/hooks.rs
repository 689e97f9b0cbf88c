//! The receivers of webhooks.

use super::fault::StoreError;
use super::record::{Agent, Hook, HookState};
use super::sql::{Db, Json, Result, Row};
use serde::de::DeserializeOwned;

const SELECT: &str = "SELECT id, state, url, format,
    EXISTS (SELECT 1 FROM events WHERE hook = hooks.id AND delivery = 'pending') AS has_pending FROM hooks";

fn read(row: &Row) -> Result<Hook> {
    fn parsed<T: DeserializeOwned>(text: String) -> Result<T> {
        serde_json::from_value(text.into()).map_err(|error| StoreError::Failed(error.to_string()))
    }
    Ok(Hook {
        id: row.get("id")?,
        url: parsed(row.get("url")?)?,
        format: parsed(row.get("format")?)?,
        state: row.json("state").unwrap_or_default(),
        has_pending: row.get("has_pending")?,
    })
}

/// The agent's hook, which is added if it is new.
pub fn of(db: &Db, agent: &Agent) -> Result<Option<i64>> {
    let Some(url) = &agent.webhook else { return Ok(None) };
    let (url, format) = (url.as_str(), agent.webhook_format.name());
    match db.value("SELECT id AS value FROM hooks WHERE url = ?1 AND format = ?2", &[&url, &format])? {
        None => db.value("INSERT INTO hooks (url, format) VALUES (?1, ?2) RETURNING id AS value", &[&url, &format]),
        known => Ok(known),
    }
}

pub fn get(db: &Db, id: i64) -> Result<Option<Hook>> {
    Ok(db.readable(&format!("{SELECT} WHERE id = ?1"), &[&id], read)?.pop())
}

pub fn list(db: &Db) -> Result<Vec<Hook>> {
    db.readable(&format!("{SELECT} ORDER BY id"), &[], read)
}

pub fn set_state(db: &Db, id: i64, state: &HookState) -> Result<usize> {
    db.run("UPDATE hooks SET state = ?1 WHERE id = ?2", &[&Json(state), &id])
}

pub fn delete_if_unused(db: &Db, id: Option<i64>) -> Result<()> {
    db.run("DELETE FROM hooks WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM agents WHERE hook = ?1)", &[&id]).map(drop)
}
