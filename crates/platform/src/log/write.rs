//! Appending to a stream, as the last step of a transaction.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use liaison_types::{Id, Time};

use crate::{
    args,
    bus::Publication,
    db::{Arg, Conn, Error, Result},
};

/// What one transaction does to one stream. If the stream is closed, or a required fence has moved, the
/// whole transaction fails with [`Error::Fenced`].
#[derive(Default)]
pub struct StreamWrite {
    events: Vec<Bytes>,
    transient: Option<Bytes>,
    required_fence: Option<Id>,
    new_fence: Option<Option<Id>>,
    close: bool,
    position: Arc<OnceLock<i64>>,
}

impl StreamWrite {
    pub fn append(&mut self, event: &impl prost::Message) {
        self.events.push(event.encode_to_vec().into());
    }

    /// Publishes `payload` after this transaction's events, without storing it.
    pub fn append_transient(&mut self, payload: &impl prost::Message) {
        self.transient = Some(payload.encode_to_vec().into());
    }

    /// Holds the number of the stream's last event once the transaction has committed.
    pub fn position(&self) -> Arc<OnceLock<i64>> {
        self.position.clone()
    }

    pub fn require_fence(&mut self, fence: Id) {
        self.required_fence = Some(fence);
    }

    pub fn set_fence(&mut self, fence: Option<Id>) {
        self.new_fence = Some(fence);
    }

    /// Refuses later events, and hides all but the last, from which followers learn of the end. The owner must then
    /// delete the others with [`super::erase_page`].
    pub fn close(&mut self) {
        self.close = true;
    }

    pub(crate) async fn apply(self, conn: &mut Conn, stream: String) -> Result<Vec<Publication>> {
        let (count, now) = (self.events.len() as i64, Time::now());
        let sql = "UPDATE stream_heads
                   SET position = position + $2, changed_at = $3, closed = $4,
                       fence = CASE WHEN $5 THEN $6 ELSE fence END
                   WHERE stream = $1 AND NOT closed AND ($7 IS NULL OR fence = $7)
                   RETURNING position";
        let (moves_fence, fence) = (self.new_fence.is_some(), self.new_fence.flatten());
        let args = args![&stream, count, now, self.close, moves_fence, fence, self.required_fence];
        let last: i64 = conn.optional(sql, args).await?.ok_or(Error::Fenced)?.get("position")?;
        self.position.get_or_init(|| last);

        let first = last - count + 1;
        let numbered = (first..).zip(&self.events);
        let rows: Vec<_> =
            numbered.map(|(n, payload)| [Arg::from(&stream), n.into(), payload.into()]).collect();
        conn.insert("stream_events (stream, number, payload)", &rows).await?;

        let events = (count > 0).then(|| Publication::events(stream.clone(), first, self.events, now));
        let transient = self.transient.map(|payload| Publication::encoded_transient(stream, last, payload));
        Ok(events.into_iter().chain(transient).collect())
    }
}
