//! Reads a streamed chat completion. Success means that there was text or a call, and that the model said it was done.

use std::{mem, time::Duration};

use liaison_platform::cpu;
use liaison_proto::conversation::Usage;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    task::yield_now,
    time::{Instant, timeout_at},
};

use super::{
    calls::{CallAssembler, Fragment},
    finish::FinishReason,
};
use crate::{
    endpoint::{Events, ModelError},
    reasoning::ReasoningFilter,
    reply_buffer::{LENGTH, ReplyBuffer},
    transcript::{ProviderFields, ToolCall},
    worker::BYTES_PER_TOKEN,
};

const MAX_EVENT_BYTES: usize = 4 << 20;
/// How much text is added to the reply before other tasks get their turn.
const BYTES_PER_YIELD: usize = 16 << 10;
/// How long to wait, after the reply has finished, for the usage that some providers send last.
const USAGE_WAIT: Duration = Duration::from_secs(2);

/// Providers differ in what they leave out and what they set to null, so all of it is optional.
#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<TokenCounts>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    tool_calls: Option<Vec<Fragment>>,
    // These must go back with the message's calls: Gemini's, DeepSeek's and OpenRouter's.
    extra_content: Option<Value>,
    reasoning_content: Option<Value>,
    reasoning_details: Option<Value>,
}

#[derive(Deserialize)]
struct TokenCounts {
    prompt_tokens: Option<i64>,
    completion_tokens: Option<i64>,
}

struct ResponseReader<'a> {
    reply: &'a ReplyBuffer,
    calls: CallAssembler,
    reasoning: ReasoningFilter,
    /// The bytes of text so far, with any reasoning in it.
    text_bytes: usize,
    finished_at: Option<Instant>,
    /// Why the response is not whole.
    cut_off: Option<String>,
    /// Some providers repeat the running total in every chunk, so the last one counts.
    usage: Option<Usage>,
    prompt_bytes: usize,
}

/// Streams text into `reply`, and returns the model's tool calls. A response that was cut off returns an error and no
/// calls, since even complete ones may be only part of what the model intended.
pub async fn read(
    response: reqwest::Response,
    reply: &ReplyBuffer,
    prompt_bytes: usize,
) -> Result<(Vec<ToolCall>, ProviderFields), ModelError> {
    let mut reader = ResponseReader {
        reply,
        calls: CallAssembler::default(),
        finished_at: None,
        reasoning: ReasoningFilter::default(),
        text_bytes: 0,
        cut_off: None,
        usage: None,
        prompt_bytes,
    };
    let result = reader.read(response).await;
    // An error after the finish reason loses only the usage.
    if reader.finished_at.is_none() {
        result?;
    }
    reader.end_text();
    if let Some(reason) = reader.cut_off.take() {
        return Err(ModelError::CutOff { reason });
    }
    let mut calls = mem::take(&mut reader.calls);
    reader.text_bytes += calls.bytes();
    let (calls, extras) = cpu::offload(calls.bytes(), move || calls.finish()).await;
    if calls.is_empty() && reply.transcript().text().is_empty() {
        Err(ModelError::Empty)
    } else {
        Ok((calls, extras))
    }
}

/// Records the usage, estimated if the response ended early: it is still paid for, and counts against the quota.
impl Drop for ResponseReader<'_> {
    fn drop(&mut self) {
        let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN as usize) as i64;
        let written = self.text_bytes + self.calls.bytes();
        let estimate = Usage { input_tokens: tokens(self.prompt_bytes), output_tokens: tokens(written) };
        self.reply.add_usage(self.usage.unwrap_or(if written > 0 { estimate } else { Usage::default() }));
    }
}

impl ResponseReader<'_> {
    async fn read(&mut self, response: reqwest::Response) -> Result<(), ModelError> {
        let mut events = Events::new(response, MAX_EVENT_BYTES);
        loop {
            let data = match self.finished_at {
                Some(finished) => timeout_at(finished + USAGE_WAIT, events.next())
                    .await
                    .map_err(|_| ModelError::TimedOut)??,
                None => events.next().await?,
            };
            match data.trim() {
                // Reading on to the end of the body lets the connection be used again.
                "[DONE]" => _ = self.finished_at.get_or_insert_with(Instant::now),
                "" => {}
                _ => {
                    let chunk = cpu::offload(data.len(), move || serde_json::from_str(data.trim())).await;
                    if !self.accept(chunk.map_err(|_| ModelError::Malformed)?).await? {
                        tracing::warn!("a reply was cut at the size limit");
                        self.cut_off = Some(LENGTH.into());
                        return Ok(());
                    }
                }
            }
        }
    }

    /// Returns false if the reply is full.
    async fn accept(&mut self, chunk: Chunk) -> Result<bool, ModelError> {
        if let Some(TokenCounts { prompt_tokens, completion_tokens }) = chunk.usage {
            self.usage = Some(Usage {
                input_tokens: prompt_tokens.unwrap_or(0),
                output_tokens: completion_tokens.unwrap_or(0),
            });
        }
        if let Some(error) = chunk.error {
            return Err(ModelError::from_error_object(&error));
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(true) };
        if let Some(delta) = choice.delta {
            for text in [&delta.content, &delta.refusal].into_iter().flatten() {
                if !self.push_text(text).await {
                    return Ok(false);
                }
            }
            delta.tool_calls.into_iter().flatten().try_for_each(|fragment| self.calls.add(fragment))?;
            self.calls.add_extra("extra_content", delta.extra_content)?;
            self.calls.add_extra("reasoning_content", delta.reasoning_content)?;
            self.calls.add_extra("reasoning_details", delta.reasoning_details)?;
        }
        match choice.finish_reason.as_deref().and_then(FinishReason::parse) {
            None => return Ok(true),
            Some(FinishReason::Error) => return Err(ModelError::Reported { code: None }),
            Some(FinishReason::CutOff(reason)) => self.cut_off = Some(reason),
            Some(FinishReason::Complete) => {}
        }
        self.finished_at = Some(Instant::now());
        Ok(true)
    }

    /// Returns false if the reply is full.
    async fn push_text(&mut self, mut text: &str) -> bool {
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(BYTES_PER_YIELD));
            let yields = self.text_bytes % BYTES_PER_YIELD + piece.len() >= BYTES_PER_YIELD;
            self.text_bytes += piece.len();
            if !self.reply.push(&self.reasoning.push(piece)) {
                return false;
            }
            if yields {
                yield_now().await;
            }
        }
        true
    }

    fn end_text(&mut self) {
        if !self.reply.push(&self.reasoning.finish()) {
            self.cut_off = Some(LENGTH.into());
        }
    }
}
