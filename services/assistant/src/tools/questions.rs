//! The tool with which a model asks the member something, and waits for the answer.

use liaison_proto::conversation::{Capability, ReplyDecision};
use serde::Deserialize;
use serde_json::json;

use super::built_in::{self, ToolResult};
use crate::dispatch::{CallOutcome, DispatchedCall};

pub const NAME: &str = "ask_member";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    AskMember {
        question: String,
        details: Option<String>,
        #[serde(default)]
        options: Vec<String>,
    },
}

pub fn capability() -> Capability {
    let properties = json!({
        "question": {"type": "string", "minLength": 1, "maxLength": 120, "description": "One short question"},
        "details": {"type": "string", "maxLength": 4000, "description": "What the member needs to know to answer"},
        "options": {
            "type": "array", "minItems": 2, "maxItems": 12, "items": {"type": "string", "maxLength": 40},
            "description": "Answers to pick from. Leave it out for a typed answer",
        },
    });
    let description = "Ask the member a question that you need answered to go on, and wait for the answer. \
                       It cannot approve anything: tools that need approval ask for it themselves.";
    Capability { internal: true, ..built_in::capability(NAME, description, properties, &["question"]) }
}

impl Action {
    pub(super) async fn run(self, dispatched: &DispatchedCall) -> ToolResult {
        let Self::AskMember { question, details, options } = self;
        let Some(reply) = &dispatched.operation.reply else {
            let choices: Vec<_> = options
                .iter()
                .zip(0..)
                .map(|(label, n): (_, u8)| json!({"id": n.to_string(), "label": label}))
                .collect();
            let ask = match choices.as_slice() {
                [] => json!({"type": "text"}),
                choices => json!({"type": "choice", "options": choices, "allow_other": true}),
            };
            let new_ask = json!({"title": question, "body": details, "ask": ask}).to_string();
            return Ok(CallOutcome::Suspended(
                dispatched.ask("question", &new_ask, Some(Default::default())).await?.into(),
            ));
        };
        let answer = reply.answer.as_ref().and_then(|answer| {
            let picked = answer.option.as_ref().and_then(|id| options.get(id.parse::<usize>().ok()?));
            picked.or(answer.text.as_ref())
        });
        match (answer, reply.decision()) {
            (Some(answer), _) => Ok(CallOutcome::succeeded(&json!({"answer": answer}), None)),
            (None, ReplyDecision::Expired) => Err("The member did not answer in time.".into()),
            (None, _) => Err("The member chose not to answer.".into()),
        }
    }
}
