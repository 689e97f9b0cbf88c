//! Monitored agents, and what was last known of each.

use super::record::{Agent, Monitored, Obstacle, State};
use super::sql::{Db, Json, Result, Row};
use super::{events, hooks};
use url::Url;

const SELECT: &str = "SELECT id, url, name, settings, state, hook, obstacle, is_lost,
    (SELECT count(*) FROM events WHERE events.agent = agents.id AND is_unacknowledged) AS unacknowledged,
    EXISTS (SELECT 1 FROM listings WHERE listings.agent = agents.id) AS is_listed
    FROM agents LEFT JOIN schedule ON schedule.agent = id";

/// A row that cannot be read stays in the list, so that it can be seen, and mended or removed.
fn read(row: &Row) -> Result<Monitored> {
    let (agent, state) = (row.json::<Agent>("settings").ok(), row.json::<State>("state").ok());
    let is_damaged = agent.is_none() || state.is_none();
    let agent = match agent {
        Some(agent) => agent,
        None => Agent::stand_in(&row.get::<String>("url").unwrap_or_default(), row.get("name").unwrap_or_default()),
    };
    let obstacle = if row.get::<Option<bool>>("is_lost")? == Some(true) { Obstacle::Lost } else { Obstacle::Unchecked };
    Ok(Monitored {
        id: row.get("id")?,
        hook: row.get("hook")?,
        unacknowledged: row.get("unacknowledged")?,
        is_listed: row.get("is_listed")?,
        obstacle: row.get::<Option<String>>("obstacle")?.map(obstacle),
        state: state.unwrap_or_default(),
        is_damaged,
        agent,
    })
}

/// Returns its ID.
pub fn insert(db: &Db, agent: &Agent) -> Result<i64> {
    let sql = "INSERT INTO agents (url, name, settings, hook) VALUES (?1, ?2, ?3, ?4) RETURNING id AS value";
    db.value(sql, &[&agent.url.as_str(), &agent.name, &Json(agent), &hooks::of(db, agent)?])
}

/// Its waiting alerts follow it to a new webhook.
pub fn update(db: &Db, old: &Monitored, agent: &Agent) -> Result<()> {
    let hook = hooks::of(db, agent)?;
    let sql = "UPDATE agents SET url = ?1, name = ?2, settings = ?3, hook = ?4 WHERE id = ?5";
    db.run(sql, &[&agent.url.as_str(), &agent.name, &Json(agent), &hook, &old.id])?;
    if old.is_damaged {
        set_state(db, old.id, &old.state)?;
    }
    if hook != old.hook {
        events::redirect(db, old.id, hook)?;
        hooks::delete_if_unused(db, old.hook)?;
    }
    Ok(())
}

pub fn list(db: &Db) -> Result<Vec<Monitored>> {
    db.all(&format!("{SELECT} ORDER BY id"), &[], read)
}

pub fn unscheduled(db: &Db) -> Result<Vec<Monitored>> {
    db.all(&format!("{SELECT} WHERE schedule.agent IS NULL ORDER BY id"), &[], read)
}

pub fn get(db: &Db, id: i64) -> Result<Option<Monitored>> {
    db.optional(&format!("{SELECT} WHERE id = ?1"), &[&id], read)
}

pub fn at(db: &Db, url: &Url) -> Result<Vec<Monitored>> {
    db.all(&format!("{SELECT} WHERE url = ?1"), &[&url.as_str()], read)
}

pub fn named(db: &Db, url: &Url, name: &str) -> Result<Option<Monitored>> {
    db.optional(&format!("{SELECT} WHERE url = ?1 AND name = ?2"), &[&url.as_str(), &name], read)
}

pub fn set_state(db: &Db, id: i64, state: &State) -> Result<usize> {
    db.run("UPDATE agents SET state = ?1 WHERE id = ?2", &[&Json(state), &id])
}

pub fn delete(db: &Db, old: &Monitored) -> Result<()> {
    db.run("DELETE FROM agents WHERE id = ?1", &[&old.id])?;
    hooks::delete_if_unused(db, old.hook)
}
