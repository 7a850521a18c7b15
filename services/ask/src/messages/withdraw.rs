//! The commands that end a message without an answer: withdrawal, expiry and erasure.

use liaison_asks_api::MessageId;

use liaison_auth::Scope;
use liaison_types::Time;

use super::{Message, ask, commit, read, transition};
use crate::{auth::Actor, context::Context, error::Result, idempotency::IdempotentRequest, limits};

pub async fn withdraw(
    cx: &Context,
    actor: &Actor,
    id: MessageId,
    reason: Option<&str>,
    idempotency_key: Option<&str>,
) -> Result<Message> {
    let content = [&id.to_string(), reason.unwrap_or("")];
    let ttl = Some(limits::IDEMPOTENCY_KEY_TTL);
    let request = IdempotentRequest {
        tenant: actor.tenant(),
        namespace: "cancel",
        key: idempotency_key,
        content: &content,
        ttl,
    };
    cx.db
        .write(async |tx| {
            let mut message = read::lock_to_change(tx, actor, id).await?;
            // The response is the whole message, which only its sender may see without the right to read.
            if let Actor::Key(key) = actor
                && message.api_key.as_ref() != Some(&key.api.id)
            {
                key.require(Scope::MessagesRead)?;
            }
            request.record(tx, id.0).await?;
            let effects = ask::withdraw(&mut message, reason, Time::now());
            commit(cx, tx, &mut message, effects).await?;
            Ok(message)
        })
        .await
}

/// Stores the expiry of an overdue ask, and returns the ask.
pub async fn expire(cx: &Context, id: MessageId) -> Result<Option<Message>> {
    cx.db.write(async |tx| transition(cx, tx, id, ask::expire).await).await
}

pub async fn erase(cx: &Context, actor: &Actor, id: MessageId) -> Result<()> {
    cx.db
        .write(async |tx| {
            let mut message = read::lock_to_change(tx, actor, id).await?;
            let effects = message.erase(Time::now());
            commit(cx, tx, &mut message, effects).await
        })
        .await?;
    Ok(cx.db.scrub().await?)
}
