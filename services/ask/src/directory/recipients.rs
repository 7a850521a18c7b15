//! Recipients: the people to whom messages go, with their names and preferences.

use liaison_asks_api::{ActorType, Appearance, RecipientId};
use liaison_auth::Scope;
use liaison_platform::{
    db::Tx,
    keys::{HmacKey, Purpose},
    log,
};
use liaison_types::{Time, bounded::Filled, text};

use crate::{
    auth::{Actor, Key},
    context::Context,
    error::{Error, Result},
    events, media,
    messages::Party,
    paging::Window,
    store,
    tenant::Tenant,
};

pub const PSEUDONYMS: Purpose = Purpose("recipient-id");
const UNKNOWN: Error = Error::NotFound("recipient");

#[derive(Debug, Clone)]
pub struct Recipient {
    pub id: RecipientId,
    pub member: String,
    pub name: Option<String>,
    pub appearance: Appearance,
    /// No sound and no voice, whatever a sender asks for.
    pub silent: bool,
    pub created_at: Time,
}

pub struct RecipientUpdate {
    pub name: Option<Filled<120>>,
    pub appearance: Option<Appearance>,
    pub silent: Option<bool>,
}

impl Recipient {
    pub fn party(&self) -> Party {
        let name = self.name.clone().unwrap_or_else(|| self.member.clone());
        Party { kind: ActorType::Human, id: self.id.to_string(), name: Some(name) }
    }
}

/// A keyed hash of the member. Receipts carry it, and it is known before the recipient is stored.
pub fn id_of(pseudonyms: &HmacKey, tenant: &Tenant, member: &str) -> RecipientId {
    RecipientId(pseudonyms.pseudonym([tenant.name(), member]))
}

pub async fn find_or_create(cx: &Context, tx: &mut Tx, tenant: &Tenant, member: &str) -> Result<Recipient> {
    let id = cx.recipient_id(tenant, member);
    if let Some(known) = store::recipients::find(tx, tenant, id).await? {
        return Ok(known);
    }
    let appearance = Appearance::default();
    let new =
        Recipient { id, member: member.into(), name: None, appearance, silent: false, created_at: tx.now() };
    if store::recipients::insert(tx, tenant, &new).await? {
        log::create(tx, &events::inbox(id)).await?;
    }
    Ok(new)
}

/// The recipients of these members, in their order.
pub async fn find_or_create_all(
    cx: &Context,
    tx: &mut Tx,
    tenant: &Tenant,
    members: &[String],
) -> Result<Vec<RecipientId>> {
    let ids: Vec<_> = members.iter().map(|member| cx.recipient_id(tenant, member)).collect();
    for (member, exists) in members.iter().zip(store::recipients::exist(tx, tenant, &ids).await?) {
        if !exists {
            find_or_create(cx, tx, tenant, member).await?;
        }
    }
    Ok(ids)
}

/// The recipients that a key names in `to`, each once: by an id, by `ext:MEMBER`, or by `me`.
pub async fn resolve(cx: &Context, tx: &mut Tx, key: &Key, references: &[&str]) -> Result<Vec<RecipientId>> {
    let invalid = |n: usize, problem: &str| Error::invalid(format!("to[{n}]"), problem);
    let id_of = |(n, reference): (usize, &&str)| match key.member_named(reference) {
        Some(member) => match text::check_name(member) {
            Ok(_) => Ok(cx.recipient_id(&key.tenant, member)),
            Err(problem) => Err(invalid(n, &format!("the member {problem}"))),
        },
        None => {
            reference.parse().map_err(|_| invalid(n, "must be a recipient's id, ext: and a member, or me"))
        }
    };
    let ids = references.iter().enumerate().map(id_of).collect::<Result<Vec<_>>>()?;
    let mut to = Vec::new();
    for (n, exists) in store::recipients::exist(tx, &key.tenant, &ids).await?.into_iter().enumerate() {
        if to.contains(&ids[n]) {
            continue;
        }
        if !exists {
            let member = key
                .member_named(references[n])
                .ok_or_else(|| invalid(n, "is not a recipient in this org and mode"))?;
            find_or_create(cx, tx, &key.tenant, member).await?;
        }
        to.push(ids[n]);
    }
    Ok(to)
}

/// A member finds only their own. The actor's own recipient is created on first use.
pub async fn get(cx: &Context, actor: &Actor, reference: &str) -> Result<Recipient> {
    let (tenant, own_member) = match actor {
        Actor::Key(key) => (&key.tenant, &key.api.default_to),
        Actor::Person(person) => (&person.tenant, &actor.signed_in()?.1.member),
    };
    let own_id = cx.recipient_id(tenant, own_member);
    let id = match reference.strip_prefix("ext:") {
        Some(member) => cx.recipient_id(tenant, member),
        None if reference == "me" => own_id,
        None => reference.parse().map_err(|_| UNKNOWN)?,
    };
    if id != own_id && matches!(actor, Actor::Person(_)) {
        return Err(UNKNOWN);
    }
    match cx.db.read(async |conn| store::recipients::find(conn, tenant, id).await).await? {
        Some(known) => Ok(known),
        None if id == own_id => {
            cx.db.write(async |tx| find_or_create(cx, tx, tenant, own_member).await).await
        }
        None => Err(UNKNOWN),
    }
}

pub async fn list(cx: &Context, actor: &Actor, window: &Window) -> Result<Vec<Recipient>> {
    let Actor::Key(key) = actor else { return Ok(vec![get(cx, actor, "me").await?]) };
    Ok(cx.db.read(async |conn| store::recipients::list(conn, &key.tenant, window).await).await?)
}

/// A name that the recipient already has stays, so that this can be called before every message.
pub async fn create(cx: &Context, key: &Key, member: &str, name: Option<&str>) -> Result<Recipient> {
    cx.db
        .write(async |tx| {
            let mut recipient = find_or_create(cx, tx, &key.tenant, member).await?;
            if recipient.name.is_none() && name.is_some() {
                store::recipients::update(tx, recipient.id, name, None, None).await?;
                recipient.name = name.map(String::from);
            }
            Ok(recipient)
        })
        .await
}

pub async fn update(
    cx: &Context,
    actor: &Actor,
    reference: &str,
    update: &RecipientUpdate,
) -> Result<Recipient> {
    let appearance = update.appearance.as_ref();
    if let Actor::Key(key) = actor {
        key.require(Scope::MessagesWrite)?;
        if appearance.is_some() || update.silent.is_some() {
            return Err(Error::Forbidden("Only the recipient sets their appearance and silent."));
        }
    }
    let id = get(cx, actor, reference).await?.id;
    media::check_icon(cx, actor, appearance).await?;
    cx.db
        .write(async |tx| {
            store::recipients::update(tx, id, update.name.as_deref(), appearance, update.silent).await?;
            if let Some(appearance) = appearance {
                media::gc::replace_icon(tx, &id.to_string(), None, appearance).await?;
            }
            store::recipients::find(tx, actor.tenant(), id).await?.ok_or(UNKNOWN)
        })
        .await
}
