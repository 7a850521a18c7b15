//! Reading messages: pages for clients, and snapshots from which a stream resumes.

use liaison_auth::Caller;
use liaison_platform::{
    db::{Conn, Db},
    log,
};
use liaison_proto::conversation::{ListMessagesResponse, Role, SnapshotMessagesResponse};
use liaison_types::Id;

use super::access::authorize;
use crate::{
    domain::conversation::Address,
    error::{Error, Result},
    limits,
    store::{self, messages::Range},
};

const SNAPSHOT_PAGE: i64 = 100;

pub async fn list(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    range: Range,
) -> Result<ListMessagesResponse> {
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        page(conn, address.id, range).await
    })
    .await
}

pub async fn snapshot(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    after_seq: Option<i64>,
    named: &[Id],
) -> Result<SnapshotMessagesResponse> {
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let head = log::head(conn, &liaison_proto::streams::conversation(address.id))
            .await?
            .ok_or(Error::NoAccess)?;
        let mut snapshot = SnapshotMessagesResponse { position: head.position, ..Default::default() };
        if let Some(after) = after_seq {
            let later = later_messages(conn, address.id, after).await?;
            (snapshot.later, snapshot.has_more) = (later.messages, later.has_more);
        }
        for id in named {
            if let Some(seq) = store::messages::seq_of(conn, address.id, *id).await? {
                snapshot.named.push(store::messages::get(conn, address.id, seq).await?);
            }
        }
        snapshot.named.sort_by_key(|message| message.seq);
        Ok(snapshot)
    })
    .await
}

async fn page(conn: &mut Conn, conversation: Id, range: Range) -> Result<ListMessagesResponse> {
    let (messages, has_more) = store::messages::page(conn, conversation, range, limits::PAGE_BYTES).await?;
    Ok(ListMessagesResponse { messages, has_more })
}

/// An open message goes on in the log from this snapshot's position, so no later page may follow it.
async fn later_messages(conn: &mut Conn, id: Id, after: i64) -> Result<ListMessagesResponse> {
    let (header, run) = store::conversations::find(conn, id).await?.ok_or(Error::NoAccess)?;
    if after > header.last_seq {
        return Err(Error::SeqNotReached);
    }
    let open = run.and_then(|run| run.reply).map_or(i64::MAX, |reply| reply.seq);
    let range = |after| Range { after, before: i64::MAX, limit: SNAPSHOT_PAGE, newest_first: false };
    let mut later = page(conn, id, range(after)).await?;
    while let Some(last) = later.messages.last().filter(|last| later.has_more && open <= last.seq) {
        let rest = page(conn, id, range(last.seq)).await?;
        later.messages.extend(rest.messages);
        later.has_more = rest.has_more;
    }
    Ok(later)
}
