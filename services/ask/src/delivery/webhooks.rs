//! Adding, listing, enabling and removing webhooks.

use std::time::Duration;

use liaison_asks_api::{EventType, WebhookId};
use liaison_platform::{Time, db::Conn, keys};
use liaison_proto::ask::WebhookFailure;
use url::Url;

use crate::{
    Asks,
    actor::Key,
    error::{Error, Result},
    limits,
    message::Message,
    origin::{ensure_tenant, slug_of},
    paging::Window,
    store,
    tenant::{IdempotentRequest, Tenant},
};

const IDEMPOTENCY_KEY_LIFETIME: Duration = Duration::from_hours(24);

pub struct Webhook {
    pub id: WebhookId,
    pub tenant: Tenant,
    pub url: Url,
    pub secret: Vec<u8>,
    /// Empty for all.
    pub events: Vec<EventType>,
    /// It keeps the bindings of the key that made it, as normalised names.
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

impl Webhook {
    pub fn wants(&self, event: EventType) -> bool {
        self.events.is_empty() || self.events.contains(&event)
    }

    pub fn may_hear_of(&self, message: &Message) -> bool {
        self.sees_operations || message.record.operation.is_none()
    }

    /// A key manages the webhooks that see no more than it does.
    fn is_managed_by(&self, key: &Key) -> bool {
        self.tenant == key.tenant
            && key.api.project.as_deref().is_none_or(|project| self.project == Some(slug_of(project)))
            && key.agent().is_none_or(|agent| self.agent == Some(agent))
            && (!self.sees_operations || key.sees_operations())
    }
}

async fn managed(conn: &mut Conn, key: &Key, id: WebhookId) -> Result<Webhook> {
    let webhook = store::webhooks::find(conn, id).await?;
    webhook.filter(|webhook| webhook.is_managed_by(key)).ok_or(Error::NotFound("webhook"))
}

impl Asks {
    pub(crate) async fn add_webhook(
        &self,
        key: &Key,
        url: Url,
        events: Vec<EventType>,
        idempotency_key: Option<&str>,
    ) -> Result<Webhook> {
        self.guard().admit(&url).await?;
        let request: Vec<_> = events.iter().map(|event| event.as_str()).chain([url.as_str()]).collect();
        // A repeat shows the secret again, so it must come from the same API key.
        let (tenant, caller) = (&key.tenant, &format!("webhook/{}", key.api.id));
        let once = IdempotentRequest { tenant, caller, key: idempotency_key, request: &request };
        let id = WebhookId::fresh();
        self.db
            .write(async |tx| {
                if let Some(earlier) = once.earlier_within(tx, id.0, Some(IDEMPOTENCY_KEY_LIFETIME)).await? {
                    return store::webhooks::find(tx, WebhookId(earlier))
                        .await?
                        .ok_or(Error::NotFound("webhook"));
                }
                ensure_tenant(tx, tenant).await?;
                store::tenants::lock(tx, tenant).await?;
                if store::webhooks::all(tx, tenant).await?.len() as i64 >= limits::WEBHOOKS {
                    return Err(Error::Quota(limits::WEBHOOKS, "webhooks"));
                }
                let webhook = Webhook {
                    id,
                    tenant: tenant.clone(),
                    url: url.clone(),
                    secret: keys::random::<32>().into(),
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
    pub(crate) async fn webhooks(&self, key: &Key, window: &Window) -> Result<Vec<Webhook>> {
        let mut webhooks = self.db.read(async |conn| store::webhooks::all(conn, &key.tenant).await).await?;
        let start = (window.time, window.id.clone());
        webhooks.retain(|webhook| {
            let place = (webhook.created_at, webhook.id.to_string());
            webhook.is_managed_by(key) && if window.oldest_first { place > start } else { place < start }
        });
        if !window.oldest_first {
            webhooks.reverse();
        }
        Ok(webhooks)
    }

    pub(crate) async fn resume_webhook(&self, key: &Key, id: WebhookId) -> Result<Webhook> {
        self.db
            .write(async |tx| {
                let webhook = managed(tx, key, id).await?;
                store::webhooks::set_disabled_at(tx, id, None).await?;
                Ok(Webhook { disabled_at: None, ..webhook })
            })
            .await
    }

    pub(crate) async fn remove_webhook(&self, key: &Key, id: WebhookId) -> Result<()> {
        self.db
            .write(async |tx| {
                managed(tx, key, id).await?;
                Ok(store::webhooks::delete(tx, id).await?)
            })
            .await
    }
}

/// For a key that is revoked: whoever had it must hear no more, and the grants that it gave on people's behalf
/// end. Returns how many webhooks there were.
pub async fn remove_webhooks_of(
    db: &liaison_platform::db::Db,
    key: &str,
) -> liaison_platform::db::Result<u64> {
    db.write(async |tx| {
        store::grants::delete_asserted_by(tx, key).await?;
        store::webhooks::delete_made_by(tx, key).await
    })
    .await
}
