//! Finding a message for an actor, and waiting for it to settle.

use std::time::Duration;

use liaison_asks_api::{MessageId, Status};
use liaison_platform::db::Tx;
use liaison_types::Time;
use tokio::time::Instant;

use super::{Message, ask, withdraw};
use crate::{
    auth::{Actor, links},
    context::Context,
    error::{Error, Result},
    store,
};

/// Nothing wakes a long poll when its answer link is revoked.
const LINK_CHECK_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A long poll keeps a message of up to this size, to answer with if the database is away at its end.
const KEPT_BYTES: usize = 16 << 10;

fn visible(actor: &Actor, message: Option<Message>) -> Result<Message> {
    message.filter(|message| actor.sees(message)).ok_or(Error::NotFound("message"))
}

/// Locks a message that the actor may change.
pub async fn lock_to_change(tx: &mut Tx, actor: &Actor, id: MessageId) -> Result<Message> {
    changeable(actor, store::messages::lock(tx, id).await?)
}

pub fn changeable(actor: &Actor, message: Option<Message>) -> Result<Message> {
    let message = visible(actor, message)?;
    if message.operation.is_some() && matches!(actor, Actor::Key(_)) {
        return Err(Error::Forbidden(
            "This is the ask of an assistant's operation, and no API key can change it.",
        ));
    }
    Ok(message)
}

/// Whether the actor may see it or not.
pub async fn load(cx: &Context, actor: &Actor, id: MessageId) -> Result<Option<Message>> {
    Ok(store::loading::load(&cx.db, &actor.share_of(&cx.memory.reads), id).await?)
}

/// An overdue ask is expired first.
pub async fn find(cx: &Context, actor: &Actor, id: MessageId) -> Result<Message> {
    let message = visible(actor, load(cx, actor, id).await?)?;
    if ask::is_overdue(&message, Time::now()) {
        visible(actor, withdraw::expire(cx, id).await?)
    } else {
        Ok(message)
    }
}

/// Returns the message once it is not pending, or as it is after `max_wait`. It holds no connection meanwhile.
pub async fn wait(cx: &Context, actor: &Actor, id: MessageId, max_wait: Duration) -> Result<Message> {
    if max_wait.is_zero() {
        return find(cx, actor, id).await;
    }
    let (_permit, deadline) = (cx.waiter_permit()?, Instant::now() + max_wait);
    let mut listener = cx.db.bus().listen(Message::topic(id));
    // The queries are boxed, so that an idle waiter does not carry their state.
    let message = Box::pin(find(cx, actor, id)).await?;
    if message.status() != Status::Pending {
        return Ok(message);
    }
    let keep = |message: Message| (message.content_bytes <= KEPT_BYTES).then_some(message);
    let next_check = || actor.link().map_or(deadline, |_| deadline.min(Instant::now() + LINK_CHECK_INTERVAL));
    let (mut kept, mut check_at) = (keep(message), next_check());
    while Instant::now() < deadline {
        let woken = tokio::time::timeout_at(check_at, listener.woken());
        if cx.stopping.run_until_cancelled(woken).await.is_none() {
            break;
        }
        match Box::pin(reload(cx, actor, id)).await {
            Ok(message) if message.status() != Status::Pending || Instant::now() >= deadline => {
                return Ok(message);
            }
            Ok(message) => (kept, check_at) = (keep(message), next_check()),
            // Every waiter is woken when Redis reconnects, which can be more than the database takes at once.
            Err(Error::Store(_)) => check_at = deadline.min(Instant::now() + RETRY_DELAY),
            Err(error) => return Err(error),
        }
    }
    match kept {
        Some(message) => Ok(message),
        None => Box::pin(find(cx, actor, id)).await,
    }
}

async fn reload(cx: &Context, actor: &Actor, id: MessageId) -> Result<Message> {
    if let Some(link) = actor.link() {
        links::require_device(&cx.db, link).await?;
    }
    find(cx, actor, id).await
}
