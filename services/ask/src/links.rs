//! Answer links. Each lets one recipient read and answer one ask, until that runs out or the device that it
//! was sent to ends.
//!
//! The token is in the URL's fragment, so it reaches no server's log, and fetching the URL answers nothing.

use liaison_asks_api::RecipientId;
use liaison_platform::{
    Id, Time,
    db::{self, Conn},
    grpc::Principal,
};

use crate::{
    Asks,
    actor::{Credential, Person},
    delivery::{Channel, SubscriptionId},
    error::{Error, Result},
    link_token::{self, Claims},
    message::Message,
    store,
    tenant::Tenant,
};

pub struct AnswerLink {
    /// The page for a person.
    pub url: String,
    /// The bearer token with which that page, or a notification's button, calls the API.
    pub token: String,
}

impl Asks {
    /// It must go to that device of the recipient's and nowhere else.
    pub(crate) fn answer_link(&self, ask: &Message, recipient: RecipientId, device: Id) -> AnswerLink {
        let expires_at = ask.expires_at.unwrap_or(ask.created_at);
        let sealed = link_token::issue(
            &self.links,
            Claims { ask: ask.id, recipient, device: Some(device), expires_at },
        );
        let token = format!("{}{sealed}", Principal::LINK_PREFIX);
        AnswerLink { url: format!("{}/answer/{}#{token}", self.config.pages_url, ask.id), token }
    }

    pub(crate) async fn link_holder(&self, token: &str) -> Result<Person> {
        let link = token
            .strip_prefix(Principal::LINK_PREFIX)
            .and_then(|sealed| link_token::open(&self.links, sealed))
            .ok_or(Error::BadLink("was not issued by this server"))?;
        if link.expires_at <= Time::now() {
            return Err(Error::BadLink("has expired"));
        }
        Ok(Person {
            tenant: self.tenant_of_link(link).await?,
            recipient: link.recipient,
            credential: Credential::Link(link),
        })
    }

    /// It fails once the link's device has ended.
    pub(crate) async fn tenant_of_link(&self, Claims { recipient, device, .. }: Claims) -> Result<Tenant> {
        let tenant = self.db.read(async |conn| match is_current(conn, recipient, device).await? {
            true => store::recipients::tenant_of(conn, recipient).await,
            false => Ok(None),
        });
        tenant.await?.ok_or(Error::BadLink("was sent to a device that has been signed out or removed"))
    }
}

/// A link that names no device could have gone to any, so it ends with any of the recipient's tokens.
async fn is_current(conn: &mut Conn, recipient: RecipientId, device: Option<Id>) -> db::Result<bool> {
    let Some(id) = device else { return Ok(!store::ended_access::has_any(conn, recipient).await?) };
    let topic = store::devices::find(conn, recipient, Channel::Ntfy).await?;
    Ok(topic.is_some_and(|topic| topic.id == id)
        || store::subscriptions::find(conn, &recipient.to_string(), SubscriptionId(id)).await?.is_some())
}
