//! A recipient's ntfy topic. It receives answer links, so only the member sets or reads it.

use liaison_asks_api::RecipientId;
use liaison_platform::db::Db;
use liaison_types::{Id, Time};
use url::Url;

use super::channels::ntfy;
use crate::{
    auth::revocation,
    context::Context,
    directory::recipients,
    error::{Error, Result},
    store,
    tenant::Tenant,
};

pub struct Topic {
    /// Answer links name it as their device.
    pub id: Id,
    pub url: Url,
    /// The access token that the ntfy server requires of a publisher.
    pub token: Option<String>,
    pub updated_at: Time,
}

/// The topic is removed when the member's token `token_id` ends.
pub async fn set(
    cx: &Context,
    tenant: &Tenant,
    member: &str,
    url: Url,
    token: Option<String>,
    token_id: Option<&str>,
) -> Result<Topic> {
    ntfy::check(&url, token.as_deref())?;
    cx.guard.admit(&url).await?;
    let topic = Topic { id: Id::random(), url, token, updated_at: Time::now() };
    let saving = cx.db.write(async |tx| {
        let owner = recipients::find_or_create(cx, tx, tenant, member).await?.id;
        revocation::require_not_just_ended(tx, owner, token_id).await?;
        Ok::<_, Error>(store::topics::save(tx, owner, &topic, token_id).await?)
    });
    saving.await?;
    Ok(topic)
}

pub async fn get(db: &Db, owner: RecipientId) -> Result<Topic> {
    db.read(async |conn| store::topics::find(conn, owner).await).await?.ok_or(Error::NotFound("topic"))
}

pub async fn remove(db: &Db, owner: RecipientId) -> Result<()> {
    Ok(db.write(async |tx| store::topics::delete(tx, owner).await).await?)
}
