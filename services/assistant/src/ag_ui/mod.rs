//! The `ag-ui` agent: any endpoint that speaks AG-UI 1.0.
//!
//! A turn is one run, plus one more after each run that ends in interrupts. Interrupts are recorded as a step, so the
//! turn parks while people answer and any worker can resume it. Before the agent may run tools of its own, a checkpoint
//! (a step with no state) is recorded, so that no later attempt repeats the run.

mod approved;
mod events;
mod interrupts;
mod langgraph;
mod messages;
mod relay;
mod run;
mod state;
mod texts;
mod thread;

use std::sync::Arc;

use liaison_proto::worker::Failure;
use serde::{Deserialize, Serialize};
pub use state::STATE_TYPE;
pub use thread::words_of;

use self::{events::Interrupt, interrupts::Resume, messages::Messages, run::Runner, thread::Thread};
use crate::{
    EndpointConfig,
    endpoint::Endpoint,
    failure::{self, recording_failure},
    reply_buffer::TurnEnd,
    tools::read_step,
    turn_context::TurnContext,
};

pub struct AgUi {
    pub endpoint: Arc<Endpoint>,
}

/// The stored state of a run that ended in interrupts.
#[derive(Serialize, Deserialize)]
struct Step {
    thread: String,
    /// All that the agent has added in this turn.
    messages: Messages,
    /// What the member was shown of the run.
    text: String,
    interrupts: Vec<Interrupt>,
}

impl AgUi {
    pub fn new(config: EndpointConfig) -> reqwest::Result<Self> {
        Endpoint::new(config, Vec::new()).map(|endpoint| Self { endpoint: endpoint.into() })
    }

    pub async fn answer(&self, context: &TurnContext<'_>) -> Result<(), Failure> {
        let mut thread = Thread::new(context, &self.endpoint.config).await?;
        let mut runner = Runner::new(&self.endpoint, context).await?;
        let (mut waiting, mut interrupted_runs) = (None, 0);
        // Runs are never replayed, so none of the agent's new text has been shown.
        context.reply.set_muted(false);
        let mut is_mid_run = false;
        for (recorded, index) in context.turn.steps.iter().zip(0..) {
            let step = read_step::<Option<Step>>(recorded)?;
            is_mid_run = step.is_none();
            let Some(step) = step else { continue };
            step.messages.record_image_sources(thread.messages.all().len(), &mut context.reply.images());
            if index >= context.turn.shown_steps {
                // This text fitted in the reply in an earlier attempt.
                let _ = context.reply.push(&step.text);
                context.reply.end_text();
            }
            (thread.id, thread.messages, thread.is_interrupted) = (step.thread, step.messages, true);
            waiting = Some((step.interrupts, recorded.operations.clone()));
            interrupted_runs += 1;
        }
        if is_mid_run {
            let reason =
                "The agent's run was cut short. It may have used a tool, so it was not started again.";
            return Err(failure::permanent(reason));
        }
        loop {
            let resume = match waiting.take() {
                Some((interrupts, operations)) => {
                    interrupts::advance(context, &mut thread, &interrupts, operations)
                        .await
                        .map_err(recording_failure)?
                }
                None => Some(Resume::default()),
            };
            let Some(resume) = resume else {
                drop(thread);
                return context.end_with(TurnEnd::Parked).await;
            };
            let (text, interrupts) = runner.run(&mut thread, resume).await?;
            if interrupts.is_empty() {
                return Ok(());
            }
            if interrupted_runs >= context.turn.max_tool_calls {
                let reason = "The agent went on interrupting past the limit for one turn.";
                return Err(failure::permanent(reason));
            }
            interrupted_runs += 1;
            let calls = interrupts.iter().map(|interrupt| interrupt.as_call(&thread.messages)).collect();
            let step =
                Step { thread: thread.id.clone(), messages: thread.messages.clone(), text, interrupts };
            let operations = runner.record(Some(&step), calls).await?;
            waiting = Some((step.interrupts, operations));
        }
    }
}
