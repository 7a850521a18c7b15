//! One attempt at a queued delivery, and whether another follows.

use std::{convert::Infallible, sync::Arc, time::Duration};

use liaison_asks_api::{DeliveryStatus, EventType};
use liaison_platform::{
    db::{self, Tx},
    jobs::{Claim, Timing},
};
use liaison_types::{Backoff, Id, Time};
use reqwest::StatusCode;

use super::{
    DELIVERIES, Delivery, DeviceAttempt, Target,
    channels::{self, Rendered},
    client::{DeliveryClient, Failure},
    status::{self, DeliveryState},
    webhooks::WebhookFailure,
};
use crate::{context::Context, error::Result, store};

/// Longer than an attempt can take, so that a second one starts only if the first one's process has died.
const LEASE: Duration = Duration::from_secs(30);
const TIMING: Timing = Timing { lease: LEASE, poll_interval: Duration::from_millis(500) };

/// Fifteen attempts in about three days.
const BACKOFF: Backoff = Backoff::schedule(&[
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

enum AttemptResult {
    /// There is nothing to send, and nothing to note.
    Dropped,
    Finished(DeliveryState),
    Failed {
        reason: String,
        next: AfterFailure,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum AfterFailure {
    RetryIn(Duration),
    GiveUp,
    /// The target said that it wants nothing more.
    TargetGone,
}

impl AfterFailure {
    /// Every status is retried, since a proxy answers 404 or 403 while what is behind it is being deployed. The
    /// exceptions are those to which Standard Webhooks and RFC 8030 give a meaning.
    fn decide(target: Target, failure: &Failure, attempt: u32) -> Self {
        let retry_after = match (target, failure) {
            (Target::Webhook(_), Failure::Refused { status: StatusCode::GONE, .. })
            | (
                Target::WebPush(..),
                Failure::Refused { status: StatusCode::GONE | StatusCode::NOT_FOUND, .. },
            ) => {
                return Self::TargetGone;
            }
            (_, Failure::NotAllowed) => return Self::GiveUp,
            (_, Failure::Refused { retry_after, .. }) => *retry_after,
            (_, Failure::Timeout | Failure::Unreachable) => None,
        };
        BACKOFF.retry(attempt, retry_after).map_or(Self::GiveUp, Self::RetryIn)
    }
}

impl AttemptResult {
    fn retry_delay(&self) -> Option<Duration> {
        if let Self::Failed { next: AfterFailure::RetryIn(delay), .. } = self { Some(*delay) } else { None }
    }

    fn state(&self) -> Option<DeliveryState> {
        let status =
            if self.retry_delay().is_some() { DeliveryStatus::Queued } else { DeliveryStatus::Failed };
        match self {
            Self::Dropped => None,
            Self::Finished(state) => Some(state.clone()),
            Self::Failed { reason, .. } => Some(DeliveryState { status, reason: Some(reason.clone()) }),
        }
    }
}

pub fn run(cx: Arc<Context>) -> reqwest::Result<impl Future<Output = Infallible>> {
    let client = DeliveryClient::new(cx.guard)?;
    Ok(
        async move { DELIVERIES.run(&cx.db, TIMING, |slot, claim| process_slot(&cx, &client, slot, claim)).await },
    )
}

async fn process_slot(cx: &Context, client: &DeliveryClient, slot: Id, claim: Claim) -> Result<()> {
    let began = Time::now();
    let waiting = cx.db.read(async |conn| store::deliveries::next_two(conn, slot).await).await?;
    let result = match &waiting[..] {
        [delivery] => send(cx, client, delivery, claim.attempt as u32).await?,
        [first, next, ..] if first.message != next.message => {
            AttemptResult::Finished(DeliveryState::suppressed("replaced"))
        }
        // A notification that is followed by its own dismissal was marked when that was queued.
        _ => AttemptResult::Dropped,
    };
    let finishing = cx.db.write(async |tx| {
        if let Some(delivery) = waiting.first() {
            update_message(tx, delivery, &result).await?;
            update_device(tx, delivery, &result, began).await?;
            update_target(tx, delivery, &result).await?;
            if result.retry_delay().is_none() {
                store::deliveries::delete(tx, delivery.id).await?;
            }
        }
        reschedule(tx, slot, claim, result.retry_delay()).await
    });
    Ok(finishing.await?)
}

async fn send(
    cx: &Context,
    client: &DeliveryClient,
    delivery: &Delivery,
    attempt: u32,
) -> Result<AttemptResult> {
    let message = cx.db.read(async |conn| store::messages::find(conn, delivery.message).await).await?;
    let Some(message) = message else { return Ok(AttemptResult::Dropped) };
    let request = match channels::render(cx, delivery, message).await? {
        Rendered::Request(request) => request,
        Rendered::Skipped(state) => return Ok(AttemptResult::Finished(state)),
    };
    let failure = match (client.send(request).await, delivery.target) {
        (Ok(()), Target::Webhook(_)) => return Ok(AttemptResult::Finished(DeliveryState::DELIVERED)),
        (Ok(()), _) => return Ok(AttemptResult::Finished(DeliveryState::SENT)),
        (Err(failure), _) => failure,
    };
    let (next, reason) = (AfterFailure::decide(delivery.target, &failure, attempt), failure.reason());
    let (id, channel, target, message_id) =
        (delivery.id, delivery.target.channel(), delivery.target.id(), delivery.message);
    if let AfterFailure::RetryIn(_) = next {
        tracing::debug!(%id, %channel, target, %message_id, attempt, reason, "a delivery will be tried again");
    } else {
        tracing::warn!(%id, %channel, target, %message_id, attempt, reason, "a delivery was given up");
    }
    Ok(AttemptResult::Failed { reason, next })
}

async fn update_message(tx: &mut Tx, delivery: &Delivery, result: &AttemptResult) -> db::Result<()> {
    if let Some(state) = result.state()
        && let Some(mut message) = store::messages::lock(tx, delivery.message).await?
        && status::update(&mut message, delivery, &state, tx.now())
    {
        store::messages::update(tx, &message).await?;
    }
    Ok(())
}

/// A dismissal says nothing of a device's health: an older ntfy server refuses each one, and still notifies.
async fn update_device(tx: &mut Tx, delivery: &Delivery, result: &AttemptResult, at: Time) -> db::Result<()> {
    let failure = match result {
        _ if delivery.event != EventType::MessageCreated => return Ok(()),
        AttemptResult::Finished(DeliveryState { status: DeliveryStatus::Sent, .. }) => None,
        AttemptResult::Failed { reason, .. } => Some(reason.clone()),
        _ => return Ok(()),
    };
    store::devices::set_last_attempt(tx, delivery.target, &DeviceAttempt { at, failure }).await
}

/// A browser that is gone is removed. A webhook keeps its last failure, and is disabled if it is gone.
async fn update_target(tx: &mut Tx, delivery: &Delivery, result: &AttemptResult) -> db::Result<()> {
    let Some(DeliveryState { status: DeliveryStatus::Queued | DeliveryStatus::Failed, reason: Some(reason) }) =
        result.state()
    else {
        return Ok(());
    };
    let is_gone = matches!(result, AttemptResult::Failed { next: AfterFailure::TargetGone, .. });
    match delivery.target {
        Target::WebPush(owner, id) if is_gone => store::subscriptions::delete(tx, owner, id).await.map(drop),
        Target::Webhook(id) => {
            let (at, will_retry) = (tx.now(), result.retry_delay().is_some());
            let failure =
                WebhookFailure { at, reason, message: delivery.message, event: delivery.event, will_retry };
            store::webhooks::set_last_failure(tx, id, failure).await?;
            if is_gone {
                tracing::warn!(webhook = %id, "disabled a webhook that answered 410");
                store::webhooks::set_disabled_at(tx, id, Some(at)).await?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A delivery that joined the slot during the attempt goes at once.
async fn reschedule(tx: &mut Tx, slot: Id, claim: Claim, retry_delay: Option<Duration>) -> db::Result<()> {
    if !DELIVERIES.renew(tx, slot, claim.lease, LEASE).await? {
        return Ok(());
    }
    match (&store::deliveries::next_two(tx, slot).await?[..], retry_delay) {
        ([], _) => DELIVERIES.remove(tx, slot).await,
        ([_], Some(delay)) => DELIVERIES.postpone(tx, slot, delay).await,
        ([next, ..], _) => DELIVERIES.enqueue(tx, &next.target.id(), slot, 0).await,
    }
}

#[cfg(test)]
mod tests {
    use liaison_asks_api::{RecipientId, WebhookId};

    use super::*;
    use crate::delivery::SubscriptionId;

    #[test]
    fn a_failure_is_retried_unless_the_target_is_gone_or_not_allowed() {
        let refused = |status| Failure::Refused { status, retry_after: None };
        let (webhook, ntfy) = (Target::Webhook(WebhookId::fresh()), Target::Ntfy(RecipientId::fresh()));
        let browser = Target::WebPush(RecipientId::fresh(), SubscriptionId::fresh());
        for (target, failure, attempt, end) in [
            (webhook, refused(StatusCode::GONE), 1, Some(AfterFailure::TargetGone)),
            (browser, refused(StatusCode::GONE), 1, Some(AfterFailure::TargetGone)),
            (browser, refused(StatusCode::NOT_FOUND), 1, Some(AfterFailure::TargetGone)),
            (webhook, Failure::NotAllowed, 1, Some(AfterFailure::GiveUp)),
            (webhook, Failure::Timeout, 15, Some(AfterFailure::GiveUp)),
            (webhook, Failure::Timeout, 14, None),
            (webhook, refused(StatusCode::NOT_FOUND), 1, None),
            (ntfy, refused(StatusCode::GONE), 1, None),
        ] {
            let next = Some(AfterFailure::decide(target, &failure, attempt));
            assert_eq!(
                next.filter(|next| !matches!(next, AfterFailure::RetryIn(_))),
                end,
                "{}",
                failure.reason()
            );
        }
    }
}
