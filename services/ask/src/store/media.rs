//! The `ask_media` table.

use liaison_asks_api::{MediaId, ProjectId};
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_proto::storage::ask as stored;
use liaison_types::Time;
use prost::Message as _;

use crate::{
    media::{Media, Upload},
    tenant::Tenant,
};

fn encode(media: &Media) -> Vec<u8> {
    stored::Media::from(media.clone()).encode_to_vec()
}

/// A file of a deleted project is found only if something outside that holds it.
pub async fn find(conn: &mut Conn, tenant: &Tenant, id: MediaId) -> Result<Option<Upload>> {
    let sql = "SELECT purpose, record FROM ask_media m WHERE id = $1 AND space = $2 AND (
                   EXISTS (SELECT 1 FROM ask_projects p WHERE p.id = m.project_id AND p.deleted_at IS NULL)
                   OR EXISTS (SELECT 1 FROM ask_holds h LEFT JOIN ask_projects p ON p.id = h.project_id
                              WHERE h.media_id = m.id AND p.deleted_at IS NULL))";
    let Some(row) = conn.optional(sql, args![id, tenant.name()]).await? else { return Ok(None) };
    Ok(Some(Upload {
        purpose: row.get("purpose")?,
        media: super::record::<stored::Media>(&row)?.try_into()?,
    }))
}

pub async fn insert(tx: &mut Tx, tenant: &Tenant, upload: &Upload) -> Result<()> {
    let sql = "INSERT INTO ask_media (id, space, project_id, purpose, used, created_at, record)
               VALUES ($1, $2, $3, $4, FALSE, $5, $6)";
    let (now, record) = (tx.now(), encode(&upload.media));
    tx.execute(sql, args![upload.media.id, tenant.name(), upload.media.project, upload.purpose, now, &record])
        .await
        .map(drop)
}

pub async fn update(tx: &mut Tx, media: &Media) -> Result<()> {
    let sql = "UPDATE ask_media SET record = $2 WHERE id = $1";
    tx.execute(sql, args![media.id, &encode(media)]).await.map(drop)
}

pub async fn count_unused(conn: &mut Conn, tenant: &Tenant) -> Result<i64> {
    let sql = "SELECT COUNT(*) AS files FROM ask_media WHERE space = $1 AND NOT used";
    conn.one(sql, args![tenant.name()]).await?.get("files")
}

pub async fn unused_since(conn: &mut Conn, since: Time, limit: i64) -> Result<Vec<MediaId>> {
    let sql = "SELECT id FROM ask_media WHERE NOT used AND created_at <= $1 LIMIT $2";
    conn.all(sql, args![since, limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub async fn unused_in(
    conn: &mut Conn,
    tenant: &Tenant,
    project: ProjectId,
    limit: i64,
) -> Result<Vec<MediaId>> {
    let sql = "SELECT id FROM ask_media WHERE NOT used AND space = $1 AND project_id = $2 LIMIT $3";
    conn.all(sql, args![tenant.name(), project, limit]).await?.iter().map(|row| row.get("id")).collect()
}

/// True if it was deleted. The lock is a statement of its own, so that the next sees the holds that it waited for.
pub async fn delete_unless_held(tx: &mut Tx, id: MediaId) -> Result<bool> {
    tx.all("SELECT id FROM ask_media WHERE id = $1 FOR UPDATE", args![id]).await?;
    let sql =
        "DELETE FROM ask_media WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM ask_holds WHERE media_id = $1)";
    Ok(tx.execute(sql, args![id]).await? > 0)
}
