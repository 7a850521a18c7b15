//! Loading messages within a memory budget. Their sizes are read first, and a large one's bytes once there is room.

use liaison_asks_api::MessageId;
use liaison_platform::{
    args,
    budget::{Reservation, Share},
    cpu,
    db::{Conn, Db, Error, Result, Row},
};

use super::{message_row, messages};
use crate::messages::Message;

/// A message of up to this size comes whole with its size.
pub(super) const SMALL_BYTES: i64 = Share::FREE_BYTES as i64;

/// Like `messages::select`, with the record and the content only where they have at most `$small` bytes.
macro_rules! select_small {
    ($small:literal, $from:expr, $($rest:expr),*) => {
        $crate::store::messages::select_with!(
            concat!(
                "CASE WHEN LENGTH(m.record) + COALESCE(LENGTH(m.content), 0) <= ", $small, " THEN m.record END AS record,
                 CASE WHEN LENGTH(m.content) <= ", $small, " THEN m.content END AS content"
            ),
            $from,
            $($rest),*
        )
    };
}
pub(super) use select_small;

/// A message whose size is known.
pub struct Measured {
    pub id: MessageId,
    pub bytes: usize,
    /// Only of a small one.
    row: Option<Row>,
}

impl Measured {
    /// From a row of `select_small`.
    pub(super) fn read(row: Row) -> Result<Self> {
        let size: i64 = row.get("size")?;
        Ok(Self { id: row.get("id")?, bytes: size as usize, row: (size <= SMALL_BYTES).then_some(row) })
    }
}

pub async fn measure(conn: &mut Conn, id: MessageId) -> Result<Option<Measured>> {
    let sql = select_small!("$2", "ask_messages m", "AND m.id = $1");
    conn.optional(sql, args![id, SMALL_BYTES]).await?.map(Measured::read).transpose()
}

pub async fn load(db: &Db, share: &Share, id: MessageId) -> Result<Option<Message>> {
    let found = db.read(async |conn| measure(conn, id).await).await?;
    Ok(load_all(db, share, Vec::from_iter(found)).await?.0.pop())
}

/// Those that still exist, and the room that they take. This can wait, so the caller holds no connection, and no
/// other part of the same budget.
pub async fn load_all(
    db: &Db,
    share: &Share,
    mut found: Vec<Measured>,
) -> Result<(Vec<Message>, Reservation)> {
    let bytes = found.iter().map(|it| it.bytes).sum();
    let held = match share.try_reserve(bytes) {
        Some(held) => held,
        None => {
            // Many can be waiting, so they hold nothing.
            found.iter_mut().for_each(|it| it.row = None);
            share.reserve(bytes).await
        }
    };
    if found.iter().any(|it| it.row.is_none()) {
        let reading = db.read(async |conn| {
            for it in found.iter_mut().filter(|it| it.row.is_none()) {
                it.row = messages::row(conn, it.id).await?;
            }
            Ok::<_, Error>(())
        });
        Box::pin(reading).await?;
    }
    let parse = move || {
        let rows = found.into_iter().filter_map(|it| it.row);
        Ok((rows.map(message_row::read).collect::<Result<_>>()?, held))
    };
    cpu::offload(bytes, parse).await
}
