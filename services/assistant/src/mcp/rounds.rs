//! The state of a call that takes several requests, because its tool asks questions in between.

use std::collections::{BTreeMap, VecDeque};

use liaison_proto::conversation::Operation;
use rmcp::model::{ElicitResult, ElicitationAction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::elicitation;
use crate::dispatch::CallOutcome;

/// Stored as the operation's continuation while a member is asked.
#[derive(Default, Serialize, Deserialize)]
pub struct Rounds {
    pub made: u32,
    pub request_state: Option<String>,
    /// The key and the params of each unanswered question. The first is the one being asked.
    pub open: VecDeque<(String, String)>,
    pub answers: BTreeMap<String, Value>,
}

impl Rounds {
    /// Restores the state of a dispatched operation, and applies the member's reply. The error is the outcome of a call
    /// that must not be sent.
    pub fn of(operation: &Operation) -> Result<Self, CallOutcome> {
        if operation.continuation.is_empty() {
            return match operation.cancellation_requested {
                // A crash cut off a call that is safe to repeat, and it is no longer wanted.
                true => Err(CallOutcome::unknown("The caller cancelled it.")),
                false => Ok(Self::default()),
            };
        }
        let mut rounds: Self = serde_json::from_str(&operation.continuation).map_err(|_| {
            CallOutcome::unknown("The tool asked a question, and the record of that could not be read.")
        })?;
        if operation.cancellation_requested {
            let keys = rounds.open.drain(..).map(|(key, _)| key).chain(rounds.answers.into_keys());
            rounds.answers =
                keys.map(|key| (key, json!(ElicitResult::new(ElicitationAction::Cancel)))).collect();
        } else if let Some((key, _)) = rounds.open.pop_front() {
            let answer = elicitation::answer(operation.reply.as_ref());
            rounds
                .answers
                .insert(key, json!(answer.map_err(|error| CallOutcome::unknown(error.to_string()))?));
        }
        Ok(rounds)
    }
}

#[cfg(test)]
mod tests {
    use liaison_proto::conversation::{OperationStatus, Reply, ReplyDecision};

    use super::*;

    fn answered(continuation: &'static str) -> Operation {
        let reply = Reply { decision: ReplyDecision::Approve.into(), ..Default::default() };
        Operation { continuation: continuation.into(), reply: Some(reply), ..Default::default() }
    }

    #[test]
    fn a_call_whose_state_cannot_be_read_is_not_started_afresh() {
        assert!(matches!(
            Rounds::of(&answered("{")),
            Err(CallOutcome::Ended(OperationStatus::Reconciling, _))
        ));
    }

    #[test]
    fn a_cancellation_takes_back_answers_that_were_not_yet_sent() {
        let state = r#"{"made": 1, "open": [["b", ""], ["c", ""]], "answers": {"a": {"action": "accept"}}}"#;
        let operation = Operation { cancellation_requested: true, ..answered(state) };
        let Ok(rounds) = Rounds::of(&operation) else { panic!("the tool is not told") };
        let cancel = json!({"action": "cancel"});
        assert_eq!(json!(rounds.answers), json!({"a": cancel, "b": cancel, "c": cancel}));
        assert!(rounds.open.is_empty());
    }
}
