//! Either database, and the threads on which its work is done.

use super::fault::{LastFault, Result, StoreError};
#[cfg(feature = "postgres")]
use super::postgres::{DatabaseUrl, Postgres};
use super::sql::{Db, Lock};
use super::sqlite::Sqlite;
use anyhow::Context;
use std::path::PathBuf;
use tokio::runtime::Handle;

/// Where the service keeps its data.
pub enum Storage {
    Folder(PathBuf),
    #[cfg(feature = "postgres")]
    Postgres(Box<DatabaseUrl>),
}

pub struct Database {
    backend: Backend,
    pub fault: LastFault,
    /// The one that serves. Large cards are worked on under another, which has no drivers.
    runtime: Handle,
}

enum Backend {
    Sqlite(Sqlite),
    #[cfg(feature = "postgres")]
    Postgres(Postgres),
}

impl Database {
    /// Migrates it, and logs what is damaged.
    pub async fn open(storage: &Storage) -> anyhow::Result<Self> {
        let fault = LastFault::default();
        let backend = match storage {
            Storage::Folder(folder) => {
                let sqlite = Sqlite::open(folder, fault.clone())
                    .with_context(|| format!("cannot use the data folder {}", folder.display()))?;
                sqlite.audit().await.into_iter().for_each(|damage| tracing::error!(kind = "damage", error = damage));
                Backend::Sqlite(sqlite)
            }
            #[cfg(feature = "postgres")]
            Storage::Postgres(url) => Backend::Postgres(Postgres::open(url, fault.clone()).await?),
        };
        Ok(Self { backend, fault, runtime: Handle::current() })
    }

    pub fn is_shared(&self) -> bool {
        !matches!(self.backend, Backend::Sqlite(_))
    }

    /// Writes a little, to find a fault or to show that it is over.
    pub async fn beat(&self, now: i64) {
        let had_fault = self.fault.get().is_some();
        let written = match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.beat(now, had_fault).await,
            #[cfg(feature = "postgres")]
            Backend::Postgres(postgres) => postgres.beat(now).await,
        };
        if written.is_ok() && had_fault {
            self.fault.clear();
        }
    }

    /// Leaves everything in SQLite's one file, and nothing deleted in its log.
    pub async fn settle(&self) {
        if !self.is_shared() {
            let _ = self.query(|db| db.script("PRAGMA wal_checkpoint(TRUNCATE)")).await;
        }
    }

    async fn connect(&self) -> Result<Box<Db>> {
        Ok(match &self.backend {
            Backend::Sqlite(sqlite) => Box::new(sqlite.connect().await),
            #[cfg(feature = "postgres")]
            Backend::Postgres(postgres) => Box::new(postgres.connect().await?),
        })
    }

    /// Each statement stands alone, so a replica that stalls between two holds no lock.
    pub async fn query<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> std::result::Result<T, E> + Send + 'static,
    ) -> std::result::Result<T, E> {
        let db = self.connect().await?;
        on_a_thread(move || work(&*db)).await
    }

    /// One transaction, on disk when this returns.
    pub async fn write<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> std::result::Result<T, E> + Send + 'static,
    ) -> std::result::Result<T, E> {
        self.query(|db| db.transaction(true, work)).await
    }

    /// The same under the lock on the agents' history, which puts events in order.
    pub async fn write_history<T: Send + 'static, E: From<StoreError> + Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> std::result::Result<T, E> + Send + 'static,
    ) -> std::result::Result<T, E> {
        self.write(|db| db.lock(Lock::History).map_err(E::from).and_then(|()| work(db))).await
    }

    /// For a thread that may block.
    pub fn connect_blocking(&self) -> Result<Box<Db>> {
        self.runtime.block_on(self.connect())
    }
}

/// The work goes on to its end even if the caller hangs up.
pub async fn on_a_thread<T: Send + 'static, E: From<StoreError> + Send + 'static>(
    work: impl FnOnce() -> std::result::Result<T, E> + Send + 'static,
) -> std::result::Result<T, E> {
    tokio::task::spawn_blocking(work).await.map_err(|error| StoreError::Failed(error.to_string()))?
}
