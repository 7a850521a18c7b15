//! One run of the agent: the request, and its events as text, tasks, state and results.

use std::{collections::HashSet, mem, sync::Arc};

use liaison_platform::{span, trace};
use liaison_proto::{
    conversation::{Operation, Usage, message::Author},
    worker::{Call, Failure, TaskEnd, task::Change},
};
use liaison_types::Id;
use serde_json::{Value, json};
use tonic::{Code, Status};
use tracing::Instrument;

use super::{
    Step,
    events::{Event, Interrupt},
    interrupts::Resume,
    langgraph,
    messages::{MAX_MESSAGES, Messages, assistant_text},
    relay::{self, Events, RunError},
    state::State,
    texts::{Ready, Texts},
    thread::Thread,
};
use crate::{
    endpoint::{Endpoint, ModelError},
    failure::{self, recording_failure},
    in_flight::CallGuard,
    reasoning::ReasoningFilter,
    tools::one_line,
    transcript,
    turn_context::TurnContext,
};

/// Of text, arguments and results in one run.
const MAX_BYTES: usize = 16 << 20;
/// The calls of one step.
const MAX_INTERRUPTS: usize = 128;

/// Executes the runs of one attempt.
pub struct Runner<'a> {
    endpoint: &'a Arc<Endpoint>,
    context: &'a TurnContext<'a>,
    state: State,
    tasks_left: i64,
    recorded_steps: usize,
    /// Held from a checkpoint to the next step, so that a shutdown waits for a run that no other worker could go on with.
    checkpoint: Option<CallGuard>,
    run: Run,
}

#[derive(Default)]
struct Run {
    /// What the member has been shown.
    text: String,
    /// Whether the next text starts a message.
    is_between_messages: bool,
    reasoning: ReasoningFilter,
    bytes: usize,
    texts: Texts,
    /// The ids and values of the interrupts that LangGraph has announced.
    announced: Vec<(String, Value)>,
    /// The latest reasoning message and call, which a chunk need not name again.
    thought: String,
    call: String,
    /// The approved calls that have no result yet.
    approved: HashSet<String>,
    /// The calls that have an open task.
    tasks: HashSet<String>,
}

impl<'a> Runner<'a> {
    pub async fn new(endpoint: &'a Arc<Endpoint>, context: &'a TurnContext<'a>) -> Result<Self, Failure> {
        Ok(Self {
            endpoint,
            context,
            state: State::load(context).await.map_err(state_failure)?,
            tasks_left: context.turn.max_tasks,
            recorded_steps: context.turn.steps.len(),
            checkpoint: None,
            run: Run::default(),
        })
    }

    /// Returns the text that was shown, and the interrupts that the run ended in.
    pub async fn run(
        &mut self,
        thread: &mut Thread<'_>,
        Resume { entries, approved_calls, is_for_langgraph }: Resume,
    ) -> Result<(String, Vec<Interrupt>), Failure> {
        let mut input = json!({
            "threadId": thread.id, "runId": Id::sorted().to_string(), "protocolVersion": "1.0",
            "state": self.state.value, "messages": thread.all_messages(), "tools": [],
            "context": thread.context(),
            "forwardedProps": {"liaison": self.caller()},
        });
        let resumes = !entries.is_empty();
        if is_for_langgraph && entries.len() > 1 {
            input["forwardedProps"]["command"] = langgraph::command(&entries);
        } else if resumes {
            input["resume"] = entries.into();
        }
        // A run with approved calls needs no checkpoint: their dispatch is already recorded.
        if approved_calls.is_empty() {
            self.context.hand_over_if_draining().await;
            if resumes {
                self.record_checkpoint().await?;
            }
        }
        for Operation { call_id, capability, .. } in
            approved_calls.iter().map(|dispatched| &dispatched.operation)
        {
            self.begin_task(call_id, capability);
            self.run.approved.insert(call_id.clone());
        }

        let span = span!("client", "invoke_agent", gen_ai.operation.name = "invoke_agent");
        let exchange = async {
            let events = relay::start(self.endpoint.clone(), input, resumes, approved_calls);
            self.follow(events, &mut thread.messages).await
        };
        let ended = exchange.instrument(span.clone()).await;
        self.end_texts();
        let Run { text, tasks, .. } = mem::take(&mut self.run);
        tasks.iter().for_each(|call| self.context.reply.task(call, Change::End(TaskEnd {})));
        let interrupts = ended.map_err(|error| {
            let error = match error {
                RunError::Agent(error) => error,
                RunError::Worker(failure) => {
                    trace::fail(&span, "worker");
                    return failure;
                }
            };
            trace::fail(&span, error.class());
            tracing::warn!(cause = ?error, "the agent's run failed");
            Failure {
                reason: error.to_string().replace("model", "agent"),
                // Another attempt would start the run afresh, and with it the agent's own tools.
                retryable: matches!(error, ModelError::Disconnected) && !resumes && self.checkpoint.is_none(),
                ..Default::default()
            }
        })?;
        thread.is_interrupted = !interrupts.is_empty();
        self.state.save(self.context).await.map_err(state_failure)?;
        Ok((text, interrupts))
    }

    /// Adds a step to the turn, and returns the operations of its calls.
    pub async fn record(&mut self, step: Option<&Step>, calls: Vec<Call>) -> Result<Vec<Operation>, Failure> {
        let state = serde_json::to_string(&step).expect("its keys are all strings");
        let operations =
            self.context.record_step(self.recorded_steps, state, calls).await.map_err(recording_failure)?;
        (self.recorded_steps, self.checkpoint) = (self.recorded_steps + 1, None);
        Ok(operations)
    }

    async fn record_checkpoint(&mut self) -> Result<(), Failure> {
        if self.checkpoint.is_none() {
            let guard = self.context.track_call("an AG-UI agent's run".into());
            // The agent does not wait for the checkpoint, so another attempt could repeat its side effects.
            self.record(None, Vec::new()).await.map_err(|it| Failure { retryable: false, ..it })?;
            self.checkpoint = Some(guard);
        }
        Ok(())
    }

    fn caller(&self) -> Value {
        let input = self.context.turn.input.as_ref();
        let member = input.and_then(|input| match input.author.as_ref()? {
            Author::Member(author) => Some(&author.member),
            Author::Assistant(_) => None,
        });
        json!({"org": self.context.turn.org, "member": member, "conversationId": input.map(|input| &input.conversation_id)})
    }

    async fn follow(
        &mut self,
        mut events: Events,
        messages: &mut Messages,
    ) -> Result<Vec<Interrupt>, RunError> {
        let known = messages.all().len();
        loop {
            let event = tokio::select! {
                biased;
                () = self.state.due() => {
                    self.state.save(self.context).await.map_err(|status| RunError::Worker(state_failure(status)))?;
                    continue;
                }
                event = events.recv() => event.ok_or(ModelError::Disconnected)??,
            };
            for used in event.usage.iter().flatten() {
                self.context.reply.add_usage(Usage {
                    input_tokens: used.input_tokens.unwrap_or(0).max(0),
                    output_tokens: used.output_tokens.unwrap_or(0).max(0),
                });
            }
            match event.r#type.as_str() {
                "RUN_ERROR" => return Err(relay::error_of(&event).into()),
                "RUN_FINISHED" => {
                    self.end_texts();
                    // Some agents stream no text, and send a snapshot of their messages.
                    if self.run.text.is_empty() {
                        messages.record_image_sources(known, &mut self.context.reply.images());
                        for text in messages.all().iter().skip(known).filter_map(assistant_text) {
                            self.push_text(text);
                            self.end_message();
                        }
                    }
                    if event.is_cancelled() {
                        self.context.reply.cut_off("cancelled");
                    }
                    self.context.reply.show_reasoning();
                    return Ok(self.interrupts(event, messages));
                }
                _ => self.accept(event, messages).await?,
            }
        }
    }

    /// Those of the run's outcome, or else those that LangGraph has announced.
    fn interrupts(&self, finished: Event, messages: &Messages) -> Vec<Interrupt> {
        let stated = finished.outcome.map(|outcome| outcome.interrupts).unwrap_or_default();
        if stated.is_empty() {
            return self
                .run
                .announced
                .iter()
                .flat_map(|(id, value)| langgraph::interrupts(id, value, messages))
                .collect();
        }
        let translate = |it: Interrupt| match &it.metadata["langgraph"]["raw"] {
            value if value["action_requests"].is_array() || value["type"] == "tool_approval" => {
                langgraph::interrupts(&it.id, value, messages)
            }
            _ => vec![it],
        };
        stated.into_iter().flat_map(translate).collect()
    }

    async fn accept(&mut self, event: Event, messages: &mut Messages) -> Result<(), RunError> {
        let (kind, delta) = (event.r#type.as_str(), event.delta.as_str().unwrap_or_default());
        self.run.bytes += delta.len();
        self.run.announced.extend(langgraph::announced(&event).filter(|_| kind == "CUSTOM"));
        if self.run.bytes > MAX_BYTES
            || self.run.announced.len() > MAX_INTERRUPTS
            || self.run.texts.is_overfull(MAX_MESSAGES)
        {
            return Err(ModelError::Malformed.into());
        }
        // What a subagent does reaches the member through the agent that called it.
        if event.subagent_run_id.is_some() && !kind.starts_with("TOOL_CALL") {
            return Ok(());
        }
        match kind {
            "TEXT_MESSAGE_START" => self.run.texts.start(&event.message_id.unwrap_or_default(), event.role),
            "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK" => {
                let id = match event.message_id {
                    Some(id) if kind == "TEXT_MESSAGE_CONTENT" => id,
                    id => self.run.texts.start_chunk(id, event.role),
                };
                if !delta.is_empty() {
                    messages.write(&id, self.run.texts.role(&id), delta)?;
                    self.run.texts.write(&id, delta);
                }
            }
            "TEXT_MESSAGE_END" => self.run.texts.end(&event.message_id.unwrap_or_default()),
            "REASONING_MESSAGE_START" | "REASONING_MESSAGE_CONTENT" | "REASONING_MESSAGE_CHUNK" => {
                if let Some(id) = event.message_id.filter(|id| *id != self.run.thought) {
                    self.context.reply.push_reasoning("\n\n");
                    self.run.thought = id;
                }
                self.context.reply.push_reasoning(delta);
                messages.write(&self.run.thought, "reasoning", delta)?;
            }
            "REASONING_ENCRYPTED_VALUE" => event
                .entity_id
                .zip(event.encrypted_value)
                .into_iter()
                .for_each(|(id, value)| messages.set_encrypted_value(&id, value)),
            "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK" => {
                let is_new = event
                    .tool_call_id
                    .is_some_and(|id| mem::replace(&mut self.run.call, id) != self.run.call);
                if let Some(name) = event.tool_call_name.filter(|_| is_new || kind == "TOOL_CALL_START") {
                    let id = self.run.call.clone();
                    messages.begin_call(&id, &name, event.parent_message_id)?;
                    self.run.texts.end_chunks();
                    self.show_ready();
                    self.context.reply.show_reasoning();
                    if !self.run.approved.contains(&one_line(&id)) {
                        self.record_checkpoint().await.map_err(RunError::Worker)?;
                    }
                    self.begin_task(&one_line(&id), &name);
                }
                self.context.reply.images().record_output(delta);
                messages.write_arguments(&self.run.call, delta);
            }
            "TOOL_CALL_RESULT" => {
                let (call, id) = event.tool_call_id.zip(event.message_id).ok_or(ModelError::Malformed)?;
                let text = transcript::content(&event.content);
                self.context.reply.images().record_tool_result(&text);
                self.run.bytes += text.len();
                if self.run.call == call {
                    self.run.call.clear();
                }
                messages.answer(&id, &call, event.content)?;
                self.end_call(&one_line(&call));
            }
            "MESSAGES_SNAPSHOT" => {
                let input_id = self.context.turn.input.as_ref().map_or("", |input| &input.id);
                messages.replace(event.messages.unwrap_or_default(), input_id);
            }
            "STATE_SNAPSHOT" => self.state.replace(event.snapshot),
            "STATE_DELTA" => self.state.patch(event.delta)?,
            _ => {}
        }
        self.show_ready();
        Ok(())
    }

    fn show_ready(&mut self) {
        while let Some(ready) = self.run.texts.next_ready() {
            match ready {
                Ready::Text(text) => self.push_text(&text),
                Ready::End => self.end_message(),
            }
        }
    }

    fn end_texts(&mut self) {
        self.run.texts.end_all();
        self.show_ready();
    }

    fn push_text(&mut self, text: &str) {
        let answer = self.run.reasoning.push(text);
        self.context.reply.push_reasoning(&self.run.reasoning.take_reasoning());
        self.show(&answer);
    }

    fn end_message(&mut self) {
        let rest = self.run.reasoning.finish();
        self.show(&rest);
        self.context.reply.end_text();
        self.run.is_between_messages = true;
    }

    /// A reply that is full is marked as cut off. The run goes on, since it may yet call for an approval or report one.
    fn show(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if mem::take(&mut self.run.is_between_messages) && !self.run.text.is_empty() {
            self.run.text += "\n\n";
        }
        if self.context.reply.push(text) {
            self.run.text += text;
        }
    }

    /// Calls past the turn's limit on tasks go unshown.
    fn begin_task(&mut self, call: &str, name: &str) {
        if self.tasks_left > 0 && self.run.tasks.insert(call.into()) {
            self.tasks_left -= 1;
            self.context.reply.task(call, Change::Title(one_line(&format!("Using {name}"))));
        }
    }

    fn end_call(&mut self, call: &str) {
        self.run.approved.remove(call);
        if self.run.tasks.remove(call) {
            self.context.reply.task(call, Change::End(TaskEnd {}));
        }
    }
}

fn state_failure(status: Status) -> Failure {
    tracing::warn!(cause = status.message(), "could not read or store an agent's state");
    let cause = if status.code() == Code::InvalidArgument { status.message() } else { "" };
    failure::permanent(format!("The agent's state could not be kept. {cause}").trim_end())
}
