//! What a device is told, whichever channel carries it.

use liaison_asks_api::{Appearance, Draft, EventType, Kind, Priority, RecipientId, Status};
use liaison_platform::{Id, Time};

use super::{Delivery, Device, ntfy, status::State};
use crate::{Asks, error::Result, message::Message, notice::Notice, store, view};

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
        let id = delivery.target_id()?;
        let found = self.db.read(async |conn| -> Result<_> {
            let recipient = store::recipients::find(conn, &message.origin.tenant, id).await?;
            Ok(recipient.zip(store::devices::find(conn, id, delivery.channel).await?))
        });
        let Some((recipient, device)) = found.await?.filter(|_| message.is_to(id)) else {
            return Ok(Err(State::suppressed("removed")));
        };
        if delivery.event != EventType::MessageCreated {
            return Ok(Ok(Push { device, tag: delivery.slot, notification: None }));
        }
        let message = view::project(message, Some(&recipient))?;
        let notification = content(&message).map(|draft| {
            let whole = self.notification(&message, draft, id, device.id);
            // An answer link opens the whole ask. An ntfy server can read it, and so can whoever finds the topic.
            match draft.sensitive == Some(true) || ntfy::is_guessable(&device) {
                true => Notification {
                    notice: Notice::discreet(draft),
                    link: self.inbox_link(&message),
                    reply: None,
                    ..whole
                },
                false => whole,
            }
        });
        Ok(notification.map(|it| Push { device, tag: delivery.slot, notification: Some(it) }))
    }

    fn inbox_link(&self, message: &Message) -> String {
        format!("{}/inbox/{}", self.config.pages_url, message.id)
    }

    /// `message` is as its recipient sees it, and `draft` its content.
    pub(super) fn notification(
        &self,
        message: &Message,
        draft: &Draft,
        recipient: RecipientId,
        device: Id,
    ) -> Notification {
        let (link, reply) = if message.kind == Kind::Ask {
            let link = self.answer_link(message, recipient, device);
            let url = format!("{}/v2/messages/{}/responses", self.config.base_url, message.id);
            (link.url, Some(Reply { url, token: link.token, digest: message.record.digest.clone() }))
        } else {
            (self.inbox_link(message), None)
        };
        let sound = draft.appearance.as_ref().and_then(|appearance| appearance.sound.as_deref());
        Notification {
            notice: Notice::new(message, draft),
            priority: draft.priority.unwrap_or_default(),
            silent: sound == Some(Appearance::SILENCE),
            link,
            reply,
        }
    }
}
