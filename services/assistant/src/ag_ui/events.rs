//! The parts of AG-UI's events that Liaison reads.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

/// One shape for every type, so that an event of an unknown type reads too.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub r#type: String,
    pub message_id: Option<String>,
    pub tool_call_id: Option<String>,
    pub tool_call_name: Option<String>,
    pub parent_message_id: Option<String>,
    pub subagent_run_id: Option<String>,
    /// Text, or a JSON Patch.
    #[serde(default)]
    pub delta: Value,
    #[serde(default)]
    pub content: Value,
    #[serde(default)]
    pub snapshot: Value,
    pub messages: Option<Vec<Value>>,
    pub entity_id: Option<String>,
    pub encrypted_value: Option<String>,
    pub outcome: Option<RunOutcome>,
    pub usage: Option<Vec<TokenUsage>>,
    pub code: Option<String>,
}

impl Event {
    /// The final event of a run that Liaison disconnected from.
    pub fn cancelled() -> Self {
        let outcome = RunOutcome { r#type: Some("cancelled".into()), interrupts: Vec::new() };
        Self { r#type: "RUN_FINISHED".into(), outcome: Some(outcome), ..Self::default() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.r#type.as_deref() == Some("cancelled"))
    }
}

#[derive(Deserialize)]
pub struct RunOutcome {
    pub r#type: Option<String>,
    #[serde(default)]
    pub interrupts: Vec<Interrupt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Interrupt {
    pub id: String,
    pub reason: String,
    pub message: Option<String>,
    pub tool_call_id: Option<String>,
    /// As it came, which keeps a form's fields in their order.
    pub response_schema: Option<Box<RawValue>>,
    pub expires_at: Option<Timestamp>,
}
