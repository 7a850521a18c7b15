//! Changes a conversation's title, its participants, or whether it is archived.

use liaison_auth::Caller;
use liaison_platform::db::{Db, Tx};
use liaison_proto::conversation::{self as pb, Role};

use super::lock_as;
use crate::{
    domain::{
        conversation::{Address, Conversation},
        roles,
    },
    error::Result,
    queries, store,
};

pub async fn rename(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    title: Option<&str>,
) -> Result<pb::Conversation> {
    db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Member).await?;
        conversation.rename(title);
        commit_and_summarise(tx, conversation).await
    })
    .await
}

pub async fn set_role(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    member: &str,
    role: Role,
) -> Result<pb::Conversation> {
    db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Invited).await?;
        let participants = store::participants::all(tx, address.id).await?;
        conversation.set_role(&participants, caller, member, role)?;
        commit_and_summarise(tx, conversation).await
    })
    .await
}

pub async fn remove_participant(db: &Db, caller: &Caller, address: Address<'_>, member: &str) -> Result<()> {
    db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Invited).await?;
        let participants = store::participants::all(tx, address.id).await?;
        roles::check_removal(&participants, &caller.member, member)?;
        conversation.remove_participant(member)?;
        Ok(store::commit(tx, conversation).await.map(drop)?)
    })
    .await
}

pub async fn archive(db: &Db, caller: &Caller, address: Address<'_>) -> Result<()> {
    db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Member).await?;
        conversation.archive();
        Ok(store::commit(tx, conversation).await.map(drop)?)
    })
    .await
}

async fn commit_and_summarise(tx: &mut Tx, conversation: Conversation) -> Result<pb::Conversation> {
    let header = conversation.header().clone();
    store::commit(tx, conversation).await?;
    queries::conversations::summary(tx, header).await
}
