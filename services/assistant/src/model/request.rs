//! Writes the body of a chat completion request.

use bytes::Bytes;
use liaison_platform::cpu;
use serde::Serialize;
use serde_json::Value;

use crate::encoded::{self, Encoded};

#[derive(Serialize)]
pub struct Request {
    model: String,
    stream: bool,
    stream_options: StreamOptions,
    messages: Vec<Encoded>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Encoded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'static str>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl Request {
    pub fn new(model: &str, messages: Vec<Encoded>, tools: &[Encoded]) -> Self {
        let stream_options = StreamOptions { include_usage: true };
        Self {
            model: model.into(),
            stream: true,
            stream_options,
            messages,
            tools: tools.into(),
            tool_choice: None,
        }
    }

    /// The tools stay declared, since some providers otherwise refuse a history with calls in it.
    pub fn forbid_calls(&mut self) {
        self.tool_choice = (!self.tools.is_empty()).then_some("none");
    }

    /// The body, with the messages of this turn's `steps` last, and how much text it holds.
    pub async fn encode(mut self, steps: Vec<Value>) -> (Bytes, usize) {
        let bytes = self.parts().map(Encoded::bytes).chain(steps.iter().map(encoded::text_bytes)).sum();
        let encode = move || {
            self.messages.extend(steps.iter().map(Encoded::new));
            let mut body = Vec::with_capacity(self.parts().map(|part| part.bytes() + 1).sum::<usize>() + 256);
            serde_json::to_writer(&mut body, &self).expect("a request has only string keys");
            (body.into(), self.model.len() + self.parts().map(|part| part.text_bytes).sum::<usize>())
        };
        cpu::offload(bytes, encode).await
    }

    fn parts(&self) -> impl Iterator<Item = &Encoded> {
        self.messages.iter().chain(&self.tools)
    }
}
