//! The `capabilities` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::{conversation::Capability, storage::conversation as stored};
use prost::Message;

use super::required;
use crate::domain::policy::ToolName;

#[derive(Clone)]
pub struct Declared {
    pub kind: String,
    pub source: String,
    pub capability: Capability,
}

impl Declared {
    pub fn name(&self) -> ToolName {
        ToolName { source: self.source.clone(), name: self.capability.name.clone() }
    }
}

fn read(row: Row) -> Result<Declared> {
    let stored::Capability { name, title, description, input_schema, read_only, idempotent, internal } =
        required(row.message("record")?, "capability")?;
    let capability = Capability { name, title, description, input_schema, read_only, idempotent, internal };
    Ok(Declared { kind: row.get("kind")?, source: row.get("source")?, capability })
}

pub async fn find(conn: &mut Conn, kind: &str, name: &str) -> Result<Option<Declared>> {
    let sql = "SELECT kind, source, record FROM capabilities WHERE kind = $1 AND name = $2";
    conn.optional(sql, args![kind, name]).await?.map(read).transpose()
}

pub async fn all(conn: &mut Conn, kind: Option<&str>) -> Result<Vec<Declared>> {
    let sql =
        "SELECT kind, source, record FROM capabilities WHERE $1 IS NULL OR kind = $1 ORDER BY kind, name";
    conn.all(sql, args![kind]).await?.into_iter().map(read).collect()
}

pub async fn names(conn: &mut Conn, kind: &str) -> Result<Vec<ToolName>> {
    let rows = conn.all("SELECT source, name FROM capabilities WHERE kind = $1", args![kind]).await?;
    rows.iter().map(|row| Ok(ToolName { source: row.get("source")?, name: row.get("name")? })).collect()
}

/// False if another source has the name.
pub async fn set(tx: &mut Tx, kind: &str, source: &str, capability: &Capability) -> Result<bool> {
    let sql = "INSERT INTO capabilities (kind, name, source, record) VALUES ($1, $2, $3, $4)
               ON CONFLICT (kind, name) DO UPDATE SET record = $4 WHERE capabilities.source = $3";
    let Capability { name, title, description, input_schema, read_only, idempotent, internal } =
        capability.clone();
    let record =
        stored::Capability { name, title, description, input_schema, read_only, idempotent, internal };
    tx.execute(sql, args![kind, &record.name, source, &record.encode_to_vec()]).await.map(|rows| rows > 0)
}

pub async fn delete(tx: &mut Tx, kind: &str, name: &str) -> Result<()> {
    tx.defer("DELETE FROM capabilities WHERE kind = $1 AND name = $2", args![kind, name]).await
}
