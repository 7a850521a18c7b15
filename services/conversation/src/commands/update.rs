//! Changes a conversation's title, its participants, or whether it is archived.

use liaison_auth::Caller;
use liaison_platform::db::{Db, Tx};
use liaison_proto::conversation::{self as pb, Role};

use super::lock_as;
use crate::{
    domain::{
        conversation::{Address, Conversation},
        invitation, roles,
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
    remember_member(db, caller).await?;
    db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Invited).await?;
        let participants = store::participants::all(tx, address.id).await?;
        let mut member = member.to_owned();
        if role == Role::Invited && roles::role_of(&participants, &member).is_none() {
            // Nobody else may learn who has a name.
            roles::require(roles::role_of(&participants, &caller.member), Role::Owner)?;
            member = find_invitee(tx, &caller.org, &member).await?;
        }
        conversation.set_role(&participants, caller, &member, role)?;
        commit_and_summarise(tx, conversation).await
    })
    .await
}

/// A known id goes before a name.
async fn find_invitee(tx: &mut Tx, org: &str, who: &str) -> Result<String> {
    if !invitation::could_be_name(who) || store::members::find(tx, org, who).await?.is_some() {
        return Ok(who.into());
    }
    invitation::invitee(who, store::members::named(tx, org, who).await?)
}

/// Lets others invite the caller by name. It writes only if they are new, or their name is.
pub async fn remember_member(db: &Db, caller: &Caller) -> Result<()> {
    if !db.read(async |conn| store::members::is_remembered(conn, caller).await).await? {
        db.write(async |tx| store::members::remember(tx, caller).await).await?;
    }
    Ok(())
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
