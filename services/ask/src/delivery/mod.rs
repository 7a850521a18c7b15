//! Getting messages to people's devices, and events to webhooks.
//!
//! A delivery is queued in the transaction of its event and holds only ids. It is rendered when it is sent, so
//! what was erased meanwhile does not go out.

mod channels;
mod client;
mod devices;
mod encryption;
pub mod guard;
mod push;
mod queueing;
mod sending;
mod status;
mod subscriptions;
mod webhooks;

pub use channels::{ntfy, web_push::Vapid};
pub use devices::Device;
pub use encryption::ReceiverKeys;
use liaison_asks_api::{EventType, MessageId};
use liaison_platform::{Id, Time, db, jobs::Family};
pub use status::summary;
pub use subscriptions::{Subscription, SubscriptionId};
pub use webhooks::{Webhook, remove_webhooks_of};

/// A job for each slot, in a queue for each target.
pub const DELIVERIES: Family = Family("deliveries");

liaison_platform::prefixed_ids! {
    DeliveryId = "dlv_";
}

liaison_platform::words! {
    pub enum Channel {
        Ntfy = "ntfy",
        WebPush = "web_push",
        Webhook = "webhook",
    }
}

/// One event, on its way to one target.
pub struct Delivery {
    pub id: DeliveryId,
    /// Deliveries that take each other's place on a device share a slot. They go one at a time and in order,
    /// and one that has another behind it is skipped. A webhook's deliveries each have their own.
    pub slot: Id,
    pub channel: Channel,
    /// The id of the recipient, or of the webhook.
    pub target: String,
    /// For Web Push, which of the recipient's browsers.
    pub subscription: Option<SubscriptionId>,
    pub message: MessageId,
    pub event: EventType,
    /// The version that the event gave the message.
    pub version: i64,
    pub created_at: Time,
}

impl Delivery {
    fn target_id<T: std::str::FromStr>(&self) -> db::Result<T> {
        self.target.parse().map_err(|_| crate::error::damaged("target of a delivery"))
    }
}
