//! The SQLite database.
//!
//! It is stored data, and so is the JSON in its columns. A change needs a new migration and a
//! sample in `tests/stored`.

pub mod agents;
pub mod events;
pub mod history;
pub mod record;
pub mod reports;

use super::off_thread;
use super::refusal;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, Params, Result, Row};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{DirBuilder, File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use tokio::sync::Mutex;

const MIGRATIONS: [M; 1] = [M::up(include_str!("1.sql"))];

pub struct Store {
    db: Arc<Mutex<Connection>>,
    _lock: File,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Folder(#[from] std::io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("another a2a-evidence is using it")]
    InUse,
    #[error("a newer release wrote it; upgrade a2a-evidence")]
    Newer,
    #[error(transparent)]
    Migration(rusqlite_migration::Error),
}

impl Store {
    pub fn open(folder: &Path) -> std::result::Result<Self, OpenError> {
        let mut builder = DirBuilder::new();
        // Webhook URLs are secrets.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => OpenError::InUse,
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.join("a2a-evidence.db");
        let mut file = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        file.create(true).append(true).open(&path)?;

        let mut db = Connection::open(path)?;
        Migrations::from_slice(&MIGRATIONS).to_latest(&mut db).map_err(|error| match error {
            rusqlite_migration::Error::MigrationDefinition(MigrationDefinitionError::DatabaseTooFarAhead) => {
                OpenError::Newer
            }
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            error => OpenError::Migration(error),
        })?;
        // Without `fullfsync`, macOS leaves a commit in the drive's cache.
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON",
        )?;
        db.set_prepared_statement_cache_capacity(64);
        Ok(Self { db: Arc::new(Mutex::new(db)), _lock: lock })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> refusal::Result<T> {
        let db = self.db.clone().lock_owned().await;
        Ok(off_thread(move || work(&db)).await??)
    }

    /// One transaction, on disk when this returns.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> refusal::Result<T> {
        self.read(|db| transaction(db, "FULL", work)).await
    }

    pub fn read_blocking<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.db.blocking_lock())
    }

    /// A write that is not precious survives a crash of the service, but perhaps not a power cut.
    pub fn write_blocking<T>(&self, is_precious: bool, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.read_blocking(|db| transaction(db, if is_precious { "FULL" } else { "NORMAL" }, work))
    }

    /// Leaves everything in the one file, and nothing deleted in the log.
    pub async fn checkpoint(&self) {
        let _ = self.read(|db| db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")).await;
    }
}

fn transaction<T>(db: &Connection, synchronous: &str, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    db.pragma_update(None, "synchronous", synchronous)?;
    let transaction = db.unchecked_transaction()?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

fn run(db: &Connection, sql: &str, params: impl Params) -> Result<usize> {
    db.prepare_cached(sql)?.execute(params)
}

fn all<T>(db: &Connection, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}

fn first<T>(db: &Connection, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Option<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.next().transpose()
}

/// A column that holds JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> Result<ToSqlOutput<'_>> {
        Ok(serde_json::to_string(&self.0).expect("stored types are plain data").into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    row.get(column).map(|Json(value)| value)
}
