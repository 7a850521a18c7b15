//! What a device is told, whichever channel carries it.

use liaison_consent::{Appearance, Draft, EventType, Kind, Priority, Status};
use liaison_platform::{Id, Time};

use super::{Channel, Delivery, Device, status::State};
use crate::{Asks, error::Result, message::Message, notice::Notice, presenting, recipient::Recipient, store};

pub struct Push {
    pub device: Device,
    /// The notification takes the place of an earlier one with this tag.
    pub tag: Id,
    /// With none, the earlier one is only taken away.
    pub notification: Option<Notification>,
}

pub struct Notification {
    pub notice: Notice,
    pub priority: Priority,
    pub silent: bool,
    /// The page that a tap opens.
    pub link: String,
    /// For an ask.
    pub reply: Option<Reply>,
}

/// How a button answers: it posts its option and the digest to `url`, with `token` as the bearer.
pub struct Reply {
    pub url: String,
    pub token: String,
    pub digest: Option<String>,
}

/// What there is to notify of, or why there is no longer anything.
pub fn content(message: &Message) -> Result<&Draft, State> {
    let draft = message.content.as_deref().ok_or_else(|| State::suppressed("erased"))?;
    match message.status {
        Status::Sent | Status::Pending if message.expires_at.is_some_and(|end| end <= Time::now()) => {
            Err(State::suppressed(Status::Expired.as_str()))
        }
        Status::Sent | Status::Pending => Ok(draft),
        settled => Err(State::suppressed(settled.as_str())),
    }
}

impl Asks {
    pub(super) async fn push(&self, delivery: &Delivery, message: Message) -> Result<Result<Push, State>> {
        let found = self.db.read(async |conn| -> Result<_> {
            let Ok(id) = delivery.target.parse() else { return Ok(None) };
            let recipient = store::recipients::find(conn, &message.origin.space, id).await?;
            Ok(recipient.zip(store::devices::find(conn, id, delivery.channel).await?))
        });
        let Some((recipient, device)) = found.await? else { return Ok(Err(State::suppressed("removed"))) };
        // An answer link opens the whole ask, and an ntfy server can read what it relays.
        let withholds_link = delivery.channel == Channel::Ntfy
            && message.content.as_ref().is_some_and(|draft| draft.sensitive == Some(true));
        let inbox = self.inbox_link(&message);
        let notification = (delivery.event == EventType::MessageCreated).then(|| {
            let whole = self.notification(message, &recipient, device.id)?;
            Ok(if withholds_link { Notification { link: inbox, reply: None, ..whole } } else { whole })
        });
        Ok(notification.transpose().map(|notification| Push { device, tag: delivery.slot, notification }))
    }

    fn inbox_link(&self, message: &Message) -> String {
        format!("{}/inbox/{}", self.config.pages_url, message.id)
    }

    pub(super) fn notification(
        &self,
        message: Message,
        recipient: &Recipient,
        device: Id,
    ) -> Result<Notification, State> {
        let message = presenting::project(message, Some(recipient));
        let (draft, base_url) = (content(&message)?, &self.config.base_url);
        let (link, reply) = if message.kind == Kind::Ask {
            let link = self.answer_link(&message, recipient.id, device);
            let url = format!("{base_url}/v2/messages/{}/responses", message.id);
            (link.url, Some(Reply { url, token: link.token, digest: message.record.digest.clone() }))
        } else {
            (self.inbox_link(&message), None)
        };
        let sound = draft.appearance.as_ref().and_then(|appearance| appearance.sound.as_deref());
        Ok(Notification {
            notice: Notice::new(&message, draft),
            priority: draft.priority.unwrap_or_default(),
            silent: sound == Some(Appearance::SILENCE),
            link,
            reply,
        })
    }
}
