//! Storing a change together with all that announces it: events, wake-ups and deliveries.

use liaison_asks_api::EventType;
use liaison_platform::db::{Result, Tx};
use liaison_proto::ask::Change;

use crate::{Asks, message::Message, recipient::inbox, session::Session, store, tenant::Tenant};

impl Asks {
    pub(crate) async fn record_new(&self, tx: &mut Tx, message: &mut Message) -> Result<()> {
        self.announce(tx, message, EventType::MessageCreated).await?;
        store::messages::insert(tx, message).await?;
        store::contacts::note(tx, message).await
    }

    /// The caller holds the message's lock.
    pub(crate) async fn record(&self, tx: &mut Tx, message: &mut Message, event: EventType) -> Result<()> {
        message.version += 1;
        message.updated_at = tx.now().max(message.updated_at);
        self.announce(tx, message, event).await?;
        tx.wake(Message::topic(message.id));
        store::messages::save(tx, message).await
    }

    async fn announce(&self, tx: &mut Tx, message: &mut Message, event: EventType) -> Result<()> {
        let change = change(tx, event, message.id, message.version);
        append(tx, &message.origin.tenant, &message.record.to, &change);
        if message.record.operation.is_some() && message.settled_at.is_some() {
            tx.stream(liaison_platform::log::SETTLED_CONSENTS.into()).append(&change);
        }
        self.queue_deliveries(tx, message, event).await
    }
}

impl Message {
    /// Takes it out of one recipient's inbox, and forgets how far it got to their devices. The caller holds its
    /// lock, and then records the change.
    pub async fn drop_recipient(&mut self, tx: &mut Tx, recipient: &str) -> Result<()> {
        self.record.to.retain(|id| id != recipient);
        self.record.channels.retain(|channel| channel.target != recipient);
        store::messages::remove_from_inbox(tx, self.id, recipient).await
    }
}

/// The caller holds the session's lock, or has just made it.
pub async fn record_session(tx: &mut Tx, session: &mut Session, event: EventType) -> Result<()> {
    session.record.version += 1;
    session.record.updated_at = Some(tx.now().into());
    let change = change(tx, event, session.id, session.record.version);
    append(tx, &session.origin.tenant, &[session.recipient.to_string()], &change);
    store::sessions::save(tx, session).await
}

fn change(tx: &Tx, event: EventType, subject: impl ToString, version: i64) -> Change {
    Change {
        r#type: event.to_string(),
        subject: subject.to_string(),
        version,
        created_at: Some(tx.now().into()),
    }
}

fn append(tx: &mut Tx, tenant: &Tenant, recipients: &[String], change: &Change) {
    tx.stream(tenant.feed()).append(change);
    // No person can follow a test inbox.
    for recipient in recipients.iter().filter(|_| tenant.is_live()) {
        tx.stream(inbox(recipient)).append(change);
    }
}
