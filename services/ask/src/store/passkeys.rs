//! The `ask_passkeys` and `ask_passkey_challenges` tables.

use liaison_asks_api::RecipientId;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_types::Time;

use crate::{passkeys::Passkey, tenant::Tenant};

fn read(row: Row) -> Result<Passkey> {
    Ok(Passkey {
        id: row.get("id")?,
        name: row.get("name")?,
        public_key: row.get("public_key")?,
        algorithm: row.get("algorithm")?,
        sign_count: row.get("sign_count")?,
        created_at: row.get("created_at")?,
    })
}

pub async fn list(conn: &mut Conn, owner: RecipientId, rp_id: &str) -> Result<Vec<Passkey>> {
    let sql = "SELECT id, name, public_key, algorithm, sign_count, created_at FROM ask_passkeys
               WHERE recipient_id = $1 AND rp_id = $2 ORDER BY created_at DESC, id";
    conn.all(sql, args![owner, rp_id]).await?.into_iter().map(read).collect()
}

pub async fn lock(tx: &mut Tx, owner: RecipientId, rp_id: &str, id: &[u8]) -> Result<Option<Passkey>> {
    let sql = "SELECT id, name, public_key, algorithm, sign_count, created_at FROM ask_passkeys
               WHERE recipient_id = $1 AND rp_id = $2 AND id = $3 FOR UPDATE";
    tx.optional(sql, args![owner, rp_id, id]).await?.map(read).transpose()
}

pub async fn insert(tx: &mut Tx, owner: RecipientId, rp_id: &str, passkey: &Passkey) -> Result<()> {
    let sql = "INSERT INTO ask_passkeys (recipient_id, rp_id, id, name, public_key, algorithm, sign_count, created_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    let Passkey { id, name, public_key, algorithm, sign_count, created_at } = passkey;
    tx.execute(sql, args![owner, rp_id, id, name, public_key, *algorithm, *sign_count, *created_at])
        .await
        .map(drop)
}

pub async fn set_count(tx: &mut Tx, owner: RecipientId, rp_id: &str, id: &[u8], count: i64) -> Result<()> {
    let sql = "UPDATE ask_passkeys SET sign_count = $4 WHERE recipient_id = $1 AND rp_id = $2 AND id = $3";
    tx.execute(sql, args![owner, rp_id, id, count]).await.map(drop)
}

/// False if there was none.
pub async fn delete(tx: &mut Tx, owner: RecipientId, rp_id: &str, id: &[u8]) -> Result<bool> {
    let sql = "DELETE FROM ask_passkeys WHERE recipient_id = $1 AND rp_id = $2 AND id = $3";
    Ok(tx.execute(sql, args![owner, rp_id, id]).await? > 0)
}

/// Returns how many there were. The recipient's lock keeps one that is being added from surviving.
pub async fn delete_all(tx: &mut Tx, tenant: &Tenant, member: &str) -> Result<u64> {
    let sql = "SELECT id FROM ask_recipients WHERE space = $1 AND member = $2 FOR UPDATE";
    let Some(row) = tx.optional(sql, args![tenant.name(), member]).await? else { return Ok(0) };
    tx.execute("DELETE FROM ask_passkeys WHERE recipient_id = $1", args![row.get::<RecipientId>("id")?]).await
}

/// Forgets all but the owner's `keep` newest.
pub async fn add_challenge(
    tx: &mut Tx,
    owner: RecipientId,
    challenge: &[u8],
    expires_at: Time,
    keep: i64,
) -> Result<()> {
    let sql = "INSERT INTO ask_passkey_challenges (recipient_id, challenge, expires_at) VALUES ($1, $2, $3)";
    tx.execute(sql, args![owner, challenge, expires_at]).await?;
    let sql = "DELETE FROM ask_passkey_challenges WHERE recipient_id = $1 AND challenge NOT IN
               (SELECT challenge FROM ask_passkey_challenges WHERE recipient_id = $1 ORDER BY expires_at DESC LIMIT $2)";
    tx.execute(sql, args![owner, keep]).await.map(drop)
}

/// False if it is not the owner's, was used, or has run out.
pub async fn take_challenge(tx: &mut Tx, owner: RecipientId, challenge: &[u8]) -> Result<bool> {
    let sql =
        "DELETE FROM ask_passkey_challenges WHERE recipient_id = $1 AND challenge = $2 AND expires_at > $3";
    let now = tx.now();
    Ok(tx.execute(sql, args![owner, challenge, now]).await? > 0)
}
