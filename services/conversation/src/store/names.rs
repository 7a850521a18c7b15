//! What clients call conversations and messages. A message's name is kept as an idempotency key.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
    idempotency::{self, Key, KeyUse},
};
use liaison_proto::streams;
use liaison_types::Id;

pub async fn find(conn: &mut Conn, name: &[u8]) -> Result<Option<Id>> {
    let row =
        conn.optional("SELECT conversation_id FROM conversation_names WHERE name = $1", args![name]).await?;
    row.map(|row| row.get("conversation_id")).transpose()
}

/// False if the name is taken. A racing transaction with the same name waits here for the first to end.
pub async fn claim(tx: &mut Tx, name: &[u8], conversation: Id) -> Result<bool> {
    let sql = "INSERT INTO conversation_names (name, conversation_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(tx.execute(sql, args![name, conversation]).await? > 0)
}

/// A name that is used again stands for the later message.
pub async fn name_message(
    tx: &mut Tx,
    conversation: Id,
    member: &str,
    name: &str,
    message: Id,
) -> Result<()> {
    let (scope, caller) = (streams::conversation(conversation), namer(member));
    let key = || Key { scope: &scope, caller: &caller, key: name };
    match idempotency::record(tx, key(), &[name], message).await? {
        KeyUse::First => Ok(()),
        KeyUse::Replay(_) | KeyUse::Conflict(_) => idempotency::reassign(tx, key(), message).await,
    }
}

pub async fn find_message(conn: &mut Conn, conversation: Id, member: &str, name: &str) -> Result<Option<Id>> {
    let key = Key { scope: &streams::conversation(conversation), caller: &namer(member), key: name };
    Ok(match idempotency::find(conn, key, &[name]).await? {
        KeyUse::First => None,
        KeyUse::Replay(message) | KeyUse::Conflict(message) => Some(message),
    })
}

/// No member's id has a NUL, so names are apart from the keys of sends.
fn namer(member: &str) -> String {
    format!("{member}\0name")
}
