//! Builds the message history for an AG-UI agent, and stores this turn's transcript.

use std::collections::BTreeMap;

use liaison_proto::worker::{Exchange, Failure, MessageContext, ReplacedWork, Turn};
use liaison_types::{Id, Time, hash, text::abridge};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::messages::{Messages, assistant_text};
use crate::{
    EndpointConfig,
    client::required,
    failure,
    history::{OMITTED, UNREADABLE, answer_bytes, replaced_calls, summarize_calls},
    images::{self, ImagePolicy},
    input::{Input, InputReader, Media, Modalities, notes},
    tools::one_line,
    transcript::{self, StoredTurn},
    turn_context::{self, TurnContext},
};

const NO_RESULT: &str = "This call had no result when the turn ended. It may be waiting for a person.";
const UNKNOWN_RESULT: &str = "The run ended before this call's result came. It may have taken effect.";
/// Of the arguments, and of the result, of a call that the agent made in a replaced turn.
const REPLACED_CALL_BYTES: usize = 2000;

/// How many of the latest turns a transcript has a digest of.
const DIGESTED_TURNS: usize = 64;
const DIGEST_CHARS: usize = 6;

pub struct Thread<'a> {
    pub id: String,
    /// The messages of each earlier turn, and then the member's message.
    history: Vec<Vec<Value>>,
    pub messages: Messages,
    /// Whether the agent may still wait for answers on this thread.
    pub is_interrupted: bool,
    context: &'a TurnContext<'a>,
}

#[derive(Serialize, Deserialize)]
struct Transcript {
    #[serde(flatten)]
    thread: ThreadState,
    messages: Messages,
}

/// The agent's thread, as a turn has left it.
#[derive(Serialize, Deserialize)]
struct ThreadState {
    thread: String,
    interrupted: bool,
    /// The digests of the turns that it was sent, newest first.
    #[serde(default)]
    sent: String,
}

impl<'a> Thread<'a> {
    pub async fn new(context: &'a TurnContext<'a>, endpoint: &EndpointConfig) -> Result<Self, Failure> {
        let turn = context.turn;
        let input =
            required(turn.input.clone(), "input").map_err(|status| failure::permanent(status.message()))?;
        let exchanges = turn.history.clone();
        let past = images::offload(context.reply, exchanges.iter().map(answer_bytes).sum(), move |images| {
            Vec::from_iter(exchanges.iter().map(|exchange| past_turn(exchange, images)))
        });
        let past = past.await;
        let modalities = Modalities { images: endpoint.vision, pdfs: false };
        let (mut reader, names_authors) = (
            InputReader::new(context, None, modalities, endpoint.history_tokens),
            notes::has_several_authors(message_contexts(turn)),
        );
        let user_message = |id: &str, input: Input, context: &Option<MessageContext>| {
            let (mut texts, media) = input.render(modalities);
            texts
                .extend(context.as_ref().and_then(|it| replaced_calls(it, own_calls(it.replaced.as_ref()?))));
            user_message(id, (texts, media), context.as_ref().filter(|_| names_authors))
        };
        let (mut history, mut latest) =
            (vec![vec![user_message(&input.id, reader.read_newest().await, &turn.input_context)]], None);
        for (exchange, (messages, thread)) in turn.history.iter().zip(past).rev() {
            // A truncated turn may have left an interrupt open, so assume that it did.
            let unknown = || ThreadState {
                thread: input.conversation_id.clone(),
                interrupted: true,
                sent: String::new(),
            };
            latest = latest.or(thread
                .or(exchange.reply.as_ref().map(|_| unknown()))
                .map(|state| (state, history.len())));
            let asked = reader.read(turn_context::blocks(&exchange.input_blocks)).await;
            let asked = user_message(&exchange.input_id, asked, &exchange.input_context);
            history.push([asked].into_iter().chain(messages.all().iter().cloned()).collect());
        }
        let later_turns = latest.as_ref().map_or(history.len(), |(_, at)| *at);
        // An agent that keeps its own copy of a thread adds the messages that are new to its end, wherever they belong.
        let (id, must_fork) = match latest {
            Some((ThreadState { thread, interrupted, sent }, at)) => {
                let now = digests(history[at..].iter().map(|turn| turn.iter()));
                (thread, interrupted || !(now.starts_with(&sent) || sent.starts_with(&now)))
            }
            None => (input.conversation_id, turn.history_truncated),
        };
        // Its copy also has the turns that were replaced since.
        let has_replaced = message_contexts(turn).rev().take(later_turns).any(|it| it.replaced.is_some());
        history.reverse();
        let mut thread = Self { id, history, messages: Messages::default(), is_interrupted: false, context };
        // An earlier attempt may have crashed with interrupts that it had yet to record.
        if must_fork || has_replaced || turn.attempt > 1 {
            thread.fork();
        }
        Ok(thread)
    }

    /// The `context` of a run.
    pub fn context(&self) -> Value {
        let turn = self.context.turn;
        let (conversation, message) = (
            turn.conversation_context.clone().unwrap_or_default(),
            turn.input_context.clone().unwrap_or_default(),
        );
        let members = BTreeMap::from_iter(message_contexts(turn).map(|it| (name_of(it), notes::author(it))));
        let entries = [
            ("Today's date, in UTC", notes::date(None::<Time>)),
            ("The page from which the conversation was started", conversation.referrer),
            ("What the member's app says of the conversation", conversation.context),
            ("What the member's app says of the last message", message.context),
            ("The claims of the last message's author", message.claims),
            (
                "The members, by the `name` on their messages",
                if members.len() > 1 { json!(members).to_string() } else { String::new() },
            ),
            ("Earlier turns", if turn.history_truncated { OMITTED.into() } else { String::new() }),
        ];
        let entries = entries.into_iter().filter(|(_, value)| !value.is_empty());
        entries.map(|(description, value)| json!({"description": description, "value": value})).collect()
    }

    /// Continues under a new thread id. A thread with open interrupts accepts only the run that answers them.
    pub fn fork(&mut self) {
        let conversation = self.id.split('-').next().unwrap_or_default();
        (self.id, self.is_interrupted) = (format!("{conversation}-{}", Id::sorted()), false);
    }

    pub fn all_messages(&self) -> Value {
        self.history.iter().flatten().chain(self.messages.all()).cloned().collect()
    }
}

/// Saves the transcript however the attempt ends, also when it is stopped.
impl Drop for Thread<'_> {
    fn drop(&mut self) {
        let mut messages = std::mem::take(&mut self.messages);
        messages.close_open_calls(|_| NO_RESULT.into());
        self.history.last_mut().into_iter().for_each(|turn| turn.extend_from_slice(messages.all()));
        let sent = digests(self.history.iter().rev().map(|turn| turn.iter()));
        let thread =
            ThreadState { thread: std::mem::take(&mut self.id), interrupted: self.is_interrupted, sent };
        let mut transcript = Transcript { thread, messages };
        let mut json = json!(transcript).to_string();
        if json.len() > transcript::MAX_BYTES {
            transcript.messages.retain_assistant_text();
            json = json!(transcript).to_string();
        }
        self.context.reply.replace_transcript(json);
    }
}

/// What the agent added in an earlier turn, with each approved call's result as it is now. With it comes the turn's
/// thread, if that is known.
fn past_turn(exchange: &Exchange, images: &mut ImagePolicy) -> (Messages, Option<ThreadState>) {
    let (mut messages, thread, text) = match serde_json::from_str(&exchange.transcript) {
        Ok(Transcript { thread, messages }) => (messages, Some(thread), None),
        Err(_) if exchange.transcript.is_empty() => (Messages::default(), None, exchange.reply.clone()),
        Err(_) => {
            let words =
                |turn: StoredTurn| Vec::from_iter(turn.responses.into_iter().map(|it| it.text)).join("\n\n");
            (
                Messages::default(),
                None,
                Some(StoredTurn::read(&exchange.transcript).map_or(UNREADABLE.into(), words)),
            )
        }
    };
    let record = summarize_calls(messages.update_results(&exchange.operations));
    let parts: Vec<_> = record
        .as_deref()
        .into_iter()
        .chain(text.as_deref().map(str::trim))
        .filter(|it| !it.is_empty())
        .collect();
    if !parts.is_empty() {
        messages.push_text(format!("{}-reply", exchange.input_id), &parts.join("\n\n"));
    }
    messages.record_image_sources(0, images);
    (messages, thread)
}

/// The calls that the agent made by itself in replaced turns. Nothing else of their transcripts is read.
fn own_calls(work: &ReplacedWork) -> Vec<Value> {
    let mut described = Vec::new();
    for Transcript { thread, messages } in
        work.transcripts.iter().filter_map(|json| serde_json::from_str(json).ok())
    {
        for (id, function, result) in messages.calls_and_results() {
            let is_operation = work
                .operations
                .iter()
                .any(|it| it.call_id == one_line(id) && function["name"] == it.capability);
            let result = match result.filter(|result| **result != NO_RESULT) {
                _ if is_operation => continue,
                Some(result) => transcript::content(result),
                // It waited for a person, and so never ran.
                None if thread.interrupted => continue,
                None => UNKNOWN_RESULT.into(),
            };
            let [arguments, result] = [function["arguments"].as_str().unwrap_or(""), &result]
                .map(|text| abridge(text, REPLACED_CALL_BYTES));
            described.push(json!({"tool": function["name"], "arguments": arguments, "result": result}));
        }
    }
    described
}

/// What an AG-UI agent said in a turn, for an agent of another kind. `None` if the transcript is not such an agent's.
pub fn words_of(transcript: &str) -> Option<String> {
    let Transcript { messages, .. } = serde_json::from_str(transcript).ok()?;
    Some(Vec::from_iter(messages.all().iter().filter_map(assistant_text)).join("\n\n"))
}

/// Each digest is of a turn's message ids and the member's text, by which agents tell what has changed.
fn digests<'a>(turns: impl Iterator<Item = impl Iterator<Item = &'a Value>>) -> String {
    let parts = |message: &'a Value| {
        let text = message["content"]
            .as_str()
            .or(message["content"][0]["text"].as_str())
            .filter(|_| message["role"] == "user");
        message["id"].as_str().into_iter().chain(text)
    };
    turns
        .take(DIGESTED_TURNS)
        .map(|turn| hash::hex(&hash::of_parts(turn.flat_map(parts))[..DIGEST_CHARS / 2]))
        .collect()
}

fn message_contexts(turn: &Turn) -> impl DoubleEndedIterator<Item = &MessageContext> {
    turn.history.iter().map(|exchange| &exchange.input_context).chain([&turn.input_context]).flatten()
}

/// Agents pass it on to their models, which take few characters in a name.
fn name_of(message: &MessageContext) -> String {
    crate::tools::function_name(message.author.as_ref().map_or("", |author| &author.member))
}

fn user_message(
    id: &str,
    (texts, images): (Vec<String>, Vec<Media>),
    author: Option<&MessageContext>,
) -> Value {
    let (mut message, text) = (json!({"id": id, "role": "user"}), texts.join("\n\n"));
    let part = |image: &Media| json!({"type": "image", "source": {"type": "data", "value": *image.base64, "mimeType": image.content_type}});
    message["content"] = match images.as_slice() {
        [] => text.into(),
        images => {
            [json!({"type": "text", "text": text})].into_iter().chain(images.iter().map(part)).collect()
        }
    };
    author.into_iter().for_each(|author| message["name"] = name_of(author).into());
    message
}
