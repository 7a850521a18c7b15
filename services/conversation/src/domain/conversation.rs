//! The aggregate: a conversation's row, its unfinished turns, and their operations.

use liaison_auth::Caller;
use liaison_blocks::Block;
use liaison_proto::conversation::{
    AccessRevoked, AssistantStatus, ConversationDeleted, MemberAuthor, Message, MessageKind, MessageRejected,
    MessageState, OnBusy, Participant, RejectionKind, Role, Usage, event::Kind, message::Author,
};
use liaison_threads_api::RequestStatus;
use liaison_types::{Id, Time};

use super::{
    changes::{Changes, ErrorCode, JobChange, RowChange, Wakeup},
    input::Input,
    operation::Operation,
    policy::Approvers,
    proposal::{CheckedCall, ProposalContext},
    quota::Quota,
    reply::{self, Answering, Audience},
    request::{Confirmation, ConfirmationRoute, Confirmer, Request},
    roles,
    settlement::{ReportedAsk, Settlement},
    turn::{Sender, Turn, TurnId, TurnSource, Wait},
};
use crate::error::{Error, Result};

/// How a caller names a conversation.
#[derive(Debug, Clone, Copy)]
pub struct Address<'a> {
    pub kind: &'a str,
    pub id: Id,
}

/// A conversation's own row.
#[derive(Debug, Clone)]
pub struct Header {
    pub id: Id,
    pub org: String,
    pub kind: String,
    pub title: Option<String>,
    pub referrer: Option<String>,
    pub context: Option<String>,
    pub in_staff_group: bool,
    pub served_model: Option<String>,
    pub last_seq: i64,
    pub message_count: i64,
    /// The number of the thread's last event.
    pub last_event: i64,
    pub archived: bool,
    pub usage: Usage,
    pub last_turn_failed: bool,
    pub active_turn: Option<TurnId>,
    /// Set while the active turn waits for a worker.
    pub wait: Option<Wait>,
    pub created_at: Time,
    pub updated_at: Time,
    pub last_message_at: Option<Time>,
}

impl Header {
    pub fn new(id: Id, org: &str, kind: &str, now: Time) -> Self {
        Self {
            id,
            org: org.into(),
            kind: kind.into(),
            title: None,
            referrer: None,
            context: None,
            in_staff_group: false,
            served_model: None,
            last_seq: 0,
            message_count: 0,
            last_event: 0,
            archived: false,
            usage: Usage::default(),
            last_turn_failed: false,
            active_turn: None,
            wait: None,
            created_at: now,
            updated_at: now,
            last_message_at: None,
        }
    }

    pub fn status(&self) -> AssistantStatus {
        match (self.active_turn, self.last_turn_failed) {
            (Some(_), _) => AssistantStatus::Running,
            (None, true) => AssistantStatus::Error,
            (None, false) => AssistantStatus::Idle,
        }
    }
}

/// Loaded under the row lock for one command. If a method fails, the command drops it and commits nothing.
#[derive(Clone)]
pub struct Conversation {
    /// The turns that had not ended when it was loaded, in the order of their inputs.
    pub turns: Vec<Turn>,
    /// The operations that were under way, oldest first, and any other that the command is about.
    pub operations: Vec<Operation>,
    pub changes: Changes,
}

/// A member's message, on its way to becoming a turn.
pub struct Submission<'a> {
    pub id: Id,
    pub author: &'a Caller,
    pub input: &'a Input,
    pub source: TurnSource,
    /// See [`Sender::proxy`].
    pub proxy: Option<String>,
    pub on_busy: OnBusy,
}

/// What the store knows of a sender and their conversation, besides the aggregate.
pub struct Admission {
    pub quota: Quota,
    pub is_first_input: bool,
}

impl Conversation {
    pub fn header(&self) -> &Header {
        &self.changes.header
    }

    pub fn rename(&mut self, title: Option<&str>) {
        self.changes.header.title = title.map(String::from);
        self.changes.header.updated_at = self.changes.now;
    }

    pub fn archive(&mut self) {
        self.changes.header.archived = true;
    }

    /// Any event from a caller brings a thread back.
    pub fn unarchive(&mut self) {
        self.changes.header.archived = false;
    }

    pub fn set_role(
        &mut self,
        participants: &[Participant],
        caller: &Caller,
        member: &str,
        role: Role,
    ) -> Result<()> {
        if role == Role::Invited && roles::role_of(participants, member).is_some() {
            // They are in it already, and an invitation takes nothing away.
            return roles::require(roles::role_of(participants, &caller.member), Role::Owner);
        }
        roles::check_change(participants, &caller.member, member, role)?;
        let display_name = caller.display_name.clone().filter(|_| caller.member == member);
        let participant =
            Participant { member: member.into(), display_name, role: role.into(), ..Default::default() };
        self.changes.rows.push(RowChange::SetParticipant(participant));
        self.changes.header.updated_at = self.changes.now;
        Ok(())
    }

    /// The command checks who may do this, since an erasure needs no permission.
    pub fn remove_participant(&mut self, member: &str) -> Result<()> {
        self.changes.rows.push(RowChange::RemoveParticipant(member.into()));
        self.changes.header.updated_at = self.changes.now;
        self.revoke_access(member)
    }

    /// Nothing that a member asked for starts once they have left.
    fn revoke_access(&mut self, member: &str) -> Result<()> {
        self.changes.events.push(Kind::AccessRevoked(AccessRevoked { member: member.into() }));
        let is_theirs = |it: &&Operation| it.origin.requester == member && it.can_be_withdrawn();
        for id in Vec::from_iter(self.operations.iter().filter(is_theirs).map(|it| it.id)) {
            self.update_operation(id, |operation, changes| {
                operation.withdraw("The member who asked has left the conversation.", None, changes)
            })?;
        }
        Ok(())
    }

    /// Stores a message, and queues the turn that answers it.
    pub fn send(&mut self, submission: &Submission, admission: &Admission) -> Result<()> {
        let turn = self.accept_input(submission, admission)?;
        self.add_turn(turn, submission.input);
        Ok(())
    }

    /// Stores a thread's `action_request` as a turn with one operation and no model. Returns the thread's event.
    pub fn request_action(
        &mut self,
        submission: &Submission,
        admission: &Admission,
        call: &CheckedCall,
        context: &ProposalContext,
    ) -> Result<Id> {
        let turn = self.accept_input(submission, admission)?;
        let event = self.propose(&turn, 0, call, context)?;
        self.add_direct_turn(turn, submission.input)?;
        event.ok_or_else(|| Error::invalid("action_request", "was not accepted"))
    }

    fn accept_input(&mut self, submission: &Submission, admission: &Admission) -> Result<Turn> {
        self.admit_turn(submission.on_busy, &admission.quota)?;
        // Only the first message names the conversation, so a title that was cleared stays so.
        if admission.is_first_input && self.header().title.is_none() {
            self.changes.header.title = Some(submission.input.title());
        }
        Ok(self.store_input(submission, 1))
    }

    /// What every new turn must pass.
    pub(super) fn admit_turn(&mut self, on_busy: OnBusy, quota: &Quota) -> Result<()> {
        self.apply_on_busy(on_busy)?;
        quota.check()?;
        self.unarchive();
        Ok(())
    }

    /// Returns the turn that is to answer it.
    pub(super) fn store_input(&mut self, submission: &Submission, version: i64) -> Turn {
        let &Submission { id, author, input, source, ref proxy, .. } = submission;
        let changes = &mut self.changes;
        changes.rows.extend(input.files().into_iter().map(RowChange::ShareFile));
        for (file, kind, name) in input.assets.iter().cloned() {
            changes.rows.push(RowChange::NameAsset { file, kind, name });
        }
        // An asset may be an API key's upload, which the ask service must then keep.
        changes.jobs.extend((!input.assets.is_empty()).then_some(JobChange::HoldMedia));

        let seq = changes.next_message_seq();
        // The thread shows an action as its own typed event.
        let thread_number = (source != TurnSource::Direct).then(|| changes.next_thread_number());
        let message = Message {
            id: id.to_string(),
            conversation_id: changes.header.id.to_string(),
            seq,
            version,
            kind: MessageKind::User.into(),
            state: MessageState::Complete.into(),
            author: Some(Author::Member(MemberAuthor {
                member: author.member.clone(),
                display_name: author.display_name.clone(),
            })),
            blocks: input.to_json(),
            redacted: input.redacted,
            create_time: Some(changes.now.into()),
            complete_time: Some(changes.now.into()),
            ..Message::default()
        };
        changes.rows.push(RowChange::InsertMessage { message: message.clone(), thread_number });
        changes.events.push(Kind::MessageCreated(message));
        Turn::new(id, seq, Sender { member: author.member.clone(), proxy: proxy.clone(), source })
    }

    /// Announces that a safety rule refused a message, and posts the prepared reply if there is one.
    pub fn reject(&mut self, input_id: Id, kind: RejectionKind, user_message: &str, reply: &[String]) {
        self.changes.events.push(Kind::MessageRejected(MessageRejected {
            input_id: input_id.to_string(),
            kind: kind.into(),
            user_message: user_message.into(),
        }));
        if !reply.is_empty() {
            let answering = Answering { input: input_id, version: 1 };
            reply::post_message(MessageKind::Response, answering, reply, Audience::All, &mut self.changes);
        }
    }

    pub fn operation(&self, id: Id) -> Result<&Operation> {
        self.operations.iter().find(|it| it.id == id).ok_or(Error::NoSuchOperation)
    }

    /// Runs a transition of one operation, and then resumes its turn if that can go on.
    pub fn update_operation<T>(
        &mut self,
        id: Id,
        transition: impl FnOnce(&mut Operation, &mut Changes) -> Result<T>,
    ) -> Result<T> {
        let operation = self.operations.iter_mut().find(|it| it.id == id).ok_or(Error::NoSuchOperation)?;
        let (turn, value) = (operation.origin.turn, transition(operation, &mut self.changes)?);
        self.resume_if_able(turn).map(|()| value)
    }

    /// Brings a request up to date with its ask. The outcome of an ask is applied once.
    pub fn apply_ask(&mut self, request: &Request, ask: &ReportedAsk) -> Result<AskSync> {
        let is_pending = request.status == RequestStatus::Pending;
        match ask {
            _ if request.announced => Err(Error::AlreadyApplied),
            ReportedAsk::Pending(_) if !is_pending => Ok(AskSync::MustWithdraw),
            ReportedAsk::Pending(_) if request.is_ask_open() => Err(Error::AlreadyApplied),
            ReportedAsk::Pending(block) => {
                let block = Block::from(block.clone()).to_json();
                self.update_operation(request.operation, |operation, changes| {
                    operation.pending_request_mut()?.record_open_ask(block, changes);
                    Ok(())
                })?;
                self.show_request(request.operation).map(|()| AskSync::Agreed)
            }
            ReportedAsk::Settled { settlement, approvers, update } => {
                self.changes.events.push(Kind::AskUpdated(update.clone()));
                if is_pending {
                    self.update_operation(request.operation, |operation, changes| {
                        operation.pending_request_mut()?.announced = true;
                        operation.apply_settlement(settlement, approvers, changes)
                    })?;
                } else {
                    Request { announced: true, ..request.clone() }.save(&mut self.changes);
                }
                Ok(AskSync::Agreed)
            }
        }
    }

    /// Acts on a caller's confirmation, and returns the event that settled the request.
    pub fn confirm(
        &mut self,
        request: &Request,
        confirmation: Confirmation,
        by: Confirmer,
        approvers: &Approvers,
    ) -> Result<Id> {
        if request.route(confirmation, by)? == ConfirmationRoute::InThread {
            request.check_confirmation(self.operation(request.operation)?, by, self.changes.now)?;
            let settlement = if confirmation.allow { Settlement::CONFIRMED } else { Settlement::DENIED };
            self.update_operation(request.operation, |it, changes| {
                it.apply_settlement(&settlement, approvers, changes)
            })?;
        }
        let request = self.changes.requests.get(&request.id).unwrap_or(request);
        request.settled_by.ok_or_else(|| Error::already_settled(request.status))
    }

    /// An ask that never opens never expires either, so its turn would wait for ever.
    pub fn cancel_refused_ask(&mut self, request: &Request) -> Result<()> {
        if request.status != RequestStatus::Pending {
            return Ok(());
        }
        self.changes.append_thread_error(ErrorCode::AskRefused, Some(request.operation))?;
        self.update_operation(request.operation, |it, changes| it.settle(&Settlement::Cancelled, changes))
    }

    /// A request with no ask has expired. One with an ask should have had it opened, or withdrawn, by now.
    pub fn fire_timer(&mut self, request: &Request) -> Result<()> {
        self.changes.jobs.push(JobChange::ClearTimer(request.id));
        match request.status {
            _ if request.has_ask() && !request.announced => {
                self.changes.jobs.push(JobChange::SyncAsk(request.id));
                Ok(())
            }
            RequestStatus::Pending => self
                .update_operation(request.operation, |it, changes| it.settle(&Settlement::Expired, changes)),
            _ => Ok(()),
        }
    }

    /// Ends all that is under way. The command then deletes the rows.
    pub fn delete(&mut self) -> Result<()> {
        for operation in &mut self.operations {
            operation.on_turn_ended("The conversation was deleted.", &mut self.changes)?;
        }
        // A closed stream keeps its last transaction's events, so those must hold no content.
        self.changes.events = vec![Kind::ConversationDeleted(ConversationDeleted {})];
        self.changes.wakeups.insert(Wakeup::Worker);
        self.changes.jobs.extend([JobChange::RemoveTurn, JobChange::Purge]);
        Ok(())
    }
}

/// Where a request and its ask stand after [`Conversation::apply_ask`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AskSync {
    Agreed,
    /// The request was closed while its ask was being opened.
    MustWithdraw,
}
