//! The `message_feedback` table.

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_proto::conversation::{Feedback, Message, Rating};
use liaison_types::Id;

pub async fn set(tx: &mut Tx, conversation: Id, seq: i64, by: &Caller, feedback: &Feedback) -> Result<()> {
    let sql = "INSERT INTO message_feedback (conversation_id, member, message_seq, org, rating, comment, updated_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7)
               ON CONFLICT (conversation_id, member, message_seq) DO UPDATE SET rating = $5, comment = $6, updated_at = $7";
    let (rating, now) = (feedback.rating().as_str_name(), tx.now());
    tx.defer(sql, args![conversation, &by.member, seq, &by.org, rating, feedback.comment.as_ref(), now]).await
}

pub async fn clear(tx: &mut Tx, conversation: Id, seq: i64, member: &str) -> Result<()> {
    let sql = "DELETE FROM message_feedback WHERE conversation_id = $1 AND member = $2 AND message_seq = $3";
    tx.defer(sql, args![conversation, member, seq]).await
}

/// Fills in a member's feedback on `messages`.
pub async fn load(conn: &mut Conn, conversation: Id, member: &str, messages: &mut [Message]) -> Result<()> {
    let seqs = || messages.iter().map(|message| message.seq);
    let (Some(first), Some(last)) = (seqs().min(), seqs().max()) else { return Ok(()) };
    let sql = "SELECT message_seq, rating, comment FROM message_feedback
               WHERE conversation_id = $1 AND member = $2 AND message_seq BETWEEN $3 AND $4";
    for row in conn.all(sql, args![conversation, member, first, last]).await? {
        let seq: i64 = row.get("message_seq")?;
        if let Some(message) = messages.iter_mut().find(|message| message.seq == seq) {
            let rating = row.parse("rating", Rating::from_str_name)?.into();
            message.feedback = Some(Feedback { rating, comment: row.get_optional("comment")? });
        }
    }
    Ok(())
}

/// Deletes a page of a member's feedback, in any conversation. Returns false if there was none left.
pub async fn forget_page(tx: &mut Tx, org: &str, member: &str) -> Result<bool> {
    let sql = "DELETE FROM message_feedback WHERE (conversation_id, member, message_seq) IN (
                   SELECT conversation_id, member, message_seq FROM message_feedback WHERE org = $1 AND member = $2 LIMIT 500
               )";
    Ok(tx.execute(sql, args![org, member]).await? > 0)
}
