//! Sessions, grants, previews, webhooks, devices and passkeys, which look the same to every actor.

use liaison_asks_api::GrantId;
use liaison_proto::{ask as pb, convert::Convert};

use crate::{
    approvals::grants::SessionGrant,
    delivery::{
        DeviceAttempt,
        channels::ntfy,
        subscriptions::Subscription,
        topics::Topic,
        webhooks::{Webhook, WebhookFailure},
    },
    messages::preview::Preview,
    passkeys::Passkey,
    sessions::{Progress, Session, SessionContent},
};

impl From<Session> for pb::Session {
    fn from(session: Session) -> Self {
        let SessionContent { title, external_id, headline, progress, outcome, summary } = session.content;
        Self {
            id: session.id.to_string(),
            livemode: session.origin.tenant.is_live(),
            project: session.origin.project.to_string(),
            project_name: session.origin.project_name,
            agent: session.origin.agent.map(|id| id.to_string()),
            sender: Some(session.sender.into()),
            recipient: session.recipient.to_string(),
            version: session.version,
            status: session.status.to_proto(),
            title,
            external_id,
            headline,
            progress: progress.map(|Progress { value, total, label }| pb::Progress { value, total, label }),
            outcome,
            summary,
            created_at: Some(session.created_at.into()),
            updated_at: Some(session.updated_at.into()),
            ended_at: session.ended_at.map(Into::into),
        }
    }
}

impl From<SessionGrant> for pb::SessionGrant {
    fn from(grant: SessionGrant) -> Self {
        Self {
            id: GrantId(grant.ask.0).to_string(),
            action_name: grant.action.name.to_string(),
            action_args: grant.action.args.as_ref().map_or("{}", |args| args.text()).into(),
            agent: grant.sender_name,
            session: grant.session.to_string(),
            message_id: grant.ask.to_string(),
            created_at: Some(grant.created_at.into()),
            expires_at: Some(grant.expires_at.into()),
        }
    }
}

impl From<Preview> for pb::PreviewMessageResponse {
    fn from(Preview { text, voice_text, to, warnings }: Preview) -> Self {
        Self {
            title: text.title,
            subtitle: text.subtitle,
            body: text.body,
            buttons: text.buttons.into_iter().map(|button| button.label).collect(),
            voice_text,
            resolved_to: to.iter().map(|id| id.to_string()).collect(),
            warnings,
        }
    }
}

impl From<Webhook> for pb::Webhook {
    fn from(webhook: Webhook) -> Self {
        Self {
            id: webhook.id.to_string(),
            livemode: webhook.tenant.is_live(),
            url: webhook.url.into(),
            events: webhook.events.to_proto(),
            project: webhook.project,
            agent: webhook.agent,
            created_by: webhook.created_by,
            created_at: Some(webhook.created_at.into()),
            sees_operations: webhook.sees_operations,
            disabled_at: webhook.disabled_at.map(Into::into),
            last_failure: webhook.last_failure.map(Into::into),
        }
    }
}

impl From<WebhookFailure> for pb::WebhookFailure {
    fn from(WebhookFailure { at, reason, message, event, will_retry }: WebhookFailure) -> Self {
        Self {
            at: Some(at.into()),
            reason,
            message_id: message.to_string(),
            event: event.to_proto(),
            will_retry,
        }
    }
}

impl From<Topic> for pb::NtfyTopic {
    fn from(topic: Topic) -> Self {
        Self {
            guessable: ntfy::is_guessable(&topic),
            has_token: topic.token.is_some(),
            url: topic.url.into(),
            updated_at: Some(topic.updated_at.into()),
            last_attempt: topic.last_attempt.map(Into::into),
        }
    }
}

impl From<Subscription> for pb::PushSubscription {
    fn from(Subscription { id, created_at, last_attempt, .. }: Subscription) -> Self {
        Self {
            id: id.to_string(),
            created_at: Some(created_at.into()),
            last_attempt: last_attempt.map(Into::into),
        }
    }
}

impl From<DeviceAttempt> for pb::DeviceAttempt {
    fn from(DeviceAttempt { at, failure }: DeviceAttempt) -> Self {
        Self { at: Some(at.into()), failure }
    }
}

impl From<Passkey> for pb::Passkey {
    fn from(Passkey { id, name, created_at, .. }: Passkey) -> Self {
        Self { id, name, created_at: Some(created_at.into()) }
    }
}
