//! A run's request and its stream, in a task of their own.
//!
//! The task outlives a stopped turn until every approved call has a result. Disconnecting earlier would leave the
//! outcome unknown.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::StreamExt;
use liaison_platform::{context::Context, cpu};
use liaison_proto::worker::Failure;
use serde_json::{Value, json};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};

use super::{
    approved::{ApprovedCalls, RunEnd},
    events::Event,
};
use crate::{
    dispatch::DispatchedCall,
    endpoint::{self, Endpoint, ModelError},
    failure::recording_failure,
};

/// A snapshot of the messages repeats the images that were sent.
const MAX_EVENT_BYTES: usize = 32 << 20;

pub enum RunError {
    Agent(ModelError),
    Worker(Failure),
}

impl From<ModelError> for RunError {
    fn from(error: ModelError) -> Self {
        Self::Agent(error)
    }
}

/// A run's events. The last is `RUN_FINISHED`, `RUN_ERROR` or an error, sent after every approved call is recorded.
pub type Events = mpsc::Receiver<Result<Event, RunError>>;

struct Relay {
    endpoint: Arc<Endpoint>,
    calls: ApprovedCalls,
    sender: mpsc::Sender<Result<Event, RunError>>,
}

pub fn start(endpoint: Arc<Endpoint>, input: Value, resumes: bool, approved: Vec<DispatchedCall>) -> Events {
    let (sender, events) = mpsc::channel(1);
    let relay = Relay { endpoint, calls: ApprovedCalls::new(approved), sender };
    tokio::spawn(Context::current().scope(relay.run(input, resumes)));
    events
}

/// What a `RUN_ERROR` says. Its message is left out, since it may quote the prompt or a key.
pub fn error_of(event: &Event) -> ModelError {
    ModelError::from_error_object(&json!({"code": event.code}))
}

impl Relay {
    async fn run(mut self, input: Value, resumes: bool) {
        let input = cpu::run(move || Bytes::from(input.to_string())).await;
        let last = match self.post(input, resumes).await {
            Ok(response) => self.read(response).await,
            Err(error) => Err(error),
        };
        let end = match &last {
            Ok(None) => RunEnd::Abandoned,
            Ok(Some(event)) if event.r#type == "RUN_FINISHED" && !event.is_cancelled() => {
                RunEnd::Finished(event)
            }
            Err(error) if was_not_started(error, resumes) => RunEnd::NotStarted,
            _ => RunEnd::Aborted,
        };
        let last = match self.calls.report(end).await {
            Ok(()) => last.map_err(RunError::Agent).transpose(),
            Err(status) => Some(Err(RunError::Worker(recording_failure(status)))),
        };
        if let Some(last) = last {
            let _ = self.sender.send(last).await;
        }
    }

    async fn post(&self, input: Bytes, resumes: bool) -> Result<reqwest::Response, ModelError> {
        let (mut retries, began) = (0, Instant::now());
        loop {
            let error = tokio::select! {
                () = self.abandoned() => return Err(ModelError::Disconnected),
                response = self.endpoint.post(input.clone()) => match response {
                    Ok(response) => return Ok(response),
                    Err(error) => error,
                },
            };
            // People's answers cannot be given again, so they wait for an agent that is down as long as a run may take.
            let keeps_answers = resumes && began.elapsed() < self.endpoint.config.timeout;
            let waited = if keeps_answers { Duration::ZERO } else { began.elapsed() };
            let Some(backoff) =
                self.endpoint.backoff(&error, retries, waited).filter(|_| was_not_started(&error, resumes))
            else {
                return Err(error);
            };
            retries += 1;
            tokio::select! {
                () = self.sender.closed() => return Err(error),
                () = sleep(backoff) => {}
            }
        }
    }

    /// Returns the event that ends the run, or `None` once nothing needs the rest of it.
    async fn read(&mut self, response: reqwest::Response) -> Result<Option<Event>, ModelError> {
        let mut events = endpoint::Events::new(response, MAX_EVENT_BYTES);
        let mut cancellations = self.calls.cancellations();
        loop {
            let data = tokio::select! {
                biased;
                () = self.abandoned() => return Ok(None),
                Some(call) = cancellations.next() => match self.calls.has_result(call) {
                    true => continue,
                    false => return Ok(Some(Event::cancelled())),
                },
                data = events.next() => data?,
            };
            if data.trim().is_empty() {
                continue;
            }
            let event = cpu::offload(data.len(), move || parse(&data)).await.ok_or(ModelError::Malformed)?;
            if matches!(event.r#type.as_str(), "RUN_FINISHED" | "RUN_ERROR") {
                return Ok(Some(event));
            }
            self.calls.observe(&event);
            let _ = self.sender.send(Ok(event)).await;
        }
    }

    /// Returns once neither the turn nor an approved call needs the run.
    async fn abandoned(&self) {
        self.sender.closed().await;
        self.calls.answered().await;
    }
}

/// Whether the agent cannot have begun the run, so that it is safe to send again.
fn was_not_started(error: &ModelError, resumes: bool) -> bool {
    match error {
        ModelError::Unreachable(cause) => cause.is_connect(),
        ModelError::HttpStatus { status, .. } => match status.as_u16() {
            // A proxy can return these after the agent got the request, and a resume must never be sent twice.
            408 | 499 | 503 => !resumes,
            _ => status.is_client_error(),
        },
        _ => false,
    }
}

fn parse(event: &str) -> Option<Event> {
    /// Enough for a snapshot of a long thread.
    const MAX_NODES: usize = 250_000;
    liaison_types::json::count_nodes(event.as_bytes(), MAX_NODES)?;
    serde_json::from_str(event).ok()
}
