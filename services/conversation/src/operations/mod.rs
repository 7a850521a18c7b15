//! Operations: one use of a tool, whether a model called it in a chat or a thread asked for it.
//!
//! ```text
//! awaiting_confirmation ─▶ queued ─▶ running ⇄ waiting ─▶ succeeded | failed | cancelled
//!           └────────┬───────┘          └────┬────┘               ▲
//!                withdrawn              reconciling ──────────────┘
//! ```
//!
//! Every change happens under the conversation's lock. `proposing` makes operations, `requests` opens and settles
//! what they wait for, `consents` keeps those requests in step with the ask service, `approvers` says whose yes
//! counts, `running` and `raising` are the worker's side, and `ending` is the one way out.

mod approvers;
mod capabilities;
mod consents;
mod drafts;
mod ending;
pub mod operator;
mod proposing;
mod raising;
mod requests;
mod running;
mod settlement;

use std::time::Duration;

pub use capabilities::{is_shallow, validator, withheld};
pub use consents::CONSENTS;
use liaison_platform::{Id, Time};
use liaison_proto::conversation::{self as pb, OperationRecord, OperationStatus, RequestRecord};
use liaison_threads_api::{RequestStatus, RequestType};
pub use proposing::{Call, Proposal};
pub use raising::Raised;
pub use requests::THEY_SAID;
pub use running::finish;
pub use settlement::Settlement;

use crate::{error::Result, store::required};

liaison_platform::words! {
    pub enum Status {
        AwaitingConfirmation = "awaiting_confirmation",
        Queued = "queued",
        Running = "running",
        Waiting = "waiting",
        Succeeded = "succeeded",
        Failed = "failed",
        Cancelled = "cancelled",
        Withdrawn = "withdrawn",
        Reconciling = "reconciling",
    }
}

#[derive(Debug, Clone)]
pub struct Operation {
    pub id: Id,
    pub conversation: Id,
    pub input_seq: i64,
    pub step: i64,
    pub position: i64,
    pub status: Status,
    /// What workers and callers see, besides the above.
    pub public: pb::Operation,
    pub record: OperationRecord,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub id: Id,
    pub conversation: Id,
    pub operation: Id,
    pub kind: RequestType,
    pub status: RequestStatus,
    /// What callers see, besides the above.
    pub public: pb::Request,
    pub record: RequestRecord,
}

impl Operation {
    /// Whether a worker may dispatch it.
    pub fn is_ready(&self) -> bool {
        self.status == Status::Queued || (self.status == Status::Running && self.record.in_flight.is_none())
    }

    /// Whether it can go on only when somebody answers.
    pub fn is_blocked(&self) -> bool {
        matches!(self.status, Status::AwaitingConfirmation | Status::Waiting)
    }

    /// Whether its turn has still to hear what comes of it.
    pub fn is_under_way(&self) -> bool {
        self.is_blocked() || matches!(self.status, Status::Queued | Status::Running)
    }

    /// For members: without what is its worker's own business, and can be large.
    pub fn outline(self) -> pb::Operation {
        pb::Operation { continuation: Default::default(), reply: None, ..self.into() }
    }

    fn touch(&mut self, now: Time) {
        self.public.version += 1;
        self.public.update_time = Some(now.into());
    }

    fn arguments(&self) -> Result<serde_json::Value> {
        Ok(required(serde_json::from_slice(&self.public.arguments).ok(), "operation's arguments")?)
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.record.patience_seconds.into())
    }

    /// The topic on which a worker hears that it has changed.
    fn topic(id: Id) -> String {
        format!("operation/{id}")
    }
}

impl Request {
    pub fn has_ask(&self) -> bool {
        !self.record.to.is_empty()
    }

    pub fn ask_id(&self) -> String {
        liaison_asks_api::MessageId(self.id).to_string()
    }
}

impl From<Operation> for pb::Operation {
    fn from(operation: Operation) -> Self {
        let status = format!("OPERATION_STATUS_{}", operation.status.as_str().to_uppercase());
        Self {
            id: operation.id.to_string(),
            conversation_id: operation.conversation.to_string(),
            status: OperationStatus::from_str_name(&status).unwrap_or_default().into(),
            ready: operation.is_ready(),
            ..operation.public
        }
    }
}

impl From<Request> for pb::Request {
    fn from(request: Request) -> Self {
        Self {
            id: request.id.to_string(),
            operation_id: request.operation.to_string(),
            r#type: request.kind.to_string(),
            status: request.status.to_string(),
            ..request.public
        }
    }
}
