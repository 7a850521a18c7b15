//! A message, as history and frames show it.

use liaison_blocks::{Block, Capabilities, downgrade_json};
use liaison_proto::conversation as pb;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{Feedback, Timestamp, order::ProvisionalSupport};

/// Something that a member or the assistant said.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub(crate) id: String,
    conversation_id: String,
    pub(crate) kind: MessageKind,
    state: MessageState,
    pub(crate) author: Author,
    /// Only of types that the client declared.
    #[schemars(with = "Vec<Block>")]
    blocks: Vec<Box<RawValue>>,
    pub(crate) created_at: Timestamp,
    /// Null while the message is pending.
    finalised_at: Option<Timestamp>,
    /// The message's place in the conversation, from 1. Removals and replacements leave holes.
    pub(crate) seq: i64,
    /// The member's message that this one answers.
    pub(crate) input_id: Option<String>,
    /// Whether a member cut the message short.
    stopped: bool,
    /// Set if the reply was cut off: `length`, `content_filter`, or another word. Its last block is then a notice.
    #[serde(skip_serializing_if = "Option::is_none")]
    finish_reason: Option<String>,
    /// The version of its exchange, from 1. Each edit or regeneration counts one up.
    pub(crate) version: i64,
    /// Set once an edit or a regeneration has replaced the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced_at: Option<Timestamp>,
    /// The caller's own.
    feedback: Option<Feedback>,
}

/// `user` is a member's message, `response` the assistant's answer, and `update` a notice about a turn.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    User,
    Response,
    Update,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MessageState {
    Pending,
    Complete,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "authorType", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Author {
    Member {
        member_id: String,
        display_name: Option<String>,
    },
    Assistant {
        /// The assistant's kind.
        assistant_id: String,
        /// What produced the text, such as a model's name.
        assistant_version: String,
        /// Changes whenever the assistant's instructions do.
        parameters_version: String,
        /// The conversation's id.
        context_id: String,
    },
}

impl Message {
    /// Fails only if a stored block is damaged.
    pub fn new(message: &pb::Message, capabilities: Capabilities) -> serde_json::Result<Self> {
        let author =
            match message.author.clone().unwrap_or(pb::message::Author::Assistant(Default::default())) {
                pb::message::Author::Member(by) => {
                    Author::Member { member_id: by.member, display_name: by.display_name }
                }
                pb::message::Author::Assistant(by) => Author::Assistant {
                    assistant_id: by.kind,
                    assistant_version: by.version,
                    parameters_version: by.parameters_version,
                    context_id: message.conversation_id.clone(),
                },
            };
        Ok(Self {
            id: message.id.clone(),
            conversation_id: message.conversation_id.clone(),
            kind: match message.kind() {
                pb::MessageKind::User => MessageKind::User,
                pb::MessageKind::Response => MessageKind::Response,
                pb::MessageKind::Update | pb::MessageKind::Unspecified => MessageKind::Update,
            },
            state: match message.state() {
                pb::MessageState::Pending => MessageState::Pending,
                pb::MessageState::Complete | pb::MessageState::Unspecified => MessageState::Complete,
            },
            author,
            blocks: ProvisionalSupport::of(capabilities)
                .arrange(message)
                .into_iter()
                .map(|json| downgrade_json(json.as_bytes(), capabilities))
                .collect::<Result<_, _>>()?,
            created_at: message.create_time.into(),
            finalised_at: message.complete_time.map(Into::into),
            seq: message.seq,
            input_id: message.input_id.clone(),
            stopped: message.stopped,
            finish_reason: message.finish_reason.clone(),
            version: message.version.max(1),
            replaced_at: message.replace_time.map(Into::into),
            feedback: message.feedback.clone().and_then(Feedback::new),
        })
    }
}
