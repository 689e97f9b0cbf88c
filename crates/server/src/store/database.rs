//! The connection, its file and its transactions.

use super::sql::transaction;
use rusqlite::{Connection, Result};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use std::fs::{DirBuilder, File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use tokio::sync::Mutex;

const MIGRATIONS: [M; 1] = [M::up(include_str!("1.sql"))];

pub struct Database {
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

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the disk is full")]
    Full,
    #[error("{0}")]
    Failed(String),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => Self::Full,
            _ => Self::Failed(error.to_string()),
        }
    }
}

pub type StoreResult<T> = std::result::Result<T, StoreError>;

impl Database {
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
    ) -> StoreResult<T> {
        let db = self.db.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&db)).await;
        Ok(done.map_err(|error| StoreError::Failed(error.to_string()))??)
    }

    /// One transaction, on disk when this returns.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.read(|db| transaction(db, "FULL", work)).await
    }

    pub fn read_blocking<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> StoreResult<T> {
        Ok(work(&self.db.blocking_lock())?)
    }

    /// A write that is not precious survives a crash of the service, but perhaps not a power cut.
    pub fn write_blocking<T>(&self, is_precious: bool, work: impl FnOnce(&Connection) -> Result<T>) -> StoreResult<T> {
        self.read_blocking(|db| transaction(db, if is_precious { "FULL" } else { "NORMAL" }, work))
    }

    /// Leaves everything in the one file, and nothing deleted in the log.
    pub async fn checkpoint(&self) {
        let _ = self.read(|db| db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")).await;
    }
}
