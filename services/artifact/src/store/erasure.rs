//! Finding and blanking a member's versions. An agent's has the assistant's kind as its author, which is no member.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_proto::artifact::Origin;
use liaison_types::Id;

fn agent() -> &'static str {
    Origin::AgentEdit.as_str_name()
}

pub async fn edited_by(conn: &mut Conn, member: &str, first: Id, last: Id) -> Result<Vec<Id>> {
    let sql = "SELECT DISTINCT conversation_id FROM artifact_versions
               WHERE conversation_id BETWEEN $1 AND $2 AND author = $3 AND origin <> $4";
    let rows = conn.all(sql, args![first, last, member, agent()]).await?;
    rows.iter().map(|row| row.get("conversation_id")).collect()
}

/// The artifact, ordinal and id of each version that the turn with this `input` wrote or, with none, the member.
pub async fn versions(
    conn: &mut Conn,
    conversation: Id,
    member: &str,
    input: Option<Id>,
) -> Result<Vec<(Id, i64, Id)>> {
    let (sql, writer) = match input {
        Some(input) => (
            "SELECT artifact_id, ordinal, id FROM artifact_versions
             WHERE conversation_id = $1 AND caused_by = $2 AND origin = $3",
            input.to_string(),
        ),
        None => (
            "SELECT artifact_id, ordinal, id FROM artifact_versions
             WHERE conversation_id = $1 AND author = $2 AND origin <> $3",
            member.into(),
        ),
    };
    let rows = conn.all(sql, args![conversation, &writer, agent()]).await?;
    rows.iter().map(|row| Ok((row.get("artifact_id")?, row.get("ordinal")?, row.get("id")?))).collect()
}

/// A member's version gets `author` too.
pub async fn blank(tx: &mut Tx, version: Id, author: &str, payload: &[u8]) -> Result<()> {
    let sql = "UPDATE artifact_versions SET name_hint = NULL, author = CASE WHEN origin = $3 THEN author ELSE $2 END,
                                            caused_by = CASE WHEN origin = $3 THEN caused_by END
               WHERE id = $1";
    tx.execute(sql, args![version, author, agent()]).await?;
    let sql = "UPDATE artifact_payloads SET payload = $2 WHERE version_id = $1";
    tx.execute(sql, args![version, payload]).await.map(drop)
}

/// Counts a change in a document's size, whatever the limit.
pub async fn resize(tx: &mut Tx, conversation: Id, by: i64) -> Result<()> {
    let sql = "UPDATE artifact_totals SET document_size = document_size + $2 WHERE conversation_id = $1";
    tx.execute(sql, args![conversation, by]).await.map(drop)
}
