//! Webhooks, and a member's ntfy topic.

use axum::{Json, response::NoContent};
use liaison_asks_api::EventType;
use liaison_assistant_api::Timestamp;
use liaison_platform::grpc::Peer;
use liaison_proto::{
    ask::{self as pb, delivery_service_client::DeliveryServiceClient},
    convert::{Convert, InvalidField, field},
};
use liaison_types::{
    bounded::{self, Filled},
    hash,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Problem,
    client::Client,
    input::{Body, Header, IdempotencyKey, Query},
    list::{List, Paging},
};
use crate::{
    input::present,
    openapi::{Api, Created},
    peer::required,
};

pub fn routes(api: &mut Api) {
    add_routes! { api;
        POST "/webhooks", "createWebhook", "Have events posted to a URL", create_webhook;
        GET "/webhooks", "listWebhooks", "List webhooks", list_webhooks;
        DELETE "/webhooks/{webhook_id}", "deleteWebhook", "Remove a webhook", delete_webhook;
        POST "/webhooks/{webhook_id}/enable", "enableWebhook", "Send later events to a webhook that answered 410", enable_webhook;
        PUT "/recipients/me/ntfy", "setNtfyTopic", "Have your notifications sent to an ntfy topic", set_topic;
        GET "/recipients/me/ntfy", "getNtfyTopic", "Read your ntfy topic", get_topic;
        DELETE "/recipients/me/ntfy", "deleteNtfyTopic", "Stop notifications to your ntfy topic", delete_topic;
    }
}

pub fn service(client: &Client) -> DeliveryServiceClient<Peer> {
    DeliveryServiceClient::new(client.peer(0))
}

/// The id of the caller's token, whose revocation removes a new device. The token is checked again, since a body can
/// take long to arrive.
pub async fn token_id(client: &Client) -> Result<String, Problem> {
    client.gateway.auth.principal(&client.token).await?;
    Ok(hash::token_id(&client.token))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WebhookCreate {
    url: Filled<2048>,
    /// `message.*` types. The default is all of them.
    events: Option<bounded::List<EventType, 1, 16>>,
}

#[derive(Serialize, JsonSchema)]
struct Webhook {
    #[schemars(extend("const" = "webhook"))]
    object: &'static str,
    id: String,
    livemode: bool,
    url: String,
    /// Null for every `message.*` type.
    #[schemars(with = "Option<Vec<String>>")]
    events: Option<Vec<EventType>>,
    /// The only project that it hears of, if a bound key made it.
    project: Option<String>,
    /// The only agent that it hears of, if a bound key made it.
    agent: Option<String>,
    /// The id of the key that made it.
    created_by: String,
    created_at: Timestamp,
    /// The key of its signatures. It is shown only when the webhook is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    /// Present if it hears of operations' asks, because its key has `operations:read`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sees_operations: bool,
    /// Present once it has answered 410. It gets nothing until it is enabled.
    #[serde(skip_serializing_if = "Option::is_none")]
    disabled_at: Option<Timestamp>,
    /// The last try that failed, if one has.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_failure: Option<WebhookFailure>,
}

#[derive(Serialize, JsonSchema)]
struct WebhookFailure {
    at: Timestamp,
    /// As in a message's `delivery`.
    reason: String,
    /// The message that the event is about.
    message: String,
    event: EventType,
    /// False if the event was given up.
    will_retry: bool,
}

impl TryFrom<pb::WebhookFailure> for WebhookFailure {
    type Error = InvalidField;

    fn try_from(
        pb::WebhookFailure { at, reason, message_id, event, will_retry }: pb::WebhookFailure,
    ) -> Result<Self, InvalidField> {
        Ok(Self { at: at.into(), reason, message: message_id, event: field("event", event)?, will_retry })
    }
}

impl TryFrom<pb::Webhook> for Webhook {
    type Error = InvalidField;

    fn try_from(webhook: pb::Webhook) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "webhook",
            id: webhook.id,
            livemode: webhook.livemode,
            url: webhook.url,
            events: field("events", webhook.events)?,
            project: webhook.project,
            agent: webhook.agent,
            created_by: webhook.created_by,
            created_at: webhook.created_at.into(),
            secret: None,
            sees_operations: webhook.sees_operations,
            disabled_at: webhook.disabled_at.map(Into::into),
            last_failure: webhook.last_failure.map(TryInto::try_into).transpose()?,
        })
    }
}

async fn create_webhook(
    client: Client,
    key: Header<IdempotencyKey>,
    Body(body): Body<WebhookCreate>,
) -> Result<Created<Webhook>, Problem> {
    let events = body.events.to_proto();
    let request = pb::CreateWebhookRequest { url: body.url.into(), events, idempotency_key: key.value() };
    let created = service(&client).create_webhook(client.request(request)).await?.into_inner();
    Ok(Created(Webhook { secret: Some(created.secret), ..required(created.webhook)?.try_into()? }))
}

async fn list_webhooks(client: Client, Query(paging): Query<Paging>) -> Result<Json<List<Webhook>>, Problem> {
    let request = client.request(pb::ListWebhooksRequest { page: paging.page() });
    let page = service(&client).list_webhooks(request).await?.into_inner();
    let webhooks = page.webhooks.into_iter().map(Webhook::try_from).collect::<Result<_, _>>()?;
    Ok(Json(List::new(webhooks, page.next_cursor)))
}

async fn enable_webhook(client: Client) -> Result<Json<Webhook>, Problem> {
    let request = pb::EnableWebhookRequest { webhook_id: client.param("webhook_id") };
    let enabled = service(&client).enable_webhook(client.request(request)).await?.into_inner();
    Ok(Json(required(enabled.webhook)?.try_into()?))
}

async fn delete_webhook(client: Client) -> Result<NoContent, Problem> {
    let request = pb::DeleteWebhookRequest { webhook_id: client.param("webhook_id") };
    service(&client).delete_webhook(client.request(request)).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NtfyTopicSet {
    /// The topic's URL. It gets your answer links, so it needs an access token or a long random name.
    url: Filled<2048>,
    /// An access token that may publish to it. Left out, the stored one is kept if `url` is the same. Null removes it.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    token: Option<Option<Filled<255>>>,
}

/// An attempt to notify a device.
#[derive(Serialize, JsonSchema)]
pub struct DeviceAttempt {
    at: Timestamp,
    /// Why it failed, as the `reason` in a message's `delivery`. Null if it succeeded.
    failure: Option<String>,
}

impl From<pb::DeviceAttempt> for DeviceAttempt {
    fn from(pb::DeviceAttempt { at, failure }: pb::DeviceAttempt) -> Self {
        Self { at: at.into(), failure }
    }
}

#[derive(Serialize, JsonSchema)]
struct NtfyTopic {
    #[schemars(extend("const" = "ntfy_topic"))]
    object: &'static str,
    url: String,
    has_token: bool,
    /// Present if strangers could find it. It is then told only that something is waiting.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    guessable: bool,
    updated_at: Timestamp,
    /// Present once a notification has been sent to this URL with this token.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_attempt: Option<DeviceAttempt>,
}

fn render(topic: Option<pb::NtfyTopic>) -> Result<Json<NtfyTopic>, Problem> {
    let pb::NtfyTopic { url, has_token, updated_at, guessable, last_attempt } = required(topic)?;
    let (updated_at, last_attempt) = (updated_at.into(), last_attempt.map(Into::into));
    Ok(Json(NtfyTopic { object: "ntfy_topic", url, has_token, guessable, updated_at, last_attempt }))
}

async fn set_topic(client: Client, Body(body): Body<NtfyTopicSet>) -> Result<Json<NtfyTopic>, Problem> {
    let request = pb::SetNtfyTopicRequest {
        url: body.url.into(),
        remove_token: matches!(body.token, Some(None)),
        token: body.token.flatten().map(String::from),
        token_id: Some(token_id(&client).await?),
    };
    render(service(&client).set_ntfy_topic(client.request(request)).await?.into_inner().topic)
}

async fn get_topic(client: Client) -> Result<Json<NtfyTopic>, Problem> {
    let request = client.request(pb::GetNtfyTopicRequest {});
    render(service(&client).get_ntfy_topic(request).await?.into_inner().topic)
}

async fn delete_topic(client: Client) -> Result<NoContent, Problem> {
    service(&client).delete_ntfy_topic(client.request(pb::DeleteNtfyTopicRequest {})).await?;
    Ok(NoContent)
}
