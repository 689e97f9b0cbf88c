//! The store's SQL, run by rusqlite.

use crate::store::fault::{LastFault, Result, StoreError};
use crate::store::sql::{Columns, Connection, Params, Row, Value};
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ErrorCode, ToSql, params_from_iter};
use tokio::sync::OwnedMutexGuard;

pub struct SqliteConnection {
    pub(super) db: OwnedMutexGuard<rusqlite::Connection>,
    pub(super) fault: LastFault,
}

fn bound(params: Params) -> impl rusqlite::Params {
    params_from_iter(params.iter().map(|param| param.value()))
}

impl Connection for SqliteConnection {
    fn run(&self, sql: &str, params: Params) -> Result<usize> {
        let changed = self.db.prepare_cached(sql).and_then(|mut statement| statement.execute(bound(params)));
        changed.map_err(|error| self.fault.note(error))
    }

    fn each(&self, sql: &str, params: Params, read: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
        let noted = |error| self.fault.note(error);
        let mut statement = self.db.prepare_cached(sql).map_err(noted)?;
        let names = Vec::from_iter(statement.column_names().map(str::to_owned));
        let mut rows = statement.query(bound(params)).map_err(noted)?;
        while let Some(row) = rows.next().map_err(noted)? {
            read(&NamedRow { names: &names, row })?;
        }
        Ok(())
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.db.execute_batch(sql).map_err(|error| self.fault.note(error))
    }

    fn begin(&self, is_precious: bool) -> Result<()> {
        self.script(if is_precious { "PRAGMA synchronous = FULL; BEGIN" } else { "PRAGMA synchronous = NORMAL; BEGIN" })
    }

    fn is_shared(&self) -> bool {
        false
    }
}

/// rusqlite would ask SQLite for the names again at each value.
struct NamedRow<'a> {
    names: &'a [String],
    row: &'a rusqlite::Row<'a>,
}

impl Columns for NamedRow<'_> {
    fn value(&self, column: &str) -> Option<Value<'_>> {
        Some(match self.row.get_ref(self.names.iter().position(|name| name == column)?).ok()? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Text(text) => Value::Text(str::from_utf8(text).ok()?.into()),
            ValueRef::Blob(bytes) => Value::Blob(bytes),
            ValueRef::Real(_) => return None,
        })
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => parameter.assign_null(),
            Self::Integer(number) => parameter.assign_int(*number),
            Self::Text(text) => parameter.assign_transient_text(text),
            Self::Blob(bytes) => parameter.assign_transient_blob(bytes),
        }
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
