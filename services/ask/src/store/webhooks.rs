//! The `ask_webhooks` table.

use liaison_asks_api::WebhookId;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::storage::ask as stored;
use liaison_types::Time;
use prost::Message as _;

use crate::{
    delivery::webhooks::{Webhook, WebhookFailure},
    directory::Origin,
    tenant::Tenant,
};

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, space, url, secret, events, project_key, agent_key, created_by, created_at, sees_operations,
                    disabled_at, last_failure
             FROM ask_webhooks w WHERE ",
            $rest
        )
    };
}

fn read(row: Row) -> Result<Webhook> {
    Ok(Webhook {
        id: row.get("id")?,
        tenant: row.parse("space", Tenant::from_name)?,
        url: row.parse("url", |url| url.parse().ok())?,
        secret: row.get("secret")?,
        events: row
            .parse("events", |events| events.split_whitespace().map(|it| it.parse().ok()).collect())?,
        project: row.get_optional("project_key")?,
        agent: row.get_optional("agent_key")?,
        created_by: row.get("created_by")?,
        created_at: row.get("created_at")?,
        sees_operations: row.get("sees_operations")?,
        disabled_at: row.get_optional("disabled_at")?,
        last_failure: row
            .message::<stored::WebhookFailure>("last_failure")?
            .map(TryInto::try_into)
            .transpose()?,
    })
}

pub async fn find(conn: &mut Conn, id: WebhookId) -> Result<Option<Webhook>> {
    conn.optional(select!("id = $1"), args![id]).await?.map(read).transpose()
}

/// Oldest first. The quota keeps them few.
pub async fn all(conn: &mut Conn, tenant: &Tenant) -> Result<Vec<Webhook>> {
    let sql = select!("space = $1 ORDER BY created_at, id");
    conn.all(sql, args![tenant.name()]).await?.into_iter().map(read).collect()
}

/// Those made by a key that covers `origin`.
pub async fn covering(conn: &mut Conn, origin: &Origin) -> Result<Vec<Webhook>> {
    let sql = select!(
        "space = $1 AND (agent_key IS NULL OR agent_key = $3) AND (project_key IS NULL OR EXISTS (
             SELECT 1 FROM ask_project_keys k WHERE k.space = $1 AND k.key = w.project_key AND k.project_id = $2
         )) AND created_by NOT IN (SELECT id FROM ask_revoked_keys) ORDER BY created_at, id"
    );
    let rows = conn.all(sql, args![origin.tenant.name(), origin.project, &origin.agent_slug]).await?;
    rows.into_iter().map(read).collect()
}

pub async fn insert(tx: &mut Tx, webhook: &Webhook) -> Result<()> {
    let Webhook { id, tenant, url, secret, events, project, agent, created_by, created_at, .. } = webhook;
    let sql = "INSERT INTO ask_webhooks (id, space, url, secret, events, project_key, agent_key, created_by, created_at,
                                         sees_operations)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
    let events = events.iter().map(|event| event.to_string()).collect::<Vec<_>>().join(" ");
    let (project, agent) = (project.as_ref(), agent.as_ref());
    let args = args![
        *id,
        tenant.name(),
        url.as_str(),
        secret,
        &events,
        project,
        agent,
        created_by,
        *created_at,
        webhook.sees_operations
    ];
    tx.execute(sql, args).await.map(drop)
}

pub async fn set_disabled_at(tx: &mut Tx, id: WebhookId, time: Option<Time>) -> Result<()> {
    tx.execute("UPDATE ask_webhooks SET disabled_at = $2 WHERE id = $1", args![id, time]).await.map(drop)
}

/// A disabled webhook keeps the failure that disabled it.
pub async fn set_last_failure(tx: &mut Tx, id: WebhookId, failure: WebhookFailure) -> Result<()> {
    let sql = "UPDATE ask_webhooks SET last_failure = $2 WHERE id = $1 AND disabled_at IS NULL";
    tx.execute(sql, args![id, &stored::WebhookFailure::from(failure).encode_to_vec()]).await.map(drop)
}

pub async fn delete(tx: &mut Tx, id: WebhookId) -> Result<()> {
    tx.execute("DELETE FROM ask_webhooks WHERE id = $1", args![id]).await.map(drop)
}

pub async fn delete_made_by(tx: &mut Tx, key: &str) -> Result<u64> {
    tx.execute("INSERT INTO ask_revoked_keys (id) VALUES ($1) ON CONFLICT DO NOTHING", args![key]).await?;
    tx.execute("DELETE FROM ask_webhooks WHERE created_by = $1", args![key]).await
}
