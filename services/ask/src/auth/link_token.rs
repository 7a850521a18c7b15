//! The signed part of an answer link.

use liaison_asks_api::{MessageId, RecipientId};
use liaison_platform::keys::HmacKey;
use liaison_types::{Id, Time};

const USAGE: &str = "answer";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Claims {
    pub ask: MessageId,
    pub recipient: RecipientId,
    /// The topic or the subscription that it was sent to. Links of 0.1.0 name none.
    pub device: Option<Id>,
    pub expires_at: Time,
}

pub fn issue(key: &HmacKey, Claims { ask, recipient, device, expires_at }: Claims) -> String {
    let device = device.map(|id| format!(".{id}")).unwrap_or_default();
    key.issue(USAGE, &format!("{ask}.{recipient}{device}"), expires_at)
}

/// The caller checks the time.
pub fn open(key: &HmacKey, token: &str) -> Option<Claims> {
    let (subject, expires_at) = key.open(USAGE, token)?;
    let mut parts = subject.splitn(3, '.');
    let (ask, recipient) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(Claims { ask, recipient, device: parts.next().map(str::parse).transpose().ok()?, expires_at })
}
