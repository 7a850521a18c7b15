//! Reading messages: pages for clients, and snapshots from which a stream resumes.

use liaison_auth::Caller;
use liaison_platform::{
    db::{Conn, Db},
    log,
};
use liaison_proto::conversation::{
    GetMessageVersionResponse, ListMessagesResponse, ReplacedCursor, Role, SnapshotMessagesResponse,
};
use liaison_types::Id;

use super::access::authorize;
use crate::{
    domain::conversation::Address,
    error::{Error, Result},
    limits,
    store::{self, message_sizes::MessageSize, messages::Range},
};

const SNAPSHOT_PAGE: i64 = 100;
const MAX_SNAPSHOT_BYTES: i64 = 32 << 20;
/// About what a message holds beside its blocks.
const HEADER_BYTES: i64 = 512;
/// The ids of replaced messages in one snapshot. They are small enough to come on top of its bytes.
const REPLACED_PAGE: usize = 256;

pub async fn list(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    range: Range,
) -> Result<ListMessagesResponse> {
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let (mut messages, has_more) =
            store::messages::page(conn, address.id, range, limits::PAGE_BYTES).await?;
        store::feedback::load(conn, address.id, &caller.member, &mut messages).await?;
        Ok(ListMessagesResponse { messages, has_more })
    })
    .await
}

/// One version of the exchange that a member's message is part of. `message` is `None` for a malformed id.
pub async fn version(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    message: Option<Id>,
    version: i64,
) -> Result<GetMessageVersionResponse> {
    let id = address.id;
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let named = store::turns::of_input(conn, id, message.ok_or(Error::NoSuchMessage)?).await?;
        let turn = store::turns::of_exchange(conn, id, named.ok_or(Error::NoSuchMessage)?.first_seq, version)
            .await?;
        let turn = turn.filter(|turn| turn.version == version).ok_or(Error::NoSuchVersion)?;
        let (mut messages, has_more) =
            store::messages::of_turn(conn, id, &turn, limits::MESSAGES_PER_PAGE, limits::PAGE_BYTES).await?;
        store::feedback::load(conn, id, &caller.member, &mut messages).await?;
        Ok(GetMessageVersionResponse { messages, has_more })
    })
    .await
}

/// The messages that a snapshot is asked for.
pub struct Wanted {
    pub after_seq: Option<i64>,
    pub named: Vec<Id>,
    pub max_bytes: Option<i64>,
    pub replaced_cursor: Option<ReplacedCursor>,
}

/// Reads the sizes first, and then only the messages that fit: the named ones, and after them the later ones.
pub async fn snapshot(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    wanted: Wanted,
) -> Result<SnapshotMessagesResponse> {
    let id = address.id;
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let head =
            log::head(conn, &liaison_proto::streams::conversation(id)).await?.ok_or(Error::NoAccess)?;
        let (header, run) = store::conversations::find(conn, id).await?.ok_or(Error::NoAccess)?;
        if wanted.after_seq > Some(header.last_seq) {
            return Err(Error::SeqNotReached);
        }
        let mut snapshot = SnapshotMessagesResponse {
            position: head.position,
            last_seq: header.last_seq,
            ..Default::default()
        };
        add_replaced(conn, id, &wanted, &mut snapshot).await?;
        if snapshot.has_more {
            snapshot.deferred_ids = wanted.named.iter().map(Id::to_string).collect();
            return Ok(snapshot);
        }

        let mut sizes = Vec::new();
        for message in &wanted.named {
            sizes.extend(store::message_sizes::of(conn, id, *message).await?);
        }
        sizes.sort_by_key(|size| size.seq);
        let named = sizes.len();
        if let Some(after) = wanted.after_seq {
            sizes.extend(store::message_sizes::after(conn, id, after, SNAPSHOT_PAGE + 1).await?);
        }
        if let Some(open) = run.and_then(|run| run.reply) {
            sizes.iter_mut().filter(|size| size.seq == open.seq).for_each(|size| size.bytes = open.bytes);
        }

        let count = match fitting(&sizes, wanted.max_bytes) {
            Ok(count) => count.min(named + SNAPSHOT_PAGE as usize),
            Err(needed_bytes) => {
                return Ok(SnapshotMessagesResponse { needed_bytes, has_more: true, ..snapshot });
            }
        };
        snapshot.has_more = count < sizes.len();
        let (fit, deferred) = sizes[..named].split_at(count.min(named));
        snapshot.deferred_ids = deferred.iter().map(|size| size.id.clone()).collect();
        for size in fit {
            snapshot.named.push(store::messages::get(conn, id, size.seq).await?);
        }
        if let Some(after) = wanted.after_seq.filter(|_| count > named) {
            let range = Range {
                after,
                before: i64::MAX,
                limit: (count - named) as i64,
                newest_first: false,
                include_replaced: false,
            };
            snapshot.later = store::messages::page(conn, id, range, i64::MAX).await?.0;
        }
        Ok(snapshot)
    })
    .await
}

/// Adds what a client that has the messages up to `after_seq` must take away, and sets `has_more` if that is not all.
async fn add_replaced(
    conn: &mut Conn,
    conversation: Id,
    wanted: &Wanted,
    snapshot: &mut SnapshotMessagesResponse,
) -> Result<()> {
    let past = |replaced_seq| ReplacedCursor { replaced_seq, seq: i64::MAX };
    snapshot.replaced_cursor = Some(past(snapshot.last_seq));
    let Some(after) = wanted.after_seq.filter(|after| (1..snapshot.last_seq).contains(after)) else {
        return Ok(());
    };
    let from = wanted.replaced_cursor.unwrap_or(past(after));
    let mut found =
        store::replacements::replaced_after(conn, conversation, from, after, REPLACED_PAGE as i64 + 1)
            .await?;
    snapshot.has_more = found.len() > REPLACED_PAGE;
    if snapshot.has_more {
        found.truncate(REPLACED_PAGE);
        snapshot.replaced_cursor = found.last().map(|(_, cursor)| *cursor);
    }
    snapshot.replaced_ids = found.into_iter().map(|(id, _)| id).collect();
    Ok(())
}

/// How many of the messages fit. If not even the first does, the bytes that it needs.
fn fitting(sizes: &[MessageSize], max_bytes: Option<i64>) -> Result<usize, i64> {
    let mut left = max_bytes.map_or(limits::PAGE_BYTES, |bytes| bytes.clamp(0, MAX_SNAPSHOT_BYTES));
    let fits = |size: &&MessageSize| {
        left -= size.bytes + HEADER_BYTES;
        left >= 0
    };
    match (sizes.iter().take_while(fits).count(), sizes.first().map(|first| first.bytes + HEADER_BYTES)) {
        (0, Some(needed)) if max_bytes.is_some_and(|max| max < needed) => Err(needed),
        (0, Some(_)) => Ok(1),
        (count, _) => Ok(count),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_keeps_to_its_bytes_or_says_what_it_needs() {
        let sizes = |bytes| [1, 2, 3].map(|seq| MessageSize { seq, id: String::new(), bytes });
        let one = 1000 + HEADER_BYTES;
        assert_eq!(fitting(&sizes(1000), Some(3 * one - 1)), Ok(2));
        assert_eq!(fitting(&sizes(1000), Some(one - 1)), Err(one));
        assert_eq!(fitting(&sizes(16 << 20), None), Ok(1));
        assert_eq!(fitting(&sizes(16 << 20), Some(i64::MAX)), Ok(1));
        assert_eq!(fitting(&[], Some(0)), Ok(0));
    }
}
