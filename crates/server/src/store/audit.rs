//! Finds damage at start, when someone is there to read of it.

use super::record::{Agent, Check, Event, State};
use super::sql::json;
use rusqlite::{Connection, Result, Row};

const NAMED_ROWS: usize = 20;

/// A sentence for each of the first rows that cannot be read.
pub fn unreadable_rows(db: &Connection) -> Result<Vec<String>> {
    type IsReadable = fn(&Row) -> bool;
    let tables: [(&str, &str, IsReadable); 4] = [
        ("agents", "'of the agent ' || quote(name) AS owner, settings, state", |row| {
            json::<Agent>(row, "settings").is_ok() && json::<State>(row, "state").is_ok()
        }),
        ("events", "'of agent ' || agent AS owner, event", |row| json::<Event>(row, "event").is_ok()),
        ("checks", "'of agent ' || agent AS owner, result", |row| json::<Check>(row, "result").is_ok()),
        ("reports", "'a published report' AS owner, json_valid(report) AS is_valid", |row| {
            row.get("is_valid") == Ok(true)
        }),
    ];
    let mut found = Vec::new();
    for (table, columns, is_readable) in tables {
        let mut statement = db.prepare(&format!("SELECT rowid, {columns} FROM {table}"))?;
        let mut rows = statement.query(())?;
        while found.len() < NAMED_ROWS
            && let Some(row) = rows.next()?
        {
            if !is_readable(row) {
                let (id, owner) = (row.get::<_, i64>(0)?, row.get::<_, String>("owner").unwrap_or_default());
                found.push(format!("Row {id} of the table `{table}`, {owner}, cannot be read."));
            }
        }
    }
    Ok(found)
}

/// SQLite's account of the first damaged page, if there is one.
pub fn damaged_page(db: &Connection) -> Result<Option<String>> {
    let account: String = db.query_row("PRAGMA quick_check(1)", (), |row| row.get(0))?;
    Ok((account != "ok").then_some(account))
}
