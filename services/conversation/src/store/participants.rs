//! The `participants` table.

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{Participant, Role};
use liaison_types::Id;

use crate::domain::conversation::Address;

/// The caller's role, if the conversation is in their org and of the kind that they named.
pub async fn role(conn: &mut Conn, caller: &Caller, address: Address<'_>) -> Result<Option<Role>> {
    let sql = "SELECT role FROM participants JOIN conversations ON id = conversation_id
               WHERE conversation_id = $1 AND member = $2 AND org = $3 AND kind = $4";
    let row = conn.optional(sql, args![address.id, &caller.member, &caller.org, address.kind]).await?;
    row.map(|row| row.parse("role", Role::from_str_name)).transpose()
}

/// Oldest first. Of those added together, the owner leads.
pub async fn all(conn: &mut Conn, conversation: Id) -> Result<Vec<Participant>> {
    let sql = "SELECT member, role, display_name FROM participants WHERE conversation_id = $1
               ORDER BY added_at, role DESC, member";
    conn.all(sql, args![conversation]).await?.iter().map(read).collect()
}

/// Adds a participant or changes their role. A name that is already known is not forgotten.
pub async fn set(tx: &mut Tx, conversation: Id, participant: &Participant) -> Result<()> {
    let sql = "INSERT INTO participants (conversation_id, member, role, display_name, added_at)
               VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (conversation_id, member)
               DO UPDATE SET role = $3, display_name = COALESCE($4, participants.display_name)";
    let (role, name, now) = (participant.role().as_str_name(), participant.display_name.as_ref(), tx.now());
    tx.execute(sql, args![conversation, &participant.member, role, name, now]).await.map(drop)
}

pub async fn remove(tx: &mut Tx, conversation: Id, member: &str) -> Result<()> {
    let sql = "DELETE FROM participants WHERE conversation_id = $1 AND member = $2";
    tx.execute(sql, args![conversation, member]).await.map(drop)
}

pub(super) fn read(row: &Row) -> Result<Participant> {
    Ok(Participant {
        member: row.get("member")?,
        display_name: row.get_optional("display_name")?,
        role: row.parse("role", Role::from_str_name)?.into(),
    })
}
