//! The `api_keys` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::identity::ApiKey;

use crate::api_keys::KeyRecord;

fn read(row: Row) -> Result<KeyRecord> {
    let key = ApiKey {
        id: row.get("id")?,
        org: row.get("org")?,
        name: row.get_optional("name")?,
        livemode: row.get("livemode")?,
        scopes: row.get::<String>("scopes")?.split_whitespace().map(String::from).collect(),
        default_to: row.get("default_to")?,
        project: row.get_optional("project")?,
        agent: row.get_optional("agent")?,
    };
    Ok(KeyRecord {
        key,
        hint: row.get("hint")?,
        created_at: row.get("created_at")?,
        revoked_at: row.get_optional("revoked_at")?,
    })
}

pub async fn insert(tx: &mut Tx, key: &ApiKey, hash: &str, hint: &str) -> Result<()> {
    let sql = "INSERT INTO api_keys (id, hash, hint, org, name, livemode, scopes, default_to, project, agent, created_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
    let ApiKey { id, org, name, livemode, scopes, default_to, project, agent } = key;
    let (name, scopes, project, agent, now) =
        (name.as_ref(), scopes.join(" "), project.as_ref(), agent.as_ref(), tx.now());
    tx.execute(sql, args![id, hash, hint, org, name, *livemode, &scopes, default_to, project, agent, now])
        .await
        .map(drop)
}

pub async fn find(conn: &mut Conn, hash: &str) -> Result<Option<KeyRecord>> {
    let sql =
        "SELECT id, hint, org, name, livemode, scopes, default_to, project, agent, created_at, revoked_at
               FROM api_keys WHERE hash = $1";
    conn.optional(sql, args![hash]).await?.map(read).transpose()
}

pub async fn list(conn: &mut Conn, org: Option<&str>) -> Result<Vec<KeyRecord>> {
    let sql =
        "SELECT id, hint, org, name, livemode, scopes, default_to, project, agent, created_at, revoked_at
               FROM api_keys WHERE $1 IS NULL OR org = $1 ORDER BY created_at, id";
    conn.all(sql, args![org]).await?.into_iter().map(read).collect()
}

/// Returns the id of the key that has this id or this hash.
pub async fn revoke(tx: &mut Tx, id: &str, hash: &str) -> Result<Option<String>> {
    let sql =
        "UPDATE api_keys SET revoked_at = COALESCE(revoked_at, $3) WHERE id = $1 OR hash = $2 RETURNING id";
    let now = tx.now();
    tx.optional(sql, args![id, hash, now]).await?.map(|row| row.get("id")).transpose()
}
