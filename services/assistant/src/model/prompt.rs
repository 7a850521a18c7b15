//! Builds the messages of a chat completion request.

use liaison_blocks::TAG_GUIDE;
use liaison_types::text::budget_shares;
use serde_json::{Value, json};

use super::past_turn;
use crate::{
    EndpointConfig,
    history::OMITTED,
    input::{Image, InputReader},
    tools::Tools,
    transcript::{Transcript, message},
    turn_context::{self, TurnContext},
};

pub struct Prompt {
    instructions: Option<String>,
    /// The messages of each earlier turn, oldest first.
    history: Vec<Vec<Value>>,
    /// Whether there are turns before those.
    is_truncated: bool,
    /// The bytes that the history may have, once the model has found it too long.
    budget: Option<usize>,
    input: Value,
}

impl Prompt {
    pub async fn new(
        context: &TurnContext<'_>,
        tools: &Tools,
        instructions: Option<String>,
        endpoint: &EndpointConfig,
    ) -> Self {
        instructions.iter().for_each(|text| context.reply.images().record_input(text));
        let answer = |exchange| past_turn::messages(exchange, tools, &mut context.reply.images());
        let mut history: Vec<_> = context.turn.history.iter().map(answer).collect();
        let mut reader = InputReader::new(context, endpoint);
        let input = user_message(reader.read(context.input()).await);
        for (exchange, messages) in context.turn.history.iter().zip(&mut history).rev() {
            messages.insert(0, user_message(reader.read(turn_context::blocks(&exchange.input_blocks)).await));
        }
        Self { instructions, history, is_truncated: context.turn.history_truncated, budget: None, input }
    }

    /// Halves the history. False if there is none left.
    pub fn shorten(&mut self) -> bool {
        if self.history.is_empty() {
            return false;
        }
        let sizes: Vec<usize> =
            self.history.iter().rev().map(|turn| turn.iter().map(text_bytes).sum()).collect();
        let budget = self.budget.unwrap_or(usize::MAX).min(sizes.iter().sum()) / 2;
        let shares = budget_shares(sizes.iter().copied(), budget);
        self.is_truncated |= self.history.drain(..sizes.len() - shares.len()).count() > 0;
        for ((turn, size), share) in self.history.iter_mut().rev().zip(sizes).zip(shares) {
            if share < size {
                past_turn::abridge_to(turn, share);
            }
        }
        self.budget = Some(budget);
        true
    }

    pub fn messages(&self, with_tools: bool, transcript: &Transcript) -> Vec<Value> {
        let parts = [
            self.instructions.as_deref(),
            with_tools.then_some(TAG_GUIDE),
            self.is_truncated.then_some(OMITTED),
        ];
        let system: Vec<_> = parts.into_iter().flatten().collect();
        let system = (!system.is_empty()).then(|| message("system", system.join("\n\n")));
        let conversation = self.history.iter().flatten().chain([&self.input]).chain(transcript.messages());
        system.into_iter().chain(conversation.cloned()).collect()
    }
}

/// Its content is a plain string unless it has images, since not every server takes parts.
fn user_message((text, images): (String, Vec<Image>)) -> Value {
    if images.is_empty() {
        return message("user", text);
    }
    let part = |Image { content_type, base64 }| json!({"type": "image_url", "image_url": {"url": format!("data:{content_type};base64,{base64}")}});
    message(
        "user",
        Value::from_iter(
            [json!({"type": "text", "text": text})].into_iter().chain(images.into_iter().map(part)),
        ),
    )
}

/// How much text a request holds. An image's bytes say nothing about its tokens, so they are left out.
pub fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| *key != "image_url").map(|(_, field)| text_bytes(field)).sum()
        }
        _ => 0,
    }
}
