//! Summaries of conversations.

use liaison_auth::Caller;
use liaison_platform::db::{Conn, Db};
use liaison_proto::conversation::{self as pb, Role};

use super::access::authorize;
use crate::{
    domain::conversation::{Address, Header},
    error::{Error, Result},
    store, view,
};

pub async fn summary(conn: &mut Conn, header: Header) -> Result<pb::Conversation> {
    let participants = store::participants::all(conn, header.id).await?;
    Ok(view::conversation(header, participants))
}

pub async fn get(db: &Db, caller: &Caller, address: Address<'_>) -> Result<pb::Conversation> {
    db.read(async |conn| read(conn, caller, address).await).await
}

pub async fn read(conn: &mut Conn, caller: &Caller, address: Address<'_>) -> Result<pb::Conversation> {
    authorize(conn, caller, address, Role::Invited).await?;
    let (header, _) = store::conversations::find(conn, address.id).await?.ok_or(Error::NoAccess)?;
    summary(conn, header).await
}

pub async fn list(
    db: &Db,
    caller: &Caller,
    kind: &str,
    offset: i64,
    limit: i64,
) -> Result<pb::ListConversationsResponse> {
    db.snapshot(async |conn| {
        let (page, total) = store::conversations::page(conn, caller, kind, offset, limit).await?;
        let conversations =
            page.into_iter().map(|(header, participants)| view::conversation(header, participants));
        Ok(pb::ListConversationsResponse { conversations: conversations.collect(), total })
    })
    .await
}
