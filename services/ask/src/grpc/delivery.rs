//! `DeliveryService`.

use liaison_asks_api::EventType;
use liaison_auth::Scope;
use liaison_proto::{
    ask::{self as pb, delivery_service_server::DeliveryService},
    convert::Convert,
};
use liaison_types::bounded::Filled;
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{
    auth::revocation,
    delivery::{
        channels::encryption::ReceiverKeys,
        guard, subscriptions,
        topics::{self, TokenChange},
        webhooks,
    },
    error::{Error, Result},
};

type TokenId = Filled<64>;

#[tonic::async_trait]
impl DeliveryService for Api {
    async fn create_webhook(
        &self,
        request: Request<pb::CreateWebhookRequest>,
    ) -> Reply<pb::CreateWebhookResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let key = actor.key(Scope::WebhooksWrite)?;
        // A webhook reads messages on the key's behalf.
        key.require(Scope::MessagesRead)?;
        let (url, events) = (guard::parse(request.url)?, message_events(request.events)?);
        let webhook = webhooks::add(&self.cx, key, url, events, request.idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CreateWebhookResponse {
            secret: webhook.encoded_secret(),
            webhook: Some(webhook.into()),
        }))
    }

    async fn list_webhooks(
        &self,
        request: Request<pb::ListWebhooksRequest>,
    ) -> Reply<pb::ListWebhooksResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (key, window) = (actor.key(Scope::WebhooksWrite)?, parse::window(request.page)?);
        let mut found = webhooks::list(&self.cx.db, key, &window).await?;
        let next_cursor = window.truncate(&mut found, |webhook| (webhook.created_at, webhook.id));
        let webhooks = found.into_iter().map(Into::into).collect();
        Ok(Response::new(pb::ListWebhooksResponse { webhooks, next_cursor }))
    }

    async fn delete_webhook(
        &self,
        request: Request<pb::DeleteWebhookRequest>,
    ) -> Reply<pb::DeleteWebhookResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (key, id) = (actor.key(Scope::WebhooksWrite)?, parse::id("webhook", &request.webhook_id)?);
        webhooks::remove(&self.cx.db, key, id).await?;
        Ok(Response::new(pb::DeleteWebhookResponse {}))
    }

    async fn enable_webhook(
        &self,
        request: Request<pb::EnableWebhookRequest>,
    ) -> Reply<pb::EnableWebhookResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (key, id) = (actor.key(Scope::WebhooksWrite)?, parse::id("webhook", &request.webhook_id)?);
        let webhook = webhooks::enable(&self.cx.db, key, id).await?;
        Ok(Response::new(pb::EnableWebhookResponse { webhook: Some(webhook.into()) }))
    }

    async fn set_ntfy_topic(
        &self,
        request: Request<pb::SetNtfyTopicRequest>,
    ) -> Reply<pb::SetNtfyTopicResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (person, caller) = actor.signed_in()?;
        let url = guard::parse(request.url)?;
        let token = match parse::optional::<Filled<255>>("token", request.token)? {
            Some(token) => TokenChange::Set(token.into()),
            None if request.remove_token => TokenChange::Remove,
            None => TokenChange::Keep,
        };
        let token_id: Option<TokenId> = parse::optional("token_id", request.token_id)?;
        let topic =
            topics::set(&self.cx, &person.tenant, &caller.member, url, token, token_id.as_deref()).await?;
        Ok(Response::new(pb::SetNtfyTopicResponse { topic: Some(topic.into()) }))
    }

    async fn get_ntfy_topic(
        &self,
        request: Request<pb::GetNtfyTopicRequest>,
    ) -> Reply<pb::GetNtfyTopicResponse> {
        let (actor, _) = self.authenticate(request).await?;
        let (person, _) = actor.signed_in()?;
        let topic = topics::get(&self.cx.db, person.recipient).await?;
        Ok(Response::new(pb::GetNtfyTopicResponse { topic: Some(topic.into()) }))
    }

    async fn delete_ntfy_topic(
        &self,
        request: Request<pb::DeleteNtfyTopicRequest>,
    ) -> Reply<pb::DeleteNtfyTopicResponse> {
        let (actor, _) = self.authenticate(request).await?;
        let (person, _) = actor.signed_in()?;
        topics::remove(&self.cx.db, person.recipient).await?;
        Ok(Response::new(pb::DeleteNtfyTopicResponse {}))
    }

    async fn create_push_subscription(
        &self,
        request: Request<pb::CreatePushSubscriptionRequest>,
    ) -> Reply<pb::CreatePushSubscriptionResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (person, caller) = actor.signed_in()?;
        let (endpoint, keys) =
            (request.endpoint, ReceiverKeys { p256dh: request.p256dh, auth: request.auth });
        let token_id: Option<TokenId> = parse::optional("token_id", request.token_id)?;
        let added =
            subscriptions::add(&self.cx, &person.tenant, &caller.member, endpoint, keys, token_id.as_deref())
                .await?;
        Ok(Response::new(pb::CreatePushSubscriptionResponse { subscription: Some(added.into()) }))
    }

    async fn list_push_subscriptions(
        &self,
        request: Request<pb::ListPushSubscriptionsRequest>,
    ) -> Reply<pb::ListPushSubscriptionsResponse> {
        let (actor, _) = self.authenticate(request).await?;
        let (person, _) = actor.signed_in()?;
        let found = subscriptions::list(&self.cx.db, person.recipient).await?;
        Ok(Response::new(pb::ListPushSubscriptionsResponse {
            subscriptions: found.into_iter().map(Into::into).collect(),
            public_key: self.cx.vapid.public_key().to_vec().into(),
        }))
    }

    async fn delete_push_subscription(
        &self,
        request: Request<pb::DeletePushSubscriptionRequest>,
    ) -> Reply<pb::DeletePushSubscriptionResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let ((person, _), id) = (actor.signed_in()?, parse::id("subscription", &request.subscription_id)?);
        subscriptions::remove(&self.cx.db, person.recipient, id).await?;
        Ok(Response::new(pb::DeletePushSubscriptionResponse {}))
    }

    async fn end_sign_in(&self, request: Request<pb::EndSignInRequest>) -> Reply<pb::EndSignInResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (person, _) = actor.signed_in()?;
        let token_id: TokenId = parse::required("token_id", request.token_id)?;
        revocation::end_token(&self.cx.db, person.recipient, &token_id).await.map_err(Error::from)?;
        Ok(Response::new(pb::EndSignInResponse {}))
    }
}

fn message_events(types: Vec<i32>) -> Result<Vec<EventType>> {
    let read = |(n, event): (usize, i32)| {
        let event =
            EventType::from_proto(event).ok().filter(|event| event.to_string().starts_with("message."));
        event.ok_or_else(|| Error::invalid(format!("events[{n}]"), "must be the type of a message.* event"))
    };
    let mut events = types.into_iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    events.sort_unstable();
    events.dedup();
    Ok(events)
}
