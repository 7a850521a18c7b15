//! What a provider raises while an operation runs: further requests, their confirmations, and news.
//!
//! Liaison records and relays these. It holds no outside credential and moves no money.

use bytes::Bytes;
use liaison_platform::{
    Id, Time,
    grpc::{Client, Principal},
    idempotency::{self, Key, Seen},
    log,
};
use liaison_threads_api::{Event, Handle, RequestType};
use serde_json::json;

use super::{Operation, Settlement, Status, requests::Opening};
use crate::{
    Conversations,
    error::{Error, Result},
    limits,
    locked::Locked,
    store,
};

#[derive(Clone)]
pub enum Raised {
    Event(Box<Event>),
    /// The JSON of an ask.
    Question(Bytes),
}

impl Conversations {
    pub(crate) async fn raise(
        &self,
        client: &Client,
        id: Id,
        key: &str,
        raised: &Raised,
        suspend_with: Option<&Bytes>,
    ) -> Result<Operation> {
        let request = match raised {
            Raised::Event(event) => event.to_json().into(),
            Raised::Question(draft) => draft.clone(),
        };
        let asks = self
            .db
            .write(async |tx| {
                let (mut locked, mut operation) =
                    Locked::with_operation(tx, client, id).await?.ok_or(Error::NoSuchOperation)?;
                let key = Key {
                    scope: &log::conversation_stream(locked.state.id),
                    caller: &format!("operation {id}"),
                    key,
                };
                match idempotency::record(locked.tx, key, &[&request], id).await? {
                    Seen::Never => {}
                    Seen::Before(_) => return Ok(Vec::new()),
                    Seen::WithOtherContent(_) => return Err(Error::IdempotencyConflict),
                }
                if !operation.record.dispatched {
                    return Err(Error::WrongState("The operation has not been dispatched.".into()));
                }
                let opening = match raised.clone() {
                    Raised::Event(event) => locked.relay(&mut operation, *event).await?,
                    Raised::Question(draft) => {
                        let to = vec![
                            operation
                                .record
                                .proxy
                                .clone()
                                .unwrap_or_else(|| operation.public.requester.clone()),
                        ];
                        Some(Opening {
                            to,
                            draft: Some(draft),
                            detail: Some(json!({})),
                            ..Opening::new(RequestType::Question)
                        })
                    }
                };
                if let Some(opening) = opening {
                    locked.wait_for(&mut operation, opening, suspend_with).await?;
                }
                let asks = std::mem::take(&mut locked.consents_to_sync);
                locked.save().await.map(|_| asks)
            })
            .await?;
        self.sync_now(asks).await;
        self.db
            .read(async |conn| store::operations::find(conn, id).await)
            .await?
            .ok_or(Error::NoSuchOperation)
    }
}

impl Operation {
    fn may_raise_more(&self) -> Result<()> {
        if self.public.version > limits::OPERATION_CHANGES {
            return Err(Error::WrongState("The operation has raised too many events.".into()));
        }
        Ok(())
    }
}

impl Locked<'_> {
    async fn wait_for(
        &mut self,
        operation: &mut Operation,
        opening: Opening,
        suspend_with: Option<&Bytes>,
    ) -> Result<()> {
        if operation.status != Status::Running || operation.record.in_flight.is_none() {
            return Err(Error::WrongState(format!(
                "Only a call under way can raise a request, and this one is {}.",
                operation.status
            )));
        }
        operation.may_raise_more()?;
        if let Some(continuation) = suspend_with {
            (operation.record.in_flight, operation.public.continuation) = (None, continuation.clone());
        }
        operation.public.reply = None;
        self.open_request(operation, opening).await?;
        self.move_to(operation, Status::Waiting).await
    }

    /// Acts on an event, and returns the request that it makes, if it makes one.
    async fn relay(&mut self, operation: &mut Operation, event: Event) -> Result<Option<Opening>> {
        let mut fields = json!(event);
        if fields.get("operationId").is_some_and(|named| *named != operation.id.to_string()) {
            return Err(Error::invalid("event", "names another operation"));
        }
        fields.as_object_mut().map(|fields| fields.remove("type"));
        let requesting = |kind, id: &Handle| Opening {
            detail: Some(fields.clone()),
            provider_id: Some(id.to_string()),
            ..Opening::new(kind)
        };
        operation.record.told = true;
        let opening = match &event {
            Event::ApprovalRequest { reason, expires_at, .. } => {
                // A key has no inbox, and answers in its thread.
                let to = Vec::from_iter(
                    Some(operation.public.requester.clone()).filter(|it| !Principal::is_key_id(it)),
                );
                let (reason, patience) = (Some(reason.to_string()), Some(patience((*expires_at).into())?));
                return Ok(Some(Opening { to, reason, patience, ..Opening::new(RequestType::Approval) }));
            }
            Event::AuthenticationRequest { authentication_request_id: id, .. } => {
                Some(requesting(RequestType::Authentication, id))
            }
            Event::PaymentRequest { amount_minor, .. } if **amount_minor == *"0" => {
                return Err(Error::invalid("event", "asks for a payment of nothing"));
            }
            Event::PaymentRequest { payment_request_id: id, expires_at, .. } => Some(Opening {
                patience: Some(patience((*expires_at).into())?),
                ..requesting(RequestType::Payment, id)
            }),
            Event::AuthenticationConfirmation { request_id: id, .. } => {
                return self.confirm(operation, RequestType::Authentication, id, &event).await;
            }
            Event::PaymentConfirmation { payment_request_id: id, .. } => {
                return self.confirm(operation, RequestType::Payment, id, &event).await;
            }
            Event::CancellationConfirmation { .. } => {
                if !operation.is_under_way() && operation.status != Status::Reconciling {
                    return Err(Error::WrongState(format!("The operation is {}.", operation.status)));
                }
                self.tell(event).await?;
                self.end(operation, Status::Cancelled, "Its provider stopped it.".to_owned().into()).await?;
                return self.resume_if_able(operation.input_seq).await.map(|()| None);
            }
            Event::PaymentStatus {
                pending_refund_amount_minor: pending,
                failed_refund_amount_minor: failed,
                dispute_amount_minor: disputed,
                ..
            } if [pending, failed, disputed].into_iter().flatten().any(|amount| **amount == *"0") => {
                return Err(Error::invalid("event", "may have 0 only as its refundAmountMinor"));
            }
            Event::AuthenticationRequired { .. }
            | Event::PaymentStatus { .. }
            | Event::DeliveryStatus { .. }
            | Event::Error { .. } => {
                operation.may_raise_more()?;
                self.store(operation).await.map(|()| None)?
            }
            _ => return Err(Error::invalid("event", "has a type that is not the provider's to send")),
        };
        self.tell(event).await.map(|_| opening)
    }

    /// A confirmation names its request by the provider's own id, or by the thread's.
    async fn confirm(
        &mut self,
        operation: &Operation,
        kind: RequestType,
        id: &str,
        event: &Event,
    ) -> Result<Option<Opening>> {
        let pending = store::requests::pending(self.tx, self.state.id, operation.id).await?;
        let named = pending.filter(|it| {
            it.kind == kind && (it.record.provider_id.as_deref() == Some(id) || it.id.to_string() == id)
        });
        let mut request = named
            .ok_or_else(|| Error::WrongState(format!("The operation has no pending {kind} with that id.")))?;
        self.tell(event.clone()).await?;
        self.settle(&mut request, Settlement::plain(true)).await.map(|()| None)
    }
}

fn patience(expires_at: Time) -> Result<std::time::Duration> {
    let left =
        Some(expires_at.remaining()).filter(|left| !left.is_zero() && *left <= limits::REQUEST_LIFETIME);
    left.ok_or_else(|| Error::invalid("event", "must have an expiresAt within the next 30 days"))
}
