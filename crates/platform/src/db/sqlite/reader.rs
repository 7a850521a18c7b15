//! SQLite's readers, which are opened as they are needed.
//!
//! A query starts on the thread that asks, since most take a few microseconds and a hop to another thread takes ten
//! times that. One that turns out to be long is stopped, and run again off the runtime's threads.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use super::Connection;
use crate::{
    cpu,
    db::{ACQUIRE_TIMEOUT, Arg, Error, Result, conn::Outcome},
    places::{Place, Places},
};

/// Only long queries keep a reader while another task runs, so few are ever open.
const READERS_PER_TENANT: usize = 16;

pub struct Readers {
    pub path: PathBuf,
    places: Places,
    idle: Mutex<Vec<Connection>>,
}

/// Returns its connection to the idle ones when dropped.
pub struct Reader {
    conn: Option<Connection>,
    readers: Arc<Readers>,
    _place: Place,
}

impl Readers {
    pub fn new(path: &Path) -> Arc<Self> {
        Self { path: path.into(), places: Places::new(READERS_PER_TENANT), idle: Mutex::default() }.into()
    }

    /// It counts against the task's budget, so a loop of reads lets other tasks run.
    pub async fn take(self: &Arc<Self>) -> Result<Reader> {
        let place = tokio::time::timeout(ACQUIRE_TIMEOUT, self.places.take()).await;
        let _place = place.map_err(|_| Error::no_connection())?;
        let idle = self.idle.lock().pop();
        let conn = idle.map_or_else(|| Connection::reader(&self.path), Ok)?;
        Ok(Reader { conn: Some(conn), readers: self.clone(), _place })
    }

    pub fn close_idle(&self) {
        self.idle.lock().clear();
    }
}

impl Reader {
    pub fn begin(&mut self) -> Result<()> {
        self.conn.as_mut().ok_or_else(Error::late)?.run("BEGIN")
    }

    pub async fn run(&mut self, statements: &[(&str, &[Arg<'_>])]) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(statements.len());
        for (sql, args) in statements {
            let brief = self.conn.as_mut().ok_or_else(Error::late)?.query_briefly(sql, args)?;
            outcomes.push(match brief {
                Some(outcome) => outcome,
                None => Box::pin(self.run_elsewhere(sql, args)).await?,
            });
        }
        Ok(outcomes)
    }

    async fn run_elsewhere(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<Outcome> {
        let mut conn = self.conn.take().ok_or_else(Error::late)?;
        let (sql, args) = (sql.to_owned(), Vec::from_iter(args.iter().map(Arg::to_static)));
        let (outcome, conn) = cpu::run(move || (conn.query_in_time(&sql, &args), conn)).await;
        self.conn = Some(conn);
        outcome
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(mut conn) = self.conn.take()
            && conn.roll_back().is_ok()
        {
            self.readers.idle.lock().push(conn);
        }
    }
}
