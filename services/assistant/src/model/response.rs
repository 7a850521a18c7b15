//! Reads a streamed response into the reply. Success means that there was text or a call, and that the model said it was done.

use std::{mem, time::Duration};

use liaison_platform::cpu;
use liaison_proto::conversation::Usage;
use tokio::{
    task::yield_now,
    time::{Instant, timeout_at},
};

use super::api::{Decoder, FinishReason, Output};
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

#[derive(Default)]
pub struct Finished {
    pub calls: Vec<ToolCall>,
    pub extras: ProviderFields,
    /// As the provider counted them.
    pub input_tokens: Option<i64>,
}

struct ResponseReader<'a> {
    reply: &'a ReplyBuffer,
    output: Box<Output>,
    tags: ReasoningFilter,
    /// The bytes of text and reasoning so far.
    written_bytes: usize,
    finished_at: Option<Instant>,
    is_full: bool,
    prompt_bytes: usize,
}

/// A response that was cut off returns an error and no calls, since even complete ones may be only part of what the
/// model intended.
pub async fn read(
    response: reqwest::Response,
    decoder: Box<dyn Decoder>,
    reply: &ReplyBuffer,
    prompt_bytes: usize,
) -> Result<Finished, ModelError> {
    let mut reader = ResponseReader {
        reply,
        output: Box::default(),
        tags: ReasoningFilter::default(),
        written_bytes: 0,
        finished_at: None,
        is_full: false,
        prompt_bytes,
    };
    reply.discard_reasoning();
    let result = reader.read(response, decoder).await;
    // An error after the finish reason loses only the usage.
    if reader.finished_at.is_none() {
        result?;
    }
    reader.end_text();
    match reader.output.finish.take() {
        _ if reader.is_full => return Err(ModelError::CutOff { reason: LENGTH.into() }),
        Some(FinishReason::CutOff(reason)) => return Err(ModelError::CutOff { reason }),
        _ => {}
    }
    let mut calls = mem::take(&mut reader.output.calls);
    reader.written_bytes += calls.argument_bytes();
    let (calls, extras) = cpu::offload(calls.argument_bytes(), move || calls.finish()).await;
    if calls.is_empty() && reply.transcript().text().is_empty() {
        return Err(ModelError::Empty);
    }
    reply.show_reasoning();
    Ok(Finished { calls, extras, input_tokens: reader.output.usage.map(|usage| usage.input_tokens) })
}

/// Records the usage, estimated if the response ended early: it is still paid for, and counts against the quota.
impl Drop for ResponseReader<'_> {
    fn drop(&mut self) {
        let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN as usize) as i64;
        let written = tokens(self.written_bytes + self.output.calls.argument_bytes());
        self.reply.add_usage(match self.output.usage {
            Some(usage) if usage.output_tokens > 1 || self.finished_at.is_some() => usage,
            Some(at_start) => Usage { output_tokens: written, ..at_start },
            None if written > 0 => Usage { input_tokens: tokens(self.prompt_bytes), output_tokens: written },
            None => Usage::default(),
        });
    }
}

impl ResponseReader<'_> {
    /// It reads on to the end of the body, which lets the connection be used again.
    async fn read(
        &mut self,
        response: reqwest::Response,
        mut decoder: Box<dyn Decoder>,
    ) -> Result<(), ModelError> {
        let mut events = Events::new(response, MAX_EVENT_BYTES);
        while !self.is_full {
            let data = match self.finished_at {
                Some(finished) => timeout_at(finished + USAGE_WAIT, events.next())
                    .await
                    .map_err(|_| ModelError::TimedOut)??,
                None => events.next().await?,
            };
            if data.trim().is_empty() {
                continue;
            }
            let (mut output, decoded) = (mem::take(&mut *self.output), data.len());
            let decode = move || (decoder.decode(data.trim(), &mut output), decoder, output);
            let result;
            (result, decoder, *self.output) = cpu::offload(decoded, decode).await;
            result?;
            let (reasoning, text) = (mem::take(&mut self.output.reasoning), mem::take(&mut self.output.text));
            self.written_bytes += reasoning.len();
            self.reply.push_reasoning(&reasoning);
            self.push_text(&text).await;
            match self.output.finish {
                Some(FinishReason::Error) => return Err(ModelError::Reported(Default::default())),
                Some(_) => _ = self.finished_at.get_or_insert_with(Instant::now),
                None => {}
            }
        }
        tracing::warn!("a reply was cut at the size limit");
        Ok(())
    }

    async fn push_text(&mut self, mut text: &str) {
        while !text.is_empty() && !self.is_full {
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(BYTES_PER_YIELD));
            let yields = self.written_bytes % BYTES_PER_YIELD + piece.len() >= BYTES_PER_YIELD;
            self.written_bytes += piece.len();
            let answer = self.tags.push(piece);
            self.reply.push_reasoning(&self.tags.take_reasoning());
            self.is_full = !self.reply.push(&answer);
            if yields {
                yield_now().await;
            }
        }
    }

    fn end_text(&mut self) {
        self.is_full |= !self.reply.push(&self.tags.finish());
        for citation in self.output.citations().filter(|_| !self.reply.transcript().text().is_empty()) {
            self.reply.show_aside(&citation);
        }
    }
}
