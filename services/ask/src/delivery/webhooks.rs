//! Adding, listing, enabling and removing webhooks.

use base64::{Engine, prelude::BASE64_STANDARD};
use liaison_asks_api::{EventType, MessageId, WebhookId};
use liaison_platform::db::{self, Conn, Db};
use liaison_types::{Time, random};
use url::Url;

use crate::{
    auth::Key,
    context::Context,
    directory::{names::slug_of, orgs},
    error::{Error, Result},
    idempotency::IdempotentRequest,
    limits,
    messages::Message,
    paging::Window,
    store,
    tenant::Tenant,
};

const UNKNOWN: Error = Error::NotFound("webhook");

pub struct Webhook {
    pub id: WebhookId,
    pub tenant: Tenant,
    pub url: Url,
    pub secret: Vec<u8>,
    /// Empty for all.
    pub events: Vec<EventType>,
    /// The slugs to which the key that made it was bound.
    pub project: Option<String>,
    pub agent: Option<String>,
    /// Whether that key has `operations:read`.
    pub sees_operations: bool,
    pub created_by: String,
    pub created_at: Time,
    /// When it answered 410, unless it has been enabled since.
    pub disabled_at: Option<Time>,
    pub last_failure: Option<WebhookFailure>,
}

pub struct WebhookFailure {
    pub at: Time,
    pub reason: String,
    pub message: MessageId,
    pub event: EventType,
    pub will_retry: bool,
}

impl Webhook {
    pub fn wants(&self, event: EventType) -> bool {
        self.events.is_empty() || self.events.contains(&event)
    }

    pub fn may_see(&self, message: &Message) -> bool {
        self.sees_operations || message.operation.is_none()
    }

    /// As Standard Webhooks writes it.
    pub fn encoded_secret(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(&self.secret))
    }

    /// A key manages the webhooks that see no more than it does.
    fn is_managed_by(&self, key: &Key) -> bool {
        self.tenant == key.tenant
            && key.api.project.as_deref().is_none_or(|project| self.project == Some(slug_of(project)))
            && key.agent().is_none_or(|agent| self.agent == Some(agent))
            && (!self.sees_operations || key.sees_operations())
    }
}

pub async fn add(
    cx: &Context,
    key: &Key,
    url: Url,
    events: Vec<EventType>,
    idempotency_key: Option<&str>,
) -> Result<Webhook> {
    cx.guard.admit(&url).await?;
    let (id, tenant) = (WebhookId::fresh(), &key.tenant);
    let content: Vec<&str> = events.iter().map(|event| event.into()).chain([url.as_str()]).collect();
    // A retry shows the secret again, so it must come from the same API key.
    let (namespace, ttl) = (&format!("webhook/{}", key.api.id), Some(limits::IDEMPOTENCY_KEY_TTL));
    let request = IdempotentRequest { tenant, namespace, key: idempotency_key, content: &content, ttl };
    cx.db
        .write(async |tx| {
            if let Some(first) = request.record(tx, id.0).await? {
                return store::webhooks::find(tx, WebhookId(first)).await?.ok_or(UNKNOWN);
            }
            orgs::ensure(tx, tenant).await?;
            store::tenants::lock(tx, tenant).await?;
            if store::webhooks::all(tx, tenant).await?.len() as i64 >= limits::WEBHOOKS {
                return Err(Error::Quota(limits::WEBHOOKS, "webhooks"));
            }
            let webhook = Webhook {
                id,
                tenant: tenant.clone(),
                url: url.clone(),
                secret: random::<32>().into(),
                events: events.clone(),
                project: key.api.project.as_deref().map(slug_of),
                agent: key.agent(),
                created_by: key.api.id.clone(),
                created_at: tx.now(),
                sees_operations: key.sees_operations(),
                disabled_at: None,
                last_failure: None,
            };
            store::webhooks::insert(tx, &webhook).await?;
            Ok(webhook)
        })
        .await
}

/// All from the window's start on.
pub async fn list(db: &Db, key: &Key, window: &Window) -> Result<Vec<Webhook>> {
    let mut webhooks = db.read(async |conn| store::webhooks::all(conn, &key.tenant).await).await?;
    let start = (window.time, window.id.clone());
    webhooks.retain(|webhook| {
        let position = (webhook.created_at, webhook.id.to_string());
        webhook.is_managed_by(key) && if window.oldest_first { position > start } else { position < start }
    });
    if !window.oldest_first {
        webhooks.reverse();
    }
    Ok(webhooks)
}

pub async fn enable(db: &Db, key: &Key, id: WebhookId) -> Result<Webhook> {
    db.write(async |tx| {
        let webhook = find_managed(tx, key, id).await?;
        store::webhooks::set_disabled_at(tx, id, None).await?;
        Ok(Webhook { disabled_at: None, ..webhook })
    })
    .await
}

pub async fn remove(db: &Db, key: &Key, id: WebhookId) -> Result<()> {
    db.write(async |tx| {
        find_managed(tx, key, id).await?;
        Ok(store::webhooks::delete(tx, id).await?)
    })
    .await
}

/// For a revoked key: removes its webhooks, and the grants that it gave on people's behalf. Returns how many webhooks
/// there were.
pub async fn remove_webhooks_of(db: &Db, key: &str) -> db::Result<u64> {
    db.write(async |tx| {
        store::grants::delete_asserted_by(tx, key).await?;
        store::webhooks::delete_made_by(tx, key).await
    })
    .await
}

async fn find_managed(conn: &mut Conn, key: &Key, id: WebhookId) -> Result<Webhook> {
    store::webhooks::find(conn, id).await?.filter(|webhook| webhook.is_managed_by(key)).ok_or(UNKNOWN)
}
