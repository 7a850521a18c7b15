//! The `model` agent: any endpoint that streams OpenAI-compatible chat completions.

mod calls;
mod finish;
mod past_turn;
mod prompt;
mod request;
mod stream;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use liaison_platform::{span, trace};
use liaison_proto::worker::Failure;
use tracing::Instrument;

pub use self::finish::is_transient_cut_off;
use self::{prompt::Prompt, request::Request};
use crate::{
    ModelConfig,
    encoded::Encoded,
    endpoint::{Endpoint, ModelError},
    failure,
    reply_buffer::ReplyBuffer,
    tools::{ToolRunner, Tools},
    transcript::{ProviderFields, ToolCall},
    turn_context::TurnContext,
};

pub struct Model {
    pub name: String,
    pub instructions: Option<String>,
    pub endpoint: Endpoint,
    /// Off once the endpoint has said that it cannot use tools.
    supports_tools: AtomicBool,
}

impl Model {
    pub fn new(ModelConfig { mut endpoint, name, instructions }: ModelConfig) -> reqwest::Result<Self> {
        let path = format!("{}/chat/completions", endpoint.url.path().trim_end_matches('/'));
        endpoint.url.set_path(&path);
        Ok(Self {
            name,
            instructions,
            endpoint: Endpoint::new(endpoint)?,
            supports_tools: AtomicBool::new(true),
        })
    }

    /// Asks the model, runs the tools that it calls, and asks again, until it calls none.
    pub async fn answer(
        &self,
        context: &TurnContext<'_>,
        tools: &Tools,
        runner: &mut ToolRunner<'_>,
    ) -> Result<(), Failure> {
        // What comes before and after the stream is boxed, so that a streaming turn has no room set aside for it.
        let mut prompt =
            Box::pin(Prompt::new(context, tools, self.instructions.as_deref(), &self.endpoint.config)).await;
        while let Some(step) = runner.next_recorded_step()? {
            // This text fitted in the reply in an earlier attempt.
            let _ = context.reply.push(&step.text);
            Box::pin(runner.run(&step.calls, step.extras)).await;
        }
        loop {
            let (calls, extras) = self.step(&mut prompt, runner, context.reply).await?;
            if calls.is_empty() {
                return Ok(());
            }
            if runner.is_exhausted() {
                return Err(failure::permanent(ModelError::TooManyCalls));
            }
            Box::pin(runner.run(&calls, extras)).await;
        }
    }

    /// One request, with its retries.
    async fn step(
        &self,
        prompt: &mut Prompt<'_>,
        runner: &ToolRunner<'_>,
        reply: &ReplyBuffer,
    ) -> Result<(Vec<ToolCall>, ProviderFields), Failure> {
        let mut retries = 0;
        loop {
            let offered = runner.definitions().filter(|_| self.supports_tools.load(Relaxed));
            let span = span!(
                "client",
                format_args!("chat {}", self.name),
                gen_ai.operation.name = "chat",
                gen_ai.provider.name = "openai",
                gen_ai.request.model = self.name
            );
            let request = self.request(prompt, offered, runner.is_exhausted(), reply);
            let error = match request.instrument(span.clone()).await {
                Ok(step) => return Ok(step),
                Err(error) => error,
            };
            trace::fail(&span, error.class());
            drop(span);
            tracing::warn!(model = self.name, cause = ?error, "the model call failed");
            let has_text = !reply.transcript().text().is_empty();
            let backoff = self.endpoint.backoff(&error, retries);
            if !has_text && matches!(error, ModelError::PromptTooLong) && Box::pin(prompt.shorten()).await {
                continue;
            }
            match error {
                ModelError::CutOff { reason } if has_text || backoff.is_none() => {
                    reply.cut_off(&reason);
                    return Ok(Default::default());
                }
                // Clients have seen text that another answer would not continue, so the turn must start afresh.
                _ if has_text => {
                    return Err(Failure { retryable: error.is_transient(), ..failure::permanent(&error) });
                }
                ModelError::NoToolSupport if offered.is_some() => {
                    tracing::warn!(model = self.name, "answering without tools until the next start");
                    self.supports_tools.store(false, Relaxed);
                }
                _ if let Some(backoff) = backoff => {
                    retries += 1;
                    tokio::time::sleep(backoff).await;
                }
                // The model has nothing to add to what its tools show.
                ModelError::Empty if reply.has_output() || runner.has_new_documents() => {
                    return Ok(Default::default());
                }
                _ => return Err(failure::permanent(error)),
            }
        }
    }

    async fn request(
        &self,
        prompt: &Prompt<'_>,
        tools: Option<&[Encoded]>,
        is_exhausted: bool,
        reply: &ReplyBuffer,
    ) -> Result<(Vec<ToolCall>, ProviderFields), ModelError> {
        let mut request =
            Request::new(&self.name, prompt.messages(tools.is_some()), tools.unwrap_or_default());
        if is_exhausted {
            request.forbid_calls();
        }
        let steps = reply.transcript().messages().to_vec();
        let (body, prompt_bytes) = Box::pin(request.encode(steps)).await;
        let response = Box::pin(self.endpoint.post(body)).await?;
        stream::read(response, reply, prompt_bytes).await
    }
}
