//! Getting messages to people's devices, and events to webhooks.
//!
//! A delivery is queued in the transaction of its event and holds only ids. It is rendered when it is sent, so what
//! was erased meanwhile does not go out.

pub mod attempt;
pub mod channels;
mod client;
mod enqueue;
pub mod guard;
pub mod notification;
pub mod status;
pub mod subscriptions;
pub mod topics;
pub mod webhooks;

pub use enqueue::enqueue;
use liaison_asks_api::{DeliveryChannel, EventType, MessageId, RecipientId, WebhookId};
use liaison_platform::jobs::JobKind;
use liaison_types::{Id, Time};

/// A job for each slot, in a queue for each target.
pub const DELIVERIES: JobKind = JobKind("deliveries");

liaison_types::prefixed_ids! {
    DeliveryId = "dlv_";
    SubscriptionId = "sub_";
}

/// One event, on its way to one target.
pub struct Delivery {
    pub id: DeliveryId,
    /// Deliveries that replace each other on a device share a slot. They go one at a time and in order, and one that
    /// has another behind it is skipped. A webhook's deliveries each have their own.
    pub slot: Id,
    pub target: Target,
    pub message: MessageId,
    pub event: EventType,
    /// The version that the event gave the message.
    pub version: i64,
    pub created_at: Time,
}

/// An attempt to notify a device. The last one tells its owner whether the device works.
pub struct DeviceAttempt {
    /// When it began.
    pub at: Time,
    /// A reason, as in a delivery's state.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Ntfy(RecipientId),
    WebPush(RecipientId, SubscriptionId),
    Webhook(WebhookId),
}

impl Target {
    /// The inverse of `channel`, `id` and `subscription`.
    pub fn from_parts(
        channel: DeliveryChannel,
        id: &str,
        subscription: Option<SubscriptionId>,
    ) -> Option<Self> {
        match channel {
            DeliveryChannel::Ntfy => Some(Self::Ntfy(id.parse().ok()?)),
            DeliveryChannel::WebPush => Some(Self::WebPush(id.parse().ok()?, subscription?)),
            DeliveryChannel::Webhook => Some(Self::Webhook(id.parse().ok()?)),
            DeliveryChannel::Web => None,
        }
    }

    pub fn channel(self) -> DeliveryChannel {
        match self {
            Self::Ntfy(_) => DeliveryChannel::Ntfy,
            Self::WebPush(..) => DeliveryChannel::WebPush,
            Self::Webhook(_) => DeliveryChannel::Webhook,
        }
    }

    /// The id of the recipient, or of the webhook.
    pub fn id(self) -> String {
        match self {
            Self::Ntfy(recipient) | Self::WebPush(recipient, _) => recipient.to_string(),
            Self::Webhook(webhook) => webhook.to_string(),
        }
    }

    pub fn subscription(self) -> Option<SubscriptionId> {
        if let Self::WebPush(_, subscription) = self { Some(subscription) } else { None }
    }

    /// `None` for a webhook.
    pub fn recipient(self) -> Option<RecipientId> {
        if let Self::Ntfy(recipient) | Self::WebPush(recipient, _) = self { Some(recipient) } else { None }
    }
}
