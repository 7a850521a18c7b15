//! The `artifact_totals` table.

use liaison_platform::{
    args,
    db::{Result, Tx},
};
use liaison_types::Id;

pub struct Totals {
    pub documents: i64,
    /// Bytes in the documents' heads.
    pub document_size: i64,
}

/// Locks the conversation's row, making it if there is none.
pub async fn lock(tx: &mut Tx, conversation: Id) -> Result<Totals> {
    let sql = "INSERT INTO artifact_totals (conversation_id, documents, document_size) VALUES ($1, 0, 0)
               ON CONFLICT (conversation_id) DO UPDATE SET documents = artifact_totals.documents
               RETURNING documents, document_size";
    let row = tx.one(sql, args![conversation]).await?;
    Ok(Totals { documents: row.get("documents")?, document_size: row.get("document_size")? })
}

/// False if the conversation has no artifacts.
pub async fn lock_if_any(tx: &mut Tx, conversation: Id) -> Result<bool> {
    let sql = "SELECT documents FROM artifact_totals WHERE conversation_id = $1 FOR UPDATE";
    Ok(tx.optional(sql, args![conversation]).await?.is_some())
}

pub async fn save(tx: &mut Tx, conversation: Id, totals: &Totals) -> Result<()> {
    let sql = "UPDATE artifact_totals SET documents = $2, document_size = $3 WHERE conversation_id = $1";
    tx.execute(sql, args![conversation, totals.documents, totals.document_size]).await.map(drop)
}

pub async fn delete(tx: &mut Tx, conversation: Id) -> Result<()> {
    tx.execute("DELETE FROM artifact_totals WHERE conversation_id = $1", args![conversation]).await.map(drop)
}
