//! Tracks the approved calls of one AG-UI run, and records the outcome of each.
//!
//! AG-UI's result event has no status. Agents report a failure in a later event, so results are recorded only when the
//! run ends.

use std::time::Duration;

use futures_util::{FutureExt, stream::FuturesUnordered};
use liaison_proto::conversation::{OperationResult, OperationStatus};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use super::{events::Event, messages};
use crate::{
    dispatch::{CallOutcome, DispatchedCall},
    tools::one_line,
};

/// How long a stopped turn's run is still read after a result, in case its status follows.
const STATUS_WAIT: Duration = Duration::from_secs(1);

pub struct ApprovedCalls(Vec<ApprovedCall>);

struct ApprovedCall {
    dispatched: DispatchedCall,
    result: Option<PendingResult>,
}

struct PendingResult {
    message_id: String,
    text: String,
    status: OperationStatus,
    due: Instant,
    /// Whether the agent produced more output afterwards. If not, the result may be a placeholder from a run that was
    /// cancelled or failed.
    is_followed: bool,
}

/// How a run ended, which decides the outcome of calls that have no result.
#[derive(Clone, Copy)]
pub enum RunEnd<'a> {
    /// With this `RUN_FINISHED`.
    Finished(&'a Event),
    /// Its turn was stopped, and every call has its result.
    Abandoned,
    /// It was cancelled, failed or broke off.
    Aborted,
    NotStarted,
}

impl ApprovedCalls {
    pub fn new(approved_calls: Vec<DispatchedCall>) -> Self {
        Self(approved_calls.into_iter().map(|dispatched| ApprovedCall { dispatched, result: None }).collect())
    }

    /// Yields the position of each call as a caller asks for it to be cancelled.
    pub fn cancellations(&self) -> FuturesUnordered<impl Future<Output = usize> + use<>> {
        let calls = self.0.iter().enumerate();
        calls.map(|(at, call)| call.dispatched.cancellation(Duration::ZERO).map(move |()| at)).collect()
    }

    pub fn has_result(&self, at: usize) -> bool {
        self.0[at].result.is_some()
    }

    pub fn observe(&mut self, event: &Event) {
        self.0.iter_mut().for_each(|call| call.observe(event));
    }

    /// Returns once every call has a result, and `STATUS_WAIT` has passed since the last.
    pub async fn answered(&self) {
        for call in &self.0 {
            match &call.result {
                Some(result) => sleep_until(result.due).await,
                None => std::future::pending().await,
            }
        }
    }

    pub async fn report(self, end: RunEnd<'_>) -> Result<(), Status> {
        const ABORTED: &str = "The agent's run was cut short, so it may or may not have run.";
        for ApprovedCall { dispatched, result } in self.0 {
            let result = match (result, end) {
                (Some(result), RunEnd::Aborted) if !result.is_followed => CallOutcome::unknown(ABORTED),
                (Some(result), _) => result.into(),
                (None, RunEnd::NotStarted) => {
                    CallOutcome::failed("The agent could not be reached, so it did not run.")
                }
                (None, RunEnd::Aborted | RunEnd::Abandoned) => CallOutcome::unknown(ABORTED),
                (None, RunEnd::Finished(event)) if asks_again(event, &dispatched.operation.call_id) => {
                    CallOutcome::failed("The agent asked for approval again, so it did not run.")
                }
                (None, RunEnd::Finished(_)) => CallOutcome::unknown(
                    "The agent's run ended with no result, so it may or may not have run.",
                ),
            };
            dispatched.report(result).await?;
        }
        Ok(())
    }
}

impl ApprovedCall {
    fn observe(&mut self, event: &Event) {
        let is_own = |id: &str| one_line(id) == self.dispatched.operation.call_id;
        match (event.r#type.as_str(), &mut self.result) {
            ("TOOL_CALL_RESULT", None) if event.tool_call_id.as_deref().is_some_and(is_own) => {
                let id = event.message_id.as_deref().unwrap_or_default();
                self.result = Some(PendingResult::new(id, &event.content));
            }
            ("REASONING_ENCRYPTED_VALUE", Some(result))
                if event.entity_id.as_ref() == Some(&result.message_id) =>
            {
                result.apply_status_marker(event.encrypted_value.as_deref());
            }
            ("TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK" | "TOOL_CALL_START", Some(result)) => {
                result.is_followed = true;
            }
            ("MESSAGES_SNAPSHOT", result) => {
                let snapshot = event.messages.as_deref().unwrap_or_default();
                let Some(message) = messages::result_in(snapshot, is_own) else { return };
                let id = message["id"].as_str().unwrap_or_default();
                let result = result.get_or_insert_with(|| PendingResult::new(id, &message["content"]));
                if let Some(error) = message["error"].as_str().filter(|error| !error.is_empty()) {
                    (result.status, result.text) = (OperationStatus::Failed, error.into());
                }
                result.apply_status_marker(message["encryptedValue"].as_str());
            }
            _ => {}
        }
    }
}

impl PendingResult {
    fn new(message_id: &str, content: &Value) -> Self {
        Self {
            message_id: message_id.into(),
            text: crate::transcript::content(content),
            status: OperationStatus::Succeeded,
            due: Instant::now() + STATUS_WAIT,
            is_followed: false,
        }
    }

    /// Pydantic AI puts a tool's outcome in the result's encrypted value, as plain JSON.
    fn apply_status_marker(&mut self, encrypted_value: Option<&str>) {
        let Some(status_marker) = encrypted_value.and_then(|json| serde_json::from_str::<Value>(json).ok())
        else {
            return;
        };
        match status_marker["pydantic_ai"]["outcome"].as_str() {
            None | Some("success") => {}
            Some("failed" | "denied" | "retried" | "skipped") => self.status = OperationStatus::Failed,
            Some(_) => self.status = OperationStatus::Reconciling,
        }
    }
}

impl From<PendingResult> for CallOutcome {
    fn from(PendingResult { status, text, .. }: PendingResult) -> Self {
        Self::Ended(status, OperationResult { text, ..Default::default() })
    }
}

fn asks_again(finished: &Event, call_id: &str) -> bool {
    let interrupts = finished.outcome.iter().flat_map(|outcome| &outcome.interrupts);
    interrupts.filter_map(|interrupt| interrupt.call_to_decide()).any(|id| one_line(id) == call_id)
}
