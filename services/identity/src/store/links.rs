//! The `sign_in_links` table.

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_types::Time;

fn read(row: Row) -> Result<Caller> {
    Ok(Caller { member: row.get("member")?, org: row.get("org")?, display_name: row.get_optional("name")? })
}

pub async fn insert(tx: &mut Tx, hash: &str, who: &Caller, expires_at: Time) -> Result<()> {
    let sql = "INSERT INTO sign_in_links (hash, member, org, name, expires_at) VALUES ($1, $2, $3, $4, $5)";
    tx.execute(sql, args![hash, &who.member, &who.org, who.display_name.as_ref(), expires_at]).await.map(drop)
}

pub async fn exists(conn: &mut Conn, hash: &str) -> Result<bool> {
    Ok(conn.optional("SELECT hash FROM sign_in_links WHERE hash = $1", args![hash]).await?.is_some())
}

/// Of transactions that race, only one deletes the row, and so only one gets the member.
pub async fn take(tx: &mut Tx, hash: &str) -> Result<Option<Caller>> {
    let sql = "DELETE FROM sign_in_links WHERE hash = $1 AND expires_at > $2 RETURNING member, org, name";
    let now = tx.now();
    tx.optional(sql, args![hash, now]).await?.map(read).transpose()
}

pub async fn delete_expired(tx: &mut Tx) -> Result<()> {
    let now = tx.now();
    tx.execute("DELETE FROM sign_in_links WHERE expires_at <= $1", args![now]).await.map(drop)
}

pub async fn delete_of(tx: &mut Tx, org: &str, member: &str) -> Result<()> {
    tx.execute("DELETE FROM sign_in_links WHERE org = $1 AND member = $2", args![org, member]).await.map(drop)
}

pub async fn delete_all(tx: &mut Tx) -> Result<()> {
    tx.execute("DELETE FROM sign_in_links", &[]).await.map(drop)
}
