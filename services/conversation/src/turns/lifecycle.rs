//! The transitions of the active turn. Every way in which a try can end goes through `end_run`, so every
//! indicator and task that started also stops.

use std::collections::BTreeSet;

use bytes::Bytes;
use liaison_blocks::Block;
use liaison_proto::conversation::{Indicator, IndicatorChanged, MessageKind, event::Kind};

use super::{FinishReason, TURNS, Versions, reply::Finish, stop_topic};
use crate::{
    conversation::{Reply, Run, Turn},
    error::{Error, Result},
    limits,
    locked::Locked,
    operations::Status,
    store::{
        self,
        turns::{Outcome, Sender},
    },
};

/// Why a try is over.
#[derive(Debug, Clone)]
pub enum Ending {
    Completed { transcript: Bytes, settles_artifacts: bool, finish_reason: Option<FinishReason> },
    Failed { reason: String, retryable: bool, transcript: Bytes },
    Parked { transcript: Bytes, finish_reason: Option<FinishReason> },
    HandedOver,
}

impl Locked<'_> {
    pub async fn queue(&mut self, turn: Turn, sender: &Sender, size: i64) -> Result<()> {
        store::turns::insert(self.tx, self.state.id, turn, sender, size, None).await?;
        self.line_up(turn).await
    }

    /// For a turn that starts with its one step, and needs a worker only when that can go on.
    pub async fn queue_parked(&mut self, turn: Turn, sender: &Sender, size: i64) -> Result<()> {
        store::turns::insert(self.tx, self.state.id, turn, sender, size, Some(Outcome::Parked)).await?;
        store::steps::insert(self.tx, self.state.id, turn.input_seq, 0, &[]).await?;
        self.resume_if_able(turn.input_seq).await
    }

    pub(super) async fn line_up(&mut self, turn: Turn) -> Result<()> {
        if self.state.turn.is_some() {
            self.state.waiting_turns += 1;
            return Ok(());
        }
        self.offer(turn, 0).await
    }

    /// Makes `turn` the active one, for any worker to take.
    pub(super) async fn offer(&mut self, turn: Turn, tries_spent: i64) -> Result<()> {
        self.state.turn = Some(Turn { run: None, ..turn });
        Ok(TURNS.enqueue(self.tx, &self.state.kind, self.state.id, tries_spent).await?)
    }

    pub(super) fn set_run(&mut self, run: Run) {
        if let Some(turn) = &mut self.state.turn {
            turn.run = Some(run);
        }
    }

    pub(super) fn indicate(&mut self, indicator: Indicator, on: bool) {
        self.emit(Kind::IndicatorChanged(IndicatorChanged { indicator: indicator.into(), on }));
    }

    /// Asks the worker to stop, since only it has the text of the open block. With no worker, stops at once.
    pub(super) async fn stop_active(&mut self) -> Result<()> {
        match self.state.turn {
            Some(Turn { run: Some(run), .. }) => {
                self.set_run(Run { stop_requested: true, ..run });
                self.wake_worker();
                Ok(())
            }
            Some(turn) => self.complete(turn, None, Finish::STOPPED, &[]).await,
            None => Ok(()),
        }
    }

    /// Stops turns that wait behind the active one. One that never began gets no reply.
    pub(super) async fn stop_waiting(&mut self, which: impl Fn(&Turn) -> bool) -> Result<()> {
        let active = self.state.turn.map(|turn| turn.input_seq);
        for turn in store::turns::in_line(self.tx, self.state.id, i64::MAX).await? {
            if Some(turn.input_seq) != active && which(&turn) {
                self.state.waiting_turns -= 1;
                self.stop_idle(turn).await?;
            }
        }
        Ok(())
    }

    /// Stops a turn that is not the active one.
    pub(super) async fn stop_idle(&mut self, turn: Turn) -> Result<()> {
        if turn.steps > 0 && !turn.direct {
            let message = self.open_message(MessageKind::Response, turn.input_id, Versions::OWN).await?;
            self.complete_message(message, Finish::STOPPED, false).await?;
        }
        self.close(turn, Outcome::Stopped, None).await
    }

    /// Stops the turns with these input seqs, wherever they are, and does not wait for a worker's last words.
    pub async fn stop_for_good(&mut self, seqs: &BTreeSet<i64>) -> Result<()> {
        self.stop_waiting(|turn| seqs.contains(&turn.input_seq)).await?;
        let waited_for = self.under_way(|it| seqs.contains(&it.input_seq)).await?;
        for seq in waited_for.iter().map(|it| it.input_seq).collect::<BTreeSet<_>>() {
            if let Some(parked) = store::turns::parked(self.tx, self.state.id, seq).await? {
                self.stop_idle(parked).await?;
            }
        }
        if let Some(active) = self.state.turn.filter(|turn| seqs.contains(&turn.input_seq)) {
            self.stop_active().await?;
            if active.run.is_some() {
                self.end_run(Ending::HandedOver).await?;
            }
        }
        Ok(())
    }

    pub fn wake_worker(&mut self) {
        self.tx.wake(stop_topic(self.state.id));
    }

    pub(super) async fn end_run(&mut self, ending: Ending) -> Result<()> {
        let Some(turn @ Turn { run: Some(run), .. }) = self.state.turn else { return Ok(()) };
        self.stream().set_fence(None);
        self.end_tasks(run).await?;
        self.indicate(if run.reply.is_some() { Indicator::Typing } else { Indicator::Thinking }, false);
        if turn.steps > 0 {
            self.abandon_calls(turn.input_seq).await?;
        }

        let failure = match ending {
            // It would be offered again at once, for ever.
            Ending::Parked { .. } if turn.steps == 0 && !run.stop_requested => {
                return Err(Error::invalid("park", "needs a recorded step to wait for"));
            }
            Ending::Parked { transcript, finish_reason } if !run.stop_requested => {
                return self.park(turn, run.reply, &transcript, finish_reason.as_ref()).await;
            }
            Ending::Completed { transcript, finish_reason, .. }
            | Ending::Parked { transcript, finish_reason } => {
                let finish = Finish { stopped: run.stop_requested, reason: finish_reason.as_ref() };
                return self.complete(turn, run.reply, finish, &transcript).await;
            }
            // The member wanted no more text, so there is nothing to try again.
            _ if run.stop_requested => return self.complete(turn, run.reply, Finish::STOPPED, &[]).await,
            Ending::Failed { reason, retryable, transcript } => Some((reason, retryable, transcript)),
            Ending::HandedOver => None,
        };
        if let Some(reply) = run.reply {
            self.remove_message(reply).await?;
        }
        let tries = TURNS.attempts(self.tx, self.state.id).await?;
        match failure {
            None => self.offer(turn, tries - 1).await,
            Some((_, true, _)) if tries < limits::TRIES => self.offer(turn, tries).await,
            Some((reason, _, transcript)) => self.fail(turn, &reason, &transcript).await,
        }
    }

    /// A turn with no text still gets its message, so that a client always sees the turn end.
    async fn complete(
        &mut self,
        turn: Turn,
        reply: Option<Reply>,
        finish: Finish<'_>,
        transcript: &[u8],
    ) -> Result<()> {
        let outcome = if finish.stopped { Outcome::Stopped } else { Outcome::Answered };
        let reply = match reply {
            // Its operation tells how it ended.
            None if turn.direct => return self.advance(turn, outcome, transcript).await,
            None => self.open_message(MessageKind::Response, turn.input_id, Versions::OWN).await?,
            Some(reply) => reply,
        };
        self.complete_message(reply, finish, true).await?;
        self.advance(turn, outcome, transcript).await
    }

    /// The notice names what was approved and did run, so that nobody asks for it twice.
    async fn fail(&mut self, turn: Turn, reason: &str, transcript: &[u8]) -> Result<()> {
        let mut notice = format!("The assistant could not answer. {reason}").trim_end().to_owned();
        for operation in store::operations::of_turn(self.tx, self.state.id, turn.input_seq, 0).await? {
            if operation.record.told && operation.status == Status::Succeeded {
                notice += &format!(" Its call of {} did take effect.", operation.public.capability);
            }
        }
        self.say(MessageKind::Update, turn.input_id, &[Block::plain_text(notice).to_json().into()]).await?;
        self.tell_error("turn_failed", true, None).await?;
        self.advance(turn, Outcome::Failed, transcript).await
    }

    /// Records how the active turn ended, and moves on to the next.
    pub(super) async fn advance(&mut self, turn: Turn, outcome: Outcome, transcript: &[u8]) -> Result<()> {
        self.close(turn, outcome, Some(transcript).filter(|transcript| !transcript.is_empty())).await?;
        self.state.failed = outcome == Outcome::Failed;
        let next = match self.state.waiting_turns {
            0 => None,
            _ => store::turns::in_line(self.tx, self.state.id, 1).await?.pop(),
        };
        let Some(next) = next else {
            self.state.turn = None;
            return Ok(TURNS.remove(self.tx, self.state.id).await?);
        };
        self.state.waiting_turns -= 1;
        self.offer(next, 0).await
    }

    /// Unless the turn only parks, none of its operations starts after this.
    pub(super) async fn close(
        &mut self,
        turn: Turn,
        outcome: Outcome,
        transcript: Option<&[u8]>,
    ) -> Result<()> {
        if turn.steps > 0 && outcome != Outcome::Parked {
            let reason = if outcome == Outcome::Stopped {
                "A member stopped the turn."
            } else {
                "The turn ended first."
            };
            self.drop_operations(|operation| operation.input_seq == turn.input_seq, reason).await?;
            store::steps::delete(self.tx, self.state.id, turn.input_seq).await?;
        }
        Ok(store::turns::end(self.tx, self.state.id, turn, outcome, transcript).await?)
    }
}
