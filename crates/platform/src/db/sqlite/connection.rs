//! One connection to SQLite.
//!
//! A query runs on the thread that asks, since it takes a few microseconds and a hop to another thread takes
//! ten times that. Whatever waits for a lock or for the disk goes through [`Connection::run_blocking`].

use std::{path::Path, sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use rusqlite::{
    CachedStatement, OpenFlags,
    config::DbConfig,
    types::{ToSqlOutput, ValueRef},
};

use crate::db::{Arg, Error, Result, Row, STATEMENT_CACHE};

/// How long to wait for another process, such as an operator's command, to finish its write.
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// The mutex is never locked. It lets a future hold a shared reference to its transaction.
pub struct Connection(Box<Mutex<rusqlite::Connection>>);

pub struct Values {
    names: Arc<[String]>,
    values: Vec<Value>,
}

pub enum Value {
    Null,
    Int(i64),
    Text(String),
    Bytes(Bytes),
}

impl Values {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(self.names.iter().position(|column| column == name)?)
    }
}

impl Connection {
    pub fn reader(path: &Path) -> Result<Self> {
        Self::open(path, OpenFlags::SQLITE_OPEN_READ_ONLY, BUSY_TIMEOUT)
    }

    pub fn writer(path: &Path) -> Result<Self> {
        let mut writer = Self::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE, Duration::ZERO)?;
        let settings = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;
                        PRAGMA temp_store = MEMORY";
        writer.0.get_mut().execute_batch(settings)?;
        Ok(writer)
    }

    fn open(path: &Path, access: OpenFlags, busy_timeout: Duration) -> Result<Self> {
        let raw = rusqlite::Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        raw.set_prepared_statement_cache_capacity(STATEMENT_CACHE);
        // Otherwise a query with a bound LIMIT would be planned again each time that it runs.
        raw.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        raw.busy_timeout(busy_timeout)?;
        Ok(Self(Box::new(raw.into())))
    }

    /// Runs `work` on the blocking pool, with the busy timeout turned on.
    pub async fn run_blocking(mut self, work: fn(&mut Self) -> Result<()>) -> Option<(Self, Result<()>)> {
        let blocking = move || {
            let outcome = self.set_busy_timeout(BUSY_TIMEOUT).and_then(|()| work(&mut self));
            let outcome = self.set_busy_timeout(Duration::ZERO).and(outcome);
            (self, outcome)
        };
        tokio::task::spawn_blocking(blocking).await.ok()
    }

    fn set_busy_timeout(&mut self, busy_timeout: Duration) -> Result<()> {
        Ok(self.0.get_mut().busy_timeout(busy_timeout)?)
    }

    /// Does nothing outside a transaction.
    pub fn roll_back(&mut self) -> Result<()> {
        if self.0.get_mut().is_autocommit() { Ok(()) } else { self.run("ROLLBACK") }
    }

    pub fn run(&mut self, sql: &str) -> Result<()> {
        self.execute(sql, &[]).map(drop)
    }

    pub fn execute(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<u64> {
        let mut statement = self.bound(sql, args)?;
        let mut rows = statement.raw_query();
        while rows.next()?.is_some() {}
        drop(rows);
        drop(statement);
        Ok(self.0.get_mut().changes())
    }

    pub fn all(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<Vec<Row>> {
        let mut statement = self.bound(sql, args)?;
        let names: Arc<[String]> = statement.column_names().map(String::from).collect();
        let (mut rows, mut found) = (statement.raw_query(), Vec::new());
        while let Some(row) = rows.next()? {
            let mut values = Vec::with_capacity(names.len());
            for column in 0..names.len() {
                values.push(owned(row.get_ref(column)?)?);
            }
            found.push(Row::Sqlite(Values { names: names.clone(), values }));
        }
        Ok(found)
    }

    fn bound(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<CachedStatement<'_>> {
        // SQLite numbers `$2` by its first position in the text, but `?2` by its digits.
        let mut statement = self.0.get_mut().prepare_cached(&sql.replace('$', "?"))?;
        for (number, arg) in (1..=statement.parameter_count()).zip(args) {
            let value = match arg {
                Arg::Int(value) => value.map(ValueRef::Integer),
                Arg::Bool(value) => value.map(|value| ValueRef::Integer(value.into())),
                Arg::Text(value) => value.as_deref().map(ValueRef::from),
                Arg::Bytes(value) => value.map(ValueRef::Blob),
            };
            statement.raw_bind_parameter(number, ToSqlOutput::Borrowed(value.unwrap_or(ValueRef::Null)))?;
        }
        Ok(statement)
    }
}

fn owned(value: ValueRef<'_>) -> Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Int(number),
        ValueRef::Blob(bytes) => Value::Bytes(Bytes::copy_from_slice(bytes)),
        other => Value::Text(other.as_str().map_err(|error| Error::Internal(error.to_string()))?.into()),
    })
}
