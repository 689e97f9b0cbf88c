//! Monitored agents, and what was last known of each.

use super::record::{Agent, Monitored, State};
use super::sql::{Json, all, first, json, run};
use rusqlite::{Connection, Result, Row};
use url::Url;

fn read(row: &Row) -> Result<Monitored> {
    Ok(Monitored { id: row.get("id")?, agent: json(row, "settings")?, state: json(row, "state")? })
}

pub fn save(db: &Connection, agent: &Agent) -> Result<(Monitored, bool)> {
    let values = (agent.url.as_str(), &agent.name, Json(agent));
    match first(
        db,
        "UPDATE agents SET settings = ?3 WHERE url = ?1 AND name = ?2 RETURNING *",
        (values.0, values.1, &values.2),
        read,
    )? {
        Some(updated) => {
            let sql = "UPDATE events SET delivery = 'failed' WHERE agent = ? AND delivery = 'pending' AND ?";
            run(db, sql, (updated.id, agent.webhook.is_none())).map(|_| (updated, false))
        }
        None => Ok((
            db.query_one("INSERT INTO agents (url, name, settings) VALUES (?, ?, ?) RETURNING *", values, read)?,
            true,
        )),
    }
}

pub fn list(db: &Connection) -> Result<Vec<Monitored>> {
    all(db, "SELECT * FROM agents ORDER BY id", (), read)
}

pub fn get(db: &Connection, id: i64) -> Result<Option<Monitored>> {
    first(db, "SELECT * FROM agents WHERE id = ?", [id], read)
}

pub fn at(db: &Connection, url: &Url) -> Result<Option<Monitored>> {
    first(db, "SELECT * FROM agents WHERE url = ? ORDER BY state ->> '$.lastCheck.ts' DESC", [url.as_str()], read)
}

pub fn set_state(db: &Connection, id: i64, state: &State) -> Result<usize> {
    run(db, "UPDATE agents SET state = ? WHERE id = ?", (Json(state), id))
}

pub fn delete(db: &Connection, id: i64) -> Result<bool> {
    Ok(run(db, "DELETE FROM agents WHERE id = ?", [id])? == 1)
}
