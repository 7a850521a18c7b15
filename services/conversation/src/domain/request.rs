//! What an operation needs from somebody. A request that goes to members has an ask, which shares its id.

use std::time::Duration;

use liaison_asks_api::MessageId;
use liaison_threads_api::{ApprovalDecision, Event, RequestStatus, RequestType, Timestamp};
use liaison_types::{Id, Time, hash, text};
use serde_json::{Value, json};

use super::{
    changes::{Changes, JobChange},
    draft,
    operation::Operation,
    reply,
    settlement::Settlement,
};
use crate::error::{Error, Result};

/// How long a command has to open an ask, before a job takes over.
const ASK_OPENING: Duration = Duration::from_secs(2);
const NOT_YOURS: &str = "That request is for somebody else to answer.";
const NEEDS_A_PERSON: &str = "Only the person can allow that request. It is waiting in their inbox.";

#[derive(Debug, Clone)]
pub struct Request {
    pub id: Id,
    pub conversation: Id,
    pub operation: Id,
    pub kind: RequestType,
    pub status: RequestStatus,
    /// What is asked, as a JSON object with the fields of its type.
    pub detail: String,
    pub expires_at: Option<Time>,
    pub created_at: Time,
    /// The members whom its ask goes to. With none, the caller or the provider settles it in the thread.
    pub to: Vec<String>,
    /// The JSON of the ask, while it is pending.
    pub draft: String,
    /// The block that shows the ask, once that is open.
    pub block: String,
    /// The message that shows the request.
    pub shown_in: Option<Id>,
    /// Whether the conversation's stream has the outcome of the ask.
    pub announced: bool,
    /// The provider's own id for it.
    pub provider_id: Option<String>,
    /// The thread event that settled it.
    pub settled_by: Option<Id>,
}

pub struct NewRequest {
    pub kind: RequestType,
    pub status: RequestStatus,
    pub to: Vec<String>,
    pub reason: Option<String>,
    /// In place of the tool's.
    pub ttl: Option<Duration>,
    /// For the types whose fields do not come from the operation.
    pub detail: Option<Value>,
    /// For a question.
    pub draft: Option<String>,
    pub provider_id: Option<String>,
}

impl NewRequest {
    pub fn new(kind: RequestType) -> Self {
        let (to, reason, ttl, detail, draft, provider_id) = Default::default();
        Self { kind, status: RequestStatus::Pending, to, reason, ttl, detail, draft, provider_id }
    }

    pub fn confirmation(to: Vec<String>) -> Self {
        Self { to, ..Self::new(RequestType::Action) }
    }

    /// A thread's action always has a request, also if it needs no consent.
    pub fn needless_confirmation() -> Self {
        Self { status: RequestStatus::Resolved, ..Self::new(RequestType::Action) }
    }

    pub fn approval(to: Vec<String>) -> Self {
        Self { to, ..Self::new(RequestType::Approval) }
    }

    pub fn completion(detail: Value) -> Self {
        Self { detail: Some(detail), ..Self::new(RequestType::Completion) }
    }
}

/// A caller's answer to a request, sent as a thread event.
#[derive(Debug, Clone, Copy)]
pub struct Confirmation {
    pub kind: RequestType,
    pub request: Id,
    /// False only for a denied approval.
    pub allow: bool,
}

/// Who sends a confirmation. A program's yes is never a person's, whoever's token it holds.
#[derive(Debug, Clone, Copy)]
pub struct Confirmer<'a> {
    pub member: &'a str,
    pub is_program: bool,
}

/// How a confirmation takes effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ConfirmationRoute {
    /// It settles the request itself.
    InThread,
    /// It is the caller's answer to the request's ask.
    AnswerAsk,
}

impl Request {
    pub(super) fn open(new: NewRequest, operation: &Operation, changes: &mut Changes) -> Result<Self> {
        let NewRequest { kind, status, to, reason, ttl, detail, draft, provider_id } = new;
        let (id, ttl) = (Id::sorted(), ttl.unwrap_or(operation.tool.request_ttl));
        let expires_at = changes.now + ttl;
        let draft = match draft {
            Some(draft) => draft,
            None if to.is_empty() => String::new(),
            None => draft::consent(operation, reason.as_deref(), &to, ttl)?,
        };
        let mut detail = detail.map_or_else(|| describe(operation), Ok)?;
        if kind == RequestType::Approval {
            let reason = reason.unwrap_or_else(|| {
                let whose =
                    format!("{} needs the approval of {}.", operation.call.capability, to.join(" or "));
                text::cut(&whose, 2000).into()
            });
            (detail["reason"], detail["expiresAt"]) = (json!(reason), json!(Timestamp::from(expires_at)));
            if let Ok(reason) = reason.try_into() {
                let (operation_id, expires_at) = (operation.id.into(), expires_at.into());
                changes.append_thread_event(Event::ApprovalRequest { operation_id, reason, expires_at });
            }
        }

        let expires = status == RequestStatus::Pending && kind != RequestType::Completion;
        let request = Self {
            id,
            conversation: operation.origin.conversation,
            operation: operation.id,
            kind,
            status,
            detail: detail.to_string(),
            expires_at: expires.then_some(expires_at),
            created_at: changes.now,
            to,
            draft,
            block: String::new(),
            shown_in: None,
            announced: false,
            provider_id,
            settled_by: None,
        };
        // With an ask, the timer only retries opening it, and the ask service sees to its expiry. Without one, the timer
        // expires the request.
        if request.has_ask() {
            changes.asks.push(id);
            changes.jobs.push(JobChange::SetTimer { request: id, after: ASK_OPENING });
        } else if expires {
            changes.jobs.push(JobChange::SetTimer { request: id, after: ttl });
        }
        request.save(changes);
        Ok(request)
    }

    /// Records how the request ended, and has its ask withdrawn unless that has settled.
    pub(super) fn close(&mut self, settlement: &Settlement, changes: &mut Changes) {
        self.settled_by = self.closing_event(settlement).map(|event| changes.append_thread_event(event));
        self.status = match settlement {
            Settlement::Decided { .. } => RequestStatus::Resolved,
            Settlement::Expired => RequestStatus::Expired,
            Settlement::Cancelled | Settlement::Unreadable => RequestStatus::Cancelled,
        };
        self.draft = String::new();
        // An ask that is being opened may outlive its withdrawal, so that request keeps its timer for a second sync.
        if !self.has_ask() {
            changes.jobs.push(JobChange::ClearTimer(self.id));
        }
        if self.has_ask() && !self.announced {
            self.sync_ask(changes);
        }
        self.save(changes);
    }

    fn closing_event(&self, settlement: &Settlement) -> Option<Event> {
        let (request_id, operation_id) = (self.id.into(), self.operation.into());
        let (request_digest, request_revision) = (hash::sha256(self.detail.as_bytes()), 0);
        Some(match (self.kind, settlement) {
            (RequestType::Action, _) if settlement.allows() => {
                Event::ActionConfirmation { request_id, request_digest, request_revision }
            }
            (RequestType::Approval, Settlement::Decided { .. }) => {
                let decision =
                    if settlement.allows() { ApprovalDecision::Allow } else { ApprovalDecision::Deny };
                Event::ApprovalConfirmation { request_id, request_digest, request_revision, decision }
            }
            (RequestType::Completion, Settlement::Decided { .. }) => {
                Event::CompletionConfirmation { request_id, request_digest, request_revision }
            }
            (RequestType::Action | RequestType::Approval, Settlement::Expired) => {
                Event::ApprovalExpired { request_id, operation_id }
            }
            (RequestType::Payment, Settlement::Expired) => {
                let own = self.provider_id.clone().and_then(|id| id.try_into().ok());
                Event::PaymentExpired { payment_request_id: own.unwrap_or(request_id), operation_id }
            }
            _ => return None,
        })
    }

    pub(super) fn record_open_ask(&mut self, block: String, changes: &mut Changes) {
        self.block = block;
        changes.asked.insert(self.operation);
        changes.jobs.push(JobChange::ClearTimer(self.id));
        self.save(changes);
    }

    pub(super) fn keep_recipients(&mut self, members: &[String], changes: &mut Changes) {
        self.to.retain(|member| members.contains(member));
        self.sync_ask(changes);
        self.save(changes);
    }

    fn sync_ask(&self, changes: &mut Changes) {
        changes.asks.push(self.id);
        changes.jobs.push(JobChange::SyncAsk(self.id));
    }

    pub(super) fn save(&self, changes: &mut Changes) {
        changes.requests.insert(self.id, self.clone());
    }

    pub fn has_ask(&self) -> bool {
        !self.to.is_empty()
    }

    pub fn is_ask_open(&self) -> bool {
        !self.block.is_empty()
    }

    pub fn ask_id(&self) -> String {
        MessageId(self.id).to_string()
    }

    /// A provider names a request by its own id, or by the thread's.
    pub(super) fn is_named(&self, id: &str) -> bool {
        self.provider_id.as_deref() == Some(id) || self.id.to_string() == id
    }

    /// `None` if a message shows the request already, or its ask is not open yet.
    pub(super) fn block_to_show(&self, capability: &str) -> Option<String> {
        let awaited = match self.kind {
            _ if self.shown_in.is_some() => return None,
            _ if self.has_ask() => return self.is_ask_open().then(|| self.block.clone()),
            RequestType::Authentication => "a sign-in",
            RequestType::Payment => "a payment",
            _ => "a confirmation in the thread",
        };
        Some(reply::text_block(&format!("{capability} is waiting for {awaited}.")))
    }

    /// A confirmation settles only a request of its own type, and a person's is an answer to the ask.
    pub fn route(&self, confirmation: Confirmation, by: Confirmer) -> Result<ConfirmationRoute> {
        let (kind, sent) = (self.kind, confirmation.kind);
        if kind != sent {
            let message =
                format!("That request is of the type {kind}, and this settles one of the type {sent}.");
            return Err(Error::WrongState(message));
        }
        match (kind, self.status) {
            _ if !self.has_ask() => Ok(ConfirmationRoute::InThread),
            _ if !self.to.iter().any(|member| member == by.member) => Err(Error::NotAllowed(NOT_YOURS)),
            _ if !(confirmation.allow && by.is_program) => Ok(ConfirmationRoute::AnswerAsk),
            (RequestType::Action, _) => Ok(ConfirmationRoute::InThread),
            (_, RequestStatus::Pending) => Err(Error::NotAllowed(NEEDS_A_PERSON)),
            (_, status) => Err(Error::already_settled(status)),
        }
    }

    /// Only the requester confirms in the thread, and only in time.
    pub fn check_confirmation(&self, operation: &Operation, by: Confirmer, now: Time) -> Result<()> {
        match self.status {
            _ if operation.origin.requester != by.member => Err(Error::NotAllowed(NOT_YOURS)),
            RequestStatus::Pending if self.expires_at.is_some_and(|at| at <= now) => {
                Err(Error::already_settled(RequestStatus::Expired))
            }
            RequestStatus::Pending => Ok(()),
            status => Err(Error::already_settled(status)),
        }
    }
}

/// The fields of a request for consent to an operation.
fn describe(operation: &Operation) -> Result<Value> {
    let mut detail =
        json!({"capability": operation.call.capability, "arguments": operation.arguments::<Value>()?});
    if let Some(account) = &operation.call.account {
        detail["account"] = json!(account);
    }
    Ok(detail)
}
