//! Opening what an operation waits for, and acting on how it is settled.

use std::{convert::Infallible, time::Duration};

use bytes::Bytes;
use liaison_asks_api::Decision;
use liaison_platform::{Id, hash, jobs::Family, text};
use liaison_proto::conversation::{self as pb, RequestRecord};
use liaison_threads_api::{ApprovalDecision, Event, Moment, RequestStatus, RequestType};
use serde_json::{Value, json};

use super::{Operation, Request, Settlement, Status, capabilities, drafts, settlement::Response};
use crate::{Conversations, error::Result, locked::Locked, store};

/// A job's subject is a request that no ask stands for. It is held until the request runs out.
const DEADLINES: Family = Family("deadline");
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
/// What leads into the comment of a person who said no.
pub const THEY_SAID: &str = " They said: ";

pub struct Opening {
    pub kind: RequestType,
    pub status: RequestStatus,
    /// The members to ask. With none, the caller or the provider settles it in the thread.
    pub to: Vec<String>,
    pub reason: Option<String>,
    /// In place of the operation's own.
    pub patience: Option<Duration>,
    /// For the types whose fields do not come from the operation.
    pub detail: Option<Value>,
    /// For a question.
    pub draft: Option<Bytes>,
    pub provider_id: Option<String>,
}

impl Opening {
    pub fn new(kind: RequestType) -> Self {
        let (to, reason, patience, detail, draft, provider_id) = Default::default();
        Self { kind, status: RequestStatus::Pending, to, reason, patience, detail, draft, provider_id }
    }

    /// Puts an operation to its approvers.
    pub fn approval_of(operation: &mut Operation) -> Self {
        operation.record.countersigned = operation.record.approvers != [operation.public.requester.as_str()];
        Self { to: std::mem::take(&mut operation.record.approvers), ..Self::new(RequestType::Approval) }
    }
}

impl Operation {
    /// The ask checks an edit against as much of the schema as it can carry, which may not be all.
    fn take_consent(&mut self, response: &Response) -> Result<(), String> {
        if let Some(edited) = &response.answer.edited_args {
            capabilities::check_arguments(&self.record.input_schema, edited.text().as_bytes())?;
            (self.public.arguments, self.public.edited) = (edited.text().to_owned().into(), true);
        }
        self.public.receipt = Some(response.receipt.clone());
        Ok(())
    }

    /// The fields of a request for consent to it.
    fn detail(&self) -> Result<Value> {
        let mut detail = json!({"capability": self.public.capability, "arguments": self.arguments()?});
        if let Some(account) = &self.public.account {
            detail["account"] = json!(account);
        }
        Ok(detail)
    }
}

impl Locked<'_> {
    /// The caller stores the operation.
    pub(super) async fn open_request(&mut self, operation: &mut Operation, opening: Opening) -> Result<()> {
        let Opening { kind, status, to, reason, patience, detail, draft, provider_id } = opening;
        let (id, patience) = (Id::sorted(), patience.unwrap_or(operation.patience()));
        let runs_out = status == RequestStatus::Pending && kind != RequestType::Completion;
        let expires_at = self.tx.now() + patience;
        let draft = match draft {
            Some(draft) => draft,
            None if to.is_empty() => Bytes::new(),
            None => {
                let asks_requester = to == [operation.public.requester.as_str()];
                drafts::consent(operation, reason.as_deref(), asks_requester, patience)?.into()
            }
        };
        let mut detail = detail.map_or_else(|| operation.detail(), Ok)?;
        if kind == RequestType::Approval {
            let reason = reason.unwrap_or_else(|| {
                let whose =
                    format!("{} needs the approval of {}.", operation.public.capability, to.join(" or "));
                text::cut(&whose, 2000).into()
            });
            (detail["reason"], detail["expiresAt"]) = (json!(reason), json!(Moment::from(expires_at)));
            if let Ok(reason) = reason.try_into() {
                self.tell(Event::ApprovalRequest {
                    operation_id: operation.id.into(),
                    reason,
                    expires_at: expires_at.into(),
                })
                .await?;
            }
        }
        let request = Request {
            id,
            conversation: self.state.id,
            operation: operation.id,
            kind,
            status,
            public: pb::Request {
                detail: detail.to_string().into(),
                expire_time: runs_out.then(|| expires_at.into()),
                create_time: Some(self.tx.now().into()),
                ..Default::default()
            },
            record: RequestRecord { to, draft, provider_id, ..Default::default() },
        };
        operation.public.request_id.get_or_insert_with(|| id.to_string());
        if request.has_ask() {
            self.queue_sync(id).await?;
        } else if runs_out {
            DEADLINES.hold(self.tx, "requests", id, patience).await?;
        }
        Ok(store::requests::save(self.tx, &request).await?)
    }

    pub(super) async fn operation_of(&mut self, request: &Request) -> Result<Operation> {
        Ok(store::required(store::operations::find(self.tx, request.operation).await?, "request")?)
    }

    /// Settles a pending request, and moves its operation on. What a caller or a person says goes through `decide`.
    pub(super) async fn settle(&mut self, request: &mut Request, settlement: Settlement) -> Result<()> {
        let operation = self.operation_of(request).await?;
        self.settle_operation(operation, request, settlement).await
    }

    /// Every consent and every refusal comes through here.
    pub(super) async fn settle_operation(
        &mut self,
        mut operation: Operation,
        request: &mut Request,
        settlement: Settlement,
    ) -> Result<()> {
        self.close_request(request, &settlement).await?;
        if request.kind == RequestType::Completion {
            operation.public.accepted = settlement.allows();
            return self.store(&mut operation).await;
        }
        let response = settlement.response();
        // An answer to a question is no consent, whatever its decision.
        let consented = match response {
            Some(response) if settlement.allows() && request.kind != RequestType::Question => {
                operation.take_consent(response)
            }
            _ => Ok(()),
        };

        if operation.status == Status::Waiting {
            operation.public.reply = Some(pb::Reply {
                request_id: request.id.to_string(),
                decision: if consented.is_ok() { settlement.word() } else { Decision::Reject.as_str() }
                    .into(),
                answer: response.map(|response| response.json.clone()).unwrap_or_default(),
            });
            self.move_to(&mut operation, Status::Running).await?;
        } else if !settlement.allows() {
            let comment = response.and_then(|response| response.shared_comment(&operation.public.requester));
            let comment = comment.map(|comment| format!("{THEY_SAID}{comment}")).unwrap_or_default();
            let (reason, code) = match settlement {
                Settlement::Decided { .. } => {
                    (format!("A person was asked and did not approve it.{comment}"), None)
                }
                Settlement::Expired => ("Nobody approved it in time.".into(), None),
                Settlement::Cancelled => ("The request for approval was withdrawn.".into(), None),
                Settlement::Unreadable => {
                    ("The person's answer could not be read.".into(), Some("unreadable_answer"))
                }
            };
            self.withdraw(&mut operation, &reason, code).await?;
        } else if let Err(problem) = consented {
            let reason = format!("The edited arguments {problem}.");
            self.withdraw(&mut operation, &reason, Some("invalid_arguments")).await?;
        } else if !operation.record.approvers.is_empty() {
            let opening = Opening::approval_of(&mut operation);
            self.open_request(&mut operation, opening).await?;
            self.store(&mut operation).await?;
        } else {
            self.move_to(&mut operation, Status::Queued).await?;
        }
        self.resume_if_able(operation.input_seq).await
    }

    /// Records how a request ended, and tells the thread.
    pub(super) async fn close_request(
        &mut self,
        request: &mut Request,
        settlement: &Settlement,
    ) -> Result<()> {
        let (request_id, operation_id) = (request.id.into(), request.operation.into());
        let (request_digest, request_revision) = (hash::sha256(&request.public.detail), 0);
        let decision = if settlement.allows() { ApprovalDecision::Allow } else { ApprovalDecision::Deny };
        let event = match (request.kind, settlement) {
            (RequestType::Action, _) if settlement.allows() => {
                Some(Event::ActionConfirmation { request_id, request_digest, request_revision })
            }
            (RequestType::Approval, Settlement::Decided { .. }) => {
                Some(Event::ApprovalConfirmation { request_id, request_digest, request_revision, decision })
            }
            (RequestType::Completion, Settlement::Decided { .. }) => {
                Some(Event::CompletionConfirmation { request_id, request_digest, request_revision })
            }
            (RequestType::Action | RequestType::Approval, Settlement::Expired) => {
                Some(Event::ApprovalExpired { request_id, operation_id })
            }
            (RequestType::Payment, Settlement::Expired) => {
                let own = request.record.provider_id.clone().and_then(|id| id.try_into().ok());
                Some(Event::PaymentExpired { payment_request_id: own.unwrap_or(request_id), operation_id })
            }
            _ => None,
        };
        if let Some(event) = event {
            request.record.settled_by = Some(self.tell(event).await?.to_string());
        }
        request.status = match settlement {
            Settlement::Decided { .. } => RequestStatus::Resolved,
            Settlement::Expired => RequestStatus::Expired,
            Settlement::Cancelled | Settlement::Unreadable => RequestStatus::Cancelled,
        };
        request.record.draft.clear();
        if !request.has_ask() {
            DEADLINES.remove(self.tx, request.id).await?;
        } else if !request.record.announced {
            self.queue_sync(request.id).await?;
        }
        Ok(store::requests::save(self.tx, request).await?)
    }
}

impl Conversations {
    /// The ask service expires asks. This is for the requests that have none.
    pub(super) async fn expire_requests(&self) -> Infallible {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            for id in self.db.read(async |conn| DEADLINES.overdue(conn, 64).await).await.unwrap_or_default() {
                let expired = self.db.write(async |tx| {
                    if let Some((mut locked, mut request)) = Locked::with_request(tx, id).await?
                        && request.status == RequestStatus::Pending
                    {
                        locked.settle(&mut request, Settlement::Expired).await?;
                        locked.save().await?;
                    }
                    Ok::<_, crate::error::Error>(DEADLINES.remove(tx, id).await?)
                });
                if let Err(error) = expired.await {
                    tracing::warn!(request = %id, %error, "could not expire a request");
                }
            }
        }
    }
}
