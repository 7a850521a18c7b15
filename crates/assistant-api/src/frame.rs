//! The JSON-RPC notifications of a conversation's stream.

use liaison_blocks::{Block, Capabilities, Capability, downgrade_json};
use liaison_proto::conversation::{Indicator, RejectionKind, event::Kind};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    JsonRpcVersion, Message, Timestamp, ToolCall,
    message::{Author, MessageKind},
    order::ProvisionalSupport,
};

/// The `data` of one server-sent event.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Notification<'a> {
    jsonrpc: JsonRpcVersion,
    #[serde(flatten)]
    frame: Frame<'a>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Frame<'a> {
    /// A member's message was stored. `redacted` is true if a safety rule took something out of it first.
    #[serde(rename = "message/created")]
    Created { conversation_id: &'a str, message_id: &'a str, message: Box<Message>, redacted: bool },
    /// The assistant began a message.
    #[serde(rename = "message/streamOpened")]
    Opened {
        conversation_id: &'a str,
        message_id: String,
        seq: i64,
        message_type: MessageKind,
        author: Author,
        created_at: Timestamp,
        input_id: Option<String>,
        version: i64,
    },
    /// A finished block. `blockSeq` counts from 0.
    #[serde(rename = "message/block")]
    Block {
        conversation_id: &'a str,
        message_id: &'a str,
        block_seq: i64,
        #[schemars(with = "Block")]
        block: Box<RawValue>,
    },
    /// A block that has no place yet. Show it after the message's other blocks until it is adopted.
    /// Sent only with `provisional_blocks`.
    #[serde(rename = "message/provisionalBlock")]
    ProvisionalBlock {
        conversation_id: &'a str,
        message_id: &'a str,
        provisional_key: String,
        #[schemars(with = "Block")]
        block: Box<RawValue>,
    },
    /// The provisional block with this key is now the block at `blockSeq`.
    #[serde(rename = "message/blockAdopted")]
    BlockAdopted { conversation_id: &'a str, message_id: &'a str, provisional_key: String, block_seq: i64 },
    /// Markdown of the block that is being written, which that block replaces. `offset` counts the code
    /// points before `text`. Sent only with `text_deltas:1`. Each stream gets an open block from offset 0, so
    /// after a reconnection take only what is past the text that you hold.
    #[serde(rename = "message/delta")]
    Delta { conversation_id: &'a str, message_id: &'a str, block_seq: i64, offset: i64, text: &'a str },
    /// The message has all its blocks. `stopped` is true if a member cut it short.
    #[serde(rename = "message/streamComplete")]
    Complete {
        conversation_id: &'a str,
        message_id: &'a str,
        finalised_at: Timestamp,
        stopped: bool,
        /// Set if the reply was cut off: `length`, `content_filter`, or another word. Its last block is then a notice.
        #[serde(skip_serializing_if = "Option::is_none")]
        finish_reason: Option<&'a str>,
    },
    /// A half-written message was given up, or a message was replaced. Take it off the screen.
    #[serde(rename = "message/removed")]
    Removed { conversation_id: &'a str, message_id: &'a str },
    /// A safety rule refused a member's message, which was not stored. A prepared reply may follow.
    #[serde(rename = "message/rejected")]
    Rejected {
        conversation_id: &'a str,
        input_id: &'a str,
        category: Category,
        kind: Rejection,
        retryable: bool,
        user_message: &'a str,
    },
    /// The ask of an `ask` block has settled. Sent only with `ask:1`.
    #[serde(rename = "ask/updated")]
    AskUpdated {
        conversation_id: &'a str,
        ask_id: &'a str,
        status: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        decision: Option<&'a str>,
    },
    /// A tool call began, or changed. Sent only with `tool_calls:1`.
    #[serde(rename = "tool/updated")]
    ToolUpdated { conversation_id: &'a str, tool_call: Box<ToolCall> },
    /// A task began. Without `task_progress:1` it is sent again for each step, with the step as its `name`.
    #[serde(rename = "task/set")]
    TaskSet { conversation_id: &'a str, task_id: &'a str, name: &'a str },
    /// A task took a step. Sent only with `task_progress:1`.
    #[serde(rename = "task/progress")]
    TaskProgress {
        conversation_id: &'a str,
        task_id: &'a str,
        title: &'a str,
        status: &'a str,
        at: Timestamp,
    },
    /// A task is over.
    #[serde(rename = "task/clear")]
    TaskClear { conversation_id: &'a str, task_id: &'a str },
    /// The assistant has a turn, and has written nothing yet.
    #[serde(rename = "agent/thinking")]
    Thinking { conversation_id: &'a str, status: IndicatorStatus },
    /// The assistant is writing.
    #[serde(rename = "agent/typing")]
    Typing { conversation_id: &'a str, status: IndicatorStatus },
    /// The head of a presented artifact, whole. Apply it if `versionOrdinal` is above the one that you
    /// hold. Sent only with `artifact_updates:1`.
    #[serde(rename = "artifact/updated")]
    ArtifactUpdated {
        conversation_id: &'a str,
        artifact_id: &'a str,
        version_id: &'a str,
        version_ordinal: i64,
        parent_version_id: Option<&'a str>,
        author: &'a str,
        name_hint: Option<&'a str>,
        artifact_type: &'a str,
        provenance: &'a str,
        #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
        payload: &'a RawValue,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IndicatorStatus {
    Start,
    Stop,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Category {
    Safety,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Rejection {
    ContentPolicy,
    PiiRedacted,
}

impl<'a> Frame<'a> {
    /// What a client sees of an event, if anything. Fails only if a stored block is damaged.
    pub fn of(
        event: &'a Kind,
        conversation_id: &'a str,
        capabilities: Capabilities,
    ) -> serde_json::Result<Option<Self>> {
        let provisional = ProvisionalSupport::of(capabilities);
        let key = |message_id, shown_seq| format!("{message_id}-{shown_seq}");
        Ok(Some(match event {
            Kind::MessageCreated(message) => Self::Created {
                conversation_id,
                message_id: &message.id,
                message: Box::new(Message::new(message, capabilities)?),
                redacted: message.redacted,
            },
            Kind::MessageOpened(message) => {
                let Message { id, seq, kind, author, created_at, input_id, version, .. } =
                    Message::new(message, capabilities)?;
                Self::Opened {
                    conversation_id,
                    message_id: id,
                    seq,
                    message_type: kind,
                    author,
                    created_at,
                    input_id,
                    version,
                }
            }
            Kind::BlockAdded(added) => Self::Block {
                conversation_id,
                message_id: &added.message_id,
                block_seq: provisional.seq(added.block_seq, added.shown_seq),
                block: downgrade_json(added.block.as_bytes(), capabilities)?,
            },
            Kind::ProvisionalBlockAdded(added) => {
                let (message_id, block) =
                    (&added.message_id, downgrade_json(added.block.as_bytes(), capabilities)?);
                if provisional == ProvisionalSupport::Unknown {
                    Self::Block { conversation_id, message_id, block_seq: added.shown_seq, block }
                } else {
                    let provisional_key = key(message_id, added.shown_seq);
                    Self::ProvisionalBlock { conversation_id, message_id, provisional_key, block }
                }
            }
            Kind::BlockPinned(pinned) if provisional == ProvisionalSupport::Pinned => Self::BlockAdopted {
                conversation_id,
                message_id: &pinned.message_id,
                provisional_key: key(&pinned.message_id, pinned.shown_seq),
                block_seq: pinned.shown_seq,
            },
            Kind::BlockAdopted(adopted) if provisional == ProvisionalSupport::Placed => Self::BlockAdopted {
                conversation_id,
                message_id: &adopted.message_id,
                provisional_key: key(&adopted.message_id, adopted.shown_seq),
                block_seq: adopted.block_seq,
            },
            Kind::TextDelta(delta) if capabilities.has(Capability::TextDeltas) => Self::Delta {
                conversation_id,
                message_id: &delta.message_id,
                block_seq: provisional.seq(delta.block_seq, delta.shown_seq),
                offset: delta.offset,
                text: &delta.text,
            },
            Kind::MessageCompleted(end) => Self::Complete {
                conversation_id,
                message_id: &end.message_id,
                finalised_at: end.complete_time.into(),
                stopped: end.stopped,
                finish_reason: end.finish_reason.as_deref(),
            },
            Kind::MessageRemoved(removed) => {
                Self::Removed { conversation_id, message_id: &removed.message_id }
            }
            Kind::MessageRejected(rejected) => Self::Rejected {
                conversation_id,
                input_id: &rejected.input_id,
                category: Category::Safety,
                kind: match rejected.kind() {
                    RejectionKind::PersonalData => Rejection::PiiRedacted,
                    RejectionKind::ContentPolicy | RejectionKind::Unspecified => Rejection::ContentPolicy,
                },
                retryable: false,
                user_message: &rejected.user_message,
            },
            Kind::AskUpdated(ask) if capabilities.has(Capability::Ask) => Self::AskUpdated {
                conversation_id,
                ask_id: &ask.ask_id,
                status: &ask.status,
                decision: ask.decision.as_deref(),
            },
            Kind::ToolCallUpdated(call) if capabilities.has(Capability::ToolCalls) => {
                Self::ToolUpdated { conversation_id, tool_call: Box::new(call.clone().into()) }
            }
            Kind::TaskStarted(task) => {
                Self::TaskSet { conversation_id, task_id: &task.task_id, name: &task.title }
            }
            Kind::TaskProgressed(step) if capabilities.has(Capability::TaskProgress) => Self::TaskProgress {
                conversation_id,
                task_id: &step.task_id,
                title: &step.title,
                status: &step.status,
                at: step.time.into(),
            },
            Kind::TaskProgressed(step) => {
                Self::TaskSet { conversation_id, task_id: &step.task_id, name: &step.status }
            }
            Kind::TaskEnded(task) => Self::TaskClear { conversation_id, task_id: &task.task_id },
            Kind::IndicatorChanged(change) => {
                let status = if change.on { IndicatorStatus::Start } else { IndicatorStatus::Stop };
                match change.indicator() {
                    Indicator::Thinking => Self::Thinking { conversation_id, status },
                    Indicator::Typing => Self::Typing { conversation_id, status },
                    Indicator::Unspecified => return Ok(None),
                }
            }
            Kind::ArtifactUpdated(head) if capabilities.has(Capability::ArtifactUpdates) => {
                Self::ArtifactUpdated {
                    conversation_id,
                    artifact_id: &head.artifact_id,
                    version_id: &head.version_id,
                    version_ordinal: head.version_ordinal,
                    parent_version_id: head.parent_version_id.as_deref(),
                    author: &head.author,
                    name_hint: head.name_hint.as_deref(),
                    artifact_type: &head.artifact_type,
                    provenance: &head.provenance,
                    payload: serde_json::from_str(&head.payload)?,
                }
            }
            Kind::ArtifactUpdated(_)
            | Kind::BlockPinned(_)
            | Kind::BlockAdopted(_)
            | Kind::TextDelta(_)
            | Kind::AskUpdated(_)
            | Kind::ToolCallUpdated(_)
            | Kind::AccessRevoked(_)
            | Kind::ConversationDeleted(_)
            | Kind::SessionEnded(_) => {
                return Ok(None);
            }
        }))
    }

    pub fn to_line(self) -> serde_json::Result<String> {
        crate::one_line(&Notification { jsonrpc: JsonRpcVersion::Two, frame: self })
    }
}
