//! The `model` agent: a model behind one of three APIs, and the models that stand in for it.

mod api;
mod fit;
mod past_turn;
mod prompt;
mod provider;
mod response;

use std::{sync::Arc, time::Duration};

use liaison_proto::worker::Failure;
use tokio::time::Instant;

pub use self::api::is_transient_cut_off;
use self::{
    fit::Fit,
    prompt::Prompt,
    provider::{Provider, Step},
};
use crate::{
    ApiKind, ModelConfig, ProviderConfig,
    endpoint::ModelError,
    failure,
    input::{InputReader, Modalities},
    reply_buffer::ReplyBuffer,
    tools::{ToolRunner, Tools},
    transcript::{Provenance, ToolCall},
    turn_context::TurnContext,
};

pub struct Model {
    pub instructions: Option<String>,
    /// The model, and then its fallbacks.
    providers: Vec<Arc<Provider>>,
}

/// A model during one turn.
struct Candidate<'a> {
    provider: &'a Arc<Provider>,
    fit: Fit,
}

type Answer = (Vec<ToolCall>, Provenance);

impl Model {
    pub fn new(ModelConfig { provider, fallbacks, instructions }: ModelConfig) -> reqwest::Result<Self> {
        let providers =
            [provider].into_iter().chain(fallbacks).map(|config| Provider::new(config).map(Arc::new));
        Ok(Self { instructions, providers: providers.collect::<Result<_, _>>()? })
    }

    pub fn first(&self) -> &ProviderConfig {
        &self.providers[0].config
    }

    /// The most that any of the models reads.
    pub fn history_tokens(&self) -> u32 {
        self.providers.iter().map(|it| it.config.endpoint.history_tokens).max().unwrap_or(0)
    }

    /// Asks the model, runs the tools that it calls, and asks again, until it calls none.
    pub async fn answer(
        &self,
        context: &TurnContext<'_>,
        tools: &Tools,
        runner: &mut ToolRunner<'_>,
    ) -> Result<(), Failure> {
        let configs = || self.providers.iter().map(|provider| &provider.config);
        let modalities = Modalities {
            images: configs().any(|it| it.endpoint.vision),
            pdfs: configs().any(|it| it.pdf_parts),
        };
        let reader = InputReader::new(context, runner.catalogue(), modalities, self.history_tokens());
        // What comes before and after the stream is boxed, so that a streaming turn has no room set aside for it.
        let prompt =
            Arc::new(Box::pin(Prompt::new(context, tools, self.instructions.as_deref(), reader)).await);
        context.reply.transcript().window.clone_from(&prompt.window);
        while let Some(mut step) = runner.next_recorded_step()? {
            // A turn that release 0.1.0 has parked cannot go on without its signatures.
            if step.provenance.origin.is_empty() && self.first().api == ApiKind::Chat {
                step.provenance.origin.clone_from(&self.providers[0].origin);
            }
            // This text fitted in the reply in an earlier attempt.
            let _ = context.reply.push(&step.text);
            Box::pin(runner.run(&step.calls, step.provenance)).await;
        }
        let first_fit =
            |provider: &Provider| provider.first_fit(self.history_tokens(), prompt.window.as_ref());
        let mut candidates = Vec::from_iter(
            self.providers.iter().map(|provider| Candidate { provider, fit: first_fit(provider) }),
        );
        let conversation = context.turn.input.as_ref().map_or("", |input| &input.conversation_id).into();
        let offer = tools.offer(&context.turn.withheld_tools);
        let mut step = Step { prompt, tools: offer.functions(), forbids_calls: false, conversation };
        loop {
            step.forbids_calls = runner.is_exhausted();
            let (calls, provenance) = match respond(&mut candidates, &step, context.reply).await {
                Ok(answer) => answer,
                Err(error) => return end_with(error, context.reply, runner),
            };
            if calls.is_empty() {
                context.reply.transcript().push_calls(&[], provenance);
                return Ok(());
            }
            if runner.is_exhausted() {
                return Err(failure::permanent(ModelError::TooManyCalls));
            }
            let calls = Vec::from_iter(calls.into_iter().map(|call| offer.resolve(call)));
            Box::pin(runner.run(&calls, provenance)).await;
        }
    }
}

/// Asks each model in turn, and after a pause again those whose failure may pass. The one that answers moves to the
/// front, so that it also takes the turn's next step.
async fn respond(
    candidates: &mut [Candidate<'_>],
    step: &Step,
    reply: &ReplyBuffer,
) -> Result<Answer, ModelError> {
    let (mut remaining, began) = (Vec::from_iter(0..candidates.len()), Instant::now());
    for retries in 0.. {
        let (mut again, mut pause) = (Vec::new(), Duration::MAX);
        for (position, &at) in remaining.iter().enumerate() {
            let Candidate { provider, fit } = &mut candidates[at];
            let error = match provider.respond(step, fit, reply).await {
                Ok(finished) => {
                    let provenance = Provenance { origin: provider.origin.clone(), extras: finished.extras };
                    candidates[..=at].rotate_right(1);
                    return Ok((finished.calls, provenance));
                }
                Err(error) => error,
            };
            // Clients have seen text that another answer would not continue. A limit or a filter is the model's answer.
            if !reply.transcript().text().is_empty()
                || matches!(error, ModelError::CutOff { .. } if !error.is_transient())
            {
                return Err(error);
            }
            match provider.endpoint.backoff(&error, retries, began.elapsed()) {
                Some(delay) => (pause, ()) = (pause.min(delay), again.push(at)),
                None if again.is_empty() && position + 1 == remaining.len() => return Err(error),
                None => {}
            }
        }
        remaining = again;
        tokio::time::sleep(pause).await;
    }
    Err(ModelError::TimedOut)
}

/// How the turn ends when no model has given a whole response.
fn end_with(error: ModelError, reply: &ReplyBuffer, runner: &ToolRunner<'_>) -> Result<(), Failure> {
    match error {
        ModelError::CutOff { reason } => {
            reply.show_reasoning();
            reply.cut_off(&reason);
            Ok(())
        }
        // The turn must start afresh.
        _ if !reply.transcript().text().is_empty() => {
            Err(Failure { retryable: error.is_transient(), ..failure::permanent(&error) })
        }
        // The model has nothing to add to what its tools show.
        ModelError::Empty if reply.has_output() || runner.has_new_documents() => Ok(()),
        _ => Err(failure::permanent(error)),
    }
}
