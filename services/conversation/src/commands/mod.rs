//! Changes, a file for each. A command does its costly work first, and then in one transaction locks and loads the
//! conversation, lets the domain decide, and calls `store::commit`.

pub mod cancel;
pub mod claim;
pub mod confirm;
pub mod create;
pub mod declare;
pub mod delete;
pub mod delta;
pub mod dispatch;
pub mod expire;
pub mod feedback;
pub mod finish;
pub mod lease;
pub mod raise;
pub mod readdress;
pub mod record_step;
pub mod renew;
pub mod replace;
pub mod restore;
pub mod send;
pub mod send_event;
pub mod sync_ask;
pub mod update;
pub mod write;

use liaison_auth::{Caller, Client};
use liaison_platform::db::Tx;
use liaison_proto::conversation::Role;

use crate::{
    domain::{
        conversation::{Address, Conversation},
        roles,
        run::Lease,
    },
    error::{Error, Result},
    queries::access,
    store,
};

/// The role is read after the lock is won, so a removal that came first is seen.
async fn lock_as(tx: &mut Tx, caller: &Caller, address: Address<'_>, needed: Role) -> Result<Conversation> {
    let (conversation, role) = store::lock_with_role(tx, caller, address).await?;
    roles::require(role, needed)?;
    conversation.ok_or(Error::NoAccess)
}

/// The domain checks that the lease is still held.
async fn lock_leased(tx: &mut Tx, client: &Client, lease: Lease) -> Result<Conversation> {
    let conversation = store::lock(tx, lease.conversation).await?.ok_or(Error::LeaseLost)?;
    access::check_kind(client, &conversation.header().kind).map(|()| conversation)
}
