//! The event log: named streams of events, numbered without gaps, and stored with the change that caused them.

mod epoch;
mod follow;
mod pages;
mod poll;
mod redact;
#[cfg(test)]
mod tests;
mod write;

use std::{
    any::Any,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
pub use epoch::{epoch, raise_epoch};
pub use follow::{Follower, RETRY};
use liaison_types::Id;
pub use pages::{Order, erase_page, read};
pub use poll::{poll_changes, poll_heads};
pub use redact::redact;
pub use write::StreamWrite;

use crate::{
    args,
    db::{Conn, Result, Tx},
};

/// Where a stream stands.
#[derive(Debug, Clone, Copy)]
pub struct Head {
    /// Event numbers mean nothing outside their epoch: a restore from backup starts a new one.
    pub epoch: i64,
    /// The number of the last event, or 0.
    pub position: i64,
    /// The lease that may write fenced events.
    pub fence: Option<Id>,
}

/// Does nothing if the stream exists.
pub async fn create(tx: &mut Tx, stream: &str) -> Result<()> {
    let now = tx.now();
    let sql = "INSERT INTO stream_heads (stream, position, closed, changed_at) VALUES ($1, 0, FALSE, $2)
               ON CONFLICT DO NOTHING";
    tx.execute(sql, args![stream, now]).await.map(drop)
}

/// Locks a closed stream's head, so that those who clean up after it take turns.
pub async fn lock_closed(tx: &mut Tx, stream: &str) -> Result<()> {
    tx.defer("SELECT 1 FROM stream_heads WHERE stream = $1 AND closed FOR UPDATE", args![stream]).await
}

/// `None` if the stream is closed, or never existed.
pub async fn head(conn: &mut Conn, stream: &str) -> Result<Option<Head>> {
    let sql = "SELECT (SELECT COALESCE(MAX(epoch), 1) FROM restores) AS epoch, position, fence
               FROM stream_heads WHERE stream = $1 AND NOT closed";
    let Some(row) = conn.optional(sql, args![stream]).await? else { return Ok(None) };
    Ok(Some(Head {
        epoch: row.get("epoch")?,
        position: row.get("position")?,
        fence: row.get_optional("fence")?,
    }))
}

/// An event, or a transient payload, as followers get it.
pub struct Entry {
    /// The event's number. For a transient payload, that of the event before it.
    pub number: i64,
    pub logged: bool,
    payload: Bytes,
    view: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Entry {
    pub(crate) fn logged(number: i64, payload: Bytes) -> Arc<Self> {
        Arc::new(Self { number, logged: true, payload, view: OnceLock::new() })
    }

    pub(crate) fn transient(after: i64, payload: Bytes) -> Arc<Self> {
        Arc::new(Self { number: after, logged: false, payload, view: OnceLock::new() })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.payload.len()
    }

    /// The payload as `decode` reads it. The first follower to ask does the work for all of them.
    pub fn view<T: Any + Send + Sync>(&self, decode: impl FnOnce(Bytes) -> T) -> &T {
        let view = self.view.get_or_init(|| Box::new(decode(self.payload.clone())));
        view.downcast_ref().expect("the followers of a stream agree on the type of its view")
    }
}
