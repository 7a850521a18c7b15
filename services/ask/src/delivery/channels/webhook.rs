//! Events as webhooks, signed as Standard Webhooks describes.

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use liaison_asks_api::view::WebhookEvent;
use liaison_platform::Time;
use liaison_proto::ask::{self as pb, event::Data};
use reqwest::Method;

use super::Rendered;
use crate::{
    Asks,
    delivery::{
        Delivery, Webhook,
        client::{Body, Request},
        status::{Progress, State},
    },
    error::Result,
    message::Message,
    store,
};

impl Webhook {
    pub fn shown_secret(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(&self.secret))
    }
}

impl Asks {
    pub(in crate::delivery) async fn webhook_request(
        &self,
        delivery: &Delivery,
        message: Message,
    ) -> Result<Rendered> {
        let target = delivery.target_id()?;
        let webhook = match self.db.read(async |conn| store::webhooks::find(conn, target).await).await? {
            None => return Ok(Err(State::suppressed("removed"))),
            Some(webhook) if webhook.disabled_at.is_some() => return Ok(Err(State::suppressed("disabled"))),
            // It was queued before that took a scope.
            Some(webhook) if !webhook.may_hear_of(&message) => {
                return Ok(Err(State::suppressed("out_of_scope")));
            }
            Some(webhook) => webhook,
        };
        let change = pb::Change {
            r#type: delivery.event.to_string(),
            subject: delivery.message.to_string(),
            version: delivery.version,
            created_at: Some(delivery.created_at.into()),
        };
        let (id, data) = (delivery.id.to_string(), self.present_to(None, vec![message]).await?.pop());
        let event = pb::Event { id: id.clone(), change: Some(change), data: data.map(Data::Message) };
        let Ok(event) = WebhookEvent::new(event, &|url| url.resolve(&self.config.base_url)) else {
            return Ok(Err(State(Progress::Failed, Some("internal".into()))));
        };
        let (body, timestamp) = (store::json(&event), Time::now().unix_seconds().to_string());
        let signature = sign(&webhook.secret, &id, &timestamp, &body);
        let headers =
            vec![("webhook-id", id), ("webhook-timestamp", timestamp), ("webhook-signature", signature)];
        Ok(Ok(Request { method: Method::POST, url: webhook.url, headers, body: Some(Body::json(body)) }))
    }
}

fn sign(secret: &[u8], id: &str, timestamp: &str, body: &[u8]) -> String {
    let mut signer = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret));
    signer.update(format!("{id}.{timestamp}.").as_bytes());
    signer.update(body);
    format!("v1,{}", BASE64_STANDARD.encode(signer.sign()))
}
