//! The receivers of webhooks.

use super::record::{Agent, Hook, HookState};
use super::sql::{Json, first, json, readable, run};
use rusqlite::{Connection, Result, Row};

const SELECT: &str = "SELECT id, state, json_quote(url) AS url, json_quote(format) AS format FROM hooks";

fn read(row: &Row) -> Result<Hook> {
    let state = json(row, "state").unwrap_or_default();
    Ok(Hook { id: row.get("id")?, url: json(row, "url")?, format: json(row, "format")?, state })
}

/// The agent's hook, which is added if it is new.
pub fn of(db: &Connection, agent: &Agent) -> Result<Option<i64>> {
    let Some(url) = &agent.webhook else { return Ok(None) };
    let sql = "INSERT INTO hooks (url, format) VALUES (?, ?) ON CONFLICT DO UPDATE SET url = url RETURNING id";
    first(db, sql, (url.as_str(), agent.webhook_format.name()), |row| row.get(0))
}

pub fn get(db: &Connection, id: i64) -> Result<Option<Hook>> {
    Ok(readable(db, &format!("{SELECT} WHERE id = ?"), [id], read)?.pop())
}

pub fn list(db: &Connection) -> Result<Vec<Hook>> {
    readable(db, SELECT, (), read)
}

pub fn set_state(db: &Connection, id: i64, state: &HookState) -> Result<usize> {
    run(db, "UPDATE hooks SET state = ? WHERE id = ?", (Json(state), id))
}

pub fn delete_if_unused(db: &Connection, id: Option<i64>) -> Result<()> {
    run(db, "DELETE FROM hooks WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM agents WHERE hook = ?1)", [id]).map(drop)
}
