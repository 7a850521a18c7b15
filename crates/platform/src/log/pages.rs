//! Reads and deletes a stream's events in pages that are bounded in bytes. The sizes are read first.

use std::{ops::Range, sync::Arc};

use super::Entry;
use crate::{
    args,
    db::{Arg, Conn, Result, Tx},
    jobs::Backlog,
};

/// Events in one page.
pub(super) const PAGE_EVENTS: usize = 128;
const ERASED_EVENTS: i64 = 500;
const ERASED_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// The events of `$1` from the number `$2` on. Of a closed stream only the last counts, though the others may
/// not be erased yet.
macro_rules! readable {
    () => {
        " FROM stream_events WHERE stream = $1 AND number >= COALESCE(
            (SELECT position FROM stream_heads h WHERE h.stream = $1 AND closed AND position > $2), $2)"
    };
}

/// Up to `limit` events with numbers in `range`, whatever their sizes.
pub async fn read(
    conn: &mut Conn,
    stream: &str,
    range: Range<i64>,
    order: Order,
    limit: i64,
) -> Result<Vec<Arc<Entry>>> {
    let sql = if order == Order::NewestFirst {
        concat!("SELECT number, payload", readable!(), " AND number < $3 ORDER BY number DESC LIMIT $4")
    } else {
        concat!("SELECT number, payload", readable!(), " AND number < $3 ORDER BY number LIMIT $4")
    };
    let rows = conn.all(sql, args![stream, range.start, range.end, limit]).await?;
    rows.iter().map(|row| Ok(Entry::logged(row.get("number")?, row.get("payload")?))).collect()
}

/// Deletes a page of a closed stream's events. The last one stays, so that followers learn of the end.
/// It does nothing to a stream that is open.
pub async fn erase_page(tx: &mut Tx, stream: &str) -> Result<Backlog> {
    let sql = "SELECT number, CAST(LENGTH(payload) AS BIGINT) AS bytes FROM stream_events
               WHERE stream = $1 AND number < (SELECT position FROM stream_heads h WHERE h.stream = $1 AND closed)
               ORDER BY number LIMIT $2";
    let sizes = Sizes::of(tx, sql, args![stream, ERASED_EVENTS], ERASED_EVENTS as usize).await?;
    let Some(page) = sizes.page(ERASED_BYTES) else { return Ok(Backlog::Empty) };
    let sql = "DELETE FROM stream_events WHERE stream = $1 AND number < $2";
    tx.execute(sql, args![stream, page.numbers.end]).await?;
    Ok(if page.has_more { Backlog::More } else { Backlog::Empty })
}

/// The numbers and sizes of consecutive events.
pub(super) struct Sizes {
    events: Vec<(i64, usize)>,
    /// Whether the query stopped at its limit.
    has_more: bool,
}

pub(super) struct Page {
    pub numbers: Range<i64>,
    pub bytes: usize,
    /// Whether other events may follow.
    pub has_more: bool,
}

impl Sizes {
    /// Those of the events from the number `first` on.
    pub async fn starting_at(conn: &mut Conn, stream: &str, first: i64) -> Result<Self> {
        let sql = concat!(
            "SELECT number, CAST(LENGTH(payload) AS BIGINT) AS bytes",
            readable!(),
            " ORDER BY number LIMIT $3"
        );
        Self::of(conn, sql, args![stream, first, PAGE_EVENTS as i64], PAGE_EVENTS).await
    }

    async fn of(conn: &mut Conn, sql: &'static str, args: &[Arg<'_>], limit: usize) -> Result<Self> {
        let rows = conn.all(sql, args).await?;
        let events = rows.iter().map(|row| Ok((row.get("number")?, row.get::<i64>("bytes")? as usize)));
        Ok(Self { events: events.collect::<Result<_>>()?, has_more: rows.len() == limit })
    }

    /// The first event, and those after it that keep the page within `max_bytes`. `None` if there is no event.
    pub fn page(&self, max_bytes: usize) -> Option<Page> {
        let (&(first, bytes), rest) = self.events.split_first()?;
        let mut page = Page { numbers: first..first + 1, bytes, has_more: self.has_more };
        for &(number, bytes) in rest {
            if page.bytes + bytes > max_bytes {
                return Some(Page { has_more: true, ..page });
            }
            page.numbers.end = number + 1;
            page.bytes += bytes;
        }
        Some(page)
    }
}

impl Page {
    pub async fn read(&self, conn: &mut Conn, stream: &str) -> Result<Vec<Arc<Entry>>> {
        read(conn, stream, self.numbers.clone(), Order::OldestFirst, PAGE_EVENTS as i64).await
    }
}
