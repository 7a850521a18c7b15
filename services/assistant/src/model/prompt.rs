//! Builds the messages of a chat completion request.

use std::iter;

use liaison_blocks::TAG_GUIDE;
use liaison_platform::cpu;
use liaison_proto::worker::Exchange;
use liaison_types::text::budget_shares;
use serde_json::{Value, json};

use super::past_turn;
use crate::{
    EndpointConfig,
    encoded::Encoded,
    history::{OMITTED, answer_bytes},
    images::{self, ImagePolicy},
    input::{Image, InputReader},
    tools::Tools,
    transcript::message,
    turn_context::{self, TurnContext},
};

pub struct Prompt<'a> {
    instructions: Option<&'a str>,
    /// The messages of each earlier turn, oldest first.
    history: Vec<Vec<Encoded>>,
    /// Whether there are turns before those.
    is_truncated: bool,
    /// The bytes that the history may have, once the model has found it too long.
    budget: Option<usize>,
    input: Encoded,
}

impl<'a> Prompt<'a> {
    pub async fn new(
        context: &TurnContext<'_>,
        tools: &Tools,
        instructions: Option<&'a str>,
        endpoint: &EndpointConfig,
    ) -> Self {
        instructions.iter().for_each(|text| context.reply.images().record_input(text));
        let mut reader = InputReader::new(context, endpoint);
        let input = reader.read(context.input()).await;
        let (mut newest_first, mut bytes) = (Vec::new(), input_bytes(&input));
        for exchange in context.turn.history.iter().rev() {
            let input = reader.read(turn_context::blocks(&exchange.input_blocks)).await;
            bytes += input_bytes(&input) + answer_bytes(exchange);
            newest_first.push((input, exchange.clone()));
        }
        let built_in = tools.built_in();
        let encode = move |images: &mut ImagePolicy| {
            let turn = |(input, exchange): (_, Exchange)| {
                let answer = past_turn::messages(&exchange, &built_in, images);
                iter::once(user_message(input)).chain(answer).map(|it| Encoded::new(&it)).collect::<Vec<_>>()
            };
            (newest_first.into_iter().rev().map(turn).collect(), Encoded::new(&user_message(input)))
        };
        let (history, input) = images::offload(context.reply, bytes, encode).await;
        Self { instructions, history, is_truncated: context.turn.history_truncated, budget: None, input }
    }

    /// Halves the history. False if there is none left.
    pub async fn shorten(&mut self) -> bool {
        if self.history.is_empty() {
            return false;
        }
        let sizes: Vec<usize> =
            self.history.iter().rev().map(|turn| turn.iter().map(|it| it.text_bytes).sum()).collect();
        let budget = self.budget.unwrap_or(usize::MAX).min(sizes.iter().sum()) / 2;
        let shares = budget_shares(sizes.iter().copied(), budget);
        self.is_truncated |= self.history.drain(..sizes.len() - shares.len()).count() > 0;
        for ((turn, size), share) in self.history.iter_mut().rev().zip(sizes).zip(shares) {
            if share < size {
                let whole = turn.clone();
                *turn = cpu::offload(size, move || abridged(whole, share)).await;
            }
        }
        self.budget = Some(budget);
        true
    }

    /// The messages that come before those of this turn's steps.
    pub fn messages(&self, with_tools: bool) -> Vec<Encoded> {
        let parts =
            [self.instructions, with_tools.then_some(TAG_GUIDE), self.is_truncated.then_some(OMITTED)];
        let system: Vec<_> = parts.into_iter().flatten().collect();
        let system = (!system.is_empty()).then(|| Encoded::new(&message("system", system.join("\n\n"))));
        system.into_iter().chain(self.history.iter().flatten().chain([&self.input]).cloned()).collect()
    }
}

fn abridged(turn: Vec<Encoded>, max_bytes: usize) -> Vec<Encoded> {
    let Some(mut messages) = turn.iter().map(Encoded::decode).collect::<Option<Vec<_>>>() else {
        return turn;
    };
    past_turn::abridge_to(&mut messages, max_bytes);
    messages.iter().map(Encoded::new).collect()
}

fn input_bytes((text, images): &(String, Vec<Image>)) -> usize {
    text.len() + images.iter().map(|image| image.base64.len()).sum::<usize>()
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
