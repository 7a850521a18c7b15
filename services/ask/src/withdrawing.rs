//! The ways in which a message ends with no person's answer: withdrawal, expiry and erasure.

use std::time::Duration;

use liaison_asks_api::{EventType, Kind, MessageId, Response, Status};
use liaison_platform::{Time, db::Tx, grpc::Scope};
use liaison_proto::ask::MessageRecord;

use crate::{
    Asks, actor::Actor, error::Result, media, message::Message, receipts::Responder, store,
    tenant::IdempotentRequest,
};

const CANCEL_KEY_LIFETIME: Duration = Duration::from_hours(24);

impl Asks {
    pub(crate) async fn cancel(
        &self,
        actor: &Actor,
        id: MessageId,
        reason: Option<&str>,
        idempotency_key: Option<&str>,
    ) -> Result<Message> {
        let request = [&id.to_string(), reason.unwrap_or_default()];
        let once = IdempotentRequest {
            tenant: actor.tenant(),
            caller: "cancel",
            key: idempotency_key,
            request: &request,
        };
        self.db
            .write(async |tx| {
                let mut message = self.lock(tx, actor, id).await?.unless_of_operation()?;
                // The answer is the whole message, which only its sender may have without the right to read.
                if let Actor::Key(key) = actor
                    && message.record.key.as_ref() != Some(&key.api.id)
                {
                    key.require(Scope::MessagesRead)?;
                }
                once.earlier_within(tx, id.0, Some(CANCEL_KEY_LIFETIME)).await?;
                self.withdraw(tx, &mut message, reason).await?;
                Ok(message)
            })
            .await
    }

    /// Does nothing to a message that is not a pending ask.
    pub(crate) async fn withdraw(&self, tx: &mut Tx, ask: &mut Message, reason: Option<&str>) -> Result<()> {
        self.expire_if_overdue(tx, ask).await?;
        if ask.status == Status::Pending {
            ask.settle(Status::Cancelled, tx.now());
            ask.record.cancel_reason = reason.map(String::from);
            self.record(tx, ask, EventType::MessageCancelled).await?;
        }
        Ok(())
    }

    /// Records that an ask has run out, if it has, and returns it as it then is.
    pub(crate) async fn expire(&self, id: MessageId) -> Result<Option<Message>> {
        self.db
            .write(async |tx| {
                let Some(mut ask) = store::messages::lock(tx, id).await? else { return Ok(None) };
                self.expire_if_overdue(tx, &mut ask).await?;
                Ok(Some(ask))
            })
            .await
    }

    async fn expire_if_overdue(&self, tx: &mut Tx, ask: &mut Message) -> Result<()> {
        if !ask.is_overdue() {
            return Ok(());
        }
        match ask.question().and_then(|it| Some(it.judge(&Response::from(it.on_expire.clone()?), None))) {
            Some(Ok(verdict)) => {
                return Ok(self.resolve(tx, ask, &verdict, Responder::expiry(), None).await?);
            }
            // It fitted when the ask was sent. The ask must still end, and with no resolution it allows nothing.
            Some(Err(_)) => {
                tracing::error!(message_id = %ask.id, "the stored on_expire of an ask is damaged")
            }
            None => {}
        }
        ask.settle(Status::Expired, tx.now());
        Ok(self.record(tx, ask, EventType::MessageExpired).await?)
    }

    pub(crate) async fn erase(&self, actor: &Actor, id: MessageId) -> Result<()> {
        self.db
            .write(async |tx| {
                let mut message = self.lock(tx, actor, id).await?.unless_of_operation()?;
                self.erase_content(tx, &mut message).await
            })
            .await?;
        Ok(self.db.scrub().await?)
    }

    /// Events and queued deliveries hold only the message's id, and idempotency keys a hash, so this is all of it.
    pub(crate) async fn erase_content(&self, tx: &mut Tx, message: &mut Message) -> Result<()> {
        if message.content.is_none() {
            return Ok(());
        }
        match message.kind {
            Kind::Steer => self.cancel_steer(tx, message).await?,
            _ => self.withdraw(tx, message, None).await?,
        }
        media::release(tx, message).await?;
        message.content = None;
        erase_record(&mut message.record, tx.now());
        Ok(self.record(tx, message, EventType::MessageErased).await?)
    }
}

/// Removes the content that a message's record holds.
pub fn erase_record(record: &mut MessageRecord, now: Time) {
    record.erased_at.get_or_insert(now.into());
    record.cancel_reason = None;
    record.attachments.clear();
    record.resolution.iter_mut().for_each(|resolution| resolution.answer.clear());
    record.ack.iter_mut().for_each(|ack| ack.note = None);
}
