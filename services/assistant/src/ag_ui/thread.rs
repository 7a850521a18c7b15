//! Builds the message history for an AG-UI agent, and stores this turn's transcript.

use liaison_proto::worker::{Exchange, Failure};
use liaison_types::Id;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::messages::Messages;
use crate::{
    EndpointConfig,
    client::required,
    failure,
    history::{UNREADABLE, answer_bytes, summarize_calls},
    images::{self, ImagePolicy},
    input::{Image, InputReader},
    reply_buffer::ReplyBuffer,
    transcript,
    turn_context::{self, TurnContext},
};

const NO_RESULT: &str = "This call had no result when the turn ended. It may be waiting for a person.";

pub struct Thread<'a> {
    pub id: String,
    /// The earlier turns, and the member's message.
    history: Vec<Value>,
    pub messages: Messages,
    /// Whether the agent may still wait for answers on this thread.
    pub is_interrupted: bool,
    reply: &'a ReplyBuffer,
}

#[derive(Serialize, Deserialize)]
struct Transcript {
    thread: String,
    interrupted: bool,
    messages: Messages,
}

impl<'a> Thread<'a> {
    pub async fn new(context: &'a TurnContext<'a>, endpoint: &EndpointConfig) -> Result<Self, Failure> {
        let input = required(context.turn.input.clone(), "input")
            .map_err(|status| failure::permanent(status.message()))?;
        let exchanges = context.turn.history.clone();
        let turns = images::offload(context.reply, exchanges.iter().map(answer_bytes).sum(), move |images| {
            Vec::from_iter(exchanges.iter().map(|exchange| past_turn(exchange, images)))
        });
        let turns = turns.await;
        let mut reader = InputReader::new(context, endpoint);
        let (mut history, mut latest) =
            (vec![user_message(&input.id, reader.read(context.input()).await)], None);
        for (exchange, (messages, thread)) in context.turn.history.iter().zip(turns).rev() {
            history.extend(messages.all().iter().rev().cloned());
            // A truncated turn may have left an interrupt open, so assume that it did.
            latest =
                latest.or(thread).or(exchange.reply.as_ref().map(|_| (input.conversation_id.clone(), true)));
            history.push(user_message(
                &exchange.input_id,
                reader.read(turn_context::blocks(&exchange.input_blocks)).await,
            ));
        }
        history.reverse();
        let (id, is_interrupted) = latest.unwrap_or((input.conversation_id, context.turn.history_truncated));
        let mut thread =
            Self { id, history, messages: Messages::default(), is_interrupted, reply: context.reply };
        // An earlier attempt may have crashed with interrupts that it had yet to record.
        if is_interrupted || context.turn.attempt > 1 {
            thread.fork();
        }
        Ok(thread)
    }

    /// Continues under a new thread id. A thread with open interrupts accepts only the run that answers them.
    pub fn fork(&mut self) {
        let conversation = self.id.split('-').next().unwrap_or_default();
        (self.id, self.is_interrupted) = (format!("{conversation}-{}", Id::sorted()), false);
    }

    pub fn all_messages(&self) -> Value {
        self.history.iter().chain(self.messages.all()).cloned().collect()
    }
}

/// Saves the transcript however the attempt ends, also when it is stopped.
impl Drop for Thread<'_> {
    fn drop(&mut self) {
        let (thread, messages) = (std::mem::take(&mut self.id), std::mem::take(&mut self.messages));
        let mut transcript = Transcript { thread, interrupted: self.is_interrupted, messages };
        transcript.messages.close_open_calls(|_| NO_RESULT.into());
        let mut json = json!(transcript).to_string();
        if json.len() > transcript::MAX_BYTES {
            transcript.messages.retain_assistant_text();
            json = json!(transcript).to_string();
        }
        self.reply.replace_transcript(json);
    }
}

/// What the agent added in an earlier turn, with each approved call's result as it is now. With it come the turn's
/// thread and whether that was left interrupted, if they are known.
fn past_turn(exchange: &Exchange, images: &mut ImagePolicy) -> (Messages, Option<(String, bool)>) {
    let (mut messages, thread, text) = match serde_json::from_str(&exchange.transcript) {
        Ok(Transcript { thread, interrupted, messages }) => (messages, Some((thread, interrupted)), None),
        Err(_) if exchange.transcript.is_empty() => (Messages::default(), None, exchange.reply.as_deref()),
        Err(_) => (Messages::default(), None, Some(UNREADABLE)),
    };
    let record = summarize_calls(messages.update_results(&exchange.operations));
    let parts: Vec<_> = record.as_deref().into_iter().chain(text).filter(|it| !it.is_empty()).collect();
    if !parts.is_empty() {
        messages.push_text(format!("{}-reply", exchange.input_id), &parts.join("\n\n"));
    }
    messages.record_image_sources(0, images);
    (messages, thread)
}

fn user_message(id: &str, (text, images): (String, Vec<Image>)) -> Value {
    if images.is_empty() {
        return json!({"id": id, "role": "user", "content": text});
    }
    let part = |Image { content_type, base64 }| json!({"type": "image", "source": {"type": "data", "value": base64, "mimeType": content_type}});
    let parts = Value::from_iter(
        [json!({"type": "text", "text": text})].into_iter().chain(images.into_iter().map(part)),
    );
    json!({"id": id, "role": "user", "content": parts})
}
