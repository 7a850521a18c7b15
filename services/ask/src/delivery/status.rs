//! How far a message got towards each target. Changing it does not raise the message's version.

use liaison_asks_api::DeliveryStatus;
use liaison_types::Time;

use super::{Delivery, Target};
use crate::{limits, messages::Message};

#[derive(Debug, Clone)]
pub struct DeliveryState {
    pub status: DeliveryStatus,
    /// A code of this service's. It never quotes a URL or a response.
    pub reason: Option<String>,
}

impl DeliveryState {
    pub const QUEUED: Self = Self { status: DeliveryStatus::Queued, reason: None };
    pub const SENT: Self = Self { status: DeliveryStatus::Sent, reason: None };
    pub const DELIVERED: Self = Self { status: DeliveryStatus::Delivered, reason: None };

    pub fn suppressed(reason: impl ToString) -> Self {
        Self { status: DeliveryStatus::Suppressed, reason: Some(reason.to_string()) }
    }

    pub fn internal_failure() -> Self {
        Self { status: DeliveryStatus::Failed, reason: Some("internal".into()) }
    }
}

#[derive(Debug, Clone)]
pub struct TargetStatus {
    pub target: Target,
    pub state: DeliveryState,
    pub at: Time,
    /// The version of the message whose event this is about.
    pub version: i64,
}

/// Replaces the target's entry with one about this delivery.
pub(super) fn begin(message: &mut Message, delivery: &Delivery, state: DeliveryState) {
    let (entries, Delivery { target, version, created_at: at, .. }) = (&mut message.deliveries, delivery);
    entries.retain(|entry| entry.target != *target);
    entries.push(TargetStatus { target: *target, state, at: *at, version: *version });
    // Webhooks can be added and removed during a message's life, so the oldest entries go.
    let is_webhook = |entry: &TargetStatus| entry.target.recipient().is_none();
    if entries.iter().filter(|entry| is_webhook(entry)).count() as i64 > limits::WEBHOOKS
        && let Some(oldest) = entries.iter().position(is_webhook)
    {
        entries.remove(oldest);
    }
}

/// False if nothing changed: the delivery only dismisses a notification, or a later event has the entry.
pub(super) fn update(message: &mut Message, delivery: &Delivery, state: &DeliveryState, now: Time) -> bool {
    let entry = message
        .deliveries
        .iter_mut()
        .find(|it| it.target == delivery.target && it.version == delivery.version);
    // An attempt that was in flight when the ask settled counts only if it succeeded.
    let entry =
        entry.filter(|it| it.state.status == DeliveryStatus::Queued || state.status < DeliveryStatus::Queued);
    entry.map(|entry| (entry.state, entry.at) = (state.clone(), now)).is_some()
}

pub fn of_inbox(message: &Message) -> DeliveryState {
    if message.origin.tenant.is_live() { DeliveryState::SENT } else { DeliveryState::suppressed("test_mode") }
}

/// A message got as far as its furthest device or, with no devices, as far as the inbox.
pub fn overall(message: &Message) -> DeliveryState {
    let devices = message.deliveries.iter().filter(|entry| entry.target.recipient().is_some());
    devices
        .min_by_key(|entry| entry.state.status)
        .map_or_else(|| of_inbox(message), |entry| entry.state.clone())
}
