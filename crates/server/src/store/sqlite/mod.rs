//! The SQLite file in a data folder, which one process uses at a time.

mod audit;
mod connection;

pub use connection::SqliteConnection;

use super::database::on_a_thread;
use super::fault::{LastFault, Result, StoreError};
use super::sql::Db;
use anyhow::{anyhow, bail};
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use std::fs::{DirBuilder, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::Mutex;

pub const FILE: &str = "a2a-evidence.db";

const MIGRATIONS: [&str; 2] = [include_str!("1.sql"), include_str!("2.sql")];

/// What must fit on the disk before a fault counts as over: more than most checks store.
const BALLAST_BYTES: u32 = 256 * 1024;

pub struct Sqlite {
    db: Arc<Mutex<Connection>>,
    path: PathBuf,
    fault: LastFault,
    _lock: File,
}

impl Sqlite {
    pub fn open(folder: &Path, fault: LastFault) -> anyhow::Result<Self> {
        let mut builder = DirBuilder::new();
        // Webhook URLs are secrets.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => anyhow!("another a2a-evidence is using it"),
            TryLockError::Error(error) => error.into(),
        })?;
        let path = folder.join(FILE);
        // SQLite would take it for a new database, and delete the log beside it.
        if path.metadata().is_ok_and(|found| found.len() == 0) {
            bail!(
                "its {FILE} is empty, so all that it held is gone; restore a backup, or delete the file to start afresh"
            );
        }
        let mut file = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        file.create(true).append(true).open(&path)?;

        let unopened = |error| anyhow!("its {FILE} cannot be opened: {error}");
        let mut db = Connection::open(&path).map_err(unopened)?;
        let format: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(unopened)?;
        if format as usize > MIGRATIONS.len() {
            bail!("a newer release wrote it; upgrade a2a-evidence");
        }
        migrate(&mut db, format).and_then(|()| configure(&db)).map_err(unopened)?;
        Ok(Self { db: Arc::new(Mutex::new(db)), path, fault, _lock: lock })
    }

    pub async fn connect(&self) -> SqliteConnection {
        SqliteConnection { db: self.db.clone().lock_owned().await, fault: self.fault.clone() }
    }

    /// Reads the whole file, and says what is wrong in it.
    pub async fn audit(&self) -> Vec<String> {
        let db = self.connect().await;
        let mut found = audit::unreadable_rows(&db).unwrap_or_default();
        if let Ok(Some(account)) = audit::damaged_page(&db) {
            found.push(format!("SQLite says: {account}"));
            self.fault.note(StoreError::Damaged);
        }
        found
    }

    /// After a fault it writes much, to show that there is room again.
    pub async fn beat(&self, now: i64, had_fault: bool) -> Result<()> {
        // Writes to a file that was deleted go on succeeding.
        if !self.path.metadata().is_ok_and(|found| found.len() > 0) {
            self.fault.note(StoreError::Damaged);
        }
        let db: Box<Db> = Box::new(self.connect().await);
        on_a_thread(move || {
            if had_fault {
                db.run("UPDATE heartbeat SET ballast = randomblob(?1)", &[&BALLAST_BYTES])?;
                db.script("PRAGMA wal_checkpoint(TRUNCATE)")?;
            }
            db.transaction(false, |db| db.run("UPDATE heartbeat SET ts = ?1, ballast = NULL", &[&now]).map(drop))
        })
        .await
    }
}

fn migrate(db: &mut Connection, format: u32) -> rusqlite::Result<()> {
    let transaction = db.transaction()?;
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > format) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    transaction.commit()
}

fn configure(db: &Connection) -> rusqlite::Result<()> {
    // Without `fullfsync`, macOS leaves a commit in the drive's cache.
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON",
    )?;
    db.execute_batch(include_str!("temporary.sql"))?;
    // Only the temporary tables hold these times. A function that is deterministic is called once for a statement.
    let start = Instant::now();
    db.create_scalar_function("now_ms", 0, FunctionFlags::SQLITE_DETERMINISTIC, move |_| {
        Ok(start.elapsed().as_millis() as i64)
    })?;
    db.set_prepared_statement_cache_capacity(96);
    Ok(())
}
