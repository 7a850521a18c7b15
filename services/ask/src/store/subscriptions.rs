//! The `ask_push_subscriptions` table.

use liaison_asks_api::RecipientId;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_types::hash;

use crate::delivery::{SubscriptionId, channels::encryption::ReceiverKeys, subscriptions::Subscription};

fn read(row: Row) -> Result<Subscription> {
    Ok(Subscription {
        id: row.get("id")?,
        endpoint: row.parse("endpoint", |url| url.parse().ok())?,
        keys: ReceiverKeys { p256dh: row.get("p256dh")?, auth: row.get("auth")? },
        created_at: row.get("created_at")?,
        last_attempt: super::devices::last_attempt(&row)?,
    })
}

pub async fn find(conn: &mut Conn, owner: RecipientId, id: SubscriptionId) -> Result<Option<Subscription>> {
    let sql =
        "SELECT id, endpoint, p256dh, auth, created_at, attempted_at, failure FROM ask_push_subscriptions
               WHERE recipient_id = $1 AND id = $2";
    conn.optional(sql, args![owner, id]).await?.map(read).transpose()
}

pub async fn list(conn: &mut Conn, owner: RecipientId) -> Result<Vec<Subscription>> {
    let sql =
        "SELECT id, endpoint, p256dh, auth, created_at, attempted_at, failure FROM ask_push_subscriptions
               WHERE recipient_id = $1 ORDER BY created_at DESC, id";
    conn.all(sql, args![owner]).await?.into_iter().map(read).collect()
}

/// Returns its id. An endpoint that is known keeps the one it has, so what is queued for it still goes out.
pub async fn save(
    tx: &mut Tx,
    owner: RecipientId,
    subscription: &Subscription,
    token_id: Option<&str>,
) -> Result<SubscriptionId> {
    let sql = "INSERT INTO ask_push_subscriptions (id, recipient_id, endpoint, endpoint_hash, p256dh, auth, created_at,
                                                   token_id)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
               ON CONFLICT (endpoint_hash)
               DO UPDATE SET recipient_id = $2, p256dh = $5, auth = $6, created_at = $7, token_id = $8,
                             attempted_at = NULL, failure = NULL
               RETURNING id";
    let Subscription { id, endpoint, keys, created_at, .. } = subscription;
    let (endpoint, hash) = (endpoint.as_str(), hash::sha256(endpoint.as_str().as_bytes()));
    tx.one(sql, args![*id, owner, endpoint, &hash, &keys.p256dh, &keys.auth, *created_at, token_id])
        .await?
        .get("id")
}

/// False if there was none.
pub async fn delete(tx: &mut Tx, owner: RecipientId, id: SubscriptionId) -> Result<bool> {
    let sql = "DELETE FROM ask_push_subscriptions WHERE recipient_id = $1 AND id = $2";
    Ok(tx.execute(sql, args![owner, id]).await? > 0)
}

/// With no token it deletes all of the owner's, and with no owner everybody's.
pub async fn delete_added_by(tx: &mut Tx, owner: Option<RecipientId>, token_id: Option<&str>) -> Result<()> {
    let Some(owner) = owner else {
        return tx.execute("DELETE FROM ask_push_subscriptions", &[]).await.map(drop);
    };
    let sql = "DELETE FROM ask_push_subscriptions
               WHERE recipient_id = $1 AND ($2 IS NULL OR token_id IS NULL OR token_id = $2)";
    tx.execute(sql, args![owner, token_id]).await.map(drop)
}
