//! A recipient's ntfy topic. It receives answer links, so only the member sets or reads it.

use liaison_asks_api::RecipientId;
use liaison_platform::db::Db;
use liaison_types::{Id, Time};
use url::Url;

use super::{DeviceAttempt, channels::ntfy};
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
    pub last_attempt: Option<DeviceAttempt>,
}

/// What saving a topic does to its access token.
pub enum TokenChange {
    Keep,
    Set(String),
    Remove,
}

impl Topic {
    /// A token is kept only for the very same URL. Another server must not be sent it, and another topic may be one
    /// that it does not protect, which would then get answer links.
    fn replacing(stored: Option<Self>, url: Url, change: &TokenChange, now: Time) -> Self {
        let same = stored.filter(|stored| stored.url == url);
        let token = match change {
            TokenChange::Keep => same.as_ref().and_then(|it| it.token.clone()),
            TokenChange::Set(token) => Some(token.clone()),
            TokenChange::Remove => None,
        };
        let last_attempt = same.filter(|it| it.token == token).and_then(|it| it.last_attempt);
        Self { id: Id::random(), url, token, updated_at: now, last_attempt }
    }
}

/// The topic is removed when the member's token `token_id` ends.
pub async fn set(
    cx: &Context,
    tenant: &Tenant,
    member: &str,
    url: Url,
    token: TokenChange,
    token_id: Option<&str>,
) -> Result<Topic> {
    ntfy::check(&url, if let TokenChange::Set(token) = &token { Some(token.as_str()) } else { None })?;
    cx.guard.admit(&url).await?;
    let saving = cx.db.write(async |tx| {
        let owner = recipients::find_or_create(cx, tx, tenant, member).await?.id;
        revocation::require_not_just_ended(tx, owner, token_id).await?;
        let topic = Topic::replacing(store::topics::lock(tx, owner).await?, url.clone(), &token, Time::now());
        store::topics::save(tx, owner, &topic, token_id).await?;
        Ok::<_, Error>(topic)
    });
    saving.await
}

pub async fn get(db: &Db, owner: RecipientId) -> Result<Topic> {
    db.read(async |conn| store::topics::find(conn, owner).await).await?.ok_or(Error::NotFound("topic"))
}

pub async fn remove(db: &Db, owner: RecipientId) -> Result<()> {
    Ok(db.write(async |tx| store::topics::delete(tx, owner).await).await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_and_a_failure_stay_only_with_the_same_topic() {
        const URL: &str = "https://ntfy.example.com/ana";
        let set = |token: &str| TokenChange::Set(token.into());
        for (url, change, token, still_fails) in [
            (URL, TokenChange::Keep, Some("old"), true),
            (URL, set("old"), Some("old"), true),
            (URL, set("new"), Some("new"), false),
            (URL, TokenChange::Remove, None, false),
            ("https://ntfy.example.com/ben", TokenChange::Keep, None, false),
            ("https://ntfy.example.org/ana", TokenChange::Keep, None, false),
            ("http://ntfy.example.com/ana", TokenChange::Keep, None, false),
        ] {
            let now = Time::now();
            let stored = Topic {
                last_attempt: Some(DeviceAttempt { at: now, failure: Some("http_403".into()) }),
                ..Topic::replacing(None, URL.parse().unwrap(), &set("old"), now)
            };
            let saved = Topic::replacing(Some(stored), url.parse().unwrap(), &change, now);
            assert_eq!((saved.token.as_deref(), saved.last_attempt.is_some()), (token, still_fails), "{url}");
        }
    }
}
