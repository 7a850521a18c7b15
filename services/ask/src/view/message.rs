//! Messages, with signed URLs for their files.

use std::collections::HashMap;

use liaison_asks_api::{DeliveryChannel, MediaId, RecipientId, Status};
use liaison_proto::{ask as pb, convert::Convert, files::SignedUrl};

use crate::{
    auth::Actor,
    context::Context,
    delivery::status::{self, TargetStatus},
    directory::Recipient,
    error::Result,
    media::{self, Media},
    messages::{Grant, Message, Party, Resolution, projection},
    sessions::steer::{Ack, AckStatus},
    store,
};

pub async fn message(cx: &Context, actor: &Actor, message: Message) -> Result<Option<pb::Message>> {
    Ok(messages(cx, actor, vec![message]).await?.pop())
}

/// As the actor may see them.
pub async fn messages(cx: &Context, actor: &Actor, messages: Vec<Message>) -> Result<Vec<pb::Message>> {
    let recipient = match actor {
        Actor::Person(person) if !messages.is_empty() => {
            let found = cx
                .db
                .read(async |conn| store::recipients::find(conn, &person.tenant, person.recipient).await);
            let Some(recipient) = found.await? else { return Ok(Vec::new()) };
            Some(recipient)
        }
        _ => None,
    };
    Ok(messages_for(cx, recipient.as_ref(), messages).await)
}

/// With no recipient, it is the sender's view.
pub async fn messages_for(
    cx: &Context,
    recipient: Option<&Recipient>,
    messages: Vec<Message>,
) -> Vec<pb::Message> {
    let files = messages.iter().flat_map(|message| &message.attachments).map(|it| it.media.id).collect();
    let urls = Box::pin(media::download_urls(cx, files)).await;
    messages.into_iter().map(|message| render(message, recipient, &urls)).collect()
}

fn render(
    message: Message,
    recipient: Option<&Recipient>,
    urls: &HashMap<MediaId, SignedUrl>,
) -> pb::Message {
    let message = projection::project(message, recipient);
    let attachments = message.attachments.iter().map(|it| pb::Attachment {
        media: Some(media(it.media.clone(), urls.get(&it.media.id).cloned())),
        caption: it.caption.clone(),
    });
    pb::Message {
        id: message.id.to_string(),
        livemode: message.origin.tenant.is_live(),
        project: message.origin.project.to_string(),
        version: message.version,
        kind: message.kind().to_proto(),
        status: message.status().to_proto(),
        to: message.to.iter().map(RecipientId::to_string).collect(),
        session: message.session.map(|id| id.to_string()),
        agent: message.origin.agent.map(|id| id.to_string()),
        attachments: attachments.collect(),
        control: message.steer().and_then(|steer| steer.control).to_proto(),
        expires_at: message.expires_at.map(Into::into),
        settled_at: message.settled_at().map(Into::into),
        resolution: projection::visible_resolution(&message, recipient).cloned().map(Into::into),
        ack: message.steer().and_then(|steer| steer.state.ack()).map(ack),
        delivery: Some(delivery(&message)),
        cancel_reason: message.cancel_reason().map(String::from),
        created_at: Some(message.created_at.into()),
        updated_at: Some(message.updated_at.into()),
        erased_at: message.erased_at.map(Into::into),
        operation: message.operation.map(|operation| operation.id.to_string()),
        project_name: message.origin.project_name,
        sender: message.sender.map(Into::into),
        content: message.content.map(|draft| *draft).to_proto(),
        digest: message.digest,
        traceparent: message.traceparent,
    }
}

fn ack((status, ack): (AckStatus, &Ack)) -> pb::SteerAck {
    let Ack { consumer, note, at } = ack.clone();
    pb::SteerAck { status: Status::from(status).to_proto(), note, consumer, at: Some(at.into()) }
}

fn delivery(message: &Message) -> pb::Delivery {
    let (inbox, overall) = (status::of_inbox(message), status::overall(message));
    let inboxes = message.to.iter().map(|recipient| pb::ChannelDelivery {
        channel: DeliveryChannel::Web.to_proto(),
        status: inbox.status.to_proto(),
        at: Some(message.created_at.into()),
        target: recipient.to_string(),
        reason: inbox.reason.clone(),
        version: 1,
        subscription: None,
    });
    let others =
        message.deliveries.iter().map(|TargetStatus { target, state, at, version }| pb::ChannelDelivery {
            channel: target.channel().to_proto(),
            status: state.status.to_proto(),
            at: Some((*at).into()),
            target: target.id(),
            reason: state.reason.clone(),
            version: *version,
            subscription: target.subscription().map(|id| id.to_string()),
        });
    pb::Delivery {
        status: overall.status.to_proto(),
        channels: inboxes.chain(others).collect(),
        reason: overall.reason,
    }
}

pub fn media(media: Media, download: Option<SignedUrl>) -> pb::Media {
    pb::Media {
        id: media.id.to_string(),
        livemode: media.livemode,
        project: media.project.to_string(),
        status: media.status.to_proto(),
        content_type: media.content_type,
        filename: media.filename,
        size: media.size,
        sha256: media.sha256,
        width: media.width,
        height: media.height,
        download,
        created_at: Some(media.created_at.into()),
    }
}

impl From<Party> for pb::Actor {
    fn from(Party { kind, id, name }: Party) -> Self {
        Self { r#type: kind.to_proto(), id, name }
    }
}

impl From<Resolution> for pb::Resolution {
    fn from(
        Resolution { decision, answer, grant, correct, responder, responded_at, receipt }: Resolution,
    ) -> Self {
        Self {
            decision: decision.to_proto(),
            answer: answer.to_proto(),
            grant: grant.map(Into::into),
            correct,
            source: responder.party.kind.to_proto(),
            via: responder.via.to_proto(),
            assurance: responder.assurance.to_proto(),
            responded_by: Some(responder.party.into()),
            asserted_by: responder.asserted_by,
            responded_at: Some(responded_at.into()),
            receipt,
        }
    }
}

impl From<Grant> for pb::Grant {
    fn from(Grant { scope, agent, session, action_digest, expires_at }: Grant) -> Self {
        Self {
            scope: scope.to_proto(),
            agent: agent.map(|id| id.to_string()),
            session: session.map(|id| id.to_string()),
            action_digest,
            expires_at: expires_at.map(Into::into),
        }
    }
}
