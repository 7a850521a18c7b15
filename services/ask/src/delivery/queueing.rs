//! What each event sends out.

use liaison_asks_api::{EventType, Kind};
use liaison_platform::{
    Time,
    db::{Result, Tx},
};

use super::{
    Channel, DELIVERIES, Delivery, DeliveryId, SubscriptionId, push,
    status::{self, Progress, State},
};
use crate::{Asks, actor::Key, error::damaged, message::Message, recipient::Recipient, store};

const QUEUED: State = State(Progress::Queued, None);

/// An event that is being recorded.
#[derive(Clone, Copy)]
struct Occasion(EventType, Time);

impl Occasion {
    /// In a slot of its own.
    fn delivery(self, message: &Message, channel: Channel, target: String) -> Delivery {
        let (Self(event, created_at), id) = (self, DeliveryId::fresh());
        Delivery {
            id,
            slot: id.0,
            channel,
            target,
            subscription: None,
            message: message.id,
            event,
            version: message.version,
            created_at,
        }
    }
}

/// One of a recipient's devices. A channel has only one, unless it is Web Push.
type Route = (Channel, Option<SubscriptionId>);

async fn routes(tx: &mut Tx, recipient: &str) -> Result<Vec<Route>> {
    let topics = store::devices::channels(tx, recipient).await?.into_iter().map(|channel| (channel, None));
    let browsers = store::subscriptions::list(tx, recipient).await?;
    Ok(topics.chain(browsers.iter().map(|browser| (Channel::WebPush, Some(browser.id)))).collect())
}

impl Asks {
    /// Queues what an event sends out, and notes it in `message.record.channels`. The caller then stores the message.
    pub(crate) async fn queue_deliveries(
        &self,
        tx: &mut Tx,
        message: &mut Message,
        event: EventType,
    ) -> Result<()> {
        use EventType::*;
        let occasion = Occasion(event, tx.now());
        let mut deliveries = match (message.kind, event) {
            _ if !message.origin.tenant.is_live() => Vec::new(),
            (Kind::Ask | Kind::Notify, MessageCreated) => self.notifications(tx, message, occasion).await?,
            (Kind::Ask, MessageAnswered | MessageExpired | MessageCancelled)
            | (Kind::Notify, MessageErased) => self.clearings(message, occasion)?,
            _ => Vec::new(),
        };
        for webhook in store::webhooks::reaching(tx, &message.origin).await? {
            if webhook.wants(event) && webhook.may_hear_of(message) {
                let delivery = occasion.delivery(message, Channel::Webhook, webhook.id.to_string());
                let held_back = webhook.disabled_at.map(|_| State::suppressed("disabled"));
                status::begin(message, &delivery, held_back.as_ref().unwrap_or(&QUEUED));
                deliveries.extend(held_back.is_none().then_some(delivery));
            }
        }
        // Everybody locks jobs in this order.
        deliveries.sort_unstable_by_key(|delivery| delivery.slot);
        for delivery in &deliveries {
            store::deliveries::insert(tx, delivery).await?;
            DELIVERIES.request(tx, &delivery.target, delivery.slot).await?;
        }
        Ok(())
    }

    async fn notifications(
        &self,
        tx: &mut Tx,
        message: &mut Message,
        occasion: Occasion,
    ) -> Result<Vec<Delivery>> {
        let mut deliveries = Vec::new();
        for recipient in message.record.to.clone() {
            for route in routes(tx, &recipient).await? {
                let delivery = self.to_device(message, occasion, route, &recipient);
                let held_back = push::content(message).err();
                status::begin(message, &delivery, held_back.as_ref().unwrap_or(&QUEUED));
                deliveries.extend(held_back.is_none().then_some(delivery));
            }
        }
        Ok(deliveries)
    }

    /// A notification that is still queued is cleared too, since a try may have got through unconfirmed.
    fn clearings(&self, message: &mut Message, occasion: Occasion) -> Result<Vec<Delivery>> {
        let Err(State(progress, reason)) = push::content(message) else { return Ok(Vec::new()) };
        let mut devices = Vec::new();
        for entry in &mut message.record.channels {
            let channel = entry.channel.parse().map_err(|_| damaged("channel of a delivery"))?;
            match entry.status.parse().map_err(|_| damaged("status of a delivery"))? {
                _ if channel == Channel::Webhook => continue,
                Progress::Queued => {
                    (entry.status, entry.reason) = (progress.to_string(), reason.clone());
                    entry.at = Some(occasion.1.into());
                }
                Progress::Sent => {}
                _ => continue,
            }
            // A browser has to show something for each push, so there is none that only takes away.
            if channel != Channel::WebPush {
                devices.push(((channel, None), entry.target.clone()));
            }
        }
        Ok(devices.iter().map(|(route, to)| self.to_device(message, occasion, *route, to)).collect())
    }

    /// Its slot is a keyed hash, so the queue and the push server learn nothing of a `collapse_key`.
    fn to_device(
        &self,
        message: &Message,
        occasion: Occasion,
        (channel, subscription): Route,
        recipient: &str,
    ) -> Delivery {
        let notice = message.content.as_ref().filter(|_| message.kind == Kind::Notify);
        let (owner, key) = match notice.and_then(|draft| draft.collapse_key.as_deref()) {
            Some(key) => (message.origin.project.to_string(), key),
            None => (message.id.to_string(), ""),
        };
        let device = subscription.map_or(channel.to_string(), |id| id.to_string());
        let slot = self.pseudonyms.pseudonym([&device, recipient, &owner, key]);
        Delivery { slot, subscription, ..occasion.delivery(message, channel, recipient.into()) }
    }

    /// For a preview: who would hear nothing of the message, and why.
    pub(crate) async fn delivery_warnings(
        &self,
        tx: &mut Tx,
        key: &Key,
        recipients: &[Recipient],
    ) -> Result<Vec<String>> {
        if !key.tenant.is_live() {
            return Ok(vec!["A test key's message reaches no inbox and no device.".into()]);
        }
        let mut warnings = Vec::new();
        for Recipient { id, .. } in recipients {
            if routes(tx, &id.to_string()).await?.is_empty() {
                warnings.push(format!("{id} has no device, and would see this only in their inbox."));
            }
        }
        Ok(warnings)
    }
}
