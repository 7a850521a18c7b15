//! One try at a queued delivery, and what follows from it.

use std::{convert::Infallible, time::Duration};

use liaison_platform::{
    Id,
    db::{self, Tx},
    jobs::{Backoff, Claim},
};
use liaison_proto::ask::WebhookFailure;
use reqwest::StatusCode;

use super::{
    Channel, DELIVERIES, Delivery,
    client::{DeliveryClient, Failure},
    ntfy,
    status::{self, Progress, State},
};
use crate::{Asks, error::Result, store};

/// Longer than a try can take, so that a second one starts only if the first one's process has died.
const LEASE: Duration = Duration::from_secs(30);

/// Fifteen tries in about three days.
const BACKOFF: Backoff = Backoff(&[
    Duration::from_secs(2),
    Duration::from_secs(5),
    Duration::from_secs(15),
    Duration::from_mins(1),
    Duration::from_mins(5),
    Duration::from_mins(15),
    Duration::from_mins(30),
    Duration::from_hours(1),
    Duration::from_hours(2),
    Duration::from_hours(4),
    Duration::from_hours(8),
    Duration::from_hours(8),
    Duration::from_hours(24),
    Duration::from_hours(24),
]);

/// What came of a try.
#[derive(Default)]
struct Outcome {
    /// How far the delivery got, unless there is nothing to note.
    state: Option<State>,
    /// Before the next try, if there is to be one.
    pause: Option<Duration>,
    /// The target said that it wants nothing more.
    is_gone: bool,
}

impl From<State> for Outcome {
    fn from(state: State) -> Self {
        Self { state: Some(state), ..Self::default() }
    }
}

impl Outcome {
    /// Every refusal is tried again, since a proxy answers 404 or 403 while what is behind it is being deployed. The
    /// exceptions are those that Standard Webhooks and RFC 8030 give a meaning.
    fn of_failure(channel: Channel, failure: &Failure, attempt: i64) -> Self {
        let is_gone = matches!(
            (channel, failure),
            (Channel::Webhook, Failure::Refused { status: StatusCode::GONE, .. })
                | (
                    Channel::WebPush,
                    Failure::Refused { status: StatusCode::GONE | StatusCode::NOT_FOUND, .. }
                )
        );
        let pause = match failure {
            _ if is_gone => None,
            Failure::NotAllowed => None,
            Failure::Refused { retry_after, .. } => BACKOFF.after(attempt, *retry_after),
            Failure::Timeout | Failure::Unreachable => BACKOFF.after(attempt, None),
        };
        let progress = if pause.is_some() { Progress::Queued } else { Progress::Failed };
        Self { state: Some(State(progress, Some(failure.reason()))), pause, is_gone }
    }
}

impl Asks {
    /// Sends what is queued. Every replica can run it.
    pub fn deliver(self) -> reqwest::Result<impl Future<Output = Infallible>> {
        let client = DeliveryClient::new(self.guard())?;
        Ok(DELIVERIES.dispatch(self.db.clone(), LEASE, move |slot, claim| {
            let (asks, client) = (self.clone(), client.clone());
            async move { asks.try_slot(&client, slot, claim).await }
        }))
    }

    async fn try_slot(&self, client: &DeliveryClient, slot: Id, claim: Claim) -> Result<()> {
        let waiting = self.db.read(async |conn| store::deliveries::next_two(conn, slot).await).await?;
        let outcome = match &waiting[..] {
            [delivery] => self.try_delivery(client, delivery, claim.attempt).await?,
            [first, next, ..] if first.message != next.message => State::suppressed("replaced").into(),
            // One that is followed by its own clearing was marked when that was queued.
            _ => Outcome::default(),
        };
        let finish = self.db.write(async |tx| {
            if let Some(delivery) = waiting.first() {
                note_in_message(tx, delivery, &outcome).await?;
                note_in_target(tx, delivery, &outcome).await?;
                if outcome.pause.is_none() {
                    store::deliveries::delete(tx, delivery.id).await?;
                }
            }
            reschedule(tx, slot, claim, outcome.pause).await
        });
        Ok(finish.await?)
    }

    async fn try_delivery(
        &self,
        client: &DeliveryClient,
        delivery: &Delivery,
        attempt: i64,
    ) -> Result<Outcome> {
        let message = self.db.read(async |conn| store::messages::find(conn, delivery.message).await).await?;
        let Some(message) = message else { return Ok(Outcome::default()) };
        let (rendered, success) = match delivery.channel {
            Channel::Webhook => (self.webhook_request(delivery, message).await?, Progress::Delivered),
            Channel::Ntfy => (self.push(delivery, message).await?.map(ntfy::request), Progress::Sent),
            Channel::WebPush => (self.web_push_request(delivery, message).await?, Progress::Sent),
        };
        let failure = match rendered {
            Ok(request) => match client.send(request).await {
                Ok(()) => return Ok(State(success, None).into()),
                Err(failure) => failure,
            },
            Err(state) => return Ok(state.into()),
        };
        let (outcome, reason) = (Outcome::of_failure(delivery.channel, &failure, attempt), failure.reason());
        let Delivery { id, channel, target, message, .. } = delivery;
        match outcome.pause {
            Some(_) => {
                tracing::debug!(%id, %channel, target, message_id = %message, attempt, reason, "a delivery will be tried again")
            }
            None => {
                tracing::warn!(%id, %channel, target, message_id = %message, attempt, reason, "a delivery was given up")
            }
        }
        Ok(outcome)
    }
}

async fn note_in_message(tx: &mut Tx, delivery: &Delivery, outcome: &Outcome) -> db::Result<()> {
    let Some(state) = &outcome.state else { return Ok(()) };
    let Some(mut message) = store::messages::lock(tx, delivery.message).await? else { return Ok(()) };
    if status::update(&mut message, delivery, state, tx.now()) {
        store::messages::save(tx, &message).await?;
    }
    Ok(())
}

/// A browser that is gone is removed. A webhook keeps its last failure, and is disabled if it is gone.
async fn note_in_target(tx: &mut Tx, delivery: &Delivery, outcome: &Outcome) -> db::Result<()> {
    let Some(State(Progress::Queued | Progress::Failed, Some(reason))) = &outcome.state else {
        return Ok(());
    };
    if let Some(id) = delivery.subscription.filter(|_| outcome.is_gone) {
        store::subscriptions::delete(tx, &delivery.target, id).await?;
    }
    if delivery.channel == Channel::Webhook {
        let (id, now) = (delivery.target_id()?, tx.now());
        let failure = WebhookFailure {
            at: Some(now.into()),
            reason: reason.clone(),
            message_id: delivery.message.to_string(),
            event: delivery.event.to_string(),
            will_retry: outcome.pause.is_some(),
        };
        store::webhooks::set_last_failure(tx, id, &failure).await?;
        if outcome.is_gone {
            tracing::warn!(webhook = %id, "disabled a webhook that answered 410");
            store::webhooks::set_disabled_at(tx, id, Some(now)).await?;
        }
    }
    Ok(())
}

/// What joined the slot during the try goes at once.
async fn reschedule(tx: &mut Tx, slot: Id, claim: Claim, pause: Option<Duration>) -> db::Result<()> {
    if !DELIVERIES.renew(tx, slot, claim.lease, LEASE).await? {
        return Ok(());
    }
    match (&store::deliveries::next_two(tx, slot).await?[..], pause) {
        ([], _) => DELIVERIES.remove(tx, slot).await,
        ([_], Some(pause)) => DELIVERIES.postpone(tx, slot, pause).await,
        ([next, ..], _) => DELIVERIES.enqueue(tx, &next.target, slot, 0).await,
    }
}
