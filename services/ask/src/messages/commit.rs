//! Stores a message together with the effects of its transition: the receipt, events, jobs and deliveries.

use liaison_asks_api::{EventType, MessageId};
use liaison_platform::db::Tx;
use liaison_proto::{storage::ask as stored, streams};
use liaison_types::Time;

use super::{Effect, Message, receipts};
use crate::{
    approvals::grants,
    context::Context,
    delivery,
    error::Result,
    events::{self, Change, Subject},
    media,
    sessions::{self, steer_queue},
    store,
};

/// The caller holds the message's lock, or has just made it. With no effects nothing is written.
pub async fn commit(cx: &Context, tx: &mut Tx, message: &mut Message, effects: Vec<Effect>) -> Result<()> {
    if effects.is_empty() {
        return Ok(());
    }
    let is_new = message.version == 0;
    message.updated_at = message.updated_at.max(tx.now()).max(message.settled_at().unwrap_or(tx.now()));
    for effect in effects {
        match effect {
            Effect::Emit(event) => emit(cx, tx, message, event).await?,
            Effect::SignReceipt { answer_digest } => receipts::sign(cx, tx, message, answer_digest).await?,
            Effect::SaveGrant(grant) => grants::save(tx, &grant).await?,
            Effect::RemoveFromInbox(id) => {
                store::messages::remove_from_inbox(tx, message.id, id).await?;
                store::search::remove_reader(tx, message.id, id).await?;
            }
            Effect::ReleaseMedia => media::gc::release(tx, &message.id.to_string()).await?,
            Effect::SteerJob(job) => steer_queue::update_job(cx, tx, message, job).await?,
            Effect::UpdateSession(mut session) => {
                sessions::commit(tx, &mut session, EventType::SessionUpdated).await?
            }
        }
    }
    if is_new {
        store::messages::insert(tx, message).await?;
        store::search::insert(tx, message).await?;
        store::contacts::insert(tx, message).await?;
        media::gc::hold_for_message(tx, message).await
    } else {
        tx.wake(Message::topic(message.id));
        store::search::update(tx, message).await?;
        Ok(store::messages::update(tx, message).await?)
    }
}

async fn emit(cx: &Context, tx: &mut Tx, message: &mut Message, event: EventType) -> Result<()> {
    message.version += 1;
    let change = Change {
        event,
        subject: Subject::Message(message.id),
        version: message.version,
        at: message.updated_at,
    };
    events::append(tx, &message.origin.tenant, &message.to, change);
    if message.operation.is_some() && message.settled_at().is_some() && event != EventType::MessageCreated {
        tx.stream(streams::settled_consents(message.id.0)).append(&stored::Change::from(change));
    }
    Ok(delivery::enqueue(cx, tx, message, change).await?)
}

/// Locks a message, applies a transition that needs no actor, and commits it. `None` if there is no such message.
pub async fn transition(
    cx: &Context,
    tx: &mut Tx,
    id: MessageId,
    decide: impl FnOnce(&mut Message, Time) -> Vec<Effect>,
) -> Result<Option<Message>> {
    let Some(mut message) = store::messages::lock(tx, id).await? else { return Ok(None) };
    let effects = decide(&mut message, Time::now());
    commit(cx, tx, &mut message, effects).await?;
    Ok(Some(message))
}
