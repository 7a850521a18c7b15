//! Runs the tool calls of one turn, step by step.
//!
//! A step is recorded before any of its calls is made. A turn that is tried again, or resumes after parking, goes
//! through its recorded steps from the start: it reuses their results, and makes only the calls that are ready.

use liaison_catalogue::Catalogue;
use liaison_platform::{cpu, span, trace};
use liaison_proto::{
    conversation::{Operation, OperationStatus},
    worker::{self as pb, Failure, TaskEnd, task::Change},
};
use liaison_types::Id;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tonic::Status;
use tracing::Instrument;

use super::{
    Tools,
    built_in::{self, Action, ToolError},
    documents, listings,
    model_result::{ToolSource, result_for_model},
    one_line,
};
use crate::{
    dispatch::{CallOutcome, Dispatch, DispatchedCall},
    failure::{self, recording_failure},
    input::Media,
    mcp::{CallUpdate, Route, unreachable_outcome},
    reply_buffer::TurnEnd,
    transcript::{Provenance, ToolCall},
    turn_context::TurnContext,
};

/// The tools during one turn.
pub struct ToolRunner<'a> {
    tools: &'a Tools,
    context: &'a TurnContext<'a>,
    steps_done: usize,
    calls_left: i64,
    tasks_left: i64,
    /// The task of the step under way.
    task: Option<String>,
    /// The URIs of the documents that the turn has created, and not yet shown.
    new_documents: Vec<String>,
    /// Of the result of the call under way.
    images: Vec<Media>,
}

/// The stored state of a step, from which a later attempt continues without asking the model again.
#[derive(Serialize, Deserialize)]
pub struct RecordedStep {
    pub text: String,
    pub calls: Vec<ToolCall>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl<'a> ToolRunner<'a> {
    pub fn new(tools: &'a Tools, context: &'a TurnContext<'a>) -> Self {
        context.reply.set_muted(context.turn.shown_steps > 0);
        // An earlier attempt may have written an artifact, which this one must settle.
        if !context.turn.steps.is_empty() {
            context.reply.mark_artifact_written();
        }
        Self {
            tools,
            context,
            images: Vec::new(),
            steps_done: 0,
            calls_left: context.turn.max_tool_calls,
            tasks_left: context.turn.max_tasks,
            task: None,
            new_documents: Vec::new(),
        }
    }

    pub fn catalogue(&self) -> Option<&'a Catalogue> {
        self.tools.config.catalogue.as_ref()
    }

    pub fn has_watchlist(&self) -> bool {
        self.tools.config.watchlist
    }

    pub fn is_exhausted(&self) -> bool {
        self.calls_left <= 0 || self.tasks_left == 0
    }

    /// The next step, if an earlier attempt got that far.
    pub fn next_recorded_step(&self) -> Result<Option<RecordedStep>, Failure> {
        self.context.turn.steps.get(self.steps_done).map(read_step).transpose()
    }

    /// Runs calls that were asked for together, in order, as one task. Every call gets a result.
    /// If any has to wait for somebody, the turn parks, and this never returns.
    pub async fn run(&mut self, calls: &[ToolCall], provenance: Provenance) -> Vec<Value> {
        let (reply, index) = (self.context.reply, self.steps_done);
        let text = reply.transcript().text().to_owned();
        reply.push_calls(calls, provenance.clone());
        self.steps_done += 1;
        // A call that cannot be made counts too, or a confused model would never stop.
        self.calls_left -= calls.len() as i64;
        reply.set_muted((self.steps_done as i64) < self.context.turn.shown_steps);

        let operations = match self.context.turn.steps.get(index) {
            Some(step) => Ok(step.operations.clone()),
            None => self.record(index, RecordedStep { text, calls: calls.to_vec(), provenance }).await,
        };
        let (mut results, mut parks) = (Vec::new(), false);
        for operation in self.or_fail_turn(operations).await {
            // A result from before the turn last parked was shown in the message completed then.
            let later_shown = self.context.turn.shown_steps - self.steps_done as i64;
            let had_ended = !operation.ready && operation.request_id.is_none();
            let was_shown = later_shown > 0 || (later_shown == 0 && had_ended);
            let advanced = self.context.wait_for_tool(Box::pin(self.advance(operation))).await;
            let operation = self.or_fail_turn(advanced).await;
            parks |= operation.result.is_none();
            if !was_shown {
                self.show(&operation);
            }
            let source = self.tools.source(&operation.capability);
            let bytes = operation.result.as_ref().map_or(0, |result| result.text.len() + result.data.len());
            let result = cpu::offload(bytes, move || result_for_model(&operation, source)).await;
            reply.transcript().push_result(&result, std::mem::take(&mut self.images));
            results.push(result);
        }
        if let Some(task) = self.task.take() {
            reply.task(&task, Change::End(TaskEnd {}));
        }
        if parks {
            self.show_new_documents();
            return self.context.end_with(TurnEnd::Parked).await;
        }
        results
    }

    async fn record(&self, index: usize, step: RecordedStep) -> Result<Vec<Operation>, Status> {
        let to_proto = |call: &ToolCall| {
            let mut arguments = call.arguments.clone();
            if self.tools.source(&call.name) == ToolSource::BuiltIn {
                arguments.iter_mut().for_each(built_in::normalize_arguments);
            }
            let arguments = arguments.map(|arguments| Value::from(arguments).to_string()).unwrap_or_default();
            pb::Call {
                id: one_line(&call.id),
                capability: one_line(&call.name),
                arguments,
                interruption: None,
            }
        };
        self.context
            .record_step(index, json!(step).to_string(), step.calls.iter().map(to_proto).collect())
            .await
    }

    /// Makes the operation's call for as long as it is ready.
    async fn advance(&mut self, mut operation: Operation) -> Result<Operation, Status> {
        while operation.ready {
            // Find the server before dispatching, so that a crash or a stop during the wait leaves the call
            // undispatched.
            let is_built_in = self.tools.source(&operation.capability) == ToolSource::BuiltIn;
            let route =
                if is_built_in { None } else { self.tools.servers.find_route(&operation.capability).await };
            self.context.hand_over_if_draining().await;
            let dispatched = match self.context.dispatch(&operation).await? {
                Dispatch::Granted(dispatched) => dispatched,
                Dispatch::Denied(current) => return Ok(current),
            };
            let tool = &operation.capability;
            let span = span!(
                "internal",
                format_args!("execute_tool {tool}"),
                gen_ai.operation.name = "execute_tool",
                gen_ai.tool.name = tool,
                gen_ai.tool.call.id = operation.call_id,
                liaison.operation.id = operation.id
            );
            let call = async {
                match route {
                    Some(route) => self.call_server(route, dispatched).await,
                    None if is_built_in => self.call_built_in(&dispatched).await,
                    None => dispatched.report(unreachable_outcome(&dispatched.operation)).await,
                }
            };
            operation =
                call.instrument(span.clone()).await.inspect_err(|_| trace::fail(&span, "not_recorded"))?;
            match operation.status() {
                OperationStatus::Failed => trace::fail(&span, "tool_error"),
                OperationStatus::Reconciling => trace::fail(&span, "outcome_unknown"),
                _ => {}
            }
        }
        Ok(operation)
    }

    async fn call_built_in(&mut self, dispatched: &DispatchedCall) -> Result<Operation, Status> {
        let result = match Action::read(&self.tools.config, &dispatched.operation) {
            Ok(action) => {
                let (title, status) = action.describe();
                self.show_status(title, &status);
                action.run(self.context, dispatched).await
            }
            Err(refusal) => Err(refusal),
        };
        dispatched.report(result.unwrap_or_else(|ToolError(reason)| CallOutcome::failed(reason))).await
    }

    /// Dropping this leaves the call running.
    async fn call_server(&mut self, route: Route, dispatched: DispatchedCall) -> Result<Operation, Status> {
        let operation = dispatched.operation.clone();
        let (name, mut updates) = (&operation.capability, self.tools.servers.call(route, dispatched));
        let title = format!("Using {name}");
        self.show_status(&title, &format!("Calling {name}"));
        loop {
            match updates.recv().await.ok_or_else(|| Status::internal("the call's task ended early"))? {
                CallUpdate::Status(line) => self.show_status(&title, &line),
                CallUpdate::Images(images) => self.images = images,
                CallUpdate::StoreBlocks(blocks, uri) => {
                    let stored =
                        listings::store_snapshot(self.context, &operation, "tool-result", name, blocks).await;
                    let _ = uri.send(stored.map_err(|ToolError(reason)| reason));
                }
                CallUpdate::Recorded(operation) => return *operation,
            }
        }
    }

    /// Adds a line to the step's task, which the first line starts with `title`.
    fn show_status(&mut self, title: &str, status: &str) {
        if self.task.is_none() && self.tasks_left > 0 {
            self.tasks_left -= 1;
            self.context
                .reply
                .task(self.task.insert(Id::sorted().to_string()), Change::Title(one_line(title)));
        }
        if let Some(task) = &self.task {
            self.context.reply.task(task, Change::Status(one_line(status)));
        }
    }

    fn show(&mut self, operation: &Operation) {
        let Some(uri) = operation.result.as_ref().and_then(|result| result.artifact.clone()) else { return };
        match operation.capability.as_str() {
            documents::CREATE if self.tools.config.documents => self.new_documents.push(uri),
            _ => self.context.reply.embed_provisional(uri),
        }
    }

    async fn or_fail_turn<T>(&self, result: Result<T, Status>) -> T {
        match result {
            Ok(value) => value,
            Err(status) => self.context.end_with(TurnEnd::Failed(recording_failure(status))).await,
        }
    }

    pub fn has_new_documents(&self) -> bool {
        !self.new_documents.is_empty()
    }

    /// A document stays hidden until it is embedded, and a model may forget to do that.
    pub fn show_new_documents(&mut self) {
        self.new_documents.drain(..).for_each(|uri| self.context.reply.embed(uri));
    }
}

/// To go on without a step's state could repeat its calls, so the turn fails.
pub fn read_step<T: DeserializeOwned>(step: &pb::Step) -> Result<T, Failure> {
    serde_json::from_str(&step.state).map_err(|error| {
        tracing::warn!(cause = ?error.classify(), "a turn's recorded step could not be read");
        failure::permanent("What it had done so far could not be read.")
    })
}
