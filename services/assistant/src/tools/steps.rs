//! The calls of one turn, step by step.
//!
//! A step is recorded before any of its calls is made. A turn that is tried again, or resumes after parking, goes
//! through its recorded steps from the start: it reuses their results, and makes only the calls that are ready.

use liaison_catalogue::Catalogue;
use liaison_platform::{Id, context::Context, trace::SpanKind};
use liaison_proto::{
    conversation::{Operation, OperationStatus},
    worker::{self as pb, Failure, TaskEnd, task::Change},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tonic::Status;

use super::{
    Tools,
    built_in::{self, Action, Refusal},
    documents, listings, one_line,
    told::told,
};
use crate::{
    desk::Desk,
    draft::Outcome,
    errand::{Errand, Progress},
    mcp::{Note, Route, not_reached},
    transcript::{Call, Extras},
};

/// The tools during one turn.
pub struct ToolUse<'a> {
    tools: &'a Tools,
    desk: &'a Desk<'a>,
    /// In the shape of the chat completions API.
    definitions: Vec<Value>,
    steps_done: usize,
    calls_left: i64,
    tasks_left: i64,
    /// The task of the step under way.
    task: Option<String>,
    /// The URIs of the documents that the turn has created, and not yet shown.
    new_documents: Vec<String>,
}

/// What is kept of a step, to go on from it without asking the model again.
#[derive(Serialize, Deserialize)]
pub struct Recorded {
    pub text: String,
    pub calls: Vec<Call>,
    pub extras: Extras,
}

impl<'a> ToolUse<'a> {
    pub fn new(tools: &'a Tools, desk: &'a Desk<'a>) -> Self {
        desk.draft.mute(desk.turn.shown_steps > 0);
        // An earlier try may have written one, and this one must settle it.
        if !desk.turn.steps.is_empty() {
            desk.draft.note_artifact_write();
        }
        Self {
            tools,
            desk,
            definitions: tools.definitions(&desk.turn.withheld_tools),
            steps_done: 0,
            calls_left: desk.turn.max_tool_calls,
            tasks_left: desk.turn.max_tasks,
            task: None,
            new_documents: Vec::new(),
        }
    }

    /// `None` if the assistant has no tools.
    pub fn definitions(&self) -> Option<&[Value]> {
        Some(self.definitions.as_slice()).filter(|definitions| !definitions.is_empty())
    }

    pub fn catalogue(&self) -> Option<&'a Catalogue> {
        self.tools.config.catalogue.as_ref()
    }

    pub fn has_watchlist(&self) -> bool {
        self.tools.config.watchlist
    }

    pub fn is_spent(&self) -> bool {
        self.calls_left <= 0 || self.tasks_left == 0
    }

    /// The next step, if an earlier try got that far.
    pub fn recorded(&self) -> Result<Option<Recorded>, Failure> {
        self.desk.turn.steps.get(self.steps_done).map(read_step).transpose()
    }

    /// Runs calls that were asked for together, in order, as one task. Every call gets a result.
    /// If any has to wait for somebody, the turn parks, and this never returns.
    pub async fn run(&mut self, calls: &[Call], extras: Extras) -> Vec<Value> {
        let (draft, index) = (self.desk.draft, self.steps_done);
        let text = draft.transcript().text().to_owned();
        draft.call(calls, extras.clone());
        self.steps_done += 1;
        // A call that cannot be made counts too, or a confused model would never stop.
        self.calls_left -= calls.len() as i64;
        draft.mute((self.steps_done as i64) < self.desk.turn.shown_steps);

        let operations = match self.desk.turn.steps.get(index) {
            Some(step) => Ok(step.operations.clone()),
            None => self.record(index, Recorded { text, calls: calls.to_vec(), extras }).await,
        };
        let (mut results, mut parks) = (Vec::new(), false);
        for operation in self.or_give_up(operations).await {
            // What came of it before the turn last parked is in the message that was completed then.
            let later_shown = self.desk.turn.shown_steps - self.steps_done as i64;
            let had_ended = !operation.ready && operation.request_id.is_none();
            let was_shown = later_shown > 0 || (later_shown == 0 && had_ended);
            let advanced = self.advance(operation).await;
            let operation = self.or_give_up(advanced).await;
            parks |= operation.result.is_none();
            if !was_shown {
                self.show(&operation);
            }
            draft
                .transcript()
                .answer(results.push_mut(told(&operation, self.tools.is_built_in(&operation.capability))));
        }
        if let Some(task) = self.task.take() {
            draft.task(&task, Change::End(TaskEnd {}));
        }
        if parks {
            self.show_new_documents();
            return self.desk.end_with(Outcome::Parked).await;
        }
        results
    }

    async fn record(&self, index: usize, step: Recorded) -> Result<Vec<Operation>, Status> {
        let wish = |call: &Call| {
            let mut arguments = call.arguments.clone();
            if self.tools.is_built_in(&call.name) {
                arguments.iter_mut().for_each(built_in::tidy);
            }
            let arguments =
                arguments.map(|arguments| Value::from(arguments).to_string().into()).unwrap_or_default();
            pb::Call {
                id: one_line(&call.id),
                capability: one_line(&call.name),
                arguments,
                interruption: None,
            }
        };
        self.desk
            .record_step(index, json!(step).to_string().into(), step.calls.iter().map(wish).collect())
            .await
    }

    /// Makes the operation's call for as long as it is ready.
    async fn advance(&mut self, mut operation: Operation) -> Result<Operation, Status> {
        while operation.ready {
            // Before the dispatch, so that a crash or a stop during the wait leaves no doubt that it did not run.
            let is_built_in = self.tools.is_built_in(&operation.capability);
            let route =
                if is_built_in { None } else { self.tools.servers.reach(&operation.capability).await };
            self.desk.hand_over_if_draining().await;
            let errand = match self.desk.dispatch(&operation).await? {
                Ok(errand) => errand,
                Err(unchanged) => return Ok(*unchanged),
            };
            let tool = &operation.capability;
            let mut span = Context::current().span(SpanKind::Client, format_args!("execute_tool {tool}"));
            span.set_text("gen_ai.operation.name", "execute_tool");
            span.set_text("gen_ai.tool.name", tool);
            span.set_text("liaison.operation.id", &operation.id);
            let call = async {
                match route {
                    Some(route) => self.call_server(route, errand).await,
                    None if is_built_in => self.call_built_in(&errand).await,
                    None => errand.report(not_reached(!errand.operation.continuation.is_empty())).await,
                }
            };
            operation = span.scope(call).await.inspect_err(|_| span.fail())?;
            if matches!(operation.status(), OperationStatus::Failed | OperationStatus::Reconciling) {
                span.fail();
            }
        }
        Ok(operation)
    }

    async fn call_built_in(&mut self, errand: &Errand) -> Result<Operation, Status> {
        let outcome = match Action::read(&self.tools.config, &errand.operation) {
            Ok(action) => {
                let (title, status) = action.describe();
                self.note_progress(title, &status);
                action.run(self.desk, errand).await
            }
            Err(refusal) => Err(refusal),
        };
        errand.report(outcome.unwrap_or_else(|Refusal(reason)| Progress::failed(reason))).await
    }

    /// Dropping this leaves the call running.
    async fn call_server(&mut self, route: Route, errand: Errand) -> Result<Operation, Status> {
        let operation = errand.operation.clone();
        let (name, mut notes) = (&operation.capability, self.tools.servers.call(route, errand));
        let title = format!("Using {name}");
        self.note_progress(&title, &format!("Calling {name}"));
        loop {
            match notes.recv().await.ok_or_else(|| Status::internal("the call's task ended early"))? {
                Note::Progress(line) => self.note_progress(&title, &line),
                Note::Keep(blocks, uri) => {
                    let kept = listings::keep(self.desk, &operation, "tool-result", name, blocks).await;
                    let _ = uri.send(kept.map_err(|Refusal(reason)| reason));
                }
                Note::Recorded(operation) => return *operation,
            }
        }
    }

    /// Adds a line to the step's task, which the first line starts with `title`.
    fn note_progress(&mut self, title: &str, status: &str) {
        if self.task.is_none() && self.tasks_left > 0 {
            self.tasks_left -= 1;
            self.desk.draft.task(self.task.insert(Id::sorted().to_string()), Change::Title(one_line(title)));
        }
        if let Some(task) = &self.task {
            self.desk.draft.task(task, Change::Status(one_line(status)));
        }
    }

    fn show(&mut self, operation: &Operation) {
        let Some(uri) = operation.result.as_ref().and_then(|result| result.artifact.clone()) else { return };
        match operation.capability.as_str() {
            documents::CREATE if self.tools.config.documents => self.new_documents.push(uri),
            _ => self.desk.draft.embed(uri, true),
        }
    }

    async fn or_give_up<T>(&self, outcome: Result<T, Status>) -> T {
        match outcome {
            Ok(value) => value,
            Err(status) => self.desk.end_with(Outcome::Failed(unrecorded(status))).await,
        }
    }

    pub fn has_new_documents(&self) -> bool {
        !self.new_documents.is_empty()
    }

    /// A document stays hidden until it is embedded, and a model may forget to do that.
    pub fn show_new_documents(&mut self) {
        self.new_documents.drain(..).for_each(|uri| self.desk.draft.embed(uri, false));
    }
}

/// To go on without a step's state could repeat its calls, so the turn fails.
pub fn read_step<T: DeserializeOwned>(step: &pb::Step) -> Result<T, Failure> {
    serde_json::from_slice(&step.state).map_err(|error| {
        tracing::warn!(cause = ?error.classify(), "a turn's recorded step could not be read");
        Failure { reason: "What it had done so far could not be read.".into(), ..Default::default() }
    })
}

pub fn unrecorded(status: Status) -> Failure {
    tracing::warn!(cause = status.message(), "could not record a tool call");
    let retryable = status.code() != tonic::Code::InvalidArgument;
    Failure { reason: "Its tool calls could not be recorded.".into(), retryable, ..Default::default() }
}
