//! Whether a member or a worker may act on a conversation.

use liaison_auth::{Caller, Client};
use liaison_platform::db::{Conn, Db};
use liaison_proto::conversation::Role;

use crate::{
    domain::{
        conversation::{Address, Header},
        roles,
        run::{Lease, Run},
    },
    error::{Error, Result},
    store,
};

pub async fn authorize(conn: &mut Conn, caller: &Caller, address: Address<'_>, needed: Role) -> Result<()> {
    roles::require(store::participants::role(conn, caller, address).await?, needed)
}

/// Whether the caller may read the conversation's messages.
pub async fn check_member(db: &Db, caller: &Caller, address: Address<'_>) -> Result<()> {
    db.read(async |conn| authorize(conn, caller, address, Role::Member).await).await
}

/// An external agent's token is for one kind of assistant.
pub fn check_kind(client: &Client, wanted: &str) -> Result<()> {
    match client {
        Client::Worker { kind } if kind != wanted => Err(Error::WrongKind),
        _ => Ok(()),
    }
}

/// The conversation and its run, if `lease` is still the right to work in it.
pub async fn leased(db: &Db, client: &Client, lease: Lease) -> Result<(Header, Run)> {
    let found = db.read(async |conn| store::conversations::find(conn, lease.conversation).await).await?;
    let (header, run) = found.ok_or(Error::LeaseLost)?;
    check_kind(client, &header.kind)?;
    Ok((header, run.filter(|run| run.lease == lease.fence).ok_or(Error::LeaseLost)?))
}
