//! Monitored agents, and what was last known of each.

use super::record::{Agent, Monitored, State};
use super::sql::{Json, all, first, json, run};
use super::{events, hooks};
use rusqlite::{Connection, Result, Row};
use url::Url;

const SELECT: &str = "SELECT *,
    (SELECT count(*) FROM events WHERE agent = agents.id AND is_unacknowledged) AS unacknowledged,
    EXISTS (SELECT 1 FROM listings WHERE agent = agents.id) AS is_listed FROM agents";

/// A row that cannot be read stays in the list, so that it can be seen, and mended or removed.
fn read(row: &Row) -> Result<Monitored> {
    let (agent, state) = (json::<Agent>(row, "settings").ok(), json::<State>(row, "state").ok());
    let is_damaged = agent.is_none() || state.is_none();
    let agent = match agent {
        Some(agent) => agent,
        None => Agent::stand_in(&row.get::<_, String>("url").unwrap_or_default(), row.get("name").unwrap_or_default()),
    };
    Ok(Monitored {
        id: row.get("id")?,
        hook: row.get("hook")?,
        unacknowledged: row.get("unacknowledged")?,
        is_listed: row.get("is_listed")?,
        state: state.unwrap_or_default(),
        is_damaged,
        agent,
    })
}

/// Returns its ID.
pub fn insert(db: &Connection, agent: &Agent) -> Result<i64> {
    let sql = "INSERT INTO agents (url, name, settings, hook) VALUES (?, ?, ?, ?)";
    run(db, sql, (agent.url.as_str(), &agent.name, Json(agent), hooks::of(db, agent)?))?;
    Ok(db.last_insert_rowid())
}

/// Its waiting alerts follow it to a new webhook.
pub fn update(db: &Connection, old: &Monitored, agent: &Agent) -> Result<()> {
    let hook = hooks::of(db, agent)?;
    let sql = "UPDATE agents SET url = ?, name = ?, settings = ?, hook = ? WHERE id = ?";
    run(db, sql, (agent.url.as_str(), &agent.name, Json(agent), hook, old.id))?;
    if old.is_damaged {
        set_state(db, old.id, &old.state)?;
    }
    if hook != old.hook {
        events::redirect(db, old.id, hook)?;
        hooks::delete_if_unused(db, old.hook)?;
    }
    Ok(())
}

pub fn list(db: &Connection) -> Result<Vec<Monitored>> {
    all(db, &format!("{SELECT} ORDER BY id"), (), read)
}

pub fn get(db: &Connection, id: i64) -> Result<Option<Monitored>> {
    first(db, &format!("{SELECT} WHERE id = ?"), [id], read)
}

pub fn at(db: &Connection, url: &Url) -> Result<Vec<Monitored>> {
    all(db, &format!("{SELECT} WHERE url = ?"), [url.as_str()], read)
}

pub fn named(db: &Connection, url: &Url, name: &str) -> Result<Option<Monitored>> {
    first(db, &format!("{SELECT} WHERE url = ? AND name = ?"), (url.as_str(), name), read)
}

pub fn set_state(db: &Connection, id: i64, state: &State) -> Result<usize> {
    run(db, "UPDATE agents SET state = ? WHERE id = ?", (Json(state), id))
}

pub fn delete(db: &Connection, old: &Monitored) -> Result<()> {
    run(db, "DELETE FROM agents WHERE id = ?", [old.id])?;
    hooks::delete_if_unused(db, old.hook)
}
