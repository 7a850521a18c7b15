//! Answer links. Each lets one recipient read and answer one ask, until that expires or the device that it was sent
//! to is removed.
//!
//! The token is in the URL's fragment, so it reaches no server's log, and fetching the URL answers nothing.

use liaison_asks_api::RecipientId;
use liaison_auth::Principal;
use liaison_platform::db::{self, Conn, Db};
use liaison_types::{Id, Time};

use super::{
    Credential, Person,
    link_token::{self, Claims},
};
use crate::{
    context::Context,
    delivery::SubscriptionId,
    error::{Error, Result},
    messages::Message,
    store,
    tenant::Tenant,
};

pub struct AnswerLink {
    /// The page for a person.
    pub url: String,
    /// The bearer token with which that page, or a notification's button, calls the API.
    pub token: String,
}

/// The link must go to that device of the recipient's and nowhere else.
pub fn issue(cx: &Context, ask: &Message, recipient: RecipientId, device: Id) -> AnswerLink {
    let expires_at = ask.expires_at.unwrap_or(ask.created_at);
    let claims = Claims { ask: ask.id, recipient, device: Some(device), expires_at };
    let token = format!("{}{}", Principal::LINK_PREFIX, link_token::issue(&cx.link_key, claims));
    AnswerLink { url: format!("{}/answer/{}#{token}", cx.config.pages_url, ask.id), token }
}

pub async fn authenticate(cx: &Context, token: &str) -> Result<Person> {
    let link = token
        .strip_prefix(Principal::LINK_PREFIX)
        .and_then(|signed| link_token::open(&cx.link_key, signed))
        .ok_or(Error::BadLink("was not issued by this server"))?;
    if link.expires_at <= Time::now() {
        return Err(Error::BadLink("has expired"));
    }
    let tenant = require_device(&cx.db, link).await?;
    Ok(Person { tenant, recipient: link.recipient, credential: Credential::Link(link) })
}

/// Fails once the link's device is removed. Returns the recipient's tenant.
pub async fn require_device(db: &Db, Claims { recipient, device, .. }: Claims) -> Result<Tenant> {
    let tenant = db.read(async |conn| match has_device(conn, recipient, device).await? {
        true => store::recipients::tenant_of(conn, recipient).await,
        false => Ok(None),
    });
    tenant.await?.ok_or(Error::BadLink("was sent to a device that has been signed out or removed"))
}

/// A link that names no device could have gone to any, so it ends with any of the recipient's tokens.
async fn has_device(conn: &mut Conn, recipient: RecipientId, device: Option<Id>) -> db::Result<bool> {
    let Some(id) = device else { return Ok(!store::ended_access::has_any(conn, recipient).await?) };
    Ok(store::topics::find(conn, recipient).await?.is_some_and(|topic| topic.id == id)
        || store::subscriptions::find(conn, recipient, SubscriptionId(id)).await?.is_some())
}
