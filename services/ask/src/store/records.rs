//! The stored protobuf records, to and from the service's types. A record that does not parse is an error.

use std::str::FromStr;

use liaison_platform::db::{Error, Result};
use liaison_proto::storage::ask as stored;
use liaison_types::Time;
use serde::de::DeserializeOwned;

use crate::{
    delivery::{
        Target,
        status::{DeliveryState, TargetStatus},
        webhooks::WebhookFailure,
    },
    error::damaged,
    events::{Change, Subject},
    media::Media,
    messages::{Attachment, Grant, Party, Resolution, Responder},
};

pub fn required<T>(what: &str, field: Option<T>) -> Result<T> {
    field.ok_or_else(|| damaged(what))
}

pub fn parse<T: FromStr>(what: &str, text: &str) -> Result<T> {
    required(what, text.parse().ok())
}

pub fn parse_optional<T: FromStr>(what: &str, text: Option<String>) -> Result<Option<T>> {
    text.map(|text| parse(what, &text)).transpose()
}

/// `None` if it is empty.
pub fn parse_json<T: DeserializeOwned>(what: &str, json: &[u8]) -> Result<Option<T>> {
    if json.is_empty() { Ok(None) } else { required(what, serde_json::from_slice(json).ok()).map(Some) }
}

impl From<Party> for stored::Party {
    fn from(Party { kind, id, name }: Party) -> Self {
        Self { r#type: kind.to_string(), id, name }
    }
}

impl TryFrom<stored::Party> for Party {
    type Error = Error;

    fn try_from(stored::Party { r#type, id, name }: stored::Party) -> Result<Self> {
        Ok(Self { kind: parse("type of a party", &r#type)?, id, name })
    }
}

impl From<Resolution> for stored::Resolution {
    fn from(
        Resolution { decision, answer, grant, correct, responder, responded_at, receipt }: Resolution,
    ) -> Self {
        Self {
            decision: decision.to_string(),
            answer: answer.map_or(Vec::new(), |answer| super::json(&answer)).into(),
            grant: grant.map(|grant| stored::Grant {
                scope: grant.scope.to_string(),
                agent: grant.agent.map(|id| id.to_string()),
                session: grant.session.map(|id| id.to_string()),
                action_digest: grant.action_digest,
                expires_at: grant.expires_at.map(Into::into),
            }),
            correct,
            source: responder.party.kind.to_string(),
            via: responder.via.to_string(),
            assurance: responder.assurance.to_string(),
            responded_by: Some(responder.party.into()),
            asserted_by: responder.asserted_by,
            responded_at: Some(responded_at.into()),
            receipt,
        }
    }
}

impl TryFrom<stored::Resolution> for Resolution {
    type Error = Error;

    fn try_from(it: stored::Resolution) -> Result<Self> {
        let grant = |grant: stored::Grant| -> Result<_> {
            Ok(Grant {
                scope: parse("grant", &grant.scope)?,
                agent: parse_optional("grant", grant.agent)?,
                session: parse_optional("grant", grant.session)?,
                action_digest: grant.action_digest,
                expires_at: grant.expires_at.map(Time::from),
            })
        };
        Ok(Self {
            decision: parse("decision", &it.decision)?,
            answer: parse_json("answer", &it.answer)?,
            grant: it.grant.map(grant).transpose()?,
            correct: it.correct,
            responder: Responder {
                party: required("responder", it.responded_by)?.try_into()?,
                via: parse("responder", &it.via)?,
                assurance: parse("responder", &it.assurance)?,
                asserted_by: it.asserted_by,
            },
            responded_at: required("time of an answer", it.responded_at)?.into(),
            receipt: it.receipt,
        })
    }
}

impl From<Media> for stored::Media {
    fn from(media: Media) -> Self {
        Self {
            id: media.id.to_string(),
            livemode: media.livemode,
            project: media.project.to_string(),
            status: media.status.to_string(),
            content_type: media.content_type,
            filename: media.filename,
            size: media.size,
            sha256: media.sha256,
            width: media.width,
            height: media.height,
            created_at: Some(media.created_at.into()),
        }
    }
}

impl TryFrom<stored::Media> for Media {
    type Error = Error;

    fn try_from(media: stored::Media) -> Result<Self> {
        Ok(Self {
            id: parse("upload", &media.id)?,
            livemode: media.livemode,
            project: parse("upload", &media.project)?,
            status: parse("upload", &media.status)?,
            content_type: media.content_type,
            filename: media.filename,
            size: media.size,
            sha256: media.sha256,
            width: media.width,
            height: media.height,
            created_at: required("upload", media.created_at)?.into(),
        })
    }
}

impl From<Attachment> for stored::Attachment {
    fn from(Attachment { media, caption }: Attachment) -> Self {
        Self { media: Some(media.into()), caption }
    }
}

impl TryFrom<stored::Attachment> for Attachment {
    type Error = Error;

    fn try_from(stored::Attachment { media, caption }: stored::Attachment) -> Result<Self> {
        Ok(Self { media: required("attachment", media)?.try_into()?, caption })
    }
}

impl From<TargetStatus> for stored::ChannelDelivery {
    fn from(TargetStatus { target, state, at, version }: TargetStatus) -> Self {
        Self {
            channel: target.channel().to_string(),
            status: state.status.to_string(),
            at: Some(at.into()),
            target: target.id(),
            reason: state.reason,
            version,
            subscription: target.subscription().map(|id| id.to_string()),
        }
    }
}

impl TryFrom<stored::ChannelDelivery> for TargetStatus {
    type Error = Error;

    fn try_from(it: stored::ChannelDelivery) -> Result<Self> {
        let (channel, subscription) =
            (parse("delivery", &it.channel)?, parse_optional("delivery", it.subscription)?);
        Ok(Self {
            target: required("delivery", Target::from_parts(channel, &it.target, subscription))?,
            state: DeliveryState { status: parse("delivery", &it.status)?, reason: it.reason },
            at: required("delivery", it.at)?.into(),
            version: it.version,
        })
    }
}

impl From<Change> for stored::Change {
    fn from(Change { event, subject, version, at }: Change) -> Self {
        Self { r#type: event.to_string(), subject: subject.to_string(), version, created_at: Some(at.into()) }
    }
}

impl TryFrom<stored::Change> for Change {
    type Error = Error;

    fn try_from(stored::Change { r#type, subject, version, created_at }: stored::Change) -> Result<Self> {
        let subject = subject
            .parse()
            .map(Subject::Message)
            .or_else(|_| parse("event", &subject).map(Subject::Session))?;
        Ok(Self {
            event: parse("event", &r#type)?,
            subject,
            version,
            at: required("event", created_at)?.into(),
        })
    }
}

impl From<WebhookFailure> for stored::WebhookFailure {
    fn from(WebhookFailure { at, reason, message, event, will_retry }: WebhookFailure) -> Self {
        Self {
            at: Some(at.into()),
            reason,
            message_id: message.to_string(),
            event: event.to_string(),
            will_retry,
        }
    }
}

impl TryFrom<stored::WebhookFailure> for WebhookFailure {
    type Error = Error;

    fn try_from(it: stored::WebhookFailure) -> Result<Self> {
        Ok(Self {
            at: required("webhook", it.at)?.into(),
            reason: it.reason,
            message: parse("webhook", &it.message_id)?,
            event: parse("webhook", &it.event)?,
            will_retry: it.will_retry,
        })
    }
}
