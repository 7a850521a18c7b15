//! Every transition of a turn. A conversation has one active turn at a time, in the order of the inputs.
//!
//! ```text
//! Queued ─▶ Offered ⇄ Running ─▶ Ended       Running returns to Offered after a failure or a handover.
//!    ▲                   │                   A member can stop a turn in any state.
//!    └────── Parked ◀────┘                   A parked turn holds no worker and blocks no later turn.
//! ```

use std::time::Duration;

use liaison_proto::conversation::{OnBusy, TaskEnded, TaskStarted, Usage, event::Kind};
use liaison_threads_api::RequestType;
use liaison_types::{Id, Time};

use super::{
    changes::{Changes, ErrorCode, JobChange, RowChange, Wakeup},
    conversation::Conversation,
    input::Input,
    operation::Operation,
    proposal::{CheckedCall, ProposalContext},
    quota,
    reply::{self, Answering, Audience, Finish, FinishReason, Reply, Versions},
    run::{Run, Write},
};
use crate::{
    error::{Error, Result},
    limits,
};

const RESTORED_NOTICE: &str = "The server was restored from a backup while this was being answered. \
                               What you asked for may have been done, so check before you ask again.";

/// Why a replaced turn's call was not made.
const REPLACED: &str = "A member edited the message, or asked for another answer.";

/// The id and the title of the task that clients see while a turn waits for a worker.
const QUEUED_TASK: (&str, &str) = ("queued", "Waiting in line");

liaison_types::prefixed_ids! {
    TurnId = "turn_";
}

/// How a turn came in.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TurnSource {
    Chat,
    /// A thread's message.
    Thread,
    /// A thread's `action_request`. The turn has one operation, and no model.
    Direct,
}

impl liaison_types::AsText for TurnSource {}

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum TurnOutcome {
    Answered,
    Stopped,
    Failed,
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub id: TurnId,
    pub input_id: Id,
    pub input_seq: i64,
    /// Which version of its exchange it is, from 1.
    pub version: i64,
    /// The `input_seq` of the first version.
    pub first_seq: i64,
    /// A replaced turn has ended, or has a worker that was told to stop. Nothing more of it is shown.
    pub replaced: bool,
    pub sender: Sender,
    /// How many steps are recorded.
    pub steps: i64,
    /// How many steps there were when it last parked.
    pub shown_steps: i64,
    /// Whether its message came with a context or claims, which are not loaded with it.
    pub has_context: bool,
    pub state: TurnState,
}

#[derive(Debug, Clone)]
pub struct Sender {
    pub member: String,
    /// If the sender is a program, the member who is asked when a person is needed.
    pub proxy: Option<String>,
    pub source: TurnSource,
}

#[derive(Debug, Clone)]
pub enum TurnState {
    /// Behind the active turn.
    Queued,
    /// Active, and waiting for a worker.
    Offered,
    /// Active, and leased to a worker.
    Running(Run),
    /// Its operations wait for somebody.
    Parked,
    Ended(TurnOutcome),
}

/// An offered turn's wait for a worker.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wait {
    Since(Time),
    /// Clients have been told of it.
    Shown,
}

/// Why a run is over.
#[derive(Debug, Clone)]
pub enum RunEnd {
    Completed {
        transcript: String,
        finish_reason: Option<FinishReason>,
    },
    Parked {
        transcript: String,
        finish_reason: Option<FinishReason>,
    },
    Failed(Failure),
    /// The worker is shutting down. This spends no attempt.
    HandedOver,
}

#[derive(Debug, Clone, Default)]
pub struct Failure {
    pub reason: String,
    pub retryable: bool,
    pub transcript: String,
}

/// How many turns and operations a restore ended.
#[derive(Default)]
pub struct EndedByRestore {
    pub turns: usize,
    pub operations: usize,
}

impl Turn {
    pub fn new(input_id: Id, input_seq: i64, sender: Sender) -> Self {
        let (id, state) = (TurnId::fresh(), TurnState::Queued);
        Self {
            id,
            input_id,
            input_seq,
            version: 1,
            first_seq: input_seq,
            replaced: false,
            sender,
            steps: 0,
            shown_steps: 0,
            has_context: false,
            state,
        }
    }

    pub(super) fn answering(&self) -> Answering {
        Answering { input: self.input_id, version: self.version }
    }

    /// Whether it gets a message when it ends with no text, so that a client sees it end. A direct turn needs none: its
    /// operation posts a notice.
    fn needs_reply(&self) -> bool {
        !self.is_direct() && !self.replaced
    }

    pub fn is_direct(&self) -> bool {
        self.sender.source == TurnSource::Direct
    }

    pub fn is_active(&self) -> bool {
        matches!(self.state, TurnState::Offered | TurnState::Running(_))
    }

    pub fn run(&self) -> Option<&Run> {
        if let TurnState::Running(run) = &self.state { Some(run) } else { None }
    }

    fn move_to(&mut self, state: TurnState, transcript: String, changes: &mut Changes) {
        self.state = state;
        changes.rows.push(RowChange::UpdateTurn { turn: self.clone(), transcript });
    }
}

/// Queueing. In this file `at` is an index into `turns`.
impl Conversation {
    pub fn active_turn(&self) -> Option<&Turn> {
        self.turns.iter().find(|turn| turn.is_active())
    }

    fn active_index(&self) -> Option<usize> {
        self.turns.iter().position(Turn::is_active)
    }

    fn queued(&self) -> impl Iterator<Item = usize> {
        (0..self.turns.len()).filter(|at| matches!(self.turns[*at].state, TurnState::Queued))
    }

    /// Applies a new message's `on_busy`.
    pub(super) fn apply_on_busy(&mut self, on_busy: OnBusy) -> Result<()> {
        match (self.active_index(), on_busy) {
            (Some(_), OnBusy::Reject) => Err(Error::TurnInProgress),
            (Some(active), OnBusy::Interrupt) => {
                // Parked turns stay, and so do queued ones that have begun: the member may have approved their calls.
                for at in Vec::from_iter(self.queued().filter(|at| self.turns[*at].steps == 0)) {
                    self.stop(at)?;
                }
                self.stop(active)
            }
            _ if self.queued().count() >= limits::WAITING_TURNS => Err(Error::TooManyWaiting),
            _ => Ok(()),
        }
    }

    pub(super) fn add_turn(&mut self, mut turn: Turn, input: &Input) {
        let context = input.turn_context();
        turn.has_context = context.bytes() > 0;
        let input_bytes = input.size() + context.bytes() as i64;
        self.changes.rows.push(RowChange::InsertTurn { turn: turn.clone(), input_bytes, context });
        self.turns.push(turn);
        self.offer_next();
    }

    /// A direct turn starts with its one step recorded, and needs a worker only when that can go on.
    pub(super) fn add_direct_turn(&mut self, turn: Turn, input: &Input) -> Result<()> {
        let id = turn.id;
        self.add_turn(Turn { steps: 1, shown_steps: 1, state: TurnState::Parked, ..turn }, input);
        self.changes.rows.push(RowChange::InsertStep { turn: id, index: 0, state: String::new() });
        self.resume_if_able(id)
    }

    /// Makes the oldest queued turn the active one, unless there is one.
    fn offer_next(&mut self) {
        let next = self.queued().next();
        if let (None, Some(next)) = (self.active_index(), next) {
            self.offer(next, 0);
        }
    }

    fn offer(&mut self, at: usize, attempts_spent: i64) {
        self.turns[at].state = TurnState::Offered;
        self.changes.header.active_turn = Some(self.turns[at].id);
        self.changes.header.wait = Some(Wait::Since(self.changes.now));
        self.changes.jobs.push(JobChange::OfferTurn { attempts_spent });
    }

    /// Tells clients that the turn is in line, if it was offered before `time`.
    pub fn show_wait(&mut self, time: Time) {
        if matches!(self.changes.header.wait, Some(Wait::Since(offered)) if offered < time) {
            self.changes.header.wait = Some(Wait::Shown);
            let (task_id, title) = (QUEUED_TASK.0.into(), QUEUED_TASK.1.into());
            self.changes.events.push(Kind::TaskStarted(TaskStarted { task_id, title }));
        }
    }

    fn end_wait(&mut self) {
        if self.changes.header.wait.take() == Some(Wait::Shown) {
            self.changes.events.push(Kind::TaskEnded(TaskEnded { task_id: QUEUED_TASK.0.into() }));
        }
    }

    /// Takes the active turn out of the queue, and offers the next.
    fn advance(&mut self, at: usize, state: TurnState, transcript: String) -> Result<()> {
        self.changes.header.last_turn_failed = matches!(state, TurnState::Ended(TurnOutcome::Failed));
        match state {
            TurnState::Ended(outcome) => self.end_turn(at, outcome, transcript)?,
            state => self.turns[at].move_to(state, transcript, &mut self.changes),
        }
        self.changes.header.active_turn = None;
        self.offer_next();
        if self.changes.header.active_turn.is_none() {
            self.changes.jobs.push(JobChange::RemoveTurn);
        }
        Ok(())
    }

    /// None of the turn's operations starts after this.
    fn end_turn(&mut self, at: usize, outcome: TurnOutcome, transcript: String) -> Result<()> {
        let turn = &mut self.turns[at];
        let reason = match outcome {
            _ if turn.replaced => REPLACED,
            TurnOutcome::Stopped => "A member stopped the turn.",
            TurnOutcome::Answered | TurnOutcome::Failed => "The turn ended first.",
        };
        for operation in self.operations.iter_mut().filter(|it| it.origin.turn == turn.id) {
            operation.on_turn_ended(reason, &mut self.changes)?;
        }
        if turn.steps > 0 {
            self.changes.rows.push(RowChange::RemoveSteps(turn.id));
        }
        turn.move_to(TurnState::Ended(outcome), transcript, &mut self.changes);
        Ok(())
    }
}

/// Stopping.
impl Conversation {
    /// Stops the turn that answers a message. Does nothing if that turn has ended.
    pub fn cancel(&mut self, input_id: Id) -> Result<()> {
        let found = self.turns.iter().position(|turn| turn.input_id == input_id && !turn.replaced);
        found.map_or(Ok(()), |at| self.stop(at))
    }

    /// Stops the turns that are marked as replaced. A worker still ends its run, and so reports its tokens and its calls.
    pub(super) fn stop_replaced(&mut self) -> Result<()> {
        for at in self.in_stopping_order(|turn| turn.replaced) {
            self.stop(at)?;
            // At once, so that nobody is asked about a call that cannot be made.
            let turn = self.turns[at].id;
            for operation in
                self.operations.iter_mut().filter(|it| it.origin.turn == turn && it.can_be_withdrawn())
            {
                operation.withdraw(REPLACED, None, &mut self.changes)?;
            }
        }
        Ok(())
    }

    /// The active one goes last, so that none of the others is offered in its place.
    fn in_stopping_order(&self, which: impl Fn(&Turn) -> bool) -> Vec<usize> {
        let mut chosen = Vec::from_iter((0..self.turns.len()).filter(|at| which(&self.turns[*at])));
        chosen.sort_by_key(|at| self.turns[*at].is_active());
        chosen
    }

    /// Stops all of a member's turns, without waiting for a worker's last text.
    pub fn cancel_turns_of(&mut self, member: &str) -> Result<()> {
        for at in self.in_stopping_order(|turn| turn.sender.member == member) {
            self.stop(at)?;
            if self.turns[at].run().is_some() {
                self.end_run(RunEnd::HandedOver, &[])?;
            }
        }
        Ok(())
    }

    fn stop(&mut self, at: usize) -> Result<()> {
        let turn = &mut self.turns[at];
        match &mut turn.state {
            // Only the worker has the text of the open block, so it ends the run.
            TurnState::Running(run) => {
                run.stop_requested = true;
                self.changes.wakeups.insert(Wakeup::Worker);
                Ok(())
            }
            TurnState::Offered => self.complete(at, None, Finish::STOPPED, String::new()),
            TurnState::Queued | TurnState::Parked => {
                // One that never began gets no reply.
                if turn.steps > 0 && turn.needs_reply() {
                    let reply = Reply::open_own(turn.answering(), &mut self.changes);
                    reply.complete(Finish::STOPPED, Audience::Chat, &mut self.changes);
                }
                self.end_turn(at, TurnOutcome::Stopped, String::new())
            }
            TurnState::Ended(_) => Ok(()),
        }
    }

    /// After a restore from a backup nothing is taken up again, since any of it may have gone on afterwards.
    pub fn reconcile_after_restore(&mut self) -> Result<EndedByRestore> {
        let under_way = self.operations.iter_mut().filter(|it| it.is_under_way());
        let mut reconciled = EndedByRestore::default();
        for operation in under_way {
            operation.reconcile_after_restore(&mut self.changes)?;
            reconciled.operations += 1;
        }
        // A parked turn has nothing left to wait for, so it joins the queue and fails with the others.
        for id in Vec::from_iter(self.turns.iter().map(|turn| turn.id)) {
            self.resume_if_able(id)?;
        }
        self.changes.wakeups.insert(Wakeup::Worker);
        self.end_run(RunEnd::HandedOver, &[])?;
        while let Some(at) = self.active_index() {
            self.fail(at, RESTORED_NOTICE, ErrorCode::Restored, String::new())?;
            reconciled.turns += 1;
        }
        Ok(reconciled)
    }
}

/// Running.
impl Conversation {
    /// Starts a run of the offered turn.
    pub fn claim(&mut self, lease: Id, attempt: i64) -> Result<Turn> {
        let offered = self.turns.iter().position(|turn| matches!(turn.state, TurnState::Offered));
        let at = offered.ok_or(Error::LeaseLost)?;
        self.end_wait();
        self.turns[at].state = TurnState::Running(Run::start(lease, attempt, &mut self.changes));
        Ok(self.turns[at].clone())
    }

    /// Whether this command has offered a turn that has never run.
    pub fn offers_new_turn(&self) -> bool {
        self.changes.jobs.contains(&JobChange::OfferTurn { attempts_spent: 0 })
            && self.active_turn().is_some_and(|turn| turn.steps == 0)
    }

    /// Starts the first run of such a turn, which then never joins the workers' queue.
    pub fn claim_at_once(&mut self, lease: Id, duration: Duration) -> Result<Turn> {
        self.changes.jobs.retain(|job| !matches!(job, JobChange::OfferTurn { .. }));
        self.changes.jobs.push(JobChange::GrantTurn { lease, duration });
        self.claim(lease, 1)
    }

    /// The active turn and its run, if `lease` is still the right to work on it.
    pub fn leased(&self, lease: Id) -> Result<(&Turn, &Run)> {
        let running = self.active_turn().and_then(|turn| Some((turn, turn.run()?)));
        running.filter(|(_, run)| run.lease == lease).ok_or(Error::LeaseLost)
    }

    pub fn write(&mut self, lease: Id, write: &Write, max_tasks: i64) -> Result<()> {
        for turn in &mut self.turns {
            let answering = turn.answering();
            if let TurnState::Running(run) = &mut turn.state
                && run.lease == lease
            {
                if turn.replaced {
                    return Ok(());
                }
                return run.write(answering, write, max_tasks, &mut self.changes);
            }
        }
        Err(Error::LeaseLost)
    }

    /// Records a step together with the operations of its calls. A repeat changes nothing.
    pub fn record_step(
        &mut self,
        lease: Id,
        index: i64,
        state: &str,
        calls: &[CheckedCall],
        context: &ProposalContext,
    ) -> Result<()> {
        let turn = self.leased(lease)?.0.clone();
        let max_calls = context.max_calls + limits::CALLS_PER_STEP as i64;
        // Each step with calls may follow a checkpoint, which has none.
        let max_steps = 2 * max_calls;
        match index {
            _ if index < turn.steps => return Ok(()),
            _ if turn.is_direct() => return Err(Error::invalid("index", "must be 0 in a direct turn")),
            _ if index > turn.steps => {
                return Err(Error::invalid("index", format_args!("must be at most {}", turn.steps)));
            }
            _ if context.calls_made > max_calls || index > max_steps => {
                return Err(Error::invalid("calls", "are past the limit for one turn"));
            }
            _ => {}
        }
        self.changes.rows.push(RowChange::InsertStep { turn: turn.id, index, state: state.into() });
        for (position, call) in (0..).zip(calls) {
            self.propose(&turn, position, call, context)?;
        }
        let at = self.active_index().ok_or(Error::LeaseLost)?;
        self.turns[at].steps += 1;
        self.turns[at].move_to(turn.state, String::new(), &mut self.changes);
        Ok(())
    }

    /// Returns whether the holder of `lease` may make the operation's call. A stopped turn starts none.
    pub fn dispatch(&mut self, lease: Id, id: Id) -> Result<bool> {
        let (turn, run) = self.leased(lease)?;
        if self.operation(id)?.origin.turn != turn.id {
            return Err(Error::NoSuchOperation);
        }
        if !run.stop_requested {
            self.update_operation(id, |operation, changes| {
                operation.dispatch(lease, changes);
                Ok(())
            })?;
        }
        Ok(self.operation(id)?.in_flight() == Some(lease))
    }

    /// Charges a run's tokens to the conversation, and to the member whose message it answers.
    pub fn charge(&mut self, usage: Usage) {
        if let Some(at) = self.active_index() {
            quota::charge(&self.turns[at].sender.member, usage, &mut self.changes);
        }
    }

    /// Every run ends here. `took_effect` names the turn's approved calls that succeeded, for the notice of a failure.
    pub fn end_run(&mut self, end: RunEnd, took_effect: &[String]) -> Result<()> {
        let Some(at) = self.active_index() else { return Ok(()) };
        let turn = &mut self.turns[at];
        let TurnState::Running(run) = std::mem::replace(&mut turn.state, TurnState::Offered) else {
            return Ok(());
        };
        let (stopped, attempt) = (run.stop_requested, run.attempt);
        let reply = run.close(&mut self.changes);
        for operation in self.operations.iter_mut().filter(|it| it.origin.turn == turn.id) {
            operation.on_run_ended(&mut self.changes)?;
        }

        match end {
            RunEnd::Parked { transcript, finish_reason } if !stopped => {
                self.park(at, reply, finish_reason, transcript)
            }
            RunEnd::Completed { transcript, finish_reason }
            | RunEnd::Parked { transcript, finish_reason } => {
                self.complete(at, reply, Finish { stopped, reason: finish_reason }, transcript)
            }
            // The member wanted no more text, so there is nothing to try again.
            _ if stopped => self.complete(at, reply, Finish::STOPPED, String::new()),
            RunEnd::HandedOver => {
                self.discard(reply);
                self.offer(at, attempt - 1);
                Ok(())
            }
            RunEnd::Failed(Failure { retryable: true, .. }) if attempt < limits::ATTEMPTS => {
                self.discard(reply);
                self.offer(at, attempt);
                Ok(())
            }
            RunEnd::Failed(Failure { reason, transcript, .. }) => {
                self.discard(reply);
                let mut notice = format!("The assistant could not answer. {reason}").trim_end().to_owned();
                // So that nobody asks for these a second time.
                notice.extend(took_effect.iter().map(|tool| format!(" Its call of {tool} did take effect.")));
                self.fail(at, &notice, ErrorCode::TurnFailed, transcript)
            }
        }
    }

    fn discard(&mut self, reply: Option<Reply>) {
        if let Some(reply) = reply {
            reply.remove(&mut self.changes);
        }
    }

    fn complete(
        &mut self,
        at: usize,
        reply: Option<Reply>,
        finish: Finish,
        transcript: String,
    ) -> Result<()> {
        self.end_wait();
        let (turn, changes) = (&self.turns[at], &mut self.changes);
        let outcome = if finish.stopped { TurnOutcome::Stopped } else { TurnOutcome::Answered };
        if let Some(reply) =
            reply.or_else(|| turn.needs_reply().then(|| Reply::open_own(turn.answering(), changes)))
        {
            reply.complete(finish, Audience::All, changes);
        }
        self.advance(at, TurnState::Ended(outcome), transcript)
    }

    fn fail(&mut self, at: usize, notice: &str, code: ErrorCode, transcript: String) -> Result<()> {
        self.end_wait();
        reply::post_notice(self.turns[at].answering(), notice, Audience::All, &mut self.changes);
        self.changes.append_thread_error(code, None)?;
        self.advance(at, TurnState::Ended(TurnOutcome::Failed), transcript)
    }
}

/// Parking.
impl Conversation {
    fn under_way(&self, turn: TurnId) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(move |it| it.origin.turn == turn && it.is_under_way())
    }

    /// Whether an operation waits for somebody, and no other can go on without it.
    fn must_wait(&self, turn: TurnId) -> bool {
        self.under_way(turn).any(Operation::is_blocked)
            && self.under_way(turn).all(|it| it.is_blocked() || it.tool.waits_for_whole_step)
    }

    /// Completes the reply so far, with what the turn waits for. If the answer has come already, it is offered again.
    fn park(
        &mut self,
        at: usize,
        mut reply: Option<Reply>,
        reason: Option<FinishReason>,
        transcript: String,
    ) -> Result<()> {
        let (turn, changes) = (&mut self.turns[at], &mut self.changes);
        if turn.steps == 0 {
            return Err(Error::invalid("park", "needs a recorded step to wait for"));
        }
        for operation in self.operations.iter_mut().filter(|it| it.origin.turn == turn.id) {
            if operation.has_request_to_show() {
                let reply = reply.get_or_insert_with(|| Reply::open_own(turn.answering(), changes));
                operation.show_request(reply, changes)?;
            }
        }
        if let Some(reply) = reply {
            reply.complete(Finish { stopped: false, reason }, Audience::All, changes);
        }
        turn.shown_steps = turn.steps;
        if self.must_wait(self.turns[at].id) {
            return self.advance(at, TurnState::Parked, transcript);
        }
        self.turns[at].move_to(TurnState::Offered, String::new(), &mut self.changes);
        self.offer(at, 0);
        Ok(())
    }

    /// Queues a parked turn again, if one of its operations can go on or none is left to wait for.
    pub(super) fn resume_if_able(&mut self, id: TurnId) -> Result<()> {
        let parked = self.turns.iter().position(|it| it.id == id && matches!(it.state, TurnState::Parked));
        let Some(at) = parked.filter(|_| !self.must_wait(id)) else { return Ok(()) };
        if self.turns[at].is_direct() && self.under_way(id).next().is_none() {
            // No model waits for the result.
            return self.end_turn(at, TurnOutcome::Answered, String::new());
        }
        self.turns[at].move_to(TurnState::Queued, String::new(), &mut self.changes);
        self.offer_next();
        Ok(())
    }

    /// Shows a request whose ask has just opened, unless its turn is about to park and show it then.
    pub(super) fn show_request(&mut self, operation: Id) -> Result<()> {
        let found = self.operations.iter_mut().find(|it| it.id == operation && it.has_request_to_show());
        let (Some(operation), changes) = (found, &mut self.changes) else { return Ok(()) };
        let answering = operation.origin.answering();
        let turn = self.turns.iter_mut().find(|turn| turn.id == operation.origin.turn);
        if turn.as_ref().is_some_and(|turn| turn.replaced) {
            return Ok(());
        }
        match turn.map(|turn| &mut turn.state) {
            // The worker holds the call open, and will not park.
            Some(TurnState::Running(run)) if operation.in_flight().is_some() => {
                operation.show_request(run.open_reply(answering, Versions::OWN, changes), changes)
            }
            Some(TurnState::Running(_) | TurnState::Offered) => Ok(()),
            _ => {
                // The thread has a typed event for every request but a question.
                let is_question = operation.pending_request_mut()?.kind == RequestType::Question;
                let mut reply = Reply::open_own(answering, changes);
                operation.show_request(&mut reply, changes)?;
                reply.complete(
                    Finish::WHOLE,
                    if is_question { Audience::All } else { Audience::Chat },
                    changes,
                );
                Ok(())
            }
        }
    }
}
