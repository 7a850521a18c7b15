//! One dispatch of an operation to a server, from the request to the recorded result.
//!
//! A request is sent once. It is followed by another only if the server answered it by asking for one.

use std::{
    collections::{BTreeMap, VecDeque},
    pin::pin,
    time::Duration,
};

use liaison_blocks::Block;
use liaison_platform::{context::Context, cpu};
use liaison_proto::conversation::{Operation, OperationStatus};
use liaison_types::text::cut;
use rmcp::{
    ErrorData, RoleClient, ServiceError,
    model::{
        CallToolRequest, CallToolRequestParams, ElicitResult, ElicitationAction, MetaObject,
        RequestMetaObject, ServerResult,
    },
    service::RequestHandle,
};
use serde_json::{Map, Value, json};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout},
};
use tonic::{Code, Status};

use super::{
    Route, blocks,
    connection::{cause, was_not_delivered},
    elicitation::{self, UnreadableAnswer},
    inbound::{Event, OPERATION},
    result::{self, ToolResponse},
    rounds::Rounds,
};
use crate::{
    client::retry_delay,
    dispatch::{CallOutcome, DispatchedCall},
    input::Media,
};

const NOT_REACHED: &str =
    "The tool's server could not be reached, or turned the call away. The tool did not run.";
const ANSWER_NOT_DELIVERED: &str =
    "The tool asked a question, and its server could not be reached with the answer.";
const CANCELLED: &str = "The caller cancelled it, and the tool's server was told to stop.";
/// A call that is over sooner than this never watches for a cancellation.
const CANCEL_WATCH_DELAY: Duration = Duration::from_millis(200);
/// A cancellation answers an open question with `cancel`. The tool has this long to return a result.
const CANCEL_GRACE: Duration = Duration::from_secs(3);
/// How long a server has to take the notice of a cancellation.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a result is still listened for after the call's timeout.
const LATE_RESULT_TIMEOUT: Duration = Duration::from_hours(1);
/// How long a member has to answer a question while the call, and with it the turn, is held open.
const BLOCKING_QUESTION_TTL: Duration = Duration::from_mins(10);
const SUSPENDED_QUESTION_TTL: Duration = Duration::from_hours(24);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
/// Requests for one operation.
const MAX_ROUNDS: u32 = 20;
const MAX_ERROR: usize = 4000;
/// What rmcp reports, as if the server had, when the session ends under a response that is being streamed.
const SESSION_LOST: &str = "Session expired (HTTP 404)";

/// What a call's task sends to its turn, if that is still running.
pub enum CallUpdate {
    Status(String),
    /// Of the result. They are for the model, and are not stored.
    Images(Vec<Media>),
    /// Asks the turn, which holds the lease, to store these as an artifact. It answers with the URI or an error.
    StoreBlocks(Vec<Block>, oneshot::Sender<Result<String, String>>),
    /// The outcome is recorded, and the turn can continue.
    Recorded(Box<Result<Operation, Status>>),
}

pub struct McpCall {
    route: Route,
    dispatched: DispatchedCall,
    updates: mpsc::Sender<CallUpdate>,
    deadline: Instant,
    next_progress: Instant,
    questions: u32,
    /// Whether an earlier round reached the tool.
    reached_tool: bool,
}

/// A request that has been sent, and the server's notifications about it.
struct PendingRequest {
    handle: RequestHandle<RoleClient>,
    events: mpsc::Receiver<Event>,
}

type Response = Result<ServerResult, ServiceError>;

/// How the wait for one request's response ended.
enum WaitEnd {
    Responded(Box<Response>),
    TimedOut,
    Cancelled,
}

/// How a call's sequence of requests ended.
enum RoundsEnd {
    Done(CallOutcome),
    /// The call timed out while this request was pending.
    TimedOut(Box<PendingRequest>),
}

impl McpCall {
    pub fn new(route: Route, dispatched: DispatchedCall, updates: mpsc::Sender<CallUpdate>) -> Self {
        let now = Instant::now();
        Self {
            deadline: now + route.timeout,
            next_progress: now,
            questions: 0,
            reached_tool: false,
            route,
            dispatched,
            updates,
        }
    }

    pub async fn run(mut self) {
        match self.run_rounds().await {
            RoundsEnd::Done(outcome) => self.record(outcome).await,
            RoundsEnd::TimedOut(pending) => self.handle_timeout(*pending).await,
        }
    }

    /// Records that the outcome is unknown. For a tool with side effects, it then waits for a late result.
    async fn handle_timeout(&mut self, PendingRequest { mut handle, mut events }: PendingRequest) {
        let seconds = self.route.timeout.as_secs();
        self.record(CallOutcome::unknown(format!("The tool gave no result within {seconds} seconds."))).await;
        self.dispatched.stop_delaying_shutdown();
        if self.route.read_only {
            return cancel(handle, "timed out").await;
        }
        // The server's questions are cancelled. The receiver stays open, so that they are not attributed to another
        // call.
        let ignore_events = async { while events.recv().await.is_some() {} };
        let late = tokio::select! {
            biased;
            response = &mut handle.rx => response.map_err(|_| "the connection closed"),
            () = self.dispatched.cancellation(Duration::ZERO) => Err("the caller cancelled it"),
            _ = timeout(LATE_RESULT_TIMEOUT, ignore_events) => Err("timed out"),
        };
        let response = match late {
            Ok(response) => response,
            Err(reason) => return cancel(handle, reason).await,
        };
        match self.read(response).await {
            Ok(answer) if answer.needs_input() => {}
            Ok(answer) => self.record(self.outcome_of(answer).await).await,
            Err(outcome) => self.record(outcome).await,
        }
    }

    /// Sends requests until the call ends, is suspended or times out.
    async fn run_rounds(&mut self) -> RoundsEnd {
        let Ok(arguments) = serde_json::from_str::<Map<_, _>>(&self.dispatched.operation.arguments) else {
            return RoundsEnd::Done(CallOutcome::failed(
                "Its arguments could not be read. The tool did not run.",
            ));
        };
        let mut rounds = match Rounds::of(&self.dispatched.operation) {
            Ok(rounds) => rounds,
            Err(ending) => return RoundsEnd::Done(ending),
        };
        loop {
            while let Some((key, params)) = rounds.open.front().cloned() {
                match self.ask(&params, Some(json!(rounds).to_string())).await {
                    Ok(operation) => return RoundsEnd::Done(CallOutcome::Suspended(operation.into())),
                    Err(declined) => rounds.answers.insert(key, json!(declined)),
                };
                rounds.open.pop_front();
            }
            self.reached_tool = rounds.made > 0;
            let (connection, made) = (&self.route.connection, rounds.made + 1);
            let request = self.request(arguments.clone(), rounds);
            let sent = connection.inbound.send(&connection.peer, &self.dispatched.operation, request);
            let Some((handle, events)) = sent.await else { return RoundsEnd::Done(self.not_delivered()) };
            let mut pending = PendingRequest { handle, events };
            let response = match self.response(&mut pending).await {
                WaitEnd::Responded(response) => *response,
                WaitEnd::TimedOut => return RoundsEnd::TimedOut(pending.into()),
                WaitEnd::Cancelled => {
                    cancel(pending.handle, "the caller cancelled it").await;
                    return RoundsEnd::Done(CallOutcome::unknown(CANCELLED));
                }
            };
            drop(pending);
            let answer = match self.read(response).await {
                Ok(answer) if answer.needs_input() => answer,
                Ok(answer) => return RoundsEnd::Done(self.outcome_of(answer).await),
                Err(outcome) => return RoundsEnd::Done(outcome),
            };
            if self.dispatched.operation.cancellation_requested {
                return RoundsEnd::Done(CallOutcome::unknown(CANCELLED));
            }
            let requests = answer.input_requests.unwrap_or_default();
            let open = requests.into_iter().map(|(key, request)| Some((key, request.into_question()?)));
            let Some(open) = open.collect::<Option<VecDeque<_>>>().filter(|_| made < MAX_ROUNDS) else {
                return RoundsEnd::Done(CallOutcome::failed(
                    "The tool did not finish: it asked for input that it cannot be given.",
                ));
            };
            if open.is_empty() {
                retry_delay().await;
            }
            rounds = Rounds { made, request_state: answer.request_state, open, answers: BTreeMap::new() };
        }
    }

    fn request(&self, arguments: Map<String, Value>, rounds: Rounds) -> CallToolRequest {
        let Operation { id, requester, org, receipt, account, .. } = &self.dispatched.operation;
        let traceparent = Context::current_traceparent();
        let meta = [("liaison/member", requester), ("liaison/org", org), (OPERATION, id)]
            .into_iter()
            .chain(receipt.iter().map(|receipt| ("liaison/receipt", receipt)))
            .chain(account.iter().map(|account| ("liaison/account", account)))
            .chain(traceparent.iter().map(|traceparent| ("traceparent", traceparent)))
            .map(|(key, value)| (key.into(), value.as_str().into()));
        let mut params = CallToolRequestParams::new(self.route.name.clone());
        params.arguments = Some(arguments);
        params.request_state = rounds.request_state;
        params.input_responses = Some(rounds.answers).filter(|answers| !answers.is_empty());
        let mut request = CallToolRequest::new(params);
        request.extensions.insert(RequestMetaObject(MetaObject(meta.collect())));
        request
    }

    /// Waits for the response. The call's timeout is paused while a member is being asked.
    async fn response(&mut self, PendingRequest { handle, events }: &mut PendingRequest) -> WaitEnd {
        let closed = |_| Err(ServiceError::TransportClosed);
        let delay =
            if self.dispatched.operation.cancellation_requested { CANCEL_GRACE } else { CANCEL_WATCH_DELAY };
        let mut cancellation = pin!(self.dispatched.cancellation(delay));
        // The latest progress line, held back by the rate limit.
        let mut pending_status = None;
        loop {
            tokio::select! {
                biased;
                response = &mut handle.rx => return WaitEnd::Responded(response.unwrap_or_else(closed).into()),
                () = sleep_until(self.deadline) => return WaitEnd::TimedOut,
                () = &mut cancellation => return WaitEnd::Cancelled,
                () = sleep_until(self.next_progress), if pending_status.is_some() => {
                    self.next_progress = Instant::now() + PROGRESS_INTERVAL;
                    let _ = self.updates.try_send(CallUpdate::Status(pending_status.take().unwrap_or_default()));
                }
                Some(event) = events.recv() => match event {
                    Event::Progress(line) => pending_status = Some(line),
                    Event::Elicitation(params, answer) => {
                        let started_at = Instant::now();
                        tokio::select! {
                            response = &mut handle.rx => return WaitEnd::Responded(response.unwrap_or_else(closed).into()),
                            value = self.ask_and_wait(&params) => drop(answer.send(value)),
                        }
                        self.deadline += started_at.elapsed();
                        cancellation.set(self.dispatched.cancellation(CANCEL_GRACE));
                    }
                },
            }
        }
    }

    /// Asks the member. If that fails, the error is the elicitation result to send to the server.
    async fn ask(&mut self, params: &str, suspend_with: Option<String>) -> Result<Operation, ElicitResult> {
        self.questions += 1;
        let Operation { capability, version, .. } = &self.dispatched.operation;
        let ttl = if suspend_with.is_some() { SUSPENDED_QUESTION_TTL } else { BLOCKING_QUESTION_TTL };
        let asked = match elicitation::ask(capability, params, ttl) {
            Some(ask) => {
                self.dispatched
                    .ask(&format!("question {version}.{}", self.questions), &ask, suspend_with)
                    .await
            }
            None => Err(Status::invalid_argument("it is not a form of at most 10 fields")),
        };
        asked.map_err(|status| {
            tracing::warn!(tool = capability, cause = status.message(), "a tool's question could not be put");
            ElicitResult::new(match status.code() {
                Code::InvalidArgument => ElicitationAction::Decline,
                _ => ElicitationAction::Cancel,
            })
        })
    }

    async fn ask_and_wait(&mut self, params: &str) -> Result<ElicitResult, ErrorData> {
        let asking = match self.ask(params, None).await {
            Ok(asking) => asking,
            Err(declined) => return Ok(declined),
        };
        let reply = self.dispatched.reply(asking).await.map_err(|_| UnreadableAnswer);
        let answer = reply.and_then(|reply| elicitation::answer(reply.as_ref()));
        answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    /// Parses a response. The error is the outcome of a call with no usable response.
    async fn read(&self, response: Response) -> Result<ToolResponse, CallOutcome> {
        let error = match response {
            Ok(result) => {
                return cpu::run(move || ToolResponse::read(result))
                    .await
                    .ok_or_else(|| CallOutcome::unknown("Its result could not be read."));
            }
            Err(ServiceError::McpError(error)) if error.message != SESSION_LOST => {
                return Err(CallOutcome::failed(format!(
                    "The tool failed: {}",
                    result::truncate_with_note(&error.message, MAX_ERROR)
                )));
            }
            Err(error) => error,
        };
        tracing::warn!(
            tool = self.dispatched.operation.capability,
            cause = cause(&error),
            "a tool call got no answer"
        );
        if was_not_delivered(&error) {
            return Err(self.not_delivered());
        }
        Err(CallOutcome::unknown("The tool's server gave no usable answer."))
    }

    /// The outcome when the latest request did not reach the server.
    fn not_delivered(&self) -> CallOutcome {
        if self.reached_tool {
            CallOutcome::unknown(ANSWER_NOT_DELIVERED)
        } else {
            CallOutcome::failed(NOT_REACHED)
        }
    }

    async fn outcome_of(&self, answer: ToolResponse) -> CallOutcome {
        let is_error = answer.is_error == Some(true);
        let convert = |answer: ToolResponse| {
            let value = &answer.meta[blocks::KEY];
            (
                answer.result(),
                answer.images(),
                if value.is_null() { Ok(Vec::new()) } else { blocks::read(value) },
            )
        };
        let (mut result, images, blocks) = cpu::offload(answer.bytes, move || convert(answer)).await;
        if !images.is_empty() {
            let _ = self.updates.send(CallUpdate::Images(images)).await;
        }
        if is_error {
            return CallOutcome::Ended(OperationStatus::Failed, result);
        }
        match self.store_blocks(blocks).await {
            Ok(artifact) => result.artifact = artifact,
            Err(reason) => result::append_note(
                &mut result.text,
                &format!("Its blocks were not shown: {}", cut(&reason, MAX_ERROR)),
            ),
        }
        CallOutcome::Ended(OperationStatus::Succeeded, result)
    }

    async fn store_blocks(&self, blocks: Result<Vec<Block>, String>) -> Result<Option<String>, String> {
        let blocks = blocks?;
        if blocks.is_empty() {
            return Ok(None);
        }
        let (uri, stored) = oneshot::channel();
        let _ = self.updates.send(CallUpdate::StoreBlocks(blocks, uri)).await;
        stored.await.map_err(|_| "the reply had ended")?.map(Some)
    }

    async fn record(&self, outcome: CallOutcome) {
        let recorded = self.dispatched.report(outcome).await;
        if let Err(status) = &recorded {
            tracing::warn!(
                operation = self.dispatched.operation.id,
                cause = status.message(),
                "could not record a result"
            );
        }
        let _ = self.updates.send(CallUpdate::Recorded(recorded.into())).await;
    }
}

/// The outcome of a dispatched operation whose server is down.
pub fn unreachable_outcome(operation: &Operation) -> CallOutcome {
    if operation.continuation.is_empty() {
        CallOutcome::failed(NOT_REACHED)
    } else {
        CallOutcome::unknown(ANSWER_NOT_DELIVERED)
    }
}

/// Sends `notifications/cancelled`, or on 2026-07-28 over HTTP closes the response's stream. Neither is answered.
async fn cancel(request: RequestHandle<RoleClient>, reason: &str) {
    if !matches!(timeout(CANCEL_TIMEOUT, request.cancel(Some(reason.into()))).await, Ok(Ok(()))) {
        tracing::warn!(reason, "a tool's server may not have been told to stop a call");
    }
}
