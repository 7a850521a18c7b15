//! A dispatched operation: asking its requester, watching for cancellation, and recording its outcome.

use std::time::Duration;

use liaison_asks_api::Draft;
use liaison_proto::{
    conversation::{Operation, OperationResult, OperationStatus, Reply},
    convert::Convert,
    worker::{self as pb, raise_event_request::Kind},
};
use serde_json::Value;
use tokio::time::sleep;
use tonic::{Code, Status};

use crate::{
    client::{WorkerClient, required, retry_delay, retry_transient},
    in_flight::CallGuard,
};

/// The wait of one long poll. It fits within the deadline of an ordinary RPC.
const WATCH_WAIT: Duration = Duration::from_secs(3);

/// The result of asking to dispatch an operation.
pub enum Dispatch {
    /// This worker, and no other, may make the call.
    Granted(DispatchedCall),
    /// The operation was not ready. This is its current state.
    Denied(Operation),
}

/// An operation that this worker may execute. It needs no lease, so it can outlive its turn and still be recorded.
pub struct DispatchedCall {
    pub operation: Operation,
    client: WorkerClient,
    guard: Option<CallGuard>,
}

/// How one dispatch of a call ended.
pub enum CallOutcome {
    Ended(OperationStatus, OperationResult),
    /// The call asked a question, and is dispatched again once that is answered. Holds the updated operation.
    Suspended(Box<Operation>),
}

impl CallOutcome {
    pub fn succeeded(data: &Value, artifact: Option<String>) -> Self {
        Self::Ended(
            OperationStatus::Succeeded,
            OperationResult { data: data.to_string(), artifact, ..Default::default() },
        )
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self::Ended(OperationStatus::Failed, OperationResult { text: text.into(), ..Default::default() })
    }

    /// The call was made, and may or may not have taken effect. Of a read-only tool, the conversation service makes
    /// that a failure with this text, or the cancellation that was asked for.
    pub fn unknown(text: impl Into<String>) -> Self {
        Self::Ended(OperationStatus::Reconciling, OperationResult { text: text.into(), ..Default::default() })
    }
}

impl DispatchedCall {
    pub fn new(operation: Operation, client: WorkerClient, guard: CallGuard) -> Self {
        Self { operation, client, guard: Some(guard) }
    }

    /// Stops a shutdown from waiting for this call, after it has timed out.
    pub fn stop_delaying_shutdown(&mut self) {
        self.guard = None;
    }

    /// Asks the requester a question, given as the JSON of an ask. `suspend_with` suspends the call, and is the
    /// continuation that its next dispatch gets.
    pub async fn ask(
        &self,
        key: &str,
        question: &str,
        suspend_with: Option<String>,
    ) -> Result<Operation, Status> {
        let question = question.to_owned();
        let question = liaison_platform::cpu::run(move || Draft::parse(question.as_bytes()))
            .await
            .map_err(|fault| Status::invalid_argument(fault.to_string()))?;
        let request = pb::RaiseEventRequest {
            operation_id: self.operation.id.clone(),
            idempotency_key: key.into(),
            kind: Some(Kind::Question(question.to_proto())),
            suspend_with,
        };
        let raised =
            retry_transient(|| async { self.client.clone().raise_event(request.clone()).await }).await?;
        required(raised.operation, "operation")
    }

    /// Waits for the reply to what the operation is asking. `None` if it ends without one.
    pub async fn reply(&self, mut operation: Operation) -> Result<Option<Reply>, Status> {
        while operation.status() == OperationStatus::Waiting {
            operation = watch(&self.client, &operation.id, operation.version).await?;
        }
        Ok(operation.reply)
    }

    /// Returns once a caller has asked for the operation to be cancelled, and not before `delay` has passed.
    pub fn cancellation(&self, delay: Duration) -> impl Future<Output = ()> + use<> {
        let (client, id, mut version) =
            (self.client.clone(), self.operation.id.clone(), self.operation.version);
        let mut is_requested = self.operation.cancellation_requested;
        async move {
            sleep(delay).await;
            while !is_requested {
                let pause = retry_delay();
                match watch(&client, &id, version).await {
                    Ok(operation) if operation.version > version => {
                        (is_requested, version) = (operation.cancellation_requested, operation.version);
                    }
                    // The operation was deleted, so it can never be cancelled.
                    Err(status) if status.code() == Code::NotFound => std::future::pending().await,
                    _ => pause.await,
                }
            }
        }
    }

    /// Records the outcome, and returns the updated operation.
    pub async fn report(&self, outcome: CallOutcome) -> Result<Operation, Status> {
        let (status, result) = match outcome {
            CallOutcome::Ended(status, result) => (status, result),
            CallOutcome::Suspended(operation) => return Ok(*operation),
        };
        let finish = async |result| {
            let request = pb::FinishOperationRequest {
                operation_id: self.operation.id.clone(),
                status: status.into(),
                result: Some(result),
            };
            retry_transient(|| async { self.client.clone().finish_operation(request.clone()).await }).await
        };
        let finished = match finish(result).await {
            // The result was rejected, so record the status without it.
            Err(rejection) if rejection.code() == Code::InvalidArgument => {
                let text = format!("Its result could not be kept: {}", rejection.message());
                finish(OperationResult { text, ..Default::default() }).await
            }
            finished => finished,
        };
        required(finished?.operation, "operation")
    }
}

async fn watch(client: &WorkerClient, id: &str, version: i64) -> Result<Operation, Status> {
    let request =
        pb::WatchOperationRequest { operation_id: id.into(), version, wait: WATCH_WAIT.try_into().ok() };
    let watched = retry_transient(|| async { client.clone().watch_operation(request.clone()).await }).await?;
    required(watched.operation, "operation")
}
