//! Notifications through a browser's push service (RFC 8030), to which the server proves itself by VAPID (RFC 8292).

use std::time::Duration;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use liaison_asks_api::{MessageId, Priority, RecipientId};
use liaison_platform::{
    db::{self, Db},
    keys::{Es256, Purpose},
};
use liaison_types::{Id, Time};
use reqwest::Method;
use serde_json::json;
use url::Url;

use super::{Rendered, encryption::MAX_PLAINTEXT_BYTES};
use crate::{
    context::Context,
    delivery::{
        Delivery, SubscriptionId,
        client::{Body, Request},
        notification::{self, Notification},
        status::DeliveryState,
    },
    error::Result,
    messages::{Message, projection},
    store,
};

/// Half of the most that RFC 8292 allows, which leaves room for clocks that differ.
const TOKEN_LIFETIME: Duration = Duration::from_hours(12);
/// How long a push service keeps a message for a browser that is off. Few take more.
const LONGEST_TTL: Duration = Duration::from_hours(28 * 24);

pub struct Vapid {
    key: Es256,
    /// How a push service can reach the operator.
    contact: String,
}

impl Vapid {
    pub async fn load(db: &Db, public_url: Option<&Url>) -> db::Result<Self> {
        let site =
            public_url.filter(|url| url.scheme() == "https").map(|url| url.origin().ascii_serialization());
        Ok(Self {
            key: Es256::load(db, Purpose("vapid")).await?,
            contact: site.unwrap_or_else(|| "mailto:liaison@localhost".into()),
        })
    }

    /// A subscription's `applicationServerKey`.
    pub fn public_key(&self) -> &[u8] {
        &self.key.point
    }

    fn authorization(&self, endpoint: &Url) -> db::Result<String> {
        let (audience, expiry) = (endpoint.origin().ascii_serialization(), Time::now() + TOKEN_LIFETIME);
        let token = self
            .key
            .sign("JWT", &json!({"aud": audience, "exp": expiry.unix_seconds(), "sub": self.contact}))?;
        Ok(format!("vapid t={token}, k={}", BASE64_URL_SAFE_NO_PAD.encode(self.public_key())))
    }
}

pub(super) async fn render(
    cx: &Context,
    delivery: &Delivery,
    owner: RecipientId,
    id: SubscriptionId,
    message: Message,
) -> Result<Rendered> {
    let found = cx.db.read(async |conn| -> Result<_> {
        let recipient = store::recipients::find(conn, &message.origin.tenant, owner).await?;
        Ok(recipient.zip(store::subscriptions::find(conn, owner, id).await?))
    });
    let Some((recipient, subscription)) = found.await?.filter(|_| message.to.contains(&owner)) else {
        return Ok(Rendered::suppressed("removed"));
    };
    let ttl = message.expires_at.map_or(LONGEST_TTL, |end| end.remaining().min(LONGEST_TTL));
    let message = projection::project(message, Some(&recipient));
    let notification = match notification::content(&message) {
        Ok(draft) => Notification::new(cx, &message, draft, owner, id.0),
        Err(state) => return Ok(Rendered::Skipped(state)),
    };
    let Ok(bytes) = subscription.keys.encrypt(&payload(message.id, delivery.slot, &notification)) else {
        return Ok(Rendered::Skipped(DeliveryState::internal_failure()));
    };
    let urgency = match notification.priority {
        Priority::Low => "low",
        Priority::Normal => "normal",
        Priority::High | Priority::Urgent => "high",
    };
    let headers = vec![
        ("authorization", cx.vapid.authorization(&subscription.endpoint)?),
        ("content-encoding", "aes128gcm".into()),
        ("ttl", ttl.as_secs().to_string()),
        ("urgency", urgency.into()),
        ("topic", delivery.slot.to_string()),
    ];
    let body = Some(Body { media_type: "application/octet-stream", bytes });
    Ok(Rendered::Request(Request { method: Method::POST, url: subscription.endpoint, headers, body }))
}

/// JSON can take six bytes for one character, so the text is cut until the whole fits.
fn payload(id: MessageId, tag: Id, notification: &Notification) -> Vec<u8> {
    let Notification { text, priority, silent, link, reply } = notification;
    let mut body = text.below_title();
    loop {
        let json = store::json(&json!({
            "id": id.to_string(),
            "title": text.title,
            "body": body,
            "url": link,
            "tag": tag.to_string(),
            "silent": *silent || *priority == Priority::Low,
            "require_interaction": reply.is_some(),
        }));
        if json.len() <= MAX_PLAINTEXT_BYTES || body == "…" {
            return json;
        }
        body.replace_range(body.floor_char_boundary(body.len() * 3 / 4).., "…");
    }
}
