//! Taking a member's words out of somebody else's operation. The operation, and what was approved, stay.

use liaison_platform::{Id, erased};
use liaison_threads_api::RequestType;

use super::content;
use crate::{
    error::Result,
    locked::Locked,
    operations::{Status, THEY_SAID},
    store::{self, erasure::TurnRef},
};

/// An operation whose result holds the member's words: their answer to its question, or a comment that they shared.
pub struct Quote {
    pub operation: Id,
    pub turn: TurnRef,
    /// Whether a message repeats the result, as that of a thread's own action does.
    pub is_shown: bool,
}

impl Locked<'_> {
    /// For an operation that the member answered. It changes nothing.
    pub(super) async fn quote_in(&mut self, id: Id, member: &str) -> Result<Option<Quote>> {
        let Some(turn) = store::erasure::turn_with(self.tx, self.state.id, id).await? else {
            return Ok(None);
        };
        let Some(operation) = store::operations::find(self.tx, id).await? else { return Ok(None) };
        let requests = store::requests::of_operation(self.tx, self.state.id, id).await?;
        let was_questioned = requests
            .iter()
            .any(|it| it.kind == RequestType::Question && it.record.to.iter().any(|to| to == member));
        let has_comment = operation.status == Status::Withdrawn
            && operation.public.result.as_ref().is_some_and(|result| result.text.contains(THEY_SAID));
        let is_shown = operation.record.direct && !operation.is_under_way();
        Ok((was_questioned || has_comment).then_some(Quote { operation: id, turn, is_shown }))
    }

    /// The model was told the result, so the turn's transcript goes too.
    pub(super) async fn unquote(&mut self, quote: &Quote, member: &str) -> Result<()> {
        let Some(mut operation) = store::operations::find(self.tx, quote.operation).await? else {
            return Ok(());
        };
        operation.public.result = operation.public.result.map(|_| content::result());
        if let Some(reply) = &mut operation.public.reply {
            (reply.decision, reply.answer) = ("cancelled".into(), Default::default());
        }
        store::operations::save(self.tx, &operation).await?;
        for mut request in store::requests::of_operation(self.tx, self.state.id, operation.id).await? {
            request
                .record
                .to
                .iter_mut()
                .filter(|to| *to == member)
                .for_each(|to| *to = erased::MEMBER.into());
            store::requests::save(self.tx, &request).await?;
        }
        Ok(store::erasure::forget_transcript(self.tx, self.state.id, quote.turn.input_seq).await?)
    }
}
