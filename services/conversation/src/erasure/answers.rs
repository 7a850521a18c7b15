//! Takes a member's words out of somebody else's operation. The operation, and what was approved, stay.

use liaison_platform::db::Tx;
use liaison_proto::erased;
use liaison_threads_api::RequestType;
use liaison_types::Id;

use super::content;
use crate::{
    domain::{operation::Status, settlement::COMMENT_PREFIX},
    error::Result,
    store::{self, erasure::TurnRef},
};

/// An operation whose result holds the member's words: their answer to its question, or a comment that they shared.
pub struct Quote {
    pub operation: Id,
    pub turn: TurnRef,
    /// Whether a message repeats the result, as that of a thread's own action does.
    pub is_shown: bool,
}

/// For an operation that the member answered.
pub async fn find_quote(tx: &mut Tx, conversation: Id, id: Id, member: &str) -> Result<Option<Quote>> {
    let Some(row) = store::operations::find(tx, id).await?.filter(|row| row.conversation == conversation)
    else {
        return Ok(None);
    };
    let Some(turn) = store::turns::get(tx, row.turn).await? else { return Ok(None) };
    let turn = TurnRef { id: turn.id, input_seq: turn.input_seq, input_id: turn.input_id, is_own: false };
    let requests = store::requests::of_operation(tx, conversation, id).await?;
    let was_questioned =
        requests.iter().any(|it| it.kind == RequestType::Question && it.to.iter().any(|to| to == member));
    let has_comment = row.status == Status::Withdrawn
        && row.result.as_ref().is_some_and(|result| result.text.contains(COMMENT_PREFIX));
    let is_shown = row.record.direct && row.result.is_some();
    Ok((was_questioned || has_comment).then_some(Quote { operation: id, turn, is_shown }))
}

/// The model was given the result, so the turn's transcript goes too.
pub async fn blank_quote(tx: &mut Tx, quote: &Quote, member: &str) -> Result<()> {
    let Some(mut row) = store::operations::find(tx, quote.operation).await? else { return Ok(()) };
    row.result = row.result.map(|_| content::result());
    if let Some(reply) = &mut row.fields.reply {
        (reply.decision, reply.answer) = ("cancelled".into(), Default::default());
    }
    store::operations::save(tx, &row).await?;
    for mut request in store::requests::of_operation(tx, row.conversation, row.id).await? {
        request.to.iter_mut().filter(|to| *to == member).for_each(|to| *to = erased::MEMBER.into());
        store::requests::save(tx, &request).await?;
    }
    Ok(store::erasure::forget_transcript(tx, quote.turn.id).await?)
}
