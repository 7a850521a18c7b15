//! The service's enums that are stored, and shown, as words.

use liaison_types::AsText;
use strum::{Display, EnumString, VariantNames};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ActorType {
    Agent,
    Human,
    System,
}

/// The surface through which an answer came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Via {
    App,
    Mcp,
    Web,
    Api,
    Grant,
    Expiry,
}

/// How the responder's identity was established.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Assurance {
    App,
    Link,
    Delegated,
    Biometric,
    System,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum SessionStatus {
    Running,
    Paused,
    Ended,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum MediaStatus {
    Uploading,
    Ready,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryChannel {
    /// The inbox.
    Web,
    Ntfy,
    WebPush,
    Webhook,
}

/// Furthest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryStatus {
    /// A webhook accepted it.
    Delivered,
    /// It is in the inbox, or a push server accepted it.
    Sent,
    Queued,
    Failed,
    Suppressed,
}

impl AsText for SessionStatus {}
impl AsText for DeliveryChannel {}
