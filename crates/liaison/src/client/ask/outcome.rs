//! What a settled ask means to a script. Only a proper answer to the question that was asked is a yes.

use liaison_asks_api::{Decision, QuestionType};
use serde_json::Value;

use super::api::RequestError;
use crate::client::{one_line, printable, printable_json};

pub const YES: u8 = 0;
const NO: u8 = 10;
pub const EDITED: u8 = 11;
const EXPIRED: u8 = 20;
pub const CANCELLED: u8 = 21;

pub struct AskResult {
    pub code: u8,
    /// For standard output.
    pub answer: Option<String>,
    /// For standard error.
    pub summary: String,
}

impl AskResult {
    pub fn of(message: &Value, asked: QuestionType) -> Result<Self, RequestError> {
        let unanswered = |code, summary| Ok(Self { code, answer: None, summary });
        match (message["status"].as_str().unwrap_or_default(), message["cancel_reason"].as_str()) {
            ("answered", _) => Ok(Self::answered(&message["resolution"], asked)),
            ("expired", _) => unanswered(EXPIRED, "Expired with no answer.".into()),
            ("cancelled", None) => unanswered(CANCELLED, "Cancelled.".into()),
            ("cancelled", Some(reason)) => unanswered(CANCELLED, format!("Cancelled: {}", one_line(reason))),
            _ => Err(RequestError::unexpected("has a status that no ask has")),
        }
    }

    fn answered(resolution: &Value, asked: QuestionType) -> Self {
        let text = |field: &str| resolution[field].as_str().map(printable);
        let proper = match asked {
            QuestionType::Confirm | QuestionType::Form => None,
            QuestionType::Choice => text("option"),
            QuestionType::Text => text("text"),
            QuestionType::Multi => resolution["options"]
                .as_array()
                .map(|ids| ids.iter().filter_map(Value::as_str).map(one_line).collect::<Vec<_>>().join("\n")),
        };
        let edited = Some(&resolution["edited_args"]).filter(|args| args.is_object());
        let (code, verb, answer) = match resolution["decision"].as_str().and_then(|word| word.parse().ok()) {
            Some(Decision::Approve) if asked == QuestionType::Confirm => (YES, "Approved", text("option")),
            Some(Decision::Respond) if proper.is_some() => (YES, "Answered", proper),
            Some(Decision::Edit) if edited.is_some() => (
                EDITED,
                "Approved with other arguments",
                edited.map(|args| printable_json(&args.to_string())),
            ),
            Some(Decision::Respond) if resolution["text"].is_string() => {
                (NO, "Not approved, but replied to", text("text"))
            }
            Some(Decision::Respond | Decision::Edit) => (NO, "The answer was erased. It was given", None),
            Some(Decision::Reject) => (NO, "Rejected", text("option")),
            Some(Decision::Ignore) => (NO, "Ignored", None),
            Some(Decision::Approve) | None => (NO, "Not approved: an unknown decision was made", None),
        };
        let recipient = &resolution["responded_by"];
        let name = one_line(recipient["name"].as_str().or(recipient["id"].as_str()).unwrap_or("someone"));
        let summary = match resolution["comment"].as_str() {
            Some(comment) => format!("{verb} by {name}: {}", one_line(comment)),
            None => format!("{verb} by {name}."),
        };
        Self { code, answer, summary }
    }
}
