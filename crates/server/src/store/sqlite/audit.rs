//! Finds damage at start, when someone is there to read of it.

use crate::store::record::{Agent, Check, Event, State};
use crate::store::sql::{Db, Result, Row};

const NAMED_ROWS: usize = 20;

/// A sentence for each of the first rows that cannot be read.
pub fn unreadable_rows(db: &Db) -> Result<Vec<String>> {
    type IsReadable = fn(&Row) -> bool;
    let tables: [(&str, &str, IsReadable); 4] = [
        ("agents", "'of the agent ' || quote(name) AS owner, settings, state", |row| {
            row.json::<Agent>("settings").is_ok() && row.json::<State>("state").is_ok()
        }),
        ("events", "'of agent ' || agent AS owner, event", |row| row.json::<Event>("event").is_ok()),
        ("checks", "'of agent ' || agent AS owner, result", |row| row.json::<Check>("result").is_ok()),
        ("reports", "'a published report' AS owner, json_valid(report) AS is_valid", |row| {
            row.get("is_valid").unwrap_or(false)
        }),
    ];
    let mut found = Vec::new();
    for (table, columns, is_readable) in tables {
        db.each(&format!("SELECT rowid AS number, {columns} FROM {table}"), &[], &mut |row| {
            if found.len() < NAMED_ROWS && !is_readable(row) {
                let (id, owner) = (row.get::<i64>("number")?, row.get::<String>("owner").unwrap_or_default());
                found.push(format!("Row {id} of the table `{table}`, {owner}, cannot be read."));
            }
            Ok(())
        })?;
    }
    Ok(found)
}

/// SQLite's account of the first damaged page, if there is one.
pub fn damaged_page(db: &Db) -> Result<Option<String>> {
    let account = db.optional("PRAGMA quick_check(1)", &[], |row| row.get::<String>("quick_check"))?;
    Ok(account.filter(|account| account != "ok"))
}
