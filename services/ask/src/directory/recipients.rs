//! Finding recipients, naming them, and their own preferences.

use liaison_asks_api::{Appearance, RecipientId};
use liaison_platform::{bounded::Filled, grpc::Scope};

use crate::{
    Asks,
    actor::{Actor, Key},
    error::{Error, Result},
    media,
    paging::Window,
    recipient::Recipient,
    store,
};

const UNKNOWN: Error = Error::NotFound("recipient");

pub struct RecipientChange {
    pub name: Option<Filled<120>>,
    pub appearance: Option<Appearance>,
    pub silent: Option<bool>,
}

impl Asks {
    /// The recipient that a caller means, and their member if they are the caller's own, who is enrolled on first use.
    fn meant<'a>(&self, actor: &'a Actor, reference: &str) -> Result<(RecipientId, Option<&'a str>)> {
        let own = match actor {
            Actor::Key(key) => &key.api.default_to,
            Actor::Person(_) => &actor.signed_in()?.1.member,
        };
        let own_id = self.recipient_id(actor.tenant(), own);
        let id = match reference.strip_prefix("ext:") {
            Some(member) => self.recipient_id(actor.tenant(), member),
            None if reference == "me" => own_id,
            None => reference.parse().map_err(|_| UNKNOWN)?,
        };
        match actor {
            _ if id == own_id => Ok((id, Some(own))),
            Actor::Key(_) => Ok((id, None)),
            Actor::Person(_) => Err(UNKNOWN),
        }
    }

    pub(crate) async fn recipient(&self, actor: &Actor, reference: &str) -> Result<Recipient> {
        let (tenant, (id, own)) = (actor.tenant(), self.meant(actor, reference)?);
        match (self.db.read(async |conn| store::recipients::find(conn, tenant, id).await).await?, own) {
            (Some(known), _) => Ok(known),
            (None, Some(member)) => {
                Ok(self.db.write(async |tx| self.ensure_recipient(tx, tenant, member).await).await?)
            }
            (None, None) => Err(UNKNOWN),
        }
    }

    pub(crate) async fn recipients(&self, actor: &Actor, window: &Window) -> Result<Vec<Recipient>> {
        let Actor::Key(key) = actor else { return Ok(vec![self.recipient(actor, "me").await?]) };
        Ok(self.db.read(async |conn| store::recipients::list(conn, &key.tenant, window).await).await?)
    }

    /// A name that the recipient already has stays, so that this can be called before every message.
    pub(crate) async fn add_recipient(
        &self,
        key: &Key,
        member: &str,
        name: Option<&str>,
    ) -> Result<Recipient> {
        self.db
            .write(async |tx| {
                let mut recipient = self.ensure_recipient(tx, &key.tenant, member).await?;
                if recipient.name.is_none() && name.is_some() {
                    store::recipients::update(tx, recipient.id, name, None, None).await?;
                    recipient.name = name.map(String::from);
                }
                Ok(recipient)
            })
            .await
    }

    pub(crate) async fn change_recipient(
        &self,
        actor: &Actor,
        reference: &str,
        change: &RecipientChange,
    ) -> Result<Recipient> {
        let appearance = change.appearance.as_ref();
        if let Actor::Key(key) = actor {
            key.require(Scope::MessagesWrite)?;
            if appearance.is_some() || change.silent.is_some() {
                return Err(Error::Forbidden("Only the recipient sets their appearance and silent."));
            }
        }
        let id = self.recipient(actor, reference).await?.id;
        self.check_icon(actor, appearance).await?;
        self.db
            .write(async |tx| {
                store::recipients::update(tx, id, change.name.as_deref(), appearance, change.silent).await?;
                if let Some(appearance) = appearance {
                    media::hold_icon(tx, &id.to_string(), None, appearance).await?;
                }
                store::recipients::find(tx, actor.tenant(), id).await?.ok_or(UNKNOWN)
            })
            .await
    }
}
