//! A scripted stand-in for a model. It takes requests of all three APIs; the helpers of `Step` write Chat Completions.

use std::{
    collections::{HashMap, VecDeque},
    convert::Infallible,
    sync::Arc,
    time::Instant,
};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode},
    response::{AppendHeaders, IntoResponse, Response},
    routing::post,
};
use futures_util::stream;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{eventually, serve};

/// Holds a response back until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(CancellationToken);

impl Gate {
    pub fn open(&self) {
        self.0.cancel();
    }

    pub fn wait(&self) -> Step {
        Step::Wait(self.clone())
    }
}

#[derive(Clone)]
pub enum Step {
    /// Bytes of the response, sent as one piece.
    Raw(Vec<u8>),
    Wait(Gate),
    /// A step that depends on the request.
    From(Arc<dyn Fn(&Call) -> Step + Send + Sync>),
    /// In place of the stream: a status, a Retry-After if not empty, and a body.
    Refuse(u16, &'static str, Value),
}

impl Step {
    pub fn event(chunk: Value) -> Self {
        Self::Raw(format!("data: {chunk}\n\n").into())
    }

    pub fn text(text: &str) -> Self {
        Self::event(json!({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": null}]}))
    }

    /// Fragments of tool calls, as they are.
    pub fn fragments(calls: Value) -> Self {
        Self::event(json!({"choices": [{"index": 0, "delta": {"tool_calls": calls}}]}))
    }

    /// A whole tool call, whose id is the tool's name.
    pub fn call(tool: &str, arguments: Value) -> Self {
        let function = json!({"name": tool, "arguments": arguments.to_string()});
        Self::fragments(json!([{"index": 0, "id": tool, "type": "function", "function": function}]))
    }

    /// Text that is made from the request, such as from the result of a call.
    pub fn text_from(make: fn(&Call) -> String) -> Self {
        Self::From(Arc::new(move |call| Self::text(&make(call))))
    }

    /// The end of a good reply, which used 7 and 3 tokens.
    pub fn finish() -> Self {
        let finish = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]});
        let usage = json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}});
        Self::Raw(format!("data: {finish}\n\ndata: {usage}\n\ndata: [DONE]\n\n").into())
    }

    /// The end of a reply, with the provider's word for why.
    pub fn finish_with(reason: &str) -> Self {
        Self::event(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}))
    }

    pub fn hang() -> Self {
        Gate::default().wait()
    }
}

#[derive(Clone)]
pub struct Call {
    pub body: Value,
    pub headers: HeaderMap,
    pub at: Instant,
    /// Cancelled once the response is over, whichever side ended it.
    closed: CancellationToken,
}

impl Call {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// The results of tool calls in the request, oldest first.
    pub fn results(&self) -> Vec<Value> {
        let results = self.messages().iter().filter(|message| message["role"] == "tool");
        results.map(|message| serde_json::from_str(message["content"].as_str().unwrap()).unwrap()).collect()
    }
}

#[derive(Default)]
struct Script {
    responses: VecDeque<Vec<Step>>,
    calls: Vec<Call>,
}

/// A prompt is the text of the last user message, less what Liaison adds to it. One with no script
/// is answered with "You said: " and the prompt.
#[derive(Clone)]
pub struct Model {
    pub url: String,
    scripts: Scripts,
}

type Scripts = Arc<Mutex<HashMap<String, Script>>>;

impl Model {
    pub async fn start() -> Self {
        let scripts = Scripts::default();
        let router = ["/v1/chat/completions", "/v1/responses", "/v1/messages"]
            .into_iter()
            .fold(Router::new(), |router, path| router.route(path, post(complete)))
            .layer(DefaultBodyLimit::disable());
        Self { url: serve(router.with_state(scripts.clone())).await + "/v1", scripts }
    }

    /// Adds a response to `prompt`. Responses are used in turn, and the last one from then on.
    pub fn on(&self, prompt: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.scripts
            .lock()
            .entry(prompt.into())
            .or_default()
            .responses
            .push_back(steps.into_iter().collect());
        self
    }

    pub fn calls(&self, prompt: &str) -> Vec<Call> {
        self.scripts.lock().get(prompt).map(|script| script.calls.clone()).unwrap_or_default()
    }

    pub async fn called_with(&self, prompt: &str) {
        eventually("a call to the model", async || !self.calls(prompt).is_empty()).await;
    }

    pub async fn hung_up(&self, prompt: &str) {
        eventually("the model's connection to close", async || self.calls(prompt)[0].closed.is_cancelled())
            .await;
    }
}

fn prompt_of(request: &Value) -> String {
    let messages = request["messages"].as_array().or(request["input"].as_array()).unwrap();
    let mut said = messages.iter().rev().filter(|message| message["role"] == "user").map(|it| &it["content"]);
    let text =
        said.find_map(|it| it.as_str().or_else(|| it.as_array()?.iter().find_map(|it| it["text"].as_str())));
    ["\n\n[A", "\n\n<liaison-"]
        .iter()
        .fold(text.unwrap(), |text, addition| text.split(addition).next().unwrap())
        .into()
}

async fn complete(State(scripts): State<Scripts>, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let prompt = prompt_of(&body);
    let closed = CancellationToken::new();
    let call = Call { body, headers, at: Instant::now(), closed: closed.clone() };
    let steps = {
        let mut scripts = scripts.lock();
        let script = scripts.entry(prompt.clone()).or_default();
        script.calls.push(call.clone());
        if script.responses.len() > 1 {
            script.responses.pop_front()
        } else {
            script.responses.front().cloned()
        }
    };
    let steps = steps.unwrap_or_else(|| vec![Step::text(&format!("You said: {prompt}")), Step::finish()]);
    let steps: Vec<_> =
        steps.into_iter().map(|step| if let Step::From(make) = step { make(&call) } else { step }).collect();
    if let [Step::Refuse(status, retry_after, body)] = steps.as_slice() {
        let retry_after = AppendHeaders((!retry_after.is_empty()).then_some(("retry-after", *retry_after)));
        return (StatusCode::from_u16(*status).unwrap(), retry_after, Json(body)).into_response();
    }
    let pieces = stream::unfold((steps.into_iter(), closed.drop_guard()), async |(mut steps, open)| {
        // Each piece gets a write of its own.
        tokio::task::yield_now().await;
        loop {
            match steps.next()? {
                Step::Raw(bytes) => return Some((Ok::<_, Infallible>(bytes), (steps, open))),
                Step::Wait(gate) => gate.0.cancelled().await,
                Step::Refuse(..) | Step::From(_) => unreachable!("these never reach the stream"),
            }
        }
    });
    ([("content-type", "text/event-stream")], Body::from_stream(pieces)).into_response()
}
