//! The ids and the words of the Asks API.

liaison_platform::prefixed_ids! {
    AgentId = "agt_";
    GrantId = "grt_";
    MediaId = "med_";
    MessageId = "msg_";
    ProjectId = "prj_";
    RecipientId = "rcp_";
    SessionId = "ses_";
    WebhookId = "whk_";
}

liaison_platform::words! {
    #[schemars(rename = "AskMessageKind")]
    pub enum Kind {
        Notify = "notify",
        Ask = "ask",
        Steer = "steer",
    }

    /// A notice is `sent`. An ask is `pending`, and then `answered`, `expired` or `cancelled`. The rest are a steer's.
    #[schemars(rename = "MessageStatus")]
    pub enum Status {
        Sent = "sent",
        Pending = "pending",
        Answered = "answered",
        Expired = "expired",
        Cancelled = "cancelled",
        Queued = "queued",
        Leased = "leased",
        Received = "received",
        Applied = "applied",
        Rejected = "rejected",
        Uncertain = "uncertain",
    }

    /// What an answer means. Only `approve` allows the action as it was asked; `edit` allows it with other arguments.
    pub enum Decision {
        Approve = "approve",
        Reject = "reject",
        Edit = "edit",
        Respond = "respond",
        Ignore = "ignore",
    }

    #[derive(Default)]
    pub enum Priority {
        Low = "low",
        #[default]
        Normal = "normal",
        High = "high",
        Urgent = "urgent",
    }

    pub enum QuestionType {
        Confirm = "confirm",
        Choice = "choice",
        Text = "text",
        Form = "form",
        Multi = "multi",
    }

    pub enum OptionStyle {
        Default = "default",
        Primary = "primary",
        Destructive = "destructive",
    }

    pub enum GrantScope {
        Once = "once",
        Session = "session",
    }

    /// When the person who took a quiz is shown the right answer.
    #[derive(Default)]
    pub enum Reveal {
        Never = "never",
        #[default]
        AfterAnswer = "after_answer",
    }

    /// Only an avatar can be an `appearance.icon`, and all members of its org can fetch it.
    #[derive(Default)]
    pub enum MediaPurpose {
        #[default]
        Attachment = "attachment",
        Avatar = "avatar",
    }

    pub enum Control {
        Pause = "pause",
        Resume = "resume",
        Stop = "stop",
    }

    pub enum EventType {
        MessageCreated = "message.created",
        MessageAnswered = "message.answered",
        MessageExpired = "message.expired",
        MessageCancelled = "message.cancelled",
        /// A steer moved on, or a message lost a recipient.
        MessageUpdated = "message.updated",
        MessageErased = "message.erased",
        SessionCreated = "session.created",
        SessionUpdated = "session.updated",
        SessionEnded = "session.ended",
    }
}
