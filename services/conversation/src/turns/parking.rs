//! Turns that wait for somebody. A parked turn holds no worker, spends no try, and blocks no later message.

use bytes::Bytes;
use liaison_blocks::Block;
use liaison_platform::{Id, db::Conn};
use liaison_proto::{conversation::MessageKind, worker::Step};
use liaison_threads_api::RequestType;

use super::{FinishReason, Versions, reply::Finish};
use crate::{
    conversation::{Reply, Turn},
    error::Result,
    locked::Locked,
    operations::{Operation, Request},
    store::{self, blocks::Origin, turns::Outcome},
};

/// A turn's steps from `first` on, each with its operations.
pub async fn steps(conn: &mut Conn, conversation: Id, input_seq: i64, first: i64) -> Result<Vec<Step>> {
    let states = store::steps::states(conn, conversation, input_seq, first).await?;
    let mut steps: Vec<_> = states.into_iter().map(|state| Step { state, operations: Vec::new() }).collect();
    for operation in store::operations::of_turn(conn, conversation, input_seq, first).await? {
        if let Some(step) = steps.get_mut((operation.step - first) as usize) {
            step.operations.push(operation.into());
        }
    }
    Ok(steps)
}

fn must_wait(operations: &[Operation]) -> bool {
    let goes_on_alone = |it: &Operation| !it.is_blocked() && !it.record.interrupts;
    operations.iter().any(Operation::is_blocked) && !operations.iter().any(goes_on_alone)
}

impl Locked<'_> {
    /// Completes the reply so far, with what it waits for. The answer may have come already, so this looks again.
    pub(super) async fn park(
        &mut self,
        turn: Turn,
        mut reply: Option<Reply>,
        transcript: &[u8],
        reason: Option<&FinishReason>,
    ) -> Result<()> {
        let operations = self.under_way(|it| it.input_seq == turn.input_seq).await?;
        for operation in operations.iter().filter(|it| it.is_blocked()) {
            let Some(mut request) = store::requests::pending(self.tx, self.state.id, operation.id).await?
            else {
                continue;
            };
            if let Some(block) = self.unshown(operation, &request).await? {
                let reply = match &mut reply {
                    Some(reply) => reply,
                    None => reply.insert(
                        self.open_message(MessageKind::Response, turn.input_id, Versions::OWN).await?,
                    ),
                };
                self.show(reply, &mut request, block).await?;
            }
        }
        if let Some(reply) = reply {
            self.complete_message(reply, Finish { stopped: false, reason }, true).await?;
        }
        let turn = Turn { shown_steps: turn.steps, ..turn };
        if must_wait(&operations) {
            self.advance(turn, Outcome::Parked, transcript).await
        } else {
            self.offer(turn, 0).await
        }
    }

    /// Queues a parked turn again, if one of its operations can go on or none is left to wait for.
    pub async fn resume_if_able(&mut self, input_seq: i64) -> Result<()> {
        if self.state.turn.is_some_and(|active| active.input_seq == input_seq) {
            return Ok(());
        }
        let Some(turn) = store::turns::parked(self.tx, self.state.id, input_seq).await? else {
            return Ok(());
        };
        let operations = self.under_way(|it| it.input_seq == input_seq).await?;
        if turn.direct && operations.is_empty() {
            // No model waits to hear of it.
            return self.close(turn, Outcome::Answered, None).await;
        }
        if must_wait(&operations) {
            return Ok(());
        }
        store::turns::reopen(self.tx, self.state.id, input_seq).await?;
        self.line_up(turn).await
    }

    /// Shows a request whose ask has just opened, unless its turn is about to park and show it then.
    pub async fn show_new_request(&mut self, request: &mut Request) -> Result<()> {
        let Some(operation) = store::operations::find(self.tx, request.operation).await? else {
            return Ok(());
        };
        let Some(block) = self.unshown(&operation, request).await? else { return Ok(()) };
        match self.state.turn.filter(|active| active.input_seq == operation.input_seq) {
            // Its worker holds the call open, and will not park.
            Some(Turn { run: Some(mut run), .. }) if operation.record.in_flight.is_some() => {
                let reply = self.reply_of(&mut run, Versions::OWN).await?;
                self.show(reply, request, block).await?;
                self.set_run(run);
                Ok(())
            }
            Some(_) => Ok(()),
            None => {
                let input = operation.record.input_id.parse().unwrap_or_else(|_| Id::sorted());
                let mut message = self.open_message(MessageKind::Response, input, Versions::OWN).await?;
                self.show(&mut message, request, block).await?;
                self.complete_message(message, Finish::WHOLE, request.kind == RequestType::Question).await
            }
        }
    }

    /// The block for a request, unless a message has it already, or its ask is not open yet.
    async fn unshown(&mut self, operation: &Operation, request: &Request) -> Result<Option<Bytes>> {
        // A try that failed took its message with it.
        if let Some(message) = request.record.shown_in.as_ref().and_then(|id| id.parse().ok())
            && store::messages::seq_of(self.tx, self.state.id, message).await?.is_some()
        {
            return Ok(None);
        }
        if request.has_ask() {
            return Ok(Some(request.record.block.clone()).filter(|block| !block.is_empty()));
        }
        let awaited = match request.kind {
            RequestType::Authentication => "a sign-in",
            RequestType::Payment => "a payment",
            _ => "a confirmation in the thread",
        };
        Ok(Some(
            Block::plain_text(format!("{} is waiting for {awaited}.", operation.public.capability))
                .to_json()
                .into(),
        ))
    }

    async fn show(&mut self, reply: &mut Reply, request: &mut Request, block: Bytes) -> Result<()> {
        self.add_blocks(reply, &[block], Origin::WRITTEN).await?;
        request.record.shown_in = Some(reply.id.to_string());
        Ok(store::requests::save(self.tx, request).await?)
    }
}
