//! The APIs through which a model is called. Each encodes a request, and decodes the events of a response.

mod anthropic;
mod calls;
mod chat;
mod finish;
mod responses;

use std::sync::Arc;

pub use calls::CallAssembler;
pub use finish::{FinishReason, is_transient_cut_off};
use liaison_blocks::{Block, Citation, link};
use liaison_proto::conversation::Usage;
use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};

use crate::{ApiKind, endpoint::ModelError, input::Media, tools::Definition, transcript::Response};

const MAX_SOURCES: usize = 200;

pub trait Api: Send + Sync {
    /// What is added to the configured URL.
    fn path(&self) -> &'static str;

    /// The `gen_ai.provider.name` of its spans.
    fn provider(&self) -> &'static str {
        "openai"
    }

    /// All fields of the body but `tools`.
    fn encode(&self, request: &Request) -> Value;

    fn encode_tool(&self, tool: &Definition) -> Box<RawValue>;

    fn decoder(&self) -> Box<dyn Decoder>;
}

pub fn of(kind: ApiKind) -> &'static dyn Api {
    match kind {
        ApiKind::Chat => &chat::Chat,
        ApiKind::Responses => &responses::Responses,
        ApiKind::Anthropic => &anthropic::Anthropic,
    }
}

pub struct Request<'a> {
    pub model: &'a str,
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: &'a [Arc<Definition>],
    /// The tools stay declared, since some providers otherwise refuse a history with calls in it.
    pub forbids_calls: bool,
    /// Whether to send the fields that help, and that some servers refuse.
    pub has_optional_fields: bool,
    /// Whether every earlier answer must have reasoning, if only an empty one.
    pub needs_reasoning: bool,
    /// The same for all requests of a conversation.
    pub cache_key: &'a str,
    /// The operator's own fields.
    pub settings: &'a Map<String, Value>,
}

pub enum Message {
    User {
        text: String,
        media: Vec<Media>,
    },
    /// Its provider's fields are this model's own.
    Assistant(Response),
}

impl Request<'_> {
    pub fn to_json(&self, api: &dyn Api) -> Vec<u8> {
        #[derive(Serialize)]
        struct Body {
            #[serde(flatten)]
            fields: Value,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            tools: Vec<Box<RawValue>>,
        }
        let (mut fields, mut settings) = (api.encode(self), self.settings.clone());
        let own_tools = settings.remove("tools");
        json_patch::merge(&mut fields, &settings.into());
        let own_tools = own_tools.iter().filter_map(Value::as_array).flatten().map(raw);
        let tools = self.tools.iter().map(|tool| api.encode_tool(tool)).chain(own_tools).collect();
        serde_json::to_vec(&Body { fields, tools }).expect("a request has only string keys")
    }
}

fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("a tool has only string keys")
}

fn parse<'a, T: serde::Deserialize<'a>>(event: &'a str) -> Result<T, ModelError> {
    serde_json::from_str(event).map_err(|_| ModelError::Malformed)
}

pub trait Decoder: Send {
    /// Adds what the data of one event says.
    fn decode(&mut self, data: &str, output: &mut Output) -> Result<(), ModelError>;
}

/// What a response has said so far.
#[derive(Default)]
pub struct Output {
    /// The reader takes these two as they come.
    pub text: String,
    pub reasoning: String,
    pub calls: CallAssembler,
    /// Some providers repeat the running total in every event, so the last one counts.
    pub usage: Option<Usage>,
    pub finish: Option<FinishReason>,
    /// The URL and the title of each.
    sources: Vec<(String, String)>,
}

impl Output {
    /// Returns the source's number.
    fn cite(&mut self, url: &str, title: &str) -> Option<usize> {
        let known = self.sources.iter().position(|(other, _)| other == url).map(|at| at + 1);
        known.or_else(|| {
            let fits = self.sources.len() < MAX_SOURCES && url.len() <= 4096 && link::is_web_page(url);
            fits.then(|| self.sources.push((url.into(), liaison_types::text::cut(title, 500).into())))?;
            Some(self.sources.len())
        })
    }

    fn finish_with(&mut self, reason: Option<&str>) {
        self.finish = reason.and_then(FinishReason::parse).or(self.finish.take());
    }

    pub fn citations(&self) -> impl Iterator<Item = Block> {
        (1..)
            .zip(&self.sources)
            .map(|(number, (url, title))| Citation::of_page(&format!("{number}"), url, title).into())
    }
}
