//! A tool call, as a conversation's members see it.

use liaison_proto::conversation as pb;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Timestamp;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// The operation's id.
    id: String,
    /// The member's message whose turn made the call.
    input_id: String,
    /// That of the conversation's newest message when the call was made.
    seq: i64,
    /// Rises with each change. Keep the highest that you have seen.
    revision: i64,
    /// The tool's name.
    tool: String,
    /// That name, for people.
    title: String,
    status: ToolCallStatus,
    /// JSON text. Past 4 KiB it is cut and ends in `…`. Null once it is erased.
    arguments: Option<String>,
    /// The first 2 KiB of the error, the reason or the result. The result of a call that needed no consent is null.
    detail: Option<String>,
    /// The last ask that was opened for it. Only its recipients can read that.
    ask_id: Option<String>,
    /// Those of whom one has to answer now.
    waiting_for: Vec<AwaitedMember>,
    /// Whether its turn was replaced by an edit or a regeneration.
    replaced: bool,
    created_at: Timestamp,
}

/// `waiting` is for a person. `denied` and `withdrawn` calls did not run. Of an `unknown` one nobody knows the outcome.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ToolCallStatus {
    Waiting,
    Running,
    Succeeded,
    Failed,
    Denied,
    Withdrawn,
    Unknown,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AwaitedMember {
    member_id: String,
    /// Null if Liaison has not seen it.
    display_name: Option<String>,
}

impl From<pb::ToolCall> for ToolCall {
    fn from(call: pb::ToolCall) -> Self {
        let awaited = |it: pb::Person| AwaitedMember { member_id: it.member, display_name: it.display_name };
        Self {
            status: match call.status() {
                pb::ToolCallStatus::Waiting => ToolCallStatus::Waiting,
                pb::ToolCallStatus::Running => ToolCallStatus::Running,
                pb::ToolCallStatus::Succeeded => ToolCallStatus::Succeeded,
                pb::ToolCallStatus::Failed => ToolCallStatus::Failed,
                pb::ToolCallStatus::Denied => ToolCallStatus::Denied,
                pb::ToolCallStatus::Withdrawn => ToolCallStatus::Withdrawn,
                pb::ToolCallStatus::Unknown | pb::ToolCallStatus::Unspecified => ToolCallStatus::Unknown,
            },
            id: call.id,
            input_id: call.input_id,
            seq: call.seq,
            revision: call.revision,
            tool: call.tool,
            title: call.title,
            arguments: call.arguments,
            detail: call.detail,
            ask_id: call.ask_id,
            waiting_for: call.waiting_for.into_iter().map(awaited).collect(),
            replaced: call.replaced,
            created_at: call.create_time.into(),
        }
    }
}
