//! Every transition of an operation: one use of a tool, which a model called or a thread asked for.
//!
//! ```text
//! AwaitingConsent ─▶ Queued ─▶ Running ⇄ Waiting ─▶ Resumable ─▶ Running
//!        └─────┬──────┘          ├─▶ Ended ◀──────────────┐
//!          Withdrawn             ├─▶ Reconciling ─────────┘ a late result, or an operator
//!                                └─▶ Retrying ─▶ Running    only if the call is safe to repeat
//! ```
//!
//! Only `admit` and `apply_yes` lead to `Queued`, and only `dispatch` gives the right to make a call. A call that
//! fails its checks is `Refused`, and enters none of these states.

use std::{collections::BTreeSet, time::Duration};

use liaison_asks_api::Decision;
use liaison_proto::{
    conversation::{Asset, OperationResult},
    convert::Convert,
    erased,
};
use liaison_threads_api::{AssetType, Event, Handle, OperationProgress, Part, RequestStatus, RequestType};
use liaison_types::{Id, Time, text};
use serde_json::json;

use self::OperationState::*;
use super::{
    changes::{Changes, ErrorCode, Wakeup},
    conversation::Header,
    policy::{Approvers, ConsentRoute},
    proposal::CallDigest,
    provider_event::{Meaning, Raised},
    reply::{self, Answering, Audience, BlockOrigin, Reply},
    request::{NewRequest, Request},
    settlement::{Edit, PersonsAnswer, Settlement},
    turn::{Turn, TurnId, TurnSource},
};
use crate::{
    error::{Error, Result},
    limits,
};

const UNKNOWN: &str = "The call was made and then cut off, so it is not known whether it took effect. \
                       Do not make it again: an operator has to check.";
const UNKNOWN_BUT_REPEATABLE: &str = "The call was made and then cut off, so it is not known whether it took effect. \
                                      Making it again is safe.";
const RESTORED: &str = "The server was restored from a backup that was taken before this ended, so it is not known \
                        whether it took effect. Do not make it again: an operator has to check.";

#[derive(Debug, Clone)]
pub struct Operation {
    pub id: Id,
    pub origin: Origin,
    pub call: Call,
    pub tool: Tool,
    pub state: OperationState,
    pub consent: Consent,
    pub visibility: Visibility,
    pub first_request: Option<Id>,
    /// How its last wait ended, for its provider.
    pub last_reply: Option<RequestReply>,
    pub cancellation_requested: bool,
    /// Whether its content was erased. A late result is then not kept either.
    pub erased: bool,
    /// What the operator who resolved it wrote for the audit.
    pub note: Option<String>,
    /// Rises with every change.
    pub version: i64,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Debug, Clone)]
pub enum OperationState {
    AwaitingConsent(Request),
    /// It may be dispatched, and never was.
    Queued,
    /// The worker with this lease is making the call.
    Running {
        lease: Id,
        progress: CallProgress,
    },
    /// Its provider needs something. With no `lease`, the worker has suspended the call.
    Waiting {
        request: Request,
        lease: Option<Id>,
        progress: CallProgress,
    },
    /// Suspended, and its request is settled. It may be dispatched again, to continue.
    Resumable(CallProgress),
    /// Its call was cut off, and is safe to repeat.
    Retrying(CallProgress),
    /// Nobody knows what came of its call.
    Reconciling {
        notice: OperationResult,
        was_repeated: bool,
    },
    /// It failed a check, and was never dispatched.
    Refused(OperationResult),
    /// It was never dispatched, and never will be.
    Withdrawn(OperationResult),
    Ended {
        outcome: Outcome,
        result: OperationResult,
        acceptance: Acceptance,
    },
}

#[derive(Debug, Clone, Default)]
pub struct CallProgress {
    /// What the worker stored when it suspended the call.
    pub continuation: Vec<u8>,
    /// Whether an earlier attempt was cut off, and may have taken effect.
    pub was_repeated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcome {
    Succeeded,
    Failed,
    Cancelled,
}

/// Whether a thread's caller has accepted a result.
#[derive(Debug, Clone)]
pub enum Acceptance {
    None,
    Pending(Box<Request>),
    Accepted,
}

/// An operation's state, as the API and the `status` column name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    AwaitingConfirmation,
    Queued,
    Running,
    Waiting,
    Succeeded,
    Failed,
    Cancelled,
    Withdrawn,
    Reconciling,
}

impl liaison_types::AsText for Status {}

/// Where an operation belongs, and who asked for it.
#[derive(Debug, Clone)]
pub struct Origin {
    pub conversation: Id,
    pub org: String,
    /// The assistant's kind.
    pub kind: String,
    pub turn: TurnId,
    pub turn_version: i64,
    pub input_id: Id,
    pub input_seq: i64,
    /// That of the conversation's newest message when the call was made.
    pub seq: i64,
    pub step: i64,
    pub position: i64,
    pub requester: String,
    /// If the requester is a program, the member who is asked when a person is needed.
    pub proxy: Option<String>,
    /// Whether a thread asked for it, with no model.
    pub direct: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Call {
    /// The worker's own name for it.
    pub id: String,
    pub capability: String,
    pub arguments: String,
    pub account: Option<String>,
}

/// The tool and its rules, as they were when the call was proposed.
#[derive(Debug, Clone, Default)]
pub struct Tool {
    pub effect: ToolEffect,
    /// What people call it, or empty.
    pub title: String,
    pub description: String,
    /// Edited arguments must fit it too. Empty once the operation has ended.
    pub input_schema: String,
    pub request_ttl: Duration,
    pub offers_grant: bool,
    /// Whether its agent goes on only once every operation of the step has had its answer.
    pub waits_for_whole_step: bool,
    /// Whether its agent cannot take edited arguments.
    pub fixed_arguments: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum ToolEffect {
    ReadOnly,
    Idempotent,
    /// A second call may have a second effect.
    #[default]
    Write,
}

#[derive(Debug, Clone, Default)]
pub struct Consent {
    /// Of the last approval.
    pub receipt: Option<String>,
    pub edited: bool,
    /// The call as it was before any edit, which is what a model would propose again.
    pub proposed: Option<CallDigest>,
    /// Whether somebody other than the requester had to approve.
    pub needs_other_approver: bool,
    /// Whether it was withdrawn because a person said no.
    pub denied: bool,
    /// The last of its requests that had an ask.
    pub last_ask: Option<Id>,
    /// Everybody but the requester to whom its asks went. Their names are in the conversation, so erasure looks here.
    pub asked: BTreeSet<String>,
}

/// What the thread learns of an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// Nothing: a model's call that needs nobody.
    Hidden,
    Events,
    /// Its events, and a request to accept its result.
    EventsAndAcceptance,
}

#[derive(Debug, Clone)]
pub struct RequestReply {
    pub request: Id,
    /// An ask's decision, or `expired` or `cancelled`.
    pub decision: String,
    /// The JSON of the answer to its ask, or empty.
    pub answer: String,
}

/// What somebody says came of a call.
#[derive(Debug, Clone)]
pub enum Report {
    /// With no `outcome`, the worker does not know.
    Worker {
        outcome: Option<Outcome>,
        result: OperationResult,
    },
    Operator {
        outcome: Outcome,
        result: OperationResult,
        note: String,
    },
}

/// The type was checked when its result came in.
pub fn asset_type(asset: &Asset) -> AssetType {
    AssetType::from_proto(asset.r#type).unwrap_or(AssetType::File)
}

/// What a report amounts to.
enum ReportedOutcome {
    Ignored,
    Unknown,
    Known(Outcome, OperationResult),
}

impl Origin {
    pub(super) fn new(header: &Header, turn: &Turn, position: i64) -> Self {
        Self {
            conversation: header.id,
            org: header.org.clone(),
            kind: header.kind.clone(),
            turn: turn.id,
            turn_version: turn.version,
            input_id: turn.input_id,
            input_seq: turn.input_seq,
            seq: header.last_seq,
            step: turn.steps,
            position,
            requester: turn.sender.member.clone(),
            proxy: turn.sender.proxy.clone(),
            direct: turn.is_direct(),
        }
    }

    pub(super) fn answering(&self) -> Answering {
        Answering { input: self.input_id, version: self.turn_version }
    }
}

impl OperationState {
    pub fn status(&self) -> Status {
        match self {
            AwaitingConsent(_) => Status::AwaitingConfirmation,
            Queued | Retrying(_) => Status::Queued,
            Running { .. } | Resumable(_) => Status::Running,
            Waiting { .. } => Status::Waiting,
            Reconciling { .. } => Status::Reconciling,
            Withdrawn(_) => Status::Withdrawn,
            Ended { outcome: Outcome::Succeeded, .. } => Status::Succeeded,
            Ended { outcome: Outcome::Failed, .. } | Refused(_) => Status::Failed,
            Ended { outcome: Outcome::Cancelled, .. } => Status::Cancelled,
        }
    }

    pub fn result(&self) -> Option<&OperationResult> {
        match self {
            Reconciling { notice: result, .. }
            | Refused(result)
            | Withdrawn(result)
            | Ended { result, .. } => Some(result),
            _ => None,
        }
    }

    pub fn progress(&self) -> Option<&CallProgress> {
        match self {
            Running { progress, .. }
            | Waiting { progress, .. }
            | Resumable(progress)
            | Retrying(progress) => Some(progress),
            _ => None,
        }
    }

    pub fn was_repeated(&self) -> bool {
        matches!(self, Reconciling { was_repeated: true, .. })
            || self.progress().is_some_and(|it| it.was_repeated)
    }
}

/// Questions about the state.
impl Operation {
    pub fn status(&self) -> Status {
        self.state.status()
    }

    /// Whether its turn has still to learn what comes of it.
    pub fn is_under_way(&self) -> bool {
        self.state.result().is_none()
    }

    /// Whether it can go on only when somebody answers.
    pub fn is_blocked(&self) -> bool {
        matches!(self.state, AwaitingConsent(_) | Waiting { .. })
    }

    pub fn can_be_withdrawn(&self) -> bool {
        matches!(self.state, AwaitingConsent(_) | Queued)
    }

    pub fn was_dispatched(&self) -> bool {
        !matches!(self.state, AwaitingConsent(_) | Queued | Refused(_) | Withdrawn(_))
    }

    /// The lease of the worker that is making the call.
    pub fn in_flight(&self) -> Option<Id> {
        match self.state {
            Running { lease, .. } => Some(lease),
            Waiting { lease, .. } => lease,
            _ => None,
        }
    }

    /// The request that blocks it.
    pub fn blocking_request(&self) -> Option<&Request> {
        if let AwaitingConsent(request) | Waiting { request, .. } = &self.state {
            Some(request)
        } else {
            None
        }
    }

    pub(super) fn pending_request_mut(&mut self) -> Result<&mut Request> {
        match &mut self.state {
            AwaitingConsent(request) | Waiting { request, .. } => Ok(request),
            _ => Err(Error::NoSuchRequest),
        }
    }

    fn has_outcome(&self) -> bool {
        matches!(self.state, Refused(_) | Withdrawn(_) | Ended { .. })
    }
}

/// From the proposal to consent.
impl Operation {
    /// It is not saved until it is admitted or refused.
    pub(super) fn new(origin: Origin, call: Call, now: Time) -> Self {
        Self {
            id: Id::sorted(),
            origin,
            call,
            tool: Tool::default(),
            state: Refused(OperationResult::default()),
            consent: Consent::default(),
            visibility: Visibility::Hidden,
            first_request: None,
            last_reply: None,
            cancellation_requested: false,
            erased: false,
            note: None,
            version: 0,
            created_at: now,
            updated_at: now,
        }
    }

    pub(super) fn refuse(&mut self, reason: &str, changes: &mut Changes) -> Result<()> {
        self.end(Refused(self.result_of(reason)), None, changes)
    }

    /// Starts a call that passed its checks. Returns its `action_request` event, if the thread gets one.
    pub(super) fn admit(
        &mut self,
        tool: Tool,
        route: ConsentRoute,
        source: TurnSource,
        changes: &mut Changes,
    ) -> Result<Option<Id>> {
        self.tool = tool;
        self.visibility = match (source, &route) {
            (TurnSource::Chat | TurnSource::Thread, ConsentRoute::NotNeeded) => Visibility::Hidden,
            (TurnSource::Chat, _) => Visibility::Events,
            (TurnSource::Thread | TurnSource::Direct, _) => Visibility::EventsAndAcceptance,
        };
        let event = match self.visibility {
            Visibility::Hidden => None,
            _ => Some(changes.append_thread_event(Event::ActionRequest {
                capability_id: self.call.capability.clone(),
                arguments: self.arguments()?,
                account_id: self.call.account.clone(),
                operation_id: Some(self.id.into()),
            })),
        };

        let request = match route {
            ConsentRoute::NotNeeded => {
                if self.origin.direct {
                    self.open(NewRequest::needless_confirmation(), changes)?;
                }
                self.move_to(Queued, changes);
                return Ok(event);
            }
            ConsentRoute::Impossible => {
                return self.ask_approvers(&Approvers::Nobody, changes).map(|()| event);
            }
            ConsentRoute::Requester => NewRequest::confirmation(vec![self.origin.requester.clone()]),
            ConsentRoute::CallerFirst => NewRequest::confirmation(Vec::new()),
            ConsentRoute::Approvers(members) => self.approval_by(members),
        };
        let request = self.open(request, changes)?;
        self.move_to(AwaitingConsent(request), changes);
        Ok(event)
    }

    /// Settles the pending request with what a caller or a person said. `approvers` are those of the present rules.
    pub fn apply_settlement(
        &mut self,
        settlement: &Settlement,
        approvers: &Approvers,
        changes: &mut Changes,
    ) -> Result<()> {
        match &self.state {
            AwaitingConsent(request) if settlement.allows() => {
                self.apply_yes(request.kind, settlement, approvers, changes)
            }
            _ => self.settle(settlement, changes),
        }
    }

    /// Only the yes of somebody who may approve the operation lets it run. After any other yes, such a person is asked.
    fn apply_yes(
        &mut self,
        request: RequestType,
        yes: &Settlement,
        approvers: &Approvers,
        changes: &mut Changes,
    ) -> Result<()> {
        let is_approver = yes.responder().is_some_and(|person| approvers.include(person));
        let is_confirmation = request == RequestType::Action && matches!(approvers, Approvers::Members(_));
        if !is_approver && !is_confirmation {
            return self.ask_approvers(approvers, changes);
        }
        self.close_request(yes, changes);
        if let Err(problem) = yes.response().map_or(Ok(()), |response| self.apply_approval(response)) {
            let reason = format!("The edited arguments {problem}.");
            return self.withdraw(&reason, Some(ErrorCode::InvalidArguments), changes);
        }
        if !is_approver {
            return self.ask_approvers(approvers, changes);
        }
        self.move_to(Queued, changes);
        Ok(())
    }

    /// Takes a pending ask away from those of its recipients who are not among `members`.
    pub fn readdress(&mut self, members: &[String], changes: &mut Changes) -> Result<()> {
        let AwaitingConsent(request) = &mut self.state else { return Ok(()) };
        if request.to.iter().all(|member| members.contains(member)) {
            Ok(())
        } else if request.to.iter().any(|member| members.contains(member)) {
            request.keep_recipients(members, changes);
            self.save(changes);
            Ok(())
        } else {
            self.ask_approvers(&Approvers::Members(members.into()), changes)
        }
    }

    /// Puts the operation to its approvers, in place of any pending request. It is withdrawn if there are none.
    fn ask_approvers(&mut self, approvers: &Approvers, changes: &mut Changes) -> Result<()> {
        self.close_request(&Settlement::Cancelled, changes);
        match approvers {
            Approvers::Members(members) => {
                let request = self.approval_by(members.clone());
                self.state = AwaitingConsent(self.open(request, changes)?);
                self.save(changes);
                Ok(())
            }
            Approvers::Nobody => {
                let reason =
                    "Nobody but the requester may approve this tool, and nobody approves their own request.";
                self.withdraw(reason, Some(ErrorCode::NoApprover), changes)
            }
            Approvers::NotOffered => {
                self.withdraw("The tool is no longer on offer.", Some(ErrorCode::NotOffered), changes)
            }
        }
    }

    fn approval_by(&mut self, members: Vec<String>) -> NewRequest {
        self.consent.needs_other_approver = members != [self.origin.requester.as_str()];
        NewRequest::approval(members)
    }

    /// The error continues "The edited arguments ...".
    fn apply_approval(&mut self, response: &PersonsAnswer) -> Result<(), String> {
        match &response.edit {
            Some(Edit::Invalid(problem)) => return Err(problem.clone()),
            Some(Edit::Valid(arguments)) => {
                self.consent.proposed.get_or_insert_with(|| CallDigest::of(&self.call));
                (self.call.arguments, self.consent.edited) = (arguments.clone(), true)
            }
            None => {}
        }
        self.consent.receipt = Some(response.receipt.clone());
        Ok(())
    }

    /// Settles the pending request. This never gives the first consent: an operation that awaits it is withdrawn.
    pub(super) fn settle(&mut self, settlement: &Settlement, changes: &mut Changes) -> Result<()> {
        match self.state.clone() {
            AwaitingConsent(_) => {
                self.close_request(settlement, changes);
                self.consent.denied = matches!(settlement, Settlement::Decided { .. });
                let code =
                    matches!(settlement, Settlement::Unreadable).then_some(ErrorCode::UnreadableAnswer);
                return self.withdraw(&settlement.refusal(&self.origin.requester), code, changes);
            }
            Waiting { mut request, lease, progress } => {
                // An answer to a question is no consent, whatever its decision.
                let is_approval = settlement.allows() && request.kind != RequestType::Question;
                let response = settlement.response();
                let decision = match response.filter(|_| is_approval).map(|it| self.apply_approval(it)) {
                    Some(Err(_)) => Decision::Reject.into(),
                    _ => settlement.as_str(),
                };
                let answer = response.map_or_else(String::new, |response| response.json.clone());
                self.last_reply =
                    Some(RequestReply { request: request.id, decision: decision.into(), answer });
                request.close(settlement, changes);
                match lease {
                    Some(lease) => self.move_to(Running { lease, progress }, changes),
                    None => self.move_to(Resumable(progress), changes),
                }
            }
            Ended { outcome, result, acceptance: Acceptance::Pending(mut request) } => {
                request.close(settlement, changes);
                let acceptance = if settlement.allows() { Acceptance::Accepted } else { Acceptance::None };
                self.state = Ended { outcome, result, acceptance };
                self.save(changes);
            }
            _ => return Err(Error::NoSuchRequest),
        }
        Ok(())
    }

    pub(super) fn has_request_to_show(&self) -> bool {
        self.blocking_request().and_then(|it| it.block_to_show(&self.call.capability)).is_some()
    }

    pub(super) fn show_request(&mut self, reply: &mut Reply, changes: &mut Changes) -> Result<()> {
        let blocks =
            Vec::from_iter(self.blocking_request().and_then(|it| it.block_to_show(&self.call.capability)));
        reply.add_blocks(&blocks, BlockOrigin::WRITTEN, changes)?;
        let request = self.pending_request_mut()?;
        request.shown_in = Some(reply.id);
        request.save(changes);
        Ok(())
    }
}

/// The call.
impl Operation {
    /// Gives `lease` the right to make the call, if the operation is ready. This commits before the call is made.
    /// After a crash only a read-only or idempotent call is dispatched again: see `on_run_ended`.
    pub(super) fn dispatch(&mut self, lease: Id, changes: &mut Changes) {
        match self.state.clone() {
            Queued => self.move_to(Running { lease, progress: CallProgress::default() }, changes),
            Retrying(progress) => self.move_to(Running { lease, progress }, changes),
            Resumable(progress) => {
                self.state = Running { lease, progress };
                self.save(changes);
            }
            _ => {}
        }
    }

    /// Acts on what the provider raised. With `suspend_with`, the worker lets go of the call until it is answered.
    pub fn raise(
        &mut self,
        raised: &Raised,
        suspend_with: Option<&str>,
        changes: &mut Changes,
    ) -> Result<()> {
        if !self.was_dispatched() {
            return Err(Error::WrongState("The operation has not been dispatched.".into()));
        }
        let meaning = raised.meaning(self, changes.now)?;
        if matches!(raised, Raised::Event(_)) {
            self.visibility = self.visibility.max(Visibility::Events);
        }
        match meaning {
            Meaning::Request(request, event) => {
                let Running { lease, mut progress } = self.state.clone() else {
                    return Err(Error::WrongState(format!(
                        "Only a call under way can raise a request, and this one is {}.",
                        self.status()
                    )));
                };
                self.check_event_limit()?;
                if let Some(event) = event {
                    changes.append_thread_event(event);
                }
                if let Some(continuation) = suspend_with {
                    progress.continuation = continuation.into();
                }
                self.last_reply = None;
                let (request, lease) =
                    (self.open(*request, changes)?, suspend_with.is_none().then_some(lease));
                self.move_to(Waiting { request, lease, progress }, changes);
                Ok(())
            }
            Meaning::Confirmation { kind, request, event } => {
                if !self.blocking_request().is_some_and(|it| it.kind == kind && it.is_named(&request)) {
                    return Err(Error::WrongState(format!(
                        "The operation has no pending {kind} with that id."
                    )));
                }
                changes.append_thread_event(event);
                self.settle(&Settlement::CONFIRMED, changes)
            }
            Meaning::Cancellation(_) if self.has_outcome() => {
                Err(Error::WrongState(format!("The operation is {}.", self.status())))
            }
            Meaning::Cancellation(event) => {
                changes.append_thread_event(event);
                self.end_with(Outcome::Cancelled, self.result_of("Its provider stopped it."), None, changes)
            }
            Meaning::Update(event) => {
                self.check_event_limit()?;
                changes.append_thread_event(event);
                self.save(changes);
                Ok(())
            }
        }
    }

    fn check_event_limit(&self) -> Result<()> {
        if self.version > limits::OPERATION_CHANGES {
            return Err(Error::WrongState("The operation has raised too many events.".into()));
        }
        Ok(())
    }

    /// Records a result, whether it is on time, late, or an operator's. The first known outcome stays.
    pub fn finish(&mut self, report: &Report, changes: &mut Changes) -> Result<()> {
        match self.accept_report(report)? {
            ReportedOutcome::Ignored => Ok(()),
            ReportedOutcome::Unknown => self.mark_reconciling(changes),
            ReportedOutcome::Known(outcome, result) => {
                let code = (outcome == Outcome::Cancelled).then_some(ErrorCode::OperationCancelled);
                self.end_with(outcome, result, code, changes)
            }
        }
    }

    /// The same for an operation whose conversation was deleted, which leaves nobody to notify.
    pub fn finish_orphan(&mut self, report: &Report, now: Time) -> Result<()> {
        if let ReportedOutcome::Known(outcome, result) = self.accept_report(report)? {
            self.state = Ended { outcome, result, acceptance: Acceptance::None };
            (self.version, self.updated_at) = (self.version + 1, now);
        }
        Ok(())
    }

    /// Also keeps an operator's note.
    fn accept_report(&mut self, report: &Report) -> Result<ReportedOutcome> {
        let is_reconciling = self.status() == Status::Reconciling;
        let is_read = self.tool.effect == ToolEffect::ReadOnly;
        let (outcome, result) = match report {
            Report::Operator { outcome, result, note } if is_reconciling => {
                self.note = (!note.is_empty() && !self.erased).then(|| note.clone());
                (Some(*outcome), result)
            }
            Report::Worker { outcome, result } if self.was_dispatched() => match outcome {
                _ if self.has_outcome() => return Ok(ReportedOutcome::Ignored),
                // A read has no effect that anybody would have to check.
                None if is_read && !is_reconciling => (
                    Some(if self.cancellation_requested { Outcome::Cancelled } else { Outcome::Failed }),
                    result,
                ),
                // That this attempt failed says nothing of the one before it.
                Some(Outcome::Failed) if self.state.was_repeated() && !is_read => (None, result),
                outcome => (*outcome, result),
            },
            _ => return Err(Error::WrongState(format!("The operation's status is {}.", self.status()))),
        };
        Ok(match outcome {
            Some(outcome) if self.erased => ReportedOutcome::Known(outcome, self.result_of(erased::TEXT)),
            Some(outcome) => ReportedOutcome::Known(outcome, result.clone()),
            None if is_reconciling => ReportedOutcome::Ignored,
            None => ReportedOutcome::Unknown,
        })
    }
}

/// Ending without a result.
impl Operation {
    /// The run that was making the call has ended. Only a call that is safe to repeat is made again.
    pub(super) fn on_run_ended(&mut self, changes: &mut Changes) -> Result<()> {
        let (Some(_), Some(progress)) = (self.in_flight(), self.state.progress().cloned()) else {
            return Ok(());
        };
        if self.tool.effect == ToolEffect::Write {
            return self.mark_reconciling(changes);
        }
        self.close_request(&Settlement::Cancelled, changes);
        self.move_to(Retrying(CallProgress { was_repeated: true, ..progress }), changes);
        Ok(())
    }

    /// No turn will take the operation up again.
    pub(super) fn on_turn_ended(&mut self, reason: &str, changes: &mut Changes) -> Result<()> {
        if !self.is_under_way() {
            Ok(())
        } else if self.can_be_withdrawn() {
            self.withdraw(reason, None, changes)
        } else if self.tool.effect == ToolEffect::ReadOnly {
            let code = Some(ErrorCode::OperationCancelled);
            self.end_with(Outcome::Cancelled, self.result_of(reason), code, changes)
        } else {
            self.mark_reconciling(changes)
        }
    }

    /// A caller's request to stop. Once a call is dispatched, only its provider can say that it stopped.
    /// Returns the thread's event.
    pub fn request_cancellation(&mut self, changes: &mut Changes) -> Result<Id> {
        if self.has_outcome() {
            return Err(Error::WrongState(format!("The operation is already {}.", self.status())));
        }
        (self.cancellation_requested, self.visibility) = (true, self.visibility.max(Visibility::Events));
        let event = changes.append_thread_event(Event::CancellationRequest { operation_id: self.id.into() });
        match self.state {
            AwaitingConsent(_) | Queued => self.withdraw("The caller cancelled it.", None, changes)?,
            Waiting { .. } => self.settle(&Settlement::Cancelled, changes)?,
            _ => self.save(changes),
        }
        Ok(event)
    }

    /// For an operation that was never dispatched.
    pub(super) fn withdraw(
        &mut self,
        reason: &str,
        code: Option<ErrorCode>,
        changes: &mut Changes,
    ) -> Result<()> {
        self.end(Withdrawn(self.result_of(&format!("{reason} The tool did not run."))), code, changes)
    }

    /// Even an operation that awaited consent in the backup may have run since.
    pub(super) fn reconcile_after_restore(&mut self, changes: &mut Changes) -> Result<()> {
        self.reconcile(RESTORED, changes)
    }

    fn mark_reconciling(&mut self, changes: &mut Changes) -> Result<()> {
        tracing::warn!(operation = %self.id, "an operation's outcome is unknown; see `liaison operation list`");
        self.reconcile(
            if self.tool.effect == ToolEffect::Write { UNKNOWN } else { UNKNOWN_BUT_REPEATABLE },
            changes,
        )
    }

    fn reconcile(&mut self, notice: &str, changes: &mut Changes) -> Result<()> {
        // Somebody has to act on it, so the thread must show it.
        self.visibility = self.visibility.max(Visibility::Events);
        let was_repeated = self.state.was_repeated();
        self.end(Reconciling { notice: self.result_of(notice), was_repeated }, None, changes)
    }
}

/// What the transitions share.
impl Operation {
    fn end_with(
        &mut self,
        outcome: Outcome,
        result: OperationResult,
        code: Option<ErrorCode>,
        changes: &mut Changes,
    ) -> Result<()> {
        self.end(Ended { outcome, result, acceptance: Acceptance::None }, code, changes)
    }

    /// Moves to a state that has a result, and in which the turn does not wait for the operation.
    fn end(
        &mut self,
        mut state: OperationState,
        code: Option<ErrorCode>,
        changes: &mut Changes,
    ) -> Result<()> {
        self.close_request(&Settlement::Cancelled, changes);
        self.tool.input_schema = String::new();
        if self.visibility != Visibility::Hidden {
            self.announce_end(&mut state, code, changes)?;
        }
        // Post a notice if no model will report this result: the operation is direct, or its result came late.
        if let Some(result) =
            state.result().filter(|_| self.origin.direct || self.status() == Status::Reconciling)
        {
            let summary = text::cut(&result.text, limits::FAILURE_REASON);
            let line = format!("{}: {}. {summary}", self.call.capability, state.status());
            reply::post_notice(self.origin.answering(), line.trim_end(), Audience::Chat, changes);
        }
        self.move_to(state, changes);
        Ok(())
    }

    /// Appends the thread's events, and opens the request for acceptance if there is to be one.
    fn announce_end(
        &mut self,
        state: &mut OperationState,
        code: Option<ErrorCode>,
        changes: &mut Changes,
    ) -> Result<()> {
        let operation_id = Handle::from(self.id);
        if let Some(code) = code.or((state.status() == Status::Failed).then_some(ErrorCode::ToolFailed)) {
            changes.append_thread_error(code, Some(self.id))?;
        }
        match state {
            Withdrawn(_) => drop(changes.append_thread_event(Event::ActionWithdrawn { operation_id })),
            Ended { outcome: outcome @ (Outcome::Succeeded | Outcome::Failed), result, acceptance } => {
                let asset = |it: &Asset| Part::asset(asset_type(it), it.id.clone());
                let event = changes.append_thread_event(Event::Result {
                    operation_id: operation_id.clone(),
                    parts: Part::all(&result.text, result.assets.iter().map(asset).collect()),
                    data: serde_json::from_str(&result.data).ok(),
                });
                if *outcome == Outcome::Succeeded && self.visibility == Visibility::EventsAndAcceptance {
                    let request = NewRequest::completion(json!({"result": event.to_string()}));
                    *acceptance = Acceptance::Pending(self.open(request, changes)?.into());
                    changes.append_thread_event(Event::CompletionRequest { operation_id });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, new: NewRequest, changes: &mut Changes) -> Result<Request> {
        let request = Request::open(new, self, changes)?;
        self.first_request.get_or_insert(request.id);
        self.consent.last_ask = request.has_ask().then_some(request.id).or(self.consent.last_ask);
        self.consent.asked.extend(request.to.iter().filter(|it| **it != self.origin.requester).cloned());
        Ok(request)
    }

    /// Does nothing unless a request blocks the operation and is still pending.
    fn close_request(&mut self, settlement: &Settlement, changes: &mut Changes) {
        if let AwaitingConsent(request) | Waiting { request, .. } = &mut self.state
            && request.status == RequestStatus::Pending
        {
            request.close(settlement, changes);
        }
    }

    fn move_to(&mut self, state: OperationState, changes: &mut Changes) {
        self.state = state;
        if self.visibility != Visibility::Hidden
            && let Ok(status) = self.status().to_string().parse::<OperationProgress>()
        {
            changes.append_thread_event(Event::Status { operation_id: self.id.into(), status });
        }
        self.save(changes);
    }

    fn save(&mut self, changes: &mut Changes) {
        (self.version, self.updated_at) = (self.version + 1, changes.now);
        if self.was_dispatched() {
            changes.wakeups.insert(Wakeup::OperationWatchers(self.id));
        }
        changes.operations.insert(self.id, self.clone());
    }

    fn result_of(&self, text: &str) -> OperationResult {
        OperationResult { text: if self.erased { erased::TEXT } else { text }.into(), ..Default::default() }
    }

    pub(super) fn arguments<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.call.arguments).map_err(|_| Error::damaged("operation's arguments"))
    }
}
