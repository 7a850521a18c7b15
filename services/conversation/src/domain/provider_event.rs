//! Which events a provider may raise while its operation runs, and what each means.
//!
//! Liaison records and relays these. It holds no outside credential and moves no money.

use std::time::Duration;

use liaison_auth::Principal;
use liaison_threads_api::{Event, Handle, RequestType};
use liaison_types::Time;
use serde_json::json;

use super::{operation::Operation, request::NewRequest};
use crate::{
    error::{Error, Result},
    limits,
};

#[derive(Clone)]
pub enum Raised {
    Event(Box<Event>),
    /// The JSON of an ask.
    Question(String),
}

/// Each with the event for the thread.
pub(super) enum Meaning {
    Request(Box<NewRequest>, Option<Event>),
    Confirmation { kind: RequestType, request: String, event: Event },
    Cancellation(Event),
    Update(Event),
}

impl Raised {
    pub(super) fn meaning(&self, operation: &Operation, now: Time) -> Result<Meaning> {
        match self {
            Self::Event(event) => meaning(event, operation, now),
            Self::Question(draft) => {
                let person = operation.origin.proxy.as_ref().unwrap_or(&operation.origin.requester);
                let (to, draft, detail) = (vec![person.clone()], Some(draft.clone()), Some(json!({})));
                let request = NewRequest { to, draft, detail, ..NewRequest::new(RequestType::Question) };
                Ok(Meaning::Request(request.into(), None))
            }
        }
    }
}

fn meaning(event: &Event, operation: &Operation, now: Time) -> Result<Meaning> {
    let mut fields = json!(event);
    if fields.get("operationId").is_some_and(|named| *named != operation.id.to_string()) {
        return Err(Error::invalid("event", "names another operation"));
    }
    fields.as_object_mut().map(|fields| fields.remove("type"));
    let request = |kind, id: &Handle, ttl| {
        let (detail, provider_id) = (Some(fields.clone()), Some(id.to_string()));
        Meaning::Request(
            NewRequest { detail, provider_id, ttl, ..NewRequest::new(kind) }.into(),
            Some(event.clone()),
        )
    };
    let confirmation =
        |kind, id: &str| Meaning::Confirmation { kind, request: id.into(), event: event.clone() };

    Ok(match event {
        Event::ApprovalRequest { reason, expires_at, .. } => {
            // A key has no inbox, and answers in its thread.
            let requester = Some(operation.origin.requester.clone()).filter(|it| !Principal::is_key_id(it));
            let (reason, ttl) = (Some(reason.to_string()), Some(ttl((*expires_at).into(), now)?));
            // Opening an approval appends its event.
            Meaning::Request(
                NewRequest { reason, ttl, ..NewRequest::approval(Vec::from_iter(requester)) }.into(),
                None,
            )
        }
        Event::AuthenticationRequest { authentication_request_id: id, .. } => {
            request(RequestType::Authentication, id, None)
        }
        Event::PaymentRequest { amount_minor, .. } if **amount_minor == *"0" => {
            return Err(Error::invalid("event", "asks for a payment of nothing"));
        }
        Event::PaymentRequest { payment_request_id: id, expires_at, .. } => {
            request(RequestType::Payment, id, Some(ttl((*expires_at).into(), now)?))
        }
        Event::AuthenticationConfirmation { request_id: id, .. } => {
            confirmation(RequestType::Authentication, id)
        }
        Event::PaymentConfirmation { payment_request_id: id, .. } => confirmation(RequestType::Payment, id),
        Event::CancellationConfirmation { .. } => Meaning::Cancellation(event.clone()),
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
        | Event::Error { .. } => Meaning::Update(event.clone()),
        _ => return Err(Error::invalid("event", "has a type that is not the provider's to send")),
    })
}

fn ttl(expires_at: Time, now: Time) -> Result<Duration> {
    if expires_at <= now || expires_at > now + limits::REQUEST_LIFETIME {
        return Err(Error::invalid("event", "must have an expiresAt within the next 30 days"));
    }
    Ok(Duration::from_micros(expires_at.unix_micros().abs_diff(now.unix_micros())))
}
