//! A notice, an ask or a steer.

use liaison_assistant_api::Timestamp;
use liaison_proto::{
    ask as pb,
    convert::{InvalidField, field},
};
use liaison_types::bounded::{Filled, List, Text};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Actor, Media, Resolve, resolution::Resolution};
use crate::{
    Action, Appearance, Block, Control, DeliveryChannel, DeliveryStatus, Draft, Field, Kind, Priority,
    Question, Status, Voice,
    draft::{Correlation, Extensions, Link, Metadata},
};

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AskMessage")]
pub struct Message {
    #[schemars(extend("const" = "message"))]
    object: &'static str,
    id: String,
    livemode: bool,
    project: String,
    project_name: String,
    /// Rises with every change of state.
    version: i64,
    kind: Kind,
    status: Status,
    sender: Actor,
    to: Vec<String>,
    session: Option<String>,
    agent: Option<String>,
    /// The operation of an assistant's that waits for this ask.
    operation: Option<String>,
    #[serde(flatten)]
    content: Content,
    attachments: Vec<Media>,
    #[schemars(with = "Option<String>")]
    control: Option<Control>,
    expires_at: Option<Timestamp>,
    settled_at: Option<Timestamp>,
    /// A recipient sees it only if the answer was theirs.
    resolution: Option<Resolution>,
    cancel_reason: Option<String>,
    ack: Option<SteerAck>,
    delivery: Delivery,
    digest: Option<String>,
    traceparent: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
    erased_at: Option<Timestamp>,
}

/// All of this is empty once the message is erased.
#[derive(Debug, Default, Serialize, JsonSchema)]
struct Content {
    title: Option<Filled<120>>,
    body: Option<Text<8192>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Text<8192>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Text<120>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<List<Field, 0, 12>>,
    category: Option<Text<64>>,
    priority: Priority,
    blocks: List<Block, 0, 10>,
    links: List<Link, 0, 4>,
    action: Option<Action>,
    ask: Option<Question>,
    appearance: Option<Appearance>,
    voice: Option<Voice>,
    sensitive: bool,
    collapse_key: Option<Text<64>>,
    metadata: Metadata,
    correlation: Option<Correlation>,
    extensions: Option<Extensions>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct SteerAck {
    #[schemars(with = "String")]
    status: Status,
    note: Option<String>,
    consumer: Option<String>,
    at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Delivery {
    #[schemars(with = "String")]
    status: DeliveryStatus,
    channels: Vec<ChannelDelivery>,
    reason: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct ChannelDelivery {
    #[schemars(with = "String")]
    channel: DeliveryChannel,
    #[schemars(with = "String")]
    status: DeliveryStatus,
    at: Timestamp,
    /// The id of the recipient, or of the webhook.
    target: String,
    reason: Option<String>,
}

impl Message {
    pub fn new(message: pb::Message, resolve: Resolve) -> Result<Self, InvalidField> {
        let draft: Option<Draft> = field("content", message.content)?;
        let digest = message.digest.clone().unwrap_or_default();
        let attach =
            |it: pb::Attachment| Media::new(it.media.ok_or_else(InvalidField::missing)?, it.caption, resolve);
        Ok(Self {
            object: "message",
            id: message.id,
            livemode: message.livemode,
            project: message.project,
            project_name: message.project_name,
            version: message.version,
            kind: field("kind", message.kind)?,
            status: field("status", message.status)?,
            sender: message.sender.try_into()?,
            to: message.to,
            session: message.session,
            agent: message.agent,
            operation: message.operation,
            content: draft.map(Content::from).unwrap_or_default(),
            attachments: message.attachments.into_iter().map(attach).collect::<Result<_, _>>()?,
            control: field("control", message.control)?,
            expires_at: message.expires_at.map(Into::into),
            settled_at: message.settled_at.map(Into::into),
            resolution: message
                .resolution
                .map(|resolution| Resolution::new(resolution, digest))
                .transpose()?,
            cancel_reason: message.cancel_reason,
            ack: message.ack.map(SteerAck::try_from).transpose()?,
            delivery: message.delivery.ok_or_else(InvalidField::missing)?.try_into()?,
            digest: message.digest,
            traceparent: message.traceparent,
            created_at: message.created_at.into(),
            updated_at: message.updated_at.into(),
            erased_at: message.erased_at.map(Into::into),
        })
    }
}

impl From<Draft> for Content {
    fn from(draft: Draft) -> Self {
        Self {
            title: Some(draft.title),
            body: draft.body,
            message: draft.message,
            source: draft.source,
            fields: draft.fields,
            category: draft.category,
            priority: draft.priority.unwrap_or_default(),
            blocks: draft.blocks.unwrap_or_default(),
            links: draft.links.unwrap_or_default(),
            action: draft.action,
            ask: draft.ask,
            appearance: draft.appearance,
            voice: draft.voice,
            sensitive: draft.sensitive.unwrap_or_default(),
            collapse_key: draft.collapse_key,
            metadata: draft.metadata.unwrap_or_default(),
            correlation: draft.correlation,
            extensions: draft.extensions,
        }
    }
}

impl TryFrom<pb::SteerAck> for SteerAck {
    type Error = InvalidField;

    fn try_from(pb::SteerAck { status, note, consumer, at }: pb::SteerAck) -> Result<Self, InvalidField> {
        Ok(Self { status: field("status", status)?, note, consumer, at: at.into() })
    }
}

impl TryFrom<pb::Delivery> for Delivery {
    type Error = InvalidField;

    fn try_from(pb::Delivery { status, channels, reason }: pb::Delivery) -> Result<Self, InvalidField> {
        let channels = channels.into_iter().map(
            |pb::ChannelDelivery { channel, status, at, target, reason, .. }| {
                let (channel, status) = (field("channel", channel)?, field("status", status)?);
                Ok(ChannelDelivery { channel, status, at: at.into(), target, reason })
            },
        );
        let channels = channels.collect::<Result<_, InvalidField>>()?;
        Ok(Self { status: field("status", status)?, channels, reason })
    }
}
