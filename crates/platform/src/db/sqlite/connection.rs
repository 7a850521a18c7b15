//! One connection to SQLite. Whatever waits for a lock or for the disk goes through [`Connection::run_blocking`].

use std::{
    collections::HashMap,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use parking_lot::Mutex;
use rusqlite::{
    ErrorCode, OpenFlags,
    config::DbConfig,
    types::{ToSqlOutput, ValueRef},
};

use crate::db::{Arg, OPERATION_TIMEOUT, Result, Row, conn::Outcome};

/// How long to wait for another process, such as an operator's command, to finish its write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// Prepared statements kept by each connection: every query, and every size of multi-row insert.
const STATEMENT_CACHE: usize = 512;
/// How long a query may keep a thread of the runtime.
const BRIEF: Duration = Duration::from_millis(1);
/// Steps of SQLite's virtual machine between two looks at the clock.
const STEPS_PER_CHECK: i32 = 2000;

pub struct Connection(Box<Inner>);

struct Inner {
    /// The mutex is never locked. It lets a future hold a shared reference to its transaction.
    raw: Mutex<rusqlite::Connection>,
    /// By the text that callers give. Every text is a constant of the program, or an insert of a few rows.
    known: HashMap<Box<str>, Known>,
    /// When the query under way is stopped.
    deadline: Arc<Mutex<Option<Instant>>>,
}

struct Known {
    sql: String,
    columns: Arc<[String]>,
}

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
        Self::open(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    pub fn writer(path: &Path) -> Result<Self> {
        let mut writer = Self::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        writer.script(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
             PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384",
        )?;
        writer.set_busy_timeout(Duration::ZERO).map(|()| writer)
    }

    fn open(path: &Path, access: OpenFlags) -> Result<Self> {
        let mut raw = rusqlite::Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        raw.set_prepared_statement_cache_capacity(STATEMENT_CACHE);
        // Otherwise a query with a bound LIMIT would be planned again each time that it runs.
        raw.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        raw.busy_timeout(BUSY_TIMEOUT)?;
        let deadline = Arc::<Mutex<Option<Instant>>>::default();
        let watched = deadline.clone();
        raw.progress_handler(STEPS_PER_CHECK, Some(move || is_past(*watched.lock())))?;
        Ok(Self(Inner { raw: raw.into(), known: HashMap::new(), deadline }.into()))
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
        Ok(self.0.raw.get_mut().busy_timeout(busy_timeout)?)
    }

    /// Does nothing outside a transaction.
    pub fn roll_back(&mut self) -> Result<()> {
        if self.0.raw.get_mut().is_autocommit() { Ok(()) } else { self.run("ROLLBACK") }
    }

    pub fn run(&mut self, sql: &str) -> Result<()> {
        self.query(sql, &[]).map(drop)
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.0.raw.get_mut().execute_batch(sql)?)
    }

    pub(in crate::db) fn query(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<Outcome> {
        Ok(self.query_until(None, sql, args)?)
    }

    /// `None` if the query was stopped for taking long.
    pub(super) fn query_briefly(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<Option<Outcome>> {
        match self.query_until(Some(Instant::now() + BRIEF), sql, args) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => Ok(None),
            outcome => Ok(Some(outcome?)),
        }
    }

    /// Stops the query once nobody can be waiting for it.
    pub(super) fn query_in_time(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<Outcome> {
        Ok(self.query_until(Some(Instant::now() + OPERATION_TIMEOUT), sql, args)?)
    }

    fn query_until(
        &mut self,
        deadline: Option<Instant>,
        sql: &str,
        args: &[Arg<'_>],
    ) -> rusqlite::Result<Outcome> {
        let Inner { raw, known, deadline: watched } = &mut *self.0;
        let raw = raw.get_mut();
        *watched.lock() = deadline;
        let known = match known.get(sql) {
            Some(known) => known,
            None => {
                let translated = translate(sql);
                let columns = raw.prepare_cached(&translated)?.column_names().map(String::from).collect();
                known.entry(sql.into()).or_insert(Known { sql: translated, columns })
            }
        };
        let mut statement = raw.prepare_cached(&known.sql)?;
        for (number, arg) in (1..=statement.parameter_count()).zip(args) {
            statement.raw_bind_parameter(number, ToSqlOutput::Borrowed(borrowed(arg)))?;
        }
        let (mut rows, mut found) = (statement.raw_query(), Vec::new());
        while let Some(row) = rows.next()? {
            // Large values take long in few steps.
            if !found.is_empty() && is_past(deadline) {
                let stopped = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_INTERRUPT);
                return Err(rusqlite::Error::SqliteFailure(stopped, None));
            }
            let mut values = Vec::with_capacity(known.columns.len());
            for column in 0..known.columns.len() {
                values.push(owned(row.get_ref(column)?)?);
            }
            found.push(Row::Sqlite(Values { names: known.columns.clone(), values }));
        }
        Ok(Outcome { rows: found, changed: raw.changes() })
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() > deadline)
}

/// SQLite has no row locks. It numbers `$2` by its first position in the text, but `?2` by its digits.
fn translate(sql: &str) -> String {
    let locks = sql.contains("FOR UPDATE") || sql.contains("FOR KEY SHARE");
    locks.then(|| sql.rsplit_once("FOR ")).flatten().map_or(sql, |(query, _)| query).replace('$', "?")
}

fn borrowed<'a>(arg: &'a Arg<'_>) -> ValueRef<'a> {
    let value = match arg {
        Arg::Int(value) => value.map(ValueRef::Integer),
        Arg::Bool(value) => value.map(|value| ValueRef::Integer(value.into())),
        Arg::Text(value) => value.as_deref().map(ValueRef::from),
        Arg::Bytes(value) => value.as_deref().map(ValueRef::Blob),
    };
    value.unwrap_or(ValueRef::Null)
}

fn owned(value: ValueRef<'_>) -> rusqlite::Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Int(number),
        ValueRef::Blob(bytes) => Value::Bytes(Bytes::copy_from_slice(bytes)),
        other => Value::Text(other.as_str()?.into()),
    })
}
