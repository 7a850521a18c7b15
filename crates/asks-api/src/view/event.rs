//! A change, in the event feed or in a webhook.

use liaison_assistant_api::Timestamp;
use liaison_proto::{
    ask::{self as pb, event::Data},
    convert::{InvalidField, field},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Message, Resolve, Session};
use crate::EventType;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AskEvent")]
pub struct Event {
    #[schemars(extend("const" = "event"))]
    object: &'static str,
    id: String,
    r#type: EventType,
    /// The version that this change made. `data` is as it is now, which may be a later one.
    version: i64,
    created_at: Timestamp,
    data: Option<Subject>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Subject {
    Message(Box<Message>),
    Session(Box<Session>),
}

impl Event {
    pub fn new(event: pb::Event, resolve: Resolve) -> Result<Self, InvalidField> {
        let pb::Change { r#type, version, created_at, .. } =
            event.change.ok_or_else(InvalidField::missing)?;
        let r#type = field("type", r#type)?;
        let data = match event.data {
            Some(Data::Message(message)) => Some(Subject::Message(Message::new(message, resolve)?.into())),
            Some(Data::Session(session)) => Some(Subject::Session(Box::new(session.try_into()?))),
            None => None,
        };
        Ok(Self { object: "event", id: event.id, r#type, version, created_at: created_at.into(), data })
    }
}

/// The body of a webhook.
#[derive(Debug, Serialize)]
pub struct WebhookEvent {
    #[serde(flatten)]
    event: Event,
    /// Standard Webhooks' name for `created_at`.
    timestamp: Timestamp,
}

impl WebhookEvent {
    pub fn new(event: pb::Event, resolve: Resolve) -> Result<Self, InvalidField> {
        let timestamp = event.change.as_ref().and_then(|change| change.created_at).into();
        Ok(Self { event: Event::new(event, resolve)?, timestamp })
    }
}
