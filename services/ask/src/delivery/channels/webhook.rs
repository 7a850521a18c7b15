//! Events as webhooks, signed as Standard Webhooks describes.

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use liaison_asks_api::WebhookId;
use liaison_types::Time;
use reqwest::Method;

use super::Rendered;
use crate::{
    context::Context,
    delivery::{
        Delivery,
        client::{Body, Request},
        status::DeliveryState,
    },
    error::Result,
    events::{Change, Event, Subject},
    messages::Message,
    store, view,
};

pub(super) async fn render(
    cx: &Context,
    delivery: &Delivery,
    id: WebhookId,
    message: Message,
) -> Result<Rendered> {
    let webhook = match cx.db.read(async |conn| store::webhooks::find(conn, id).await).await? {
        None => return Ok(Rendered::suppressed("removed")),
        Some(webhook) if webhook.disabled_at.is_some() => return Ok(Rendered::suppressed("disabled")),
        // Release 0.1.0 queued operations' asks for every webhook.
        Some(webhook) if !webhook.may_see(&message) => return Ok(Rendered::suppressed("out_of_scope")),
        Some(webhook) => webhook,
    };
    let Delivery { event, version, created_at: at, .. } = *delivery;
    let event = Event {
        id: delivery.id.to_string(),
        change: Change { event, subject: Subject::Message(message.id), version, at },
    };
    let Some(body) = view::webhook_body(cx, &event, message).await else {
        return Ok(Rendered::Skipped(DeliveryState::internal_failure()));
    };
    let timestamp = Time::now().unix_seconds().to_string();
    let signature = sign(&webhook.secret, &event.id, &timestamp, &body);
    let headers =
        vec![("webhook-id", event.id), ("webhook-timestamp", timestamp), ("webhook-signature", signature)];
    Ok(Rendered::Request(Request {
        method: Method::POST,
        url: webhook.url,
        headers,
        body: Some(Body::json(body)),
    }))
}

fn sign(secret: &[u8], id: &str, timestamp: &str, body: &[u8]) -> String {
    let mut signer = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret));
    signer.update(format!("{id}.{timestamp}.").as_bytes());
    signer.update(body);
    format!("v1,{}", BASE64_STANDARD.encode(signer.sign()))
}
