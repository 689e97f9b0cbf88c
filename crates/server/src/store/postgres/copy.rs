//! Copies a data folder into an empty database, all of it or nothing.

use super::connection::{CALL_TIME, PostgresConnection};
use super::{DatabaseUrl, Postgres};
use crate::store::database::on_a_thread;
use crate::store::fault::{LastFault, Result, StoreError};
use crate::store::schedule;
use crate::store::sql::{Db, Lock};
use crate::store::sqlite::{FILE, Sqlite};
use anyhow::{Context, anyhow, bail};
use std::path::Path;
use std::time::Duration;
use tokio_postgres::binary_copy::BinaryCopyInWriter;

/// Each table with its columns, after those that it refers to.
const TABLES: [(&str, &str); 9] = [
    ("reports", "id, size, report, bundle"),
    ("report_notes", "position, report, note"),
    ("hooks", "id, url, format, state"),
    ("agents", "id, url, name, settings, state, hook"),
    ("listings", "agent, url, name, members"),
    ("checks", "agent, ts, result, is_folded"),
    ("periods", "agent, start, up, down, total_latency_ms, failed"),
    ("bundles", "id, agent, ts, bundle, packed"),
    ("events", "id, agent, ts, bundle, before_bundle, hook, attempts, is_unacknowledged, delivery, last_error, event"),
];

/// At a table's end, PostgreSQL checks the references of all its rows.
const TABLE_TIME: Duration = Duration::from_secs(3600);

/// Returns the number of rows in each table.
pub async fn copy_data(folder: &Path, url: &DatabaseUrl) -> anyhow::Result<Vec<(&'static str, u64)>> {
    let unusable = || format!("cannot use the data folder {}", folder.display());
    if !folder.join(FILE).is_file() {
        return Err(anyhow!("it holds no {FILE}").context(unusable()));
    }
    let damage = LastFault::default();
    let sqlite = Sqlite::open(folder, damage.clone()).with_context(unusable)?;
    sqlite.audit().await;
    if let Some(damage) = damage.get() {
        return Err(anyhow!(damage).context(unusable()));
    }
    let postgres = Postgres::open(url, LastFault::default()).await?;
    let (from, to) = (sqlite.connect().await, postgres.connect().await?);
    match on_a_thread(move || (&to as &Db).transaction(true, |_| copy_all(&from, &to))).await {
        Ok(counts) => Ok(counts),
        Err(error) => bail!("nothing was copied: {}", error.in_full()),
    }
}

fn copy_all(from: &Db, connection: &PostgresConnection) -> Result<Vec<(&'static str, u64)>> {
    let to: &Db = connection;
    [Lock::History, Lock::Reports].into_iter().try_for_each(|lock| to.lock(lock))?;
    if to.value("SELECT EXISTS (SELECT 1 FROM agents) OR EXISTS (SELECT 1 FROM reports) AS value", &[])? {
        return Err(StoreError::Failed("the database already has agents or reports; give an empty one".to_owned()));
    }
    to.script("SET LOCAL statement_timeout = 0; DELETE FROM listings")?;
    let copy = |(table, columns)| Ok((table, copy_table(from, connection, table, columns)?));
    let counts = TABLES.into_iter().map(copy).collect::<Result<_>>()?;
    // Receivers drop an event whose ID they have seen, so not even a deleted row's may come again.
    from.each("SELECT name, seq FROM sqlite_sequence WHERE seq > 0", &[], &mut |row| {
        let table: String = row.get("name")?;
        let key = if table == "report_notes" { "position" } else { "id" };
        to.run("SELECT setval(pg_get_serial_sequence(?1, ?2), ?3)", &[&table, &key, &row.get::<i64>("seq")?]).map(drop)
    })?;
    schedule::enrol_the_rest(to).map(|()| counts)
}

fn copy_table(from: &Db, to: &PostgresConnection, table: &str, columns: &str) -> Result<u64> {
    let select = format!("SELECT {columns} FROM {table}");
    let shape = to.wait(CALL_TIME, to.client().prepare(&select))?;
    let kinds = Vec::from_iter(shape.columns().iter().map(|column| column.type_().clone()));
    let sink = to.wait(CALL_TIME, to.client().copy_in(&format!("COPY {table} ({columns}) FROM STDIN BINARY")))?;
    let mut writer = Box::pin(BinaryCopyInWriter::new(sink, &kinds));
    // Of checks in one second, the later row is the newer.
    let order = if table == "checks" { "ORDER BY rowid" } else { "" };
    from.each(&format!("{select} {order}"), &[], &mut |row| {
        let values: Option<Vec<_>> = shape.columns().iter().map(|column| row.value(column.name())).collect();
        let values = values.ok_or_else(|| StoreError::Failed(format!("a row of the table `{table}` is damaged")))?;
        to.wait(CALL_TIME, writer.as_mut().write_raw(values))
    })?;
    to.wait(TABLE_TIME, writer.as_mut().finish())
}
