//! The `shared_files` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_threads_api::AssetType;
use liaison_types::Id;

pub async fn share(tx: &mut Tx, conversation: Id, file: Id) -> Result<()> {
    let sql = "INSERT INTO shared_files (conversation_id, file_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    tx.defer(sql, args![conversation, file]).await
}

pub async fn is_shared(conn: &mut Conn, conversation: Id, file: Id) -> Result<bool> {
    let sql = "SELECT 1 FROM shared_files WHERE conversation_id = $1 AND file_id = $2";
    Ok(conn.optional(sql, args![conversation, file]).await?.is_some())
}

pub async fn is_shared_anywhere(conn: &mut Conn, file: Id) -> Result<bool> {
    let sql = "SELECT 1 FROM shared_files WHERE file_id = $1 LIMIT 1";
    Ok(conn.optional(sql, args![file]).await?.is_some())
}

/// Notes what a thread called a file that it shared.
pub async fn name_asset(tx: &mut Tx, conversation: Id, file: Id, kind: AssetType, name: &str) -> Result<()> {
    let sql =
        "UPDATE shared_files SET asset_type = $3, asset_id = $4 WHERE conversation_id = $1 AND file_id = $2";
    tx.defer(sql, args![conversation, file, kind, name]).await
}

/// The files that were sent through a conversation's thread.
pub async fn assets(conn: &mut Conn, conversation: Id) -> Result<Vec<Id>> {
    let sql = "SELECT file_id FROM shared_files WHERE conversation_id = $1 AND asset_id IS NOT NULL";
    conn.all(sql, args![conversation]).await?.iter().map(|row| row.get("file_id")).collect()
}

pub async fn has_assets(conn: &mut Conn, conversation: Id) -> Result<bool> {
    let sql = "SELECT 1 FROM shared_files WHERE conversation_id = $1 AND asset_id IS NOT NULL LIMIT 1";
    Ok(conn.optional(sql, args![conversation]).await?.is_some())
}

pub async fn asset(conn: &mut Conn, conversation: Id, file: Id) -> Result<Option<(AssetType, String)>> {
    let sql = "SELECT asset_type, asset_id FROM shared_files
               WHERE conversation_id = $1 AND file_id = $2 AND asset_id IS NOT NULL";
    let row = conn.optional(sql, args![conversation, file]).await?;
    row.map(|row| Ok((row.get("asset_type")?, row.get("asset_id")?))).transpose()
}
