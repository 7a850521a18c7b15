//! The parts of AG-UI's events that Liaison reads.

use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

use super::langgraph;

/// One shape for every type, so that an event of an unknown type reads too.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub r#type: String,
    pub message_id: Option<String>,
    pub role: Option<String>,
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
    /// Of a custom event.
    pub name: Option<String>,
    #[serde(default)]
    pub value: Value,
    #[serde(default, deserialize_with = "or_default")]
    pub raw_event: RawEvent,
}

/// The event of the agent's own framework, which can have any shape.
#[derive(Default, Deserialize)]
pub struct RawEvent {
    pub id: Option<String>,
}

fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(json: D) -> Result<T, D::Error> {
    Ok(serde_json::from_str(Box::<RawValue>::deserialize(json)?.get()).unwrap_or_default())
}

/// The protocol allows any text. A time with no offset is in UTC, and what is no time never comes.
fn expiry<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Timestamp>, D::Error> {
    let text: String = or_default(json)?;
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse().ok()?).ok();
    Ok(text.parse().ok().or_else(in_utc))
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

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Interrupt {
    pub id: String,
    pub reason: String,
    pub message: Option<String>,
    pub tool_call_id: Option<String>,
    /// As it came, which keeps a form's fields in their order.
    pub response_schema: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "expiry")]
    pub expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing)]
    pub metadata: Value,
    /// Liaison's own mark, which is stored with a step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub langgraph: Option<langgraph::Kind>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_expiry_may_lack_its_offset_or_be_no_time_at_all() {
        let expiry = |written: Value| {
            let json = json!({"id": "i", "reason": "r", "expiresAt": written}).to_string();
            serde_json::from_str::<Interrupt>(&json).unwrap().expires_at.map(|time| time.as_second())
        };
        let written =
            [json!("1970-01-01T02:00:00+01:00"), json!("1970-01-01T01:00:00.5"), json!("soon"), json!(null)];
        assert_eq!(written.map(expiry), [Some(3600), Some(3600), None, None]);
    }
}
