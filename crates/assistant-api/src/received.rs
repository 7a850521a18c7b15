//! Frames as a client reads them, for following one turn. Any other frame does not parse.

use liaison_blocks::Block;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Received {
    #[serde(rename = "message/streamOpened")]
    Opened { message_id: String, seq: i64, message_type: String, input_id: Option<String> },
    #[serde(rename = "message/delta")]
    Delta { message_id: String, offset: usize, text: String },
    #[serde(rename = "message/block")]
    Block { message_id: String, block: Block },
    #[serde(rename = "message/removed")]
    Removed { message_id: String },
    #[serde(rename = "message/streamComplete")]
    Complete { message_id: String, stopped: bool, finish_reason: Option<String> },
    #[serde(rename = "message/rejected")]
    Rejected { input_id: String, user_message: String },
    #[serde(rename = "ask/updated")]
    AskUpdated { ask_id: String },
    #[serde(rename = "task/set")]
    TaskSet { task_id: String, name: String },
    #[serde(rename = "task/clear")]
    TaskClear { task_id: String },
}
