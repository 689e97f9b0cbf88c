//! The store's SQL, run by tokio-postgres from a thread that may block.

use crate::store::fault::{LastFault, Result, StoreError};
use crate::store::sql::{Columns, Connection, Lock, Params, Row, Value};
use bytes::BytesMut;
use deadpool_postgres::Object;
use std::cell::Cell;
use std::error::Error;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Statement};

pub const CALL_TIME: Duration = Duration::from_secs(15);
pub const SILENT: &str = "the server does not answer";

/// The server gives up just before we would, so that no abandoned statement keeps one of its connections. To compile a
/// query would take longer than any of ours runs. What is acknowledged must be on disk, whatever the server's default.
pub const SETTINGS: &str = "SET statement_timeout = '14s'; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Another replica may hold a lock while it migrates, or takes in a long agents file.
const LOCK_TIME: Duration = Duration::from_secs(120);

/// PostgreSQL ends the transaction of a replica that stalls, so that its locks do not outlast its leases.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'";

/// `a2ae` in ASCII. It sets our locks apart from another program's.
const LOCK_FAMILY: i32 = 0x6132_6165;

pub struct PostgresConnection {
    /// `None` only while it is dropped.
    client: Option<Object>,
    is_broken: Cell<bool>,
    fault: LastFault,
    runtime: Handle,
}

type Outcome<T> = std::result::Result<T, tokio_postgres::Error>;

impl PostgresConnection {
    pub fn new(client: Object, fault: LastFault) -> Self {
        Self { client: Some(client), is_broken: Cell::new(false), fault, runtime: Handle::current() }
    }

    pub fn client(&self) -> &Object {
        self.client.as_ref().expect("it has not been dropped")
    }

    pub fn wait<T>(&self, time: Duration, call: impl Future<Output = Outcome<T>>) -> Result<T> {
        if self.is_broken.get() {
            return Err(StoreError::Away(SILENT.to_owned()));
        }
        let error = match self.runtime.block_on(async { timeout(time, call).await }) {
            Ok(Ok(done)) => return Ok(done),
            Ok(Err(error)) => error.into(),
            Err(_) => StoreError::Away(SILENT.to_owned()),
        };
        // A new connection may find the primary, where this one has a standby.
        self.is_broken.set(!matches!(error, StoreError::Failed(_)));
        Err(self.fault.note(error))
    }

    fn call<T>(
        &self,
        sql: &str,
        params: Params,
        call: impl AsyncFnOnce(&Client, &Statement, &[&(dyn ToSql + Sync)]) -> Outcome<T>,
    ) -> Result<T> {
        let values = Vec::from_iter(params.iter().map(|param| param.value()));
        let values = Vec::from_iter(values.iter().map(|value| value as &(dyn ToSql + Sync)));
        self.wait(CALL_TIME, async {
            call(self.client(), &self.client().prepare_cached(&sql.replace('?', "$")).await?, &values).await
        })
    }
}

impl Drop for PostgresConnection {
    fn drop(&mut self) {
        drop(self.client.take_if(|_| self.is_broken.get()).map(Object::take));
    }
}

impl Connection for PostgresConnection {
    fn run(&self, sql: &str, params: Params) -> Result<usize> {
        self.call(sql, params, async |client, statement, values| Ok(client.execute(statement, values).await? as usize))
    }

    fn each(&self, sql: &str, params: Params, read: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
        let rows = self.call(sql, params, async |client, statement, values| client.query(statement, values).await)?;
        rows.iter().try_for_each(|row| read(row))
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.wait(CALL_TIME, self.client().batch_execute(sql))
    }

    fn begin(&self, is_precious: bool) -> Result<()> {
        self.script(&if is_precious {
            BEGIN.to_owned()
        } else {
            format!("{BEGIN}; SET LOCAL synchronous_commit = off")
        })
    }

    fn is_shared(&self) -> bool {
        true
    }

    /// Services in other schemas have their own.
    fn lock(&self, lock: Lock) -> Result<()> {
        let sql = format!(
            "SET LOCAL statement_timeout = '119s'; SELECT pg_advisory_xact_lock({}, hashtext(current_schema()));
            SET LOCAL statement_timeout = '14s'",
            LOCK_FAMILY + lock as i32
        );
        self.wait(LOCK_TIME, self.client().batch_execute(&sql))
    }
}

impl Columns for tokio_postgres::Row {
    fn value(&self, column: &str) -> Option<Value<'_>> {
        self.try_get(column).ok()
    }
}

type Converted<T> = std::result::Result<T, Box<dyn Error + Sync + Send>>;

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(match *kind {
            Type::BOOL => Self::Integer(bool::from_sql(kind, raw)?.into()),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::BYTEA => Self::Blob(raw),
            _ => Self::Text(str::from_utf8(raw)?.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        [Type::BOOL, Type::INT4, Type::INT8, Type::BYTEA, Type::TEXT].contains(kind)
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) if *kind == Type::BOOL => (*number != 0).to_sql(kind, out),
            Self::Integer(number) if *kind == Type::INT4 => i32::try_from(*number)?.to_sql(kind, out),
            Self::Integer(number) => number.to_sql_checked(kind, out),
            // PostgreSQL's text cannot hold it. In JSON it is escaped.
            Self::Text(text) if text.contains('\0') => text.replace('\0', "\u{fffd}").to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Blob(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let text = with_causes(&error);
        match error.code().map(|code| code.code()) {
            Some("53100") => Self::Full,
            // It is read-only, or a statement has timed out.
            Some("25006" | "57014") => Self::Unwritable(text),
            // Faults of the connection, of the transaction's state, of resources, of the server's running and of its disk.
            Some(code) if ["08", "25", "53", "57", "58"].contains(&&code[..2]) => Self::Away(text),
            Some(_) => Self::Failed(text),
            None => Self::Away(text),
        }
    }
}

/// Without a server's details, which quote rows.
pub fn with_causes(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
