//! `DeliveryService`.

use liaison_asks_api::EventType;
use liaison_platform::{bounded::Filled, grpc::Scope};
use liaison_proto::ask::{self as pb, delivery_service_server::DeliveryService};
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{
    Asks, access,
    delivery::{Channel, Device, ReceiverKeys, Subscription, Webhook, guard, ntfy},
    error::{Error, Result, bounded, required},
    paging::Window,
    store::ended_access::Subject,
};

#[tonic::async_trait]
impl DeliveryService for Asks {
    async fn create_webhook(
        &self,
        request: Request<pb::CreateWebhookRequest>,
    ) -> Reply<pb::CreateWebhookResponse> {
        let (actor, request) = self.split(request).await?;
        let key = actor.key(Scope::WebhooksWrite)?;
        // A webhook reads messages on the key's behalf.
        key.require(Scope::MessagesRead)?;
        let (url, events) = (guard::parse(request.url)?, events(&request.events)?);
        let webhook = self.add_webhook(key, url, events, request.idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CreateWebhookResponse {
            secret: webhook.shown_secret(),
            webhook: Some(webhook.into()),
        }))
    }

    async fn list_webhooks(
        &self,
        request: Request<pb::ListWebhooksRequest>,
    ) -> Reply<pb::ListWebhooksResponse> {
        let (actor, request) = self.split(request).await?;
        let (key, window) = (actor.key(Scope::WebhooksWrite)?, Window::new(request.page)?);
        let mut webhooks = self.webhooks(key, &window).await?;
        let next_cursor = window.cut(&mut webhooks, |webhook| (webhook.created_at, webhook.id));
        let webhooks = webhooks.into_iter().map(Into::into).collect();
        Ok(Response::new(pb::ListWebhooksResponse { webhooks, next_cursor }))
    }

    async fn delete_webhook(
        &self,
        request: Request<pb::DeleteWebhookRequest>,
    ) -> Reply<pb::DeleteWebhookResponse> {
        let (actor, request) = self.split(request).await?;
        self.remove_webhook(actor.key(Scope::WebhooksWrite)?, id("webhook", &request.webhook_id)?).await?;
        Ok(Response::new(pb::DeleteWebhookResponse {}))
    }

    async fn enable_webhook(
        &self,
        request: Request<pb::EnableWebhookRequest>,
    ) -> Reply<pb::EnableWebhookResponse> {
        let (actor, request) = self.split(request).await?;
        let (key, id) = (actor.key(Scope::WebhooksWrite)?, id("webhook", &request.webhook_id)?);
        let webhook = Some(self.resume_webhook(key, id).await?.into());
        Ok(Response::new(pb::EnableWebhookResponse { webhook }))
    }

    async fn set_ntfy_topic(
        &self,
        request: Request<pb::SetNtfyTopicRequest>,
    ) -> Reply<pb::SetNtfyTopicResponse> {
        let (actor, request) = self.split(request).await?;
        let (person, caller) = actor.signed_in()?;
        let url = guard::parse(request.url)?;
        let token = bounded::<ntfy::Token>("token", request.token)?.map(String::from);
        let token_id = request.token_id.map(token_id).transpose()?;
        ntfy::check(&url, token.as_deref()).map_err(Error::from)?;
        let device = self
            .set_device(&person.tenant, &caller.member, Channel::Ntfy, url, token, token_id.as_deref())
            .await?;
        Ok(Response::new(pb::SetNtfyTopicResponse { topic: Some(device.into()) }))
    }

    async fn get_ntfy_topic(
        &self,
        request: Request<pb::GetNtfyTopicRequest>,
    ) -> Reply<pb::GetNtfyTopicResponse> {
        let (actor, _) = self.split(request).await?;
        let device = self.device(actor.signed_in()?.0.recipient, Channel::Ntfy).await?;
        let topic = Some(device.ok_or(Error::NotFound("topic"))?.into());
        Ok(Response::new(pb::GetNtfyTopicResponse { topic }))
    }

    async fn delete_ntfy_topic(
        &self,
        request: Request<pb::DeleteNtfyTopicRequest>,
    ) -> Reply<pb::DeleteNtfyTopicResponse> {
        let (actor, _) = self.split(request).await?;
        self.remove_device(actor.signed_in()?.0.recipient, Channel::Ntfy).await?;
        Ok(Response::new(pb::DeleteNtfyTopicResponse {}))
    }

    async fn create_push_subscription(
        &self,
        request: Request<pb::CreatePushSubscriptionRequest>,
    ) -> Reply<pb::CreatePushSubscriptionResponse> {
        let (actor, request) = self.split(request).await?;
        let (person, caller) = actor.signed_in()?;
        let keys = ReceiverKeys { p256dh: request.p256dh, auth: request.auth };
        let token_id = request.token_id.map(token_id).transpose()?;
        let added = self
            .subscribe(&person.tenant, &caller.member, request.endpoint, keys, token_id.as_deref())
            .await?;
        Ok(Response::new(pb::CreatePushSubscriptionResponse { subscription: Some(added.into()) }))
    }

    async fn list_push_subscriptions(
        &self,
        request: Request<pb::ListPushSubscriptionsRequest>,
    ) -> Reply<pb::ListPushSubscriptionsResponse> {
        let (actor, _) = self.split(request).await?;
        let subscriptions = self.subscriptions(&actor.signed_in()?.0.recipient.to_string()).await?;
        Ok(Response::new(pb::ListPushSubscriptionsResponse {
            subscriptions: subscriptions.into_iter().map(Into::into).collect(),
            public_key: self.vapid.public_key().to_vec().into(),
        }))
    }

    async fn delete_push_subscription(
        &self,
        request: Request<pb::DeletePushSubscriptionRequest>,
    ) -> Reply<pb::DeletePushSubscriptionResponse> {
        let (actor, request) = self.split(request).await?;
        let owner = actor.signed_in()?.0.recipient.to_string();
        match self.unsubscribe(&owner, id("subscription", &request.subscription_id)?).await? {
            true => Ok(Response::new(pb::DeletePushSubscriptionResponse {})),
            false => Err(Error::NotFound("subscription").into()),
        }
    }

    async fn end_sign_in(&self, request: Request<pb::EndSignInRequest>) -> Reply<pb::EndSignInResponse> {
        let (actor, request) = self.split(request).await?;
        let (recipient, token_id) = (actor.signed_in()?.0.recipient, token_id(request.token_id)?);
        let ending =
            self.db.write(async |tx| access::end_tokens(tx, Subject::Token(recipient, &token_id)).await);
        ending.await.map_err(Error::from)?;
        Ok(Response::new(pb::EndSignInResponse {}))
    }
}

fn token_id(text: String) -> Result<Filled<64>> {
    required("token_id", text)
}

fn events(names: &[String]) -> Result<Vec<EventType>> {
    let read = |(n, name): (usize, &String)| {
        let event = name.parse().ok().filter(|_| name.starts_with("message."));
        event.ok_or_else(|| Error::invalid(format!("events[{n}]"), "must be the type of a message.* event"))
    };
    let mut events = names.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    events.sort_unstable();
    events.dedup();
    Ok(events)
}

impl From<Webhook> for pb::Webhook {
    fn from(webhook: Webhook) -> Self {
        Self {
            id: webhook.id.to_string(),
            livemode: webhook.tenant.is_live(),
            url: webhook.url.into(),
            events: webhook.events.iter().map(EventType::to_string).collect(),
            project: webhook.project,
            agent: webhook.agent,
            created_by: webhook.created_by,
            created_at: Some(webhook.created_at.into()),
            sees_operations: webhook.sees_operations,
            disabled_at: webhook.disabled_at.map(Into::into),
            last_failure: webhook.last_failure,
        }
    }
}

impl From<Device> for pb::NtfyTopic {
    fn from(device: Device) -> Self {
        Self {
            guessable: ntfy::is_guessable(&device),
            has_token: device.token.is_some(),
            url: device.url.into(),
            updated_at: Some(device.updated_at.into()),
        }
    }
}

impl From<Subscription> for pb::PushSubscription {
    fn from(Subscription { id, created_at, .. }: Subscription) -> Self {
        Self { id: id.to_string(), created_at: Some(created_at.into()) }
    }
}
