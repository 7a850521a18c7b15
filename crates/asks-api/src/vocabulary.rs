//! The ids and enums of the Asks API.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

liaison_types::prefixed_ids! {
    AgentId = "agt_";
    GrantId = "grt_";
    MediaId = "med_";
    MessageId = "msg_";
    ProjectId = "prj_";
    RecipientId = "rcp_";
    SessionId = "ses_";
    WebhookId = "whk_";
}

/// Declares enums that JSON, SQL and receipts all spell in snake case.
macro_rules! string_enums {
    ($($(#[$attribute:meta])* pub enum $name:ident $variants:tt)*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[derive(Display, EnumString, IntoStaticStr, VariantArray, VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$attribute])*
        pub enum $name $variants

        impl liaison_types::AsText for $name {}
    )*};
}

string_enums! {
    #[schemars(rename = "AskMessageKind")]
    pub enum Kind {
        Notify,
        Ask,
        Steer,
    }

    /// A notice is `sent`. An ask is `pending`, and then `answered`, `expired` or `cancelled`. The rest are a steer's.
    #[schemars(rename = "MessageStatus")]
    pub enum Status {
        Sent,
        Pending,
        Answered,
        Expired,
        Cancelled,
        Queued,
        Leased,
        Received,
        Applied,
        Rejected,
        Uncertain,
    }

    /// What an answer means. Only `approve` allows the action as it was asked; `edit` allows it with other arguments.
    pub enum Decision {
        Approve,
        Reject,
        Edit,
        Respond,
        Ignore,
    }

    #[derive(Default)]
    pub enum Priority {
        Low,
        #[default]
        Normal,
        High,
        Urgent,
    }

    pub enum QuestionType {
        Confirm,
        Choice,
        Text,
        Form,
        Multi,
    }

    pub enum OptionStyle {
        Default,
        Primary,
        Destructive,
    }

    pub enum GrantScope {
        Once,
        Session,
    }

    /// When the person who took a quiz is shown the right answer.
    #[derive(Default)]
    pub enum Reveal {
        Never,
        #[default]
        AfterAnswer,
    }

    /// Only an avatar can be an `appearance.icon`, and all members of its org can fetch it.
    #[derive(Default)]
    pub enum MediaPurpose {
        #[default]
        Attachment,
        Avatar,
    }

    pub enum Control {
        Pause,
        Resume,
        Stop,
    }

    pub enum EventType {
        #[serde(rename = "message.created")]
        #[strum(serialize = "message.created")]
        MessageCreated,
        #[serde(rename = "message.answered")]
        #[strum(serialize = "message.answered")]
        MessageAnswered,
        #[serde(rename = "message.expired")]
        #[strum(serialize = "message.expired")]
        MessageExpired,
        #[serde(rename = "message.cancelled")]
        #[strum(serialize = "message.cancelled")]
        MessageCancelled,
        /// A steer moved on, or a message lost a recipient.
        #[serde(rename = "message.updated")]
        #[strum(serialize = "message.updated")]
        MessageUpdated,
        #[serde(rename = "message.erased")]
        #[strum(serialize = "message.erased")]
        MessageErased,
        #[serde(rename = "session.created")]
        #[strum(serialize = "session.created")]
        SessionCreated,
        #[serde(rename = "session.updated")]
        #[strum(serialize = "session.updated")]
        SessionUpdated,
        #[serde(rename = "session.ended")]
        #[strum(serialize = "session.ended")]
        SessionEnded,
    }

    pub enum ActorType {
        Agent,
        Human,
        System,
    }

    /// How an answer arrived.
    pub enum Via {
        App,
        Web,
        Api,
        Mcp,
        Grant,
        Expiry,
    }

    /// How it is known who answered.
    pub enum Assurance {
        App,
        Link,
        Biometric,
        Delegated,
        System,
    }

    pub enum SessionStatus {
        Running,
        Paused,
        Ended,
    }

    pub enum MediaStatus {
        Uploading,
        Ready,
    }

    pub enum DeliveryChannel {
        /// The inbox.
        Web,
        Ntfy,
        WebPush,
        Webhook,
    }

    /// Ordered with the furthest first.
    pub enum DeliveryStatus {
        /// A webhook took it.
        Delivered,
        /// It is in the inbox, or a push server took it.
        Sent,
        Queued,
        Failed,
        Suppressed,
    }
}
