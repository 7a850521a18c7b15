//! A message's `delivery`: how far it got on each channel. Changing it does not raise the message's version.

use liaison_platform::Time;
use liaison_proto::ask as pb;

use super::{Channel, Delivery};
use crate::{limits, message::Message};

const INBOX: &str = "web";

liaison_platform::words! {
    /// Furthest first.
    pub enum Progress {
        /// A webhook took it.
        Delivered = "delivered",
        /// It is in the inbox, or a push server took it.
        Sent = "sent",
        Queued = "queued",
        Failed = "failed",
        Suppressed = "suppressed",
    }
}

/// A reason is one of our own words. It never quotes a URL or a response.
pub struct State(pub Progress, pub Option<String>);

impl State {
    pub fn suppressed(reason: &str) -> Self {
        Self(Progress::Suppressed, Some(reason.into()))
    }
}

fn entry(delivery: &Delivery, State(progress, reason): &State, now: Time) -> pb::ChannelDelivery {
    pb::ChannelDelivery {
        channel: delivery.channel.to_string(),
        status: progress.to_string(),
        at: Some(now.into()),
        target: delivery.target.clone(),
        reason: reason.clone(),
        version: delivery.version,
        subscription: delivery.subscription.map(|id| id.to_string()),
    }
}

fn is_webhook(entry: &pb::ChannelDelivery) -> bool {
    entry.channel == Channel::Webhook.as_str()
}

fn has_same_target(entry: &pb::ChannelDelivery, delivery: &Delivery) -> bool {
    entry.channel == delivery.channel.as_str()
        && entry.target == delivery.target
        && entry.subscription == delivery.subscription.map(|id| id.to_string())
}

/// Makes the target's entry one about this delivery.
pub fn begin(message: &mut Message, delivery: &Delivery, state: &State) {
    let entries = &mut message.record.channels;
    entries.retain(|entry| !has_same_target(entry, delivery));
    entries.push(entry(delivery, state, delivery.created_at));
    // Webhooks can come and go during a message's life.
    if entries.iter().filter(|entry| is_webhook(entry)).count() as i64 > limits::WEBHOOKS
        && let Some(oldest) = entries.iter().position(is_webhook)
    {
        entries.remove(oldest);
    }
}

/// False if nothing changed, as when the delivery only clears a notification, or a later event has the entry.
pub fn update(message: &mut Message, delivery: &Delivery, state: &State, now: Time) -> bool {
    let mut entries = message.record.channels.iter_mut();
    let own = entries.find(|entry| has_same_target(entry, delivery) && entry.version == delivery.version);
    // A try that was under way when the ask settled counts only if it got through.
    let own = own.filter(|own| own.status == Progress::Queued.as_str() || state.0 < Progress::Queued);
    own.map(|own| *own = entry(delivery, state, now)).is_some()
}

/// How far a message got. For a recipient, `record.to` and `record.channels` hold only their own.
///
/// The whole is as far as the furthest device. With no devices it is as far as the inbox.
pub fn summary(message: &Message) -> pb::Delivery {
    let State(inbox, reason) = match message.origin.tenant.is_live() {
        true => State(Progress::Sent, None),
        false => State::suppressed("test_mode"),
    };
    let inboxes = message.record.to.iter().map(|recipient| pb::ChannelDelivery {
        channel: INBOX.into(),
        status: inbox.to_string(),
        at: Some(message.created_at.into()),
        target: recipient.clone(),
        reason: reason.clone(),
        version: 1,
        subscription: None,
    });
    let channels = inboxes.chain(message.record.channels.iter().cloned()).collect();
    let devices = message.record.channels.iter().filter(|entry| !is_webhook(entry));
    match devices.min_by_key(|entry| entry.status.parse::<Progress>().ok()) {
        Some(best) => pb::Delivery { status: best.status.clone(), channels, reason: best.reason.clone() },
        None => pb::Delivery { status: inbox.to_string(), channels, reason },
    }
}
