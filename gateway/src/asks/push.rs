//! A member's Web Push subscriptions.

use axum::{Json, response::NoContent};
use liaison_assistant_api::Timestamp;
use liaison_proto::ask as pb;
use liaison_types::bounded::{Binary, Filled};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Problem,
    client::Client,
    delivery::{DeviceAttempt, service, token_id},
    input::Body,
};
use crate::{
    openapi::{Api, Created},
    peer::required,
};

pub fn routes(api: &mut Api) {
    add_routes! { api;
        GET "/recipients/me/push", "listPushSubscriptions", "Get the key to subscribe with, and list your browsers", list;
        POST "/recipients/me/push", "createPushSubscription", "Have your notifications pushed to a browser", create;
        DELETE "/recipients/me/push/{subscription_id}", "deletePushSubscription", "Stop notifications to a browser", delete;
    }
}

#[derive(Serialize, JsonSchema)]
struct PushSubscription {
    id: String,
    created_at: Timestamp,
    /// Present once it has been sent a notification.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_attempt: Option<DeviceAttempt>,
}

impl From<pb::PushSubscription> for PushSubscription {
    fn from(pb::PushSubscription { id, created_at, last_attempt }: pb::PushSubscription) -> Self {
        Self { id, created_at: created_at.into(), last_attempt: last_attempt.map(Into::into) }
    }
}

#[derive(Serialize, JsonSchema)]
struct PushSubscriptions {
    /// The `applicationServerKey` to subscribe with.
    public_key: Binary<65>,
    data: Vec<PushSubscription>,
}

async fn list(client: Client) -> Result<Json<PushSubscriptions>, Problem> {
    let request = client.request(pb::ListPushSubscriptionsRequest {});
    let found = service(&client).list_push_subscriptions(request).await?.into_inner();
    let data = found.subscriptions.into_iter().map(Into::into).collect();
    Ok(Json(PushSubscriptions { public_key: Binary(found.public_key), data }))
}

/// What a browser's `PushSubscription.toJSON()` returns. Its other fields, such as `expirationTime`, are ignored.
#[derive(Deserialize, JsonSchema)]
struct PushSubscriptionCreate {
    endpoint: Filled<2048>,
    keys: PushKeys,
}

#[derive(Deserialize, JsonSchema)]
struct PushKeys {
    p256dh: Binary<65>,
    auth: Binary<16>,
}

async fn create(
    client: Client,
    Body(PushSubscriptionCreate { endpoint, keys }): Body<PushSubscriptionCreate>,
) -> Result<Created<PushSubscription>, Problem> {
    let request = pb::CreatePushSubscriptionRequest {
        endpoint: endpoint.into(),
        p256dh: keys.p256dh.0,
        auth: keys.auth.0,
        token_id: Some(token_id(&client).await?),
    };
    let created = service(&client).create_push_subscription(client.request(request)).await?.into_inner();
    Ok(Created(required(created.subscription)?.into()))
}

async fn delete(client: Client) -> Result<NoContent, Problem> {
    let request = pb::DeletePushSubscriptionRequest { subscription_id: client.param("subscription_id") };
    service(&client).delete_push_subscription(client.request(request)).await?;
    Ok(NoContent)
}
