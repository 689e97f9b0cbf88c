//! The connection, its file and its transactions.

use super::audit;
use super::sql::{run, transaction};
use crate::lock;
use rusqlite::{Connection, ErrorCode, Result};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use std::fs::{DirBuilder, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::Mutex;

const MIGRATIONS: [M; 2] = [M::up(include_str!("1.sql")), M::up(include_str!("2.sql"))];

/// What must fit on the disk before a fault counts as over: more than most checks store.
const BALLAST_BYTES: u32 = 256 * 1024;

pub struct Database {
    db: Arc<Mutex<Connection>>,
    path: PathBuf,
    /// The last sign that the file cannot be relied on.
    fault: std::sync::Mutex<Option<StoreError>>,
    _lock: File,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Folder(#[from] std::io::Error),
    #[error("its a2a-evidence.db cannot be opened: {0}")]
    Database(rusqlite::Error),
    #[error("another a2a-evidence is using it")]
    InUse,
    #[error(
        "its a2a-evidence.db is empty, so all that it held is gone; restore a backup, or delete the file to start afresh"
    )]
    Emptied,
    #[error("a newer release wrote it; upgrade a2a-evidence")]
    Newer,
    #[error(transparent)]
    Migration(rusqlite_migration::Error),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the disk is full")]
    Full,
    #[error("the database cannot be written ({0})")]
    Unwritable(String),
    #[error("the database file is damaged; stop the service and restore a backup")]
    Damaged,
    /// A fault of one operation.
    #[error("{0}")]
    Failed(String),
}

impl From<rusqlite::Error> for OpenError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            None | Some(ErrorCode::ConstraintViolation | ErrorCode::Unknown) => Self::Failed(error.to_string()),
            Some(_) => Self::Unwritable(error.to_string()),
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
        // SQLite would take it for a new database, and delete the log beside it.
        if path.metadata().is_ok_and(|found| found.len() == 0) {
            return Err(OpenError::Emptied);
        }
        let mut file = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        file.create(true).append(true).open(&path)?;

        let mut db = Connection::open(&path)?;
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
        Ok(Self { db: Arc::new(Mutex::new(db)), path, fault: Default::default(), _lock: lock })
    }

    /// Reads the whole file, and says what is wrong in it.
    pub async fn audit(&self) -> Vec<String> {
        let mut found = self.read(audit::unreadable_rows).await.unwrap_or_default();
        if let Ok(Some(account)) = self.read(audit::damaged_page).await {
            found.push(format!("SQLite says: {account}"));
            self.note(StoreError::Damaged);
        }
        found
    }

    pub fn fault(&self) -> Option<StoreError> {
        lock(&self.fault).clone()
    }

    /// Writes a little, to find a fault. After one it writes much, to show that it is over. Damage never is.
    pub async fn beat(&self, now: i64) {
        // Writes to a file that was deleted go on succeeding.
        if !self.path.metadata().is_ok_and(|found| found.len() > 0) {
            self.note(StoreError::Damaged);
        }
        let had_fault = self.fault().is_some();
        let write = move |db: &Connection| {
            if had_fault {
                run(db, "UPDATE heartbeat SET ballast = randomblob(?)", [BALLAST_BYTES])?;
                db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
            }
            transaction(db, "NORMAL", |db| run(db, "UPDATE heartbeat SET ts = ?, ballast = NULL", [now]))
        };
        if self.read(write).await.is_ok() && had_fault {
            lock(&self.fault).take_if(|fault| !matches!(fault, StoreError::Damaged));
        }
    }

    fn note(&self, error: StoreError) -> StoreError {
        let mut fault = lock(&self.fault);
        if !matches!(error, StoreError::Failed(_)) && !matches!(*fault, Some(StoreError::Damaged)) {
            *fault = Some(error.clone());
        }
        error
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let db = self.db.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&db)).await;
        done.map_err(|error| StoreError::Failed(error.to_string()))?.map_err(|error| self.note(error.into()))
    }

    /// One transaction, on disk when this returns.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.read(|db| transaction(db, "FULL", work)).await
    }

    pub fn read_blocking<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> StoreResult<T> {
        work(&self.db.blocking_lock()).map_err(|error| self.note(error.into()))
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
