//! One file for each channel, which turns a delivery into an HTTP request.

pub mod encryption;
pub mod ntfy;
pub mod web_push;
mod webhook;

use super::{Delivery, Target, client::Request, status::DeliveryState};
use crate::{context::Context, error::Result, messages::Message};

pub(super) enum Rendered {
    Request(Request),
    Skipped(DeliveryState),
}

impl Rendered {
    fn suppressed(reason: &str) -> Self {
        Self::Skipped(DeliveryState::suppressed(reason))
    }
}

pub(super) async fn render(cx: &Context, delivery: &Delivery, message: Message) -> Result<Rendered> {
    match delivery.target {
        Target::Ntfy(recipient) => ntfy::render(cx, delivery, recipient, message).await,
        Target::WebPush(recipient, browser) => {
            web_push::render(cx, delivery, recipient, browser, message).await
        }
        Target::Webhook(webhook) => webhook::render(cx, delivery, webhook, message).await,
    }
}
