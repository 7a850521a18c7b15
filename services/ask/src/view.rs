//! A message as each caller may see it. A recipient learns nothing of the others, nor of the sender's own data.

use liaison_asks_api::Appearance;
use liaison_proto::ask as pb;

use crate::{
    Asks,
    actor::Actor,
    delivery,
    error::{Result, damaged},
    message::Message,
    recipient::Recipient,
    store,
};

impl Asks {
    pub(crate) async fn present(&self, actor: &Actor, messages: Vec<Message>) -> Result<Vec<pb::Message>> {
        let Actor::Person(person) = actor else { return self.present_to(None, messages).await };
        if messages.is_empty() {
            return Ok(Vec::new());
        }
        let found =
            self.db.read(async |conn| store::recipients::find(conn, &person.tenant, person.recipient).await);
        Ok(match found.await? {
            Some(recipient) => self.present_to(Some(&recipient), messages).await?,
            None => Vec::new(),
        })
    }

    pub(crate) async fn present_one(&self, actor: &Actor, message: Message) -> Result<Option<pb::Message>> {
        Ok(self.present(actor, vec![message]).await?.pop())
    }

    /// With no recipient, it is the sender's whole view.
    pub(crate) async fn present_to(
        &self,
        recipient: Option<&Recipient>,
        messages: Vec<Message>,
    ) -> Result<Vec<pb::Message>> {
        let mut shown =
            messages.into_iter().map(|message| show(message, recipient)).collect::<Result<Vec<_>>>()?;
        let attachments = shown.iter_mut().flat_map(|message| &mut message.attachments);
        self.sign_media(attachments.flat_map(|attachment| &mut attachment.media).collect()).await;
        Ok(shown)
    }
}

/// Resolves the appearance through its levels, and takes out what is not for this recipient.
pub fn project(mut message: Message, recipient: Option<&Recipient>) -> Result<Message> {
    let record = &mut message.record;
    if let Some(recipient) = recipient {
        let id = recipient.id.to_string();
        record.resolution.take_if(|resolution| resolution.responded_by.as_ref().is_none_or(|by| by.id != id));
        record.channels.retain(|channel| channel.target == id);
        (record.to, record.traceparent) = (vec![id], None);
        message.content =
            message.content.map(|draft| draft.for_recipient(record.resolution.is_some()).into());
    }
    if let Some(draft) = &mut message.content {
        let inherited = match &record.inherited_appearance[..] {
            // A steer inherits none.
            [] => Appearance::default(),
            json => serde_json::from_slice(json).map_err(|_| damaged("appearance of a message"))?,
        };
        let preferred = recipient.map(|recipient| recipient.appearance.clone()).unwrap_or_default();
        let mut appearance = draft.appearance.take().unwrap_or_default().over(preferred).over(inherited);
        if recipient.is_some_and(|recipient| recipient.silent) {
            (appearance, draft.voice) = (appearance.silenced(), None);
        }
        draft.appearance = appearance.unless_empty();
    }
    Ok(message)
}

fn show(message: Message, recipient: Option<&Recipient>) -> Result<pb::Message> {
    let message = project(message, recipient)?;
    let delivery = Some(delivery::summary(&message));
    let Message { origin, record, .. } = message;
    Ok(pb::Message {
        id: message.id.to_string(),
        livemode: origin.tenant.is_live(),
        project: origin.project.to_string(),
        project_name: origin.project_name,
        version: message.version,
        kind: message.kind.to_string(),
        status: message.status.to_string(),
        sender: record.sender,
        to: record.to,
        session: message.session.map(|id| id.to_string()),
        agent: origin.agent.map(|id| id.to_string()),
        content: message.content.map(|draft| store::json(&draft).into()).unwrap_or_default(),
        attachments: record.attachments,
        control: record.control,
        expires_at: message.expires_at.map(Into::into),
        settled_at: message.settled_at.map(Into::into),
        resolution: record.resolution,
        ack: record.ack,
        delivery,
        digest: record.digest,
        traceparent: record.traceparent,
        cancel_reason: record.cancel_reason,
        created_at: Some(message.created_at.into()),
        updated_at: Some(message.updated_at.into()),
        erased_at: record.erased_at,
        operation: record.operation,
    })
}
