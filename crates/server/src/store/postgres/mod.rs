//! A PostgreSQL database, which any number of replicas share.

mod connection;
mod copy;
mod hosts;
mod url;

pub use copy::copy_data;
pub use url::DatabaseUrl;

use super::database::on_a_thread;
use super::fault::{LastFault, Result, StoreError};
use super::sql::{Db, Lock};
use anyhow::anyhow;
use connection::{PostgresConnection, with_causes};
use deadpool_postgres::{Hook, HookError, Manager, Pool, PoolError, Runtime};
use hosts::{HOST_TIME, Hosts};

const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];
const FORMAT: i64 = MIGRATIONS.len() as i64;

const CONNECTIONS: usize = 8;

pub struct Postgres {
    pool: Pool,
    fault: LastFault,
}

impl Postgres {
    pub async fn open(url: &DatabaseUrl, fault: LastFault) -> anyhow::Result<Self> {
        let settings = Hook::async_fn(|client, _| {
            Box::pin(async { client.batch_execute(connection::SETTINGS).await.map_err(HookError::Backend) })
        });
        let hosts = Hosts::new(url.configs.clone(), url.tls.clone());
        let pool = Pool::builder(Manager::from_connect(Default::default(), hosts, Default::default()))
            .max_size(CONNECTIONS)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(HOST_TIME * url.configs.len() as u32))
            .wait_timeout(Some(connection::CALL_TIME))
            .post_create(settings);
        let postgres = Self { pool: pool.build()?, fault };
        let refused = |error: StoreError| anyhow!("cannot use the database: {}", url.explain(error.in_full()));
        let db: Box<Db> = Box::new(postgres.connect().await.map_err(refused)?);
        on_a_thread(move || db.transaction(true, migrate)).await.map_err(refused)?;
        Ok(postgres)
    }

    pub async fn connect(&self) -> Result<PostgresConnection> {
        if let Some(StoreError::Newer) = self.fault.get() {
            return Err(StoreError::Newer);
        }
        let client = self.pool.get().await.map_err(|error| {
            self.fault.note(StoreError::Away(match error {
                PoolError::Backend(error) => with_causes(&error),
                PoolError::Timeout(_) => connection::SILENT.to_owned(),
                other => other.to_string(),
            }))
        })?;
        Ok(PostgresConnection::new(client, self.fault.clone()))
    }

    /// Also finds that a newer replica has migrated the database.
    pub async fn beat(&self, now: i64) -> Result<()> {
        let db: Box<Db> = Box::new(self.connect().await?);
        let sql = "UPDATE a2a_evidence_format SET ts = ?1 RETURNING version AS value";
        match on_a_thread(move || db.value::<i64>(sql, &[&now])).await {
            Ok(format) if format > FORMAT => Err(self.fault.note(StoreError::Newer)),
            Err(StoreError::Failed(cause)) => Err(self.fault.note(StoreError::Unwritable(cause))),
            other => other.map(drop),
        }
    }
}

/// Of replicas that start together, the first does the work while the others wait.
fn migrate(db: &Db) -> Result<()> {
    db.lock(Lock::History)?;
    let encoding: String = db.value("SELECT current_setting('server_encoding') AS value", &[])?;
    if !["UTF8", "SQL_ASCII"].contains(&&*encoding) {
        return Err(StoreError::Failed(format!("its encoding is {encoding}; create it with ENCODING 'UTF8'")));
    }
    let sql = "SELECT EXISTS (
        SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'a2a_evidence_format'
    ) AS value";
    let format =
        if db.value(sql, &[])? { db.value("SELECT version AS value FROM a2a_evidence_format", &[])? } else { 0 };
    if format > FORMAT {
        return Err(StoreError::Failed("a newer release wrote it; upgrade a2a-evidence".to_owned()));
    }
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > format) {
        db.script(migration)?;
        db.run("UPDATE a2a_evidence_format SET version = ?1", &[&version])?;
    }
    Ok(())
}
