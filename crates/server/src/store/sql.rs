//! What SQL is run through, whichever database is behind it. Parameters are written `?1`, `?2` and so on.

pub use super::fault::Result;

use super::fault::StoreError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;

/// For `LIMIT`, which SQLite demands before `OFFSET`.
pub const NO_LIMIT: i64 = i64::MAX;

pub type Params<'a> = &'a [&'a dyn Param];
pub type Db = dyn Connection;

pub trait Connection: Send {
    /// Returns how many rows it changed.
    fn run(&self, sql: &str, params: Params) -> Result<usize>;

    fn each(&self, sql: &str, params: Params, read: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()>;

    /// Several statements, without parameters.
    fn script(&self, sql: &str) -> Result<()>;

    /// A transaction that is not precious survives a crash of the service, but perhaps not a power cut.
    fn begin(&self, is_precious: bool) -> Result<()>;

    /// Whether other connections write at the same time.
    fn is_shared(&self) -> bool;

    /// Held until the transaction ends.
    fn lock(&self, _lock: Lock) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub enum Lock {
    /// For changes to agents' settings and to events, before any row is locked. So events commit in the order of their IDs.
    History = 1,
    Reports,
    Admissions,
}

impl Db {
    pub fn all<T>(&self, sql: &str, params: Params, mut read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, &mut |row| read(row).map(|one| all.push(one)))?;
        Ok(all)
    }

    /// The same without the rows that cannot be read.
    pub fn readable<T>(&self, sql: &str, params: Params, read: fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        Ok(self.all(sql, params, |row| Ok(read(row).ok()))?.into_iter().flatten().collect())
    }

    /// For a query that gives at most one row.
    pub fn optional<T>(&self, sql: &str, params: Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// The column `value` of the only row.
    pub fn value<T: Column>(&self, sql: &str, params: Params) -> Result<T> {
        let value = self.optional(sql, params, |row| row.get("value"))?;
        value.or_else(|| T::from_value(Value::Null)).ok_or_else(|| StoreError::Failed("a row is missing".to_owned()))
    }

    pub fn transaction<T, E: From<StoreError>>(
        &self,
        is_precious: bool,
        work: impl FnOnce(&Db) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.begin(is_precious)?;
        let mut open = RollBack(Some(self));
        let result = work(self)?;
        self.script("COMMIT")?;
        open.0 = None;
        Ok(result)
    }
}

struct RollBack<'a>(Option<&'a Db>);

impl Drop for RollBack<'_> {
    fn drop(&mut self) {
        self.0.into_iter().for_each(|db| _ = db.script("ROLLBACK"));
    }
}

/// A flag is an integer.
#[derive(Debug)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
    Blob(&'a [u8]),
}

pub type Row<'a> = dyn Columns + 'a;

pub trait Columns {
    /// `None` when there is no such column, or it holds something else.
    fn value(&self, column: &str) -> Option<Value<'_>>;
}

impl Row<'_> {
    pub fn get<T: Column>(&self, column: &str) -> Result<T> {
        let value = self.value(column).and_then(T::from_value);
        value.ok_or_else(|| StoreError::Failed(format!("a value in the column `{column}` cannot be read")))
    }

    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.get(column).map(|Json(value)| value)
    }
}

/// A column that holds JSON.
pub struct Json<T>(pub T);

pub trait Param {
    fn value(&self) -> Value<'_>;
}

macro_rules! params {
    ($($kind:ty: $own:ident => $value:expr,)*) => {$(
        impl Param for $kind {
            fn value(&self) -> Value<'_> {
                let $own = self;
                $value
            }
        }
    )*};
}

params! {
    i64: number => Value::Integer(*number),
    u32: number => Value::Integer((*number).into()),
    bool: flag => Value::Integer((*flag).into()),
    &str: text => Value::Text(Cow::Borrowed(text)),
    String: text => Value::Text(text.into()),
    Vec<u8>: bytes => Value::Blob(bytes),
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

impl<T: Serialize> Param for Json<T> {
    fn value(&self) -> Value<'_> {
        Value::Text(serde_json::to_string(&self.0).expect("stored types are plain data").into())
    }
}

pub trait Column: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! columns {
    ($($kind:ty: $pattern:pat => $read:expr,)*) => {$(
        impl Column for $kind {
            fn from_value(value: Value) -> Option<Self> {
                if let $pattern = value { $read } else { None }
            }
        }
    )*};
}

columns! {
    i64: Value::Integer(number) => Some(number),
    u32: Value::Integer(number) => number.try_into().ok(),
    bool: Value::Integer(number) => Some(number != 0),
    String: Value::Text(text) => Some(text.into_owned()),
}

impl<T: Column> Column for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: DeserializeOwned> Column for Json<T> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { serde_json::from_str(&text).ok().map(Self) } else { None }
    }
}
