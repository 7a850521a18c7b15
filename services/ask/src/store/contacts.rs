//! The `ask_contacts` table: the projects and agents from which each recipient has had messages.

use liaison_platform::{
    args,
    db::{Result, Tx},
};

use crate::messages::Message;

/// For a message that has just been stored.
pub async fn insert(tx: &mut Tx, message: &Message) -> Result<()> {
    let sql = "INSERT INTO ask_contacts (project_id, recipient_id, agent_key)
               SELECT $2, recipient_id, $3 FROM ask_audience WHERE message_id = $1 ORDER BY recipient_id
               ON CONFLICT DO NOTHING";
    tx.defer(sql, args![message.id, message.origin.project, &message.origin.agent_slug]).await
}
