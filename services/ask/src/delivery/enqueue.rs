//! Which deliveries an event causes.

use liaison_asks_api::{DeliveryStatus, EventType, Kind};
use liaison_platform::db::{Result, Tx};
use liaison_types::Id;

use super::{
    DELIVERIES, Delivery, DeliveryId, Target, notification,
    status::{self, DeliveryState},
};
use crate::{context::Context, events::Change, messages::Message, store};

/// Queues an event's deliveries, and notes them in `message.deliveries`. The caller then stores the message.
pub async fn enqueue(cx: &Context, tx: &mut Tx, message: &mut Message, change: Change) -> Result<()> {
    use EventType::{MessageAnswered, MessageCancelled, MessageCreated, MessageErased, MessageExpired};
    // Each target, and why nothing is sent to it, if so.
    let mut targets = Vec::new();
    let mut deliveries = Vec::new();
    match (message.kind(), change.event) {
        _ if !message.origin.tenant.is_live() => {}
        (Kind::Ask | Kind::Notify, MessageCreated) => {
            let suppressed = notification::content(message).err();
            let devices = store::devices::of(tx, &message.to).await?;
            targets.extend(devices.into_iter().map(|device| (device, suppressed.clone())));
        }
        (Kind::Ask, MessageAnswered | MessageExpired | MessageCancelled) | (Kind::Notify, MessageErased) => {
            deliveries.extend(
                dismiss(message, change).into_iter().map(|device| delivery(cx, message, change, device)),
            );
        }
        _ => {}
    }
    for webhook in store::webhooks::covering(tx, &message.origin).await? {
        if webhook.wants(change.event) && webhook.may_see(message) {
            targets.push((
                Target::Webhook(webhook.id),
                webhook.disabled_at.map(|_| DeliveryState::suppressed("disabled")),
            ));
        }
    }
    for (target, suppressed) in targets {
        let (delivery, is_queued) = (delivery(cx, message, change, target), suppressed.is_none());
        status::begin(message, &delivery, suppressed.unwrap_or(DeliveryState::QUEUED));
        deliveries.extend(is_queued.then_some(delivery));
    }
    // Every transaction locks jobs in this order.
    deliveries.sort_unstable_by_key(|delivery| delivery.slot);
    for delivery in &deliveries {
        store::deliveries::insert(tx, delivery).await?;
        DELIVERIES.enqueue_unless_running(tx, &delivery.target.id(), delivery.slot).await?;
    }
    Ok(())
}

/// Suppresses the message's queued notifications, and returns the devices on which it is to be dismissed. Those
/// include the queued ones, since an attempt may have got through unconfirmed.
fn dismiss(message: &mut Message, change: Change) -> Vec<Target> {
    let Err(suppressed) = notification::content(message) else { return Vec::new() };
    let mut devices = Vec::new();
    for entry in message.deliveries.iter_mut().filter(|entry| entry.target.recipient().is_some()) {
        match entry.state.status {
            DeliveryStatus::Queued => (entry.state, entry.at) = (suppressed.clone(), change.at),
            DeliveryStatus::Sent => {}
            _ => continue,
        }
        // A browser must show something for each push, so Web Push cannot dismiss.
        if let Target::Ntfy(_) = entry.target {
            devices.push(entry.target);
        }
    }
    devices
}

fn delivery(cx: &Context, message: &Message, change: Change, target: Target) -> Delivery {
    let (id, Change { event, version, at: created_at, .. }) = (DeliveryId::fresh(), change);
    let slot = if target.recipient().is_some() { device_slot(cx, message, target) } else { id.0 };
    Delivery { id, slot, target, message: message.id, event, version, created_at }
}

/// A keyed hash, so the queue and the push server learn nothing of a `collapse_key`.
fn device_slot(cx: &Context, message: &Message, target: Target) -> Id {
    let notice = message.content.as_ref().filter(|_| message.kind() == Kind::Notify);
    let (owner, key) = match notice.and_then(|draft| draft.collapse_key.as_deref()) {
        Some(key) => (message.origin.project.to_string(), key),
        None => (message.id.to_string(), ""),
    };
    let device = target.subscription().map_or(target.channel().to_string(), |id| id.to_string());
    cx.pseudonyms.pseudonym([&device, &target.id(), &owner, key])
}
