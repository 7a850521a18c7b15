//! The AI SDK's messages, and the chunks of its stream.

use std::fmt;

use liaison_blocks::Block;
use liaison_proto::conversation::{Approval, Operation, OperationStatus, TurnProgress};
use liaison_types::Id;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One event of a UI message stream.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it exists to put the events into the OpenAPI document")]
pub struct UiEvent {
    /// The JSON of a `UIMessageChunk` of the AI SDK. The last is `[DONE]`.
    data: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Chunk {
    Start {
        message_id: String,
    },
    StartStep,
    FinishStep,
    /// Discards what the step has shown.
    ResetStep,
    TextStart {
        id: &'static str,
    },
    TextDelta {
        id: &'static str,
        delta: String,
    },
    TextEnd {
        id: &'static str,
    },
    ReasoningStart {
        id: &'static str,
    },
    ReasoningDelta {
        id: &'static str,
        delta: String,
    },
    ReasoningEnd {
        id: &'static str,
    },
    SourceUrl {
        source_id: String,
        url: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<String>,
    },
    ToolInputAvailable {
        tool_call_id: String,
        tool_name: String,
        input: Value,
        provider_executed: bool,
    },
    ToolApprovalRequest {
        tool_call_id: String,
        approval_id: String,
    },
    ToolApprovalResponse {
        approval_id: String,
        approved: bool,
    },
    ToolOutputAvailable {
        tool_call_id: String,
        output: Value,
    },
    ToolOutputError {
        tool_call_id: String,
        error_text: String,
    },
    ToolOutputDenied {
        tool_call_id: String,
    },
    DataTask {
        data: Task,
        transient: bool,
    },
    Error {
        error_text: String,
    },
    Finish {
        finish_reason: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        message_metadata: Option<Metadata>,
    },
}

impl Chunk {
    /// Each citation that has a URL is a source. As a part of a stored message it has the same JSON.
    pub fn source(block: &Block) -> Option<Self> {
        let Block::Citation(citation) = block else { return None };
        Some(Self::SourceUrl {
            source_id: citation.label.clone(),
            url: citation.url.clone()?,
            title: citation.title.clone(),
        })
    }
}

/// What a reply that was cut off has as its `metadata`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
pub struct Metadata {
    /// Why the reply was cut off: `length`, `content_filter`, or another word.
    pub finish_reason: String,
}

#[derive(Serialize)]
pub struct Task {
    pub id: String,
    /// What it is doing. `None` once it is over.
    pub status: Option<String>,
}

/// The id of the assistant message that stands for a turn.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct ReplyId {
    pub input_id: String,
    /// Set if the message holds only the replies after this seq, because the earlier ones are on another page.
    pub after_seq: Option<u32>,
}

impl ReplyId {
    pub const PATTERN: &str = "^[0-9a-f]{32}-reply$";
}

impl fmt::Display for ReplyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-reply", self.input_id)?;
        self.after_seq.map_or(Ok(()), |seq| write!(f, "-{seq}"))
    }
}

impl TryFrom<String> for ReplyId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let read = || {
            let (input, rest) = text.split_once("-reply")?;
            let after_seq = if rest.is_empty() { None } else { Some(rest.strip_prefix('-')?.parse().ok()?) };
            Some(Self { input_id: input.parse::<Id>().ok()?.to_string(), after_seq })
        };
        read().ok_or("must be the id of one of the assistant's messages")
    }
}

/// A tool call that the member is asked to approve. The ask's id is the call's and the approval's.
pub struct ToolCall<'a> {
    pub id: &'a str,
    pub name: &'a str,
    approval: &'a Approval,
    operation: &'a Operation,
}

#[derive(Clone, PartialEq)]
pub enum ToolState {
    AwaitingApproval,
    /// Also while it waits for somebody else's approval.
    Running,
    Succeeded(Value),
    Failed(String),
    Denied,
}

impl<'a> ToolCall<'a> {
    pub fn all(turn: &'a TurnProgress) -> impl Iterator<Item = Self> {
        turn.approvals.iter().filter_map(|approval| {
            let operation = approval.operation.as_ref()?;
            Some(Self { id: &approval.ask_id, name: &operation.capability, approval, operation })
        })
    }

    /// Any other block, and an ask of any other kind, is shown as text.
    pub fn of(block: &Block, turn: &'a TurnProgress) -> Option<Self> {
        let Block::Ask(ask) = block else { return None };
        Self::all(turn).find(|call| call.id == ask.ask_id)
    }

    /// Arguments that do not parse are shown as their text.
    pub fn input(&self) -> Value {
        let arguments = &self.operation.arguments;
        serde_json::from_str(arguments).unwrap_or_else(|_| arguments.as_str().into())
    }

    pub fn state(&self) -> ToolState {
        let result = self.operation.result.as_ref();
        let text = || result.map_or("", |result| &result.text).to_owned();
        match self.operation.status() {
            _ if self.approval.pending => ToolState::AwaitingApproval,
            OperationStatus::Succeeded => {
                let data = result.and_then(|result| serde_json::from_str(&result.data).ok());
                ToolState::Succeeded(data.unwrap_or_else(|| text().into()))
            }
            OperationStatus::Withdrawn => ToolState::Denied,
            OperationStatus::Failed | OperationStatus::Cancelled | OperationStatus::Reconciling => {
                ToolState::Failed(text())
            }
            _ => ToolState::Running,
        }
    }
}
