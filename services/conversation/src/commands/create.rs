//! Starts a conversation.

use std::collections::{BTreeMap, BTreeSet};

use liaison_auth::Caller;
use liaison_platform::{
    db::Tx,
    idempotency::{self, Key, KeyUse},
    log,
};
use liaison_proto::conversation::{self as pb, Participant, Role};
use liaison_types::{Id, hash};

use crate::{
    Config, Conversations,
    domain::{
        context::Context,
        conversation::{Address, Header},
        input::Input,
    },
    error::{Error, Result},
    limits, queries, store, view,
};

pub struct NewConversation {
    pub id: Id,
    pub kind: String,
    pub title: Option<String>,
    pub referrer: Option<String>,
    pub context: Context,
    pub in_staff_group: bool,
    /// Without the owner.
    pub invitees: BTreeSet<String>,
}

impl NewConversation {
    pub fn plain(kind: &str) -> Self {
        let (title, referrer, context, in_staff_group, invitees) = Default::default();
        Self { id: Id::sorted(), kind: kind.into(), title, referrer, context, in_staff_group, invitees }
    }

    /// What a retry must have in common with the first request.
    fn fingerprint(&self) -> Vec<String> {
        let fields = [self.title.clone(), self.referrer.clone(), self.context.to_json()];
        fields.into_iter().map(Option::unwrap_or_default).chain(self.invitees.iter().cloned()).collect()
    }
}

/// Returns the first conversation as it is now, if `key` repeats a request.
pub async fn create(
    service: &Conversations,
    caller: &Caller,
    mut new: NewConversation,
    key: Option<&str>,
) -> Result<pb::Conversation> {
    // The assistant reads it, so it is held to the rules for a message.
    let mut input = Input::of_context(new.context);
    if let Some(rejection) =
        service.config.policy(&new.kind)?.safety.screen(&mut input, async { Ok(()) }).await?
    {
        return Err(Error::invalid("context", format_args!("was refused: {}", rejection.refusal.message)));
    }
    new.context = input.context;
    let scope = format!("conversations/{}/{}", new.kind, caller.org);
    let created = service.db.write(async |tx| {
        if let Some(key) = key {
            let (key, lifetime) =
                (Key { scope: &scope, caller: &caller.member, key }, limits::CREATION_KEY_LIFETIME);
            match idempotency::record_for(tx, key, &new.fingerprint(), new.id, Some(lifetime)).await? {
                KeyUse::First => {}
                KeyUse::Replay(id) => {
                    return queries::conversations::read(tx, caller, Address { kind: &new.kind, id }).await;
                }
                KeyUse::Conflict(_) => return Err(Error::KeyReused),
            }
        }
        insert(tx, &service.config, caller, &new).await
    });
    created.await
}

/// `name` is a conversation's id, or what the caller's client calls one.
pub async fn find_by_name(
    service: &Conversations,
    caller: &Caller,
    kind: &str,
    name: &str,
) -> Result<Option<Id>> {
    let found = service.db.read(async |conn| match name.parse() {
        Ok(id) if store::participants::role(conn, caller, Address { kind, id }).await?.is_some() => {
            Ok(Some(id))
        }
        _ => store::names::find(conn, &hashed(caller, kind, name)).await,
    });
    Ok(found.await?)
}

/// Of racing calls with one name, all get the same conversation.
pub async fn create_named(
    service: &Conversations,
    caller: &Caller,
    kind: &str,
    name: &str,
) -> Result<Option<Id>> {
    let (new, name) = (NewConversation::plain(kind), hashed(caller, kind, name));
    let created = service.db.write(async |tx| match store::names::claim(tx, &name, new.id).await? {
        true => insert(tx, &service.config, caller, &new).await.map(|_| Some(new.id)),
        false => Ok(store::names::find(tx, &name).await?),
    });
    created.await
}

fn hashed(caller: &Caller, kind: &str, name: &str) -> Vec<u8> {
    hash::of_parts([&caller.org, &caller.member, kind, name])
}

pub(super) async fn insert(
    tx: &mut Tx,
    config: &Config,
    caller: &Caller,
    new: &NewConversation,
) -> Result<pb::Conversation> {
    let header = Header {
        title: new.title.clone(),
        referrer: new.referrer.clone(),
        context: new.context.to_json(),
        in_staff_group: new.in_staff_group,
        served_model: config.policy(&new.kind)?.model.clone(),
        ..Header::new(new.id, &caller.org, &new.kind, tx.now())
    };
    let participant = |member: &String, role: Role, display_name| Participant {
        member: member.clone(),
        display_name,
        role: role.into(),
        known: role == Role::Owner,
    };
    let mut participants = vec![participant(&caller.member, Role::Owner, caller.display_name.clone())];
    participants.extend(new.invitees.iter().map(|member| participant(member, Role::Invited, None)));

    store::conversations::insert(tx, &header).await?;
    // In one order, since each locks its member's count.
    for participant in BTreeMap::from_iter(participants.iter().map(|it| (&it.member, it))).into_values() {
        store::participants::set(tx, &header, participant).await?;
    }
    store::search::insert(tx, &header).await?;
    store::members::remember(tx, caller).await?;
    log::create(tx, &liaison_proto::streams::conversation(header.id)).await?;
    if new.invitees.is_empty() {
        return Ok(view::conversation(header, participants));
    }
    queries::conversations::summary(tx, header).await
}
