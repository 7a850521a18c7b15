//! Creating, finding, renaming, sharing and deleting conversations.

use std::collections::BTreeSet;

use bytes::Bytes;
use liaison_platform::{
    Id,
    db::{Conn, Tx},
    grpc::Caller,
    hash, idempotency, log,
};
use liaison_proto::conversation::{
    AccessRevoked, ConversationDeleted, Participant, Role, Usage, event::Kind,
};

use crate::{
    Conversations,
    conversation::{Address, Conversation},
    error::{Error, Result},
    locked::{Locked, authorize},
    purging, roles, store,
    turns::TURNS,
};

pub struct NewConversation {
    pub id: Id,
    pub kind: String,
    pub title: Option<String>,
    pub referrer: Option<Bytes>,
    pub in_staff_group: bool,
    /// Without the owner.
    pub invitees: BTreeSet<String>,
}

impl NewConversation {
    pub fn plain(kind: &str) -> Self {
        Self {
            id: Id::sorted(),
            kind: kind.into(),
            title: None,
            referrer: None,
            in_staff_group: false,
            invitees: BTreeSet::new(),
        }
    }
}

pub struct Summary {
    pub conversation: Conversation,
    pub participants: Vec<Participant>,
}

impl Summary {
    async fn of(conn: &mut Conn, conversation: Conversation) -> Result<Self> {
        Ok(Self { participants: store::participants::all(conn, conversation.id).await?, conversation })
    }
}

impl Conversations {
    pub(crate) async fn create(&self, caller: &Caller, new: &NewConversation) -> Result<Summary> {
        self.db.write(async |tx| self.insert(tx, caller, new).await).await
    }

    pub(crate) async fn insert(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        new: &NewConversation,
    ) -> Result<Summary> {
        let owner = participant(&caller.member, Role::Owner, caller.display_name.clone());
        let invited = new.invitees.iter().map(|member| participant(member, Role::Invited, None));
        let participants: Vec<_> = std::iter::once(owner).chain(invited).collect();
        let conversation = Conversation {
            id: new.id,
            org: caller.org.clone(),
            kind: new.kind.clone(),
            title: new.title.clone(),
            referrer: new.referrer.clone(),
            in_staff_group: new.in_staff_group,
            served_model: self.policy(&new.kind)?.model.clone(),
            last_seq: 0,
            message_count: 0,
            last_event: 0,
            archived: false,
            usage: Usage::default(),
            failed: false,
            turn: None,
            waiting_turns: 0,
            created_at: tx.now(),
            updated_at: tx.now(),
            last_message_at: None,
        };
        store::conversations::insert(tx, &conversation).await?;
        for participant in &participants {
            store::participants::set(tx, conversation.id, participant).await?;
        }
        log::create(tx, &log::conversation_stream(conversation.id)).await?;
        Ok(Summary { conversation, participants })
    }

    /// `name` is a conversation's id, or what the caller's client calls one.
    pub(crate) async fn named(
        &self,
        caller: &Caller,
        kind: &str,
        name: &str,
        create: bool,
    ) -> Result<Option<Id>> {
        let hashed = hash::of_parts([&caller.org, &caller.member, kind, name]);
        let known = self.db.read(async |conn| match name.parse() {
            Ok(id) if store::participants::role(conn, caller, Address { kind, id }).await?.is_some() => {
                Ok(Some(id))
            }
            _ => store::names::find(conn, &hashed).await,
        });
        match known.await? {
            None if create => {}
            known => return Ok(known),
        }
        let new = NewConversation::plain(kind);
        self.db
            .write(async |tx| match store::names::claim(tx, &hashed, new.id).await? {
                true => self.insert(tx, caller, &new).await.map(|_| Some(new.id)),
                false => Ok(store::names::find(tx, &hashed).await?),
            })
            .await
    }

    pub(crate) async fn get(&self, caller: &Caller, address: Address<'_>) -> Result<Summary> {
        self.db
            .read(async |conn| {
                authorize(conn, caller, address, Role::Invited).await?;
                let conversation =
                    store::conversations::find(conn, address.id).await?.ok_or(Error::NoAccess)?;
                Summary::of(conn, conversation).await
            })
            .await
    }

    pub(crate) async fn check(&self, caller: &Caller, address: Address<'_>) -> Result<()> {
        self.db.read(async |conn| authorize(conn, caller, address, Role::Member).await).await
    }

    /// Returns a page, and how many conversations all pages hold.
    pub(crate) async fn list(
        &self,
        caller: &Caller,
        kind: &str,
        offset: i64,
        limit: i64,
    ) -> Result<(Vec<Summary>, i64)> {
        self.db
            .snapshot(async |conn| {
                let page = store::conversations::page(conn, caller, kind, offset, limit).await?;
                let summary = |(conversation, participants)| Summary { conversation, participants };
                Ok((
                    page.into_iter().map(summary).collect(),
                    store::conversations::count(conn, caller, kind).await?,
                ))
            })
            .await
    }

    pub(crate) async fn rename(
        &self,
        caller: &Caller,
        address: Address<'_>,
        title: Option<&str>,
    ) -> Result<Summary> {
        self.db
            .write(async |tx| {
                let mut locked = Locked::for_caller(tx, caller, address, Role::Member).await?;
                locked.state.title = title.map(String::from);
                locked.state.updated_at = locked.tx.now();
                let conversation = locked.save().await?;
                Summary::of(tx, conversation).await
            })
            .await
    }

    pub(crate) async fn delete(&self, caller: &Caller, address: Address<'_>) -> Result<()> {
        self.db
            .write(async |tx| Locked::for_caller(tx, caller, address, Role::Owner).await?.delete().await)
            .await
    }

    pub(crate) async fn set_role(
        &self,
        caller: &Caller,
        address: Address<'_>,
        target: &str,
        role: Role,
    ) -> Result<Summary> {
        self.db
            .write(async |tx| {
                let mut locked = Locked::for_caller(tx, caller, address, Role::Invited).await?;
                let participants = store::participants::all(locked.tx, address.id).await?;
                roles::check_change(&participants, &caller.member, target, role)?;
                let name = caller.display_name.clone().filter(|_| caller.member == target);
                store::participants::set(locked.tx, address.id, &participant(target, role, name)).await?;
                if role == Role::Invited && roles::role_of(&participants, target) > Some(Role::Invited) {
                    locked.emit(Kind::AccessRevoked(AccessRevoked { member: target.into() }));
                    locked.withdraw_requests_of(target).await?;
                }
                locked.state.updated_at = locked.tx.now();
                let conversation = locked.save().await?;
                Summary::of(tx, conversation).await
            })
            .await
    }

    pub(crate) async fn remove(&self, caller: &Caller, address: Address<'_>, target: &str) -> Result<()> {
        self.db
            .write(async |tx| {
                let mut locked = Locked::for_caller(tx, caller, address, Role::Invited).await?;
                let participants = store::participants::all(locked.tx, address.id).await?;
                roles::check_removal(&participants, &caller.member, target)?;
                store::participants::remove(locked.tx, address.id, target).await?;
                locked.emit(Kind::AccessRevoked(AccessRevoked { member: target.into() }));
                locked.withdraw_requests_of(target).await?;
                locked.state.updated_at = locked.tx.now();
                locked.save().await.map(drop)
            })
            .await
    }
}

impl Locked<'_> {
    pub async fn delete(mut self) -> Result<()> {
        let id = self.state.id;
        self.drop_operations(|_| true, "The conversation was deleted.").await?;
        self.keep_what_ran().await?;
        // The stream keeps this transaction's events, and those so far may hold content.
        *self.stream() = Default::default();
        self.emit(Kind::ConversationDeleted(ConversationDeleted {}));
        self.stream().close();
        self.wake_worker();
        TURNS.remove(self.tx, id).await?;
        crate::files::queue_media_hold(self.tx, id).await?;
        purging::queue_purge(self.tx, id).await?;
        idempotency::forget(self.tx, &log::conversation_stream(id)).await?;
        Ok(store::conversations::delete(self.tx, id).await?)
    }
}

fn participant(member: &str, role: Role, display_name: Option<String>) -> Participant {
    Participant { member: member.into(), display_name, role: role.into() }
}
