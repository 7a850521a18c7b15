//! Idempotency keys, recorded in the transaction whose effect they guard.

use std::time::Duration;

use liaison_types::{Id, hash};

use crate::{
    args,
    db::{Conn, Result, Tx},
};

/// An idempotency key, with its namespace.
pub struct Key<'a> {
    /// The resource that owns the key. [`forget_page`] deletes the keys of a scope.
    pub scope: &'a str,
    /// Callers do not share keys.
    pub caller: &'a str,
    pub key: &'a str,
}

#[derive(Debug, PartialEq, Eq)]
pub enum KeyUse {
    /// The key now stands for this request, if the transaction commits.
    First,
    /// The same request was made before, with this result.
    Replay(Id),
    /// The key was used for a different request, with this result.
    Conflict(Id),
}

/// Records that `key` stands for `request` and gives `result`, unless it is taken. A racing transaction
/// with the same key waits here for the first to end.
pub async fn record(tx: &mut Tx, key: Key<'_>, request: &[impl AsRef<[u8]>], result: Id) -> Result<KeyUse> {
    record_for(tx, key, request, result, None).await
}

/// The same, for a key that is free again after `lifetime`, if there is one.
pub async fn record_for(
    tx: &mut Tx,
    key: Key<'_>,
    request: &[impl AsRef<[u8]>],
    result: Id,
    lifetime: Option<Duration>,
) -> Result<KeyUse> {
    let (key_hash, request_hash) = (hash::of_parts([key.caller, key.key]), hash::of_parts(request));
    let sql = "INSERT INTO idempotency_keys (scope, key_hash, request_hash, result, expires_at)
               VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (scope, key_hash) DO UPDATE SET request_hash = $3, result = $4, expires_at = $5
               WHERE idempotency_keys.expires_at <= $6";
    let (now, expires_at) = (tx.now(), lifetime.map(|lifetime| tx.now() + lifetime));
    if lifetime.is_some() {
        delete_expired(tx).await?;
    }
    if tx.execute(sql, args![key.scope, &key_hash, &request_hash, result, expires_at, now]).await? > 0 {
        return Ok(KeyUse::First);
    }
    find(tx, key, request).await
}

/// Deletes a few expired keys for each expiring key that is recorded, so that no sweep is needed.
async fn delete_expired(tx: &mut Tx) -> Result<()> {
    let sql =
        "SELECT scope, key_hash FROM idempotency_keys WHERE expires_at <= $1 LIMIT 4 FOR UPDATE SKIP LOCKED";
    let now = tx.now();
    for row in tx.all(sql, args![now]).await? {
        let (scope, key_hash): (String, Vec<u8>) = (row.get("scope")?, row.get("key_hash")?);
        tx.execute(
            "DELETE FROM idempotency_keys WHERE scope = $1 AND key_hash = $2",
            args![&scope, &key_hash],
        )
        .await?;
    }
    Ok(())
}

/// Looks a key up, and records nothing.
pub async fn find(conn: &mut Conn, key: Key<'_>, request: &[impl AsRef<[u8]>]) -> Result<KeyUse> {
    let (key_hash, request_hash) = (hash::of_parts([key.caller, key.key]), hash::of_parts(request));
    let sql = "SELECT request_hash, result FROM idempotency_keys WHERE scope = $1 AND key_hash = $2";
    let Some(first) = conn.optional(sql, args![key.scope, &key_hash]).await? else {
        return Ok(KeyUse::First);
    };
    if first.get::<Vec<u8>>("request_hash")? == request_hash {
        Ok(KeyUse::Replay(first.get("result")?))
    } else {
        Ok(KeyUse::Conflict(first.get("result")?))
    }
}

/// Makes a recorded key stand for another result, because its first one is gone.
pub async fn reassign(tx: &mut Tx, key: Key<'_>, result: Id) -> Result<()> {
    let sql = "UPDATE idempotency_keys SET result = $3 WHERE scope = $1 AND key_hash = $2";
    tx.defer(sql, args![key.scope, &hash::of_parts([key.caller, key.key]), result]).await
}

/// Deletes some of a scope's keys. Returns false if there were none left.
pub async fn forget_page(tx: &mut Tx, scope: &str) -> Result<bool> {
    let sql = "DELETE FROM idempotency_keys
               WHERE scope = $1 AND key_hash IN (SELECT key_hash FROM idempotency_keys WHERE scope = $1 LIMIT 500)";
    Ok(tx.execute(sql, args![scope]).await? > 0)
}
