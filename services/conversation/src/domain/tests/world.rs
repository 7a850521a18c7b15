//! A conversation whose store is in memory. Each command sees only what earlier commands' changes recorded.

use std::{collections::BTreeMap, time::Duration};

use liaison_auth::Caller;
use liaison_proto::conversation::{
    AskUpdated, Capability, OnBusy, OperationResult, Role, event::Kind, message::Author,
};
use liaison_threads_api::RequestStatus;
use liaison_types::{Id, Time};

use crate::{
    domain::{
        changes::{Changes, JobChange, RowChange},
        conversation::{Admission, Conversation, Header, Submission},
        input::Input,
        operation::{Call, Operation, OperationState, Outcome, Report, Status, ToolEffect},
        policy::{Approvers, Availability, Terms},
        proposal::{CheckedCall, ProposalContext, ProposedCall},
        provider_event::Raised,
        quota::{Limits, Quota},
        replacement::{CurrentMessage, Target},
        reply::{Versions, text_block},
        request::Request,
        run::{Output, Run, Write},
        settlement::{PersonsAnswer, ReportedAsk, Settlement},
        turn::{Failure, RunEnd, Turn, TurnSource, TurnState},
    },
    error::{Error, Result},
    store::records::OperationRow,
};

/// Sends the messages, unless a test names another `sender`.
pub const REQUESTER: &str = "ana";
/// Approves every tool that needs consent.
pub const APPROVER: &str = "fay";
pub const MAX_CALLS: i64 = 6;
pub const MAX_TASKS: i64 = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    Approval,
}

#[derive(Clone)]
pub struct World {
    pub header: Header,
    /// As their rows have them, so an active turn is `Queued`.
    turns: Vec<Turn>,
    /// Those that are neither removed nor replaced, by their seq.
    pub messages: BTreeMap<i64, CurrentMessage>,
    pub run: Option<Run>,
    pub operations: BTreeMap<Id, OperationRow>,
    pub requests: BTreeMap<Id, Request>,
    /// The attempts that the turn's job has had, if there is one.
    pub job: Option<i64>,
    pub events: Vec<Kind>,
    /// The `type` of each thread event but the messages.
    pub thread: Vec<String>,
    pub sender: &'static str,
    pub sender_role: Option<Role>,
    pub turns_per_window: Option<i64>,
}

impl World {
    pub fn new() -> Self {
        let header = Header::new(Id::sorted(), "shop", "support", Time::from_unix_seconds(1_800_000_000));
        let (turns, messages, run, operations, requests, job, events, thread) = Default::default();
        Self {
            header,
            turns,
            messages,
            run,
            operations,
            requests,
            job,
            events,
            thread,
            sender: REQUESTER,
            sender_role: Some(Role::Owner),
            turns_per_window: None,
        }
    }

    /// With one turn, which a worker has claimed.
    pub fn running() -> Self {
        let mut world = Self::new();
        world.send(OnBusy::Enqueue).unwrap();
        world.claim().unwrap();
        world
    }

    /// Runs a command, and commits it unless it fails.
    pub fn command<T>(&mut self, decide: impl FnOnce(&mut Conversation) -> Result<T>) -> Result<T> {
        let mut turns = self.turns();
        turns.retain(|turn| !matches!(turn.state, TurnState::Ended(_)));
        let operations = self.operations.keys().map(|id| self.operation(*id)).collect();
        let changes = Changes::new(self.header.clone(), self.header.created_at);
        let mut conversation = Conversation { turns, operations, changes };
        let value = decide(&mut conversation)?;
        assert!(conversation.turns.iter().filter(|turn| turn.is_active()).count() <= 1, "two active turns");
        self.commit(conversation);
        Ok(value)
    }

    fn commit(&mut self, conversation: Conversation) {
        self.run = conversation.active_turn().and_then(Turn::run).cloned();
        let changes = conversation.changes;
        self.header = changes.header;
        for row in changes.rows {
            match row {
                RowChange::InsertTurn { mut turn, .. } | RowChange::UpdateTurn { mut turn, .. } => {
                    if turn.is_active() {
                        turn.state = TurnState::Queued;
                    }
                    match self.turns.iter_mut().find(|it| it.id == turn.id) {
                        Some(stored) => *stored = turn,
                        None => self.turns.push(turn),
                    }
                }
                RowChange::ReplaceTurns { from_seq } => {
                    self.turns.iter_mut().for_each(|turn| turn.replaced |= turn.input_seq >= from_seq);
                }
                RowChange::InsertMessage { message, .. } => {
                    let input =
                        self.turns.iter().find(|turn| Some(turn.input_id.to_string()) == message.input_id);
                    let member =
                        if let Some(Author::Member(by)) = message.author { Some(by.member) } else { None };
                    let (id, seq, input_seq) =
                        (message.id.parse().unwrap(), message.seq, input.map(|turn| turn.input_seq));
                    self.messages.insert(seq, CurrentMessage { id, seq, member, input_seq });
                }
                RowChange::RemoveMessage { seq } => drop(self.messages.remove(&seq)),
                RowChange::ReplaceMessages { seqs, .. } => self.messages.retain(|seq, _| !seqs.contains(seq)),
                RowChange::InsertThreadEvent { event, .. } => {
                    self.thread.push(serde_json::json!(event)["type"].as_str().unwrap().into());
                }
                _ => {}
            }
        }
        self.operations.extend(changes.operations.into_iter().map(|(id, operation)| (id, operation.into())));
        self.requests.extend(changes.requests);
        for job in changes.jobs {
            match job {
                JobChange::OfferTurn { attempts_spent } => self.job = Some(attempts_spent),
                JobChange::RemoveTurn => self.job = None,
                _ => {}
            }
        }
        self.events.extend(changes.events);
    }

    pub fn turns(&self) -> Vec<Turn> {
        let mut turns = self.turns.clone();
        for turn in turns.iter_mut().filter(|turn| Some(turn.id) == self.header.active_turn) {
            turn.state = self.run.clone().map_or(TurnState::Offered, TurnState::Running);
        }
        turns
    }

    /// Such as `Answered Running Queued`.
    pub fn turn_states(&self) -> String {
        let name = |turn: &Turn| match &turn.state {
            TurnState::Ended(outcome) => format!("{outcome:?}"),
            TurnState::Running(run) if run.stop_requested => "Stopping".into(),
            state => variant(state),
        };
        Vec::from_iter(self.turns().iter().map(name)).join(" ")
    }

    pub fn operation(&self, id: Id) -> Operation {
        self.operations[&id].clone().into_operation(self.pending_request(id)).unwrap()
    }

    /// Such as `Queued` or `Succeeded`.
    pub fn state_of(&self, id: Id) -> String {
        match self.operation(id).state {
            OperationState::Ended { outcome, .. } => format!("{outcome:?}"),
            state => variant(&state),
        }
    }

    pub fn result_of(&self, id: Id) -> String {
        self.operation(id).state.result().unwrap().text.clone()
    }

    pub fn pending_request(&self, operation: Id) -> Option<Request> {
        let mut pending = self
            .requests
            .values()
            .filter(|it| it.operation == operation && it.status == RequestStatus::Pending);
        let request = pending.next().cloned();
        assert!(pending.next().is_none(), "two pending requests");
        request
    }

    /// That of the present run, or else one that nobody holds.
    pub fn lease(&self) -> Id {
        self.run.as_ref().map_or_else(Id::random, |run| run.lease)
    }

    fn submit<T>(
        &mut self,
        source: TurnSource,
        on_busy: OnBusy,
        decide: impl FnOnce(&mut Conversation, &Submission, &Admission) -> Result<T>,
    ) -> Result<T> {
        let author = &Caller { member: self.sender.into(), org: "shop".into(), display_name: None };
        let input = &Input::parse(&[text_block("Hello")])?;
        let submission = Submission { id: Id::sorted(), author, input, source, proxy: None, on_busy };
        let limits = Limits {
            concurrent_conversations: None,
            quota_window: Duration::ZERO,
            turns_per_window: self.turns_per_window,
            tokens_per_window: None,
            tool_calls_per_turn: MAX_CALLS,
            tasks_per_input: MAX_TASKS,
        };
        let quota =
            Quota { limits, turns: 1, tokens: 0, reset_at: self.header.created_at, busy_conversations: 0 };
        let admission = Admission { quota, is_first_input: self.turns.is_empty() };
        self.command(|conversation| decide(conversation, &submission, &admission))
    }

    /// Returns the message's id.
    pub fn send(&mut self, on_busy: OnBusy) -> Result<Id> {
        self.submit(TurnSource::Chat, on_busy, |it, submission, admission| {
            it.send(submission, admission).map(|()| submission.id)
        })
    }

    pub fn target(&self, input: Id) -> Target {
        let turn = self.turns.iter().rfind(|turn| turn.input_id == input).unwrap().clone();
        let messages = self.messages.range(turn.input_seq..).map(|(_, message)| message.clone()).collect();
        Target { turn, messages, role: self.sender_role }
    }

    /// Returns the new message's id. The old one is taken to have given the title "Helo".
    pub fn edit(&mut self, input: Id) -> Result<Id> {
        let target = self.target(input);
        self.submit(TurnSource::Chat, OnBusy::Enqueue, |it, submission, admission| {
            it.edit(&target, submission, &admission.quota, Some("Helo")).map(|()| submission.id)
        })
    }

    pub fn regenerate(&mut self, input: Id) -> Result<()> {
        let target = self.target(input);
        self.submit(TurnSource::Chat, OnBusy::Enqueue, |it, submission, admission| {
            it.regenerate(&target, &submission.author.member, submission.input, &admission.quota)
        })
    }

    /// The calls that the active turn has replaced, and that took effect or may have.
    pub fn replaced_calls(&self) -> Vec<&OperationRow> {
        let turn = |id| self.turns.iter().find(|turn| Some(turn.id) == id);
        let Some(active) = turn(self.header.active_turn).filter(|turn| turn.version > 1) else {
            return Vec::new();
        };
        let later = self.turns.iter().filter(|turn| !turn.replaced && turn.input_seq > active.input_seq);
        let seqs = active.first_seq..later.map(|turn| turn.first_seq).min().unwrap_or(i64::MAX);
        let is_replaced =
            |row: &&OperationRow| seqs.contains(&row.input_seq) && turn(Some(row.turn)).unwrap().replaced;
        let took_effect = |row: &&OperationRow| matches!(row.status, Status::Succeeded | Status::Reconciling);
        self.operations.values().filter(took_effect).filter(is_replaced).collect()
    }

    /// A thread's `action_request`. Returns its operation.
    pub fn request_action(&mut self, effect: ToolEffect, needs: Needs) -> Result<Id> {
        let (call, context) = (call(effect, needs, "{}"), self.context());
        self.submit(TurnSource::Direct, OnBusy::Enqueue, |it, submission, admission| {
            it.request_action(submission, admission, &call, &context)
        })?;
        Ok(*self.operations.keys().last().unwrap())
    }

    pub fn claim(&mut self) -> Result<Id> {
        let (lease, attempt) = (Id::random(), self.job.ok_or(Error::LeaseLost)? + 1);
        self.command(|it| it.claim(lease, attempt))?;
        self.job = Some(attempt);
        Ok(lease)
    }

    pub fn write(&mut self, outputs: Vec<Output>) -> Result<()> {
        self.write_at(self.lease(), self.run.as_ref().map_or(0, |run| run.outputs), outputs)
    }

    pub fn write_at(&mut self, lease: Id, output_offset: i64, outputs: Vec<Output>) -> Result<()> {
        let write = Write { versions: Versions::OWN, output_offset, outputs, delta: None };
        self.command(|it| it.write(lease, &write, MAX_TASKS))
    }

    pub fn end_run(&mut self, end: RunEnd) -> Result<()> {
        self.command(|it| it.end_run(end, &[]))
    }

    fn context(&self) -> ProposalContext {
        let calls_made =
            self.operations.values().filter(|row| Some(row.turn) == self.header.active_turn).count() as i64;
        ProposalContext {
            max_calls: MAX_CALLS,
            calls_made,
            sender_role: self.sender_role,
            reconciling: Vec::new(),
            replaced: self.replaced_calls().iter().flat_map(|row| row.digests()).collect(),
        }
    }

    pub fn record_step(&mut self, lease: Id, index: i64, calls: &[CheckedCall]) -> Result<()> {
        let context = self.context();
        self.command(|it| it.record_step(lease, index, "", calls, &context))
    }

    pub fn next_step(&self) -> i64 {
        self.turns().iter().find(|turn| turn.is_active()).map_or(0, |turn| turn.steps)
    }

    /// Records a step with one call, and returns its operation.
    pub fn propose(&mut self, effect: ToolEffect, needs: Needs) -> Id {
        self.record_step(self.lease(), self.next_step(), &[call(effect, needs, "{}")]).unwrap();
        *self.operations.keys().last().unwrap()
    }

    pub fn dispatch(&mut self, id: Id) -> Result<bool> {
        let lease = self.lease();
        self.command(|it| it.dispatch(lease, id))
    }

    pub fn update<T>(
        &mut self,
        id: Id,
        transition: impl FnOnce(&mut Operation, &mut Changes) -> Result<T>,
    ) -> Result<T> {
        self.command(|it| it.update_operation(id, transition))
    }

    pub fn finish(&mut self, id: Id, outcome: Option<Outcome>) -> Result<()> {
        self.update(id, |it, changes| {
            it.finish(&Report::Worker { outcome, result: OperationResult::default() }, changes)
        })
    }

    pub fn operator_resolves(&mut self, id: Id, outcome: Outcome) -> Result<()> {
        let report = Report::Operator { outcome, result: OperationResult::default(), note: "Checked".into() };
        self.update(id, |it, changes| it.finish(&report, changes))
    }

    /// The provider asks a question, and the worker holds the call open.
    pub fn ask_question(&mut self, id: Id) -> Result<()> {
        self.update(id, |it, changes| it.raise(&Raised::Question("{}".into()), None, changes))
    }

    /// The provider asks a question, and the worker lets go of the call.
    pub fn suspend(&mut self, id: Id) -> Result<()> {
        self.update(id, |it, changes| it.raise(&Raised::Question("{}".into()), Some("state"), changes))
    }

    pub fn open_ask(&mut self, request: Id) -> Result<()> {
        let request = self.requests[&request].clone();
        self.command(|it| it.apply_ask(&request, &ReportedAsk::Pending(Default::default())).map(drop))
    }

    pub fn settle_ask(&mut self, request: Id, settlement: Settlement, approvers: Approvers) -> Result<()> {
        let request = self.requests[&request].clone();
        let update = AskUpdated { ask_id: request.ask_id(), ..Default::default() };
        self.command(|it| {
            it.apply_ask(&request, &ReportedAsk::Settled { settlement, approvers, update }).map(drop)
        })
    }

    /// Settles the ask that an operation waits for.
    pub fn answer(&mut self, operation: Id, settlement: Settlement) -> Result<()> {
        let request = self.pending_request(operation).ok_or(Error::NoSuchRequest)?;
        self.settle_ask(request.id, settlement, approvers())
    }
}

fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

pub fn approvers() -> Approvers {
    Approvers::Members(vec![APPROVER.into()])
}

/// A call of a tool whose `cents` must be a number.
pub fn call(effect: ToolEffect, needs: Needs, arguments: &str) -> CheckedCall {
    let capability = Capability {
        name: "refund".into(),
        input_schema: r#"{"properties": {"cents": {"type": "number"}}}"#.into(),
        read_only: effect == ToolEffect::ReadOnly,
        idempotent: effect == ToolEffect::Idempotent,
        ..Default::default()
    };
    let (needs_consent, approvers) = (needs == Needs::Approval, vec![APPROVER.into()]);
    let terms = Terms { needs_consent, approvers, request_ttl: Duration::from_secs(60), offers_grant: false };
    let call = Call { capability: "refund".into(), arguments: arguments.into(), ..Call::default() };
    ProposedCall { call, interruption: None }.check(
        capability,
        Availability::Offered(terms),
        TurnSource::Chat,
    )
}

pub fn decided(member: &str, decision: liaison_asks_api::Decision) -> Settlement {
    let (member, receipt) = (Some(member.into()), "receipt".into());
    let response = PersonsAnswer {
        member,
        receipt,
        edit: None,
        comment: None,
        shares_comment: false,
        json: "{}".into(),
    };
    Settlement::Decided { decision, response: Some(response.into()) }
}

pub fn approval() -> Settlement {
    decided(APPROVER, liaison_asks_api::Decision::Approve)
}

pub fn text() -> Vec<Output> {
    vec![Output::Block(text_block("Hi"))]
}

pub fn completed() -> RunEnd {
    RunEnd::Completed { transcript: Default::default(), finish_reason: None }
}

pub fn parked() -> RunEnd {
    RunEnd::Parked { transcript: Default::default(), finish_reason: None }
}

/// Also what becomes of a run whose worker has died.
pub fn crashed() -> RunEnd {
    RunEnd::Failed(Failure { retryable: true, ..Failure::default() })
}

pub fn failed() -> RunEnd {
    RunEnd::Failed(Failure::default())
}
