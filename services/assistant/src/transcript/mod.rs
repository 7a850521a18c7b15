//! What the assistant adds to a conversation in one turn, in a form that belongs to no provider.
//!
//! It is stored with the turn, and sent to the model again in later ones.

mod first_version;

use std::mem;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{images::ImagePolicy, input::Media, tools::DOCUMENT_TOOLS};

/// The largest transcript that is kept whole. No history has room for more.
pub const MAX_BYTES: usize = 8 << 20;
/// Many chat templates want the assistant to speak before the next user message, so a turn that ended
/// before it did is given this.
pub const NO_ANSWER: &str = "(No answer was given.)";
const CALLS_LEFT_OUT: &str = "[The tool calls of this turn were too large to keep.]";
const STOPPED: &str = "The turn was stopped before this call gave a result.";
/// Of the images in a turn's results. The newest are kept.
const MAX_IMAGE_BYTES: usize = 8 << 20;
const MAX_IMAGES: usize = 20;

/// A provider's own fields, such as signed reasoning. They must go back to it unchanged, and to no other.
pub type ProviderFields = Map<String, Value>;

/// A request to run a tool.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// `None` if they were not one whole JSON object.
    pub arguments: Option<Map<String, Value>>,
    pub extras: ProviderFields,
}

/// Which model made a response, and what it wants back with it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// A hash of the model's API, address and name. Empty if that is not known.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origin: String,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extras: ProviderFields,
}

/// One response of a model, with the results of its calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Response {
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<AnsweredCall>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AnsweredCall {
    pub id: String,
    pub name: String,
    /// The JSON of an object.
    pub arguments: String,
    pub result: String,
    /// Of the result. Only the attempt that made the call has them.
    #[serde(skip)]
    pub images: Vec<Media>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extras: ProviderFields,
}

/// The size of a model's window, as it showed by reading less than it was sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub origin: String,
    pub tokens: u32,
    /// In Unix seconds. The operator may have enlarged it since.
    pub seen_at: i64,
}

/// The stored form.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "version")]
enum Stored {
    #[serde(rename = "2")]
    Second(StoredTurn),
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredTurn {
    pub responses: Vec<Response>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
}

impl StoredTurn {
    /// Reads any version. `None` for what another kind of agent has stored.
    pub fn read(json: &str) -> Option<Self> {
        if json.starts_with('[') {
            return Some(Self { responses: first_version::read(json)?, window: None });
        }
        serde_json::from_str(json).ok().map(|Stored::Second(turn)| turn)
    }

    fn write(self) -> String {
        serde_json::to_string(&Stored::Second(self)).expect("its keys are all strings")
    }
}

#[derive(Default)]
pub struct Transcript {
    /// Those that made calls.
    responses: Vec<Response>,
    /// How many calls of the last of them have their results.
    answered: usize,
    /// The response since then.
    open: Response,
    pub window: Option<Window>,
}

impl Transcript {
    pub fn responses(&self) -> &[Response] {
        &self.responses
    }

    /// The responses whose calls all have their results.
    pub fn finished_responses(&self) -> &[Response] {
        let is_waiting = self.responses.last().is_some_and(|last| self.answered < last.calls.len());
        &self.responses[..self.responses.len() - usize::from(is_waiting)]
    }

    pub fn text(&self) -> &str {
        &self.open.text
    }

    pub fn push_text(&mut self, text: &str) {
        self.open.text.push_str(text);
    }

    /// Ends a response. One with no calls is the turn's last.
    pub fn push_calls(&mut self, calls: &[ToolCall], provenance: Provenance) {
        if calls.is_empty() {
            self.open.provenance =
                if provenance.extras.is_empty() { Provenance::default() } else { provenance };
            return;
        }
        let calls = calls.iter().map(AnsweredCall::stopped).collect();
        self.responses.push(Response { text: mem::take(&mut self.open).text, calls, provenance });
        self.answered = 0;
    }

    /// Gives the first unanswered call its result.
    pub fn push_result(&mut self, result: &Value, images: Vec<Media>) {
        let Some(call) = self.responses.last_mut().and_then(|last| last.calls.get_mut(self.answered)) else {
            return;
        };
        (call.result, call.images) = (content(result), images);
        self.answered += 1;
        let (mut bytes, mut count) = (0, 0);
        for call in self.responses.iter_mut().flat_map(|response| &mut response.calls).rev() {
            call.images.retain(|image| {
                (bytes, count) = (bytes + image.base64.len(), count + 1);
                bytes <= MAX_IMAGE_BYTES && count <= MAX_IMAGES
            });
        }
    }

    /// Drops the text since the last calls. A failed attempt keeps its calls, but not its partial text.
    pub fn discard_text(&mut self) {
        self.open = Response::default();
    }

    /// The stored form. Past `MAX_BYTES` the calls and their results are left out, and only the words are kept.
    pub fn close(self) -> String {
        let Self { mut responses, open, window, .. } = self;
        if responses.is_empty() && open.text.is_empty() {
            return String::new();
        }
        responses.push(if open.text.is_empty() { Response::saying(NO_ANSWER) } else { open });
        let texts = responses.iter().map(|it| it.text.as_str()).filter(|text| !text.is_empty());
        let has_more_than_words = responses.len() > 1 || !responses[0].provenance.extras.is_empty();
        let words = has_more_than_words
            .then(|| Vec::from_iter([CALLS_LEFT_OUT].into_iter().chain(texts)).join("\n\n"));
        match (StoredTurn { responses, window }.write(), words) {
            (json, Some(words)) if json.len() > MAX_BYTES => {
                StoredTurn { responses: vec![Response::saying(&words)], window: None }.write()
            }
            (json, _) => json,
        }
    }
}

impl Response {
    pub fn saying(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn text_bytes(&self) -> usize {
        let calls = self.calls.iter().map(|call| call.name.len() + call.arguments.len() + call.result.len());
        let reasoning = self.provenance.extras.values().filter_map(Value::as_str).map(str::len);
        self.text.len() + calls.chain(reasoning).sum::<usize>()
    }

    pub fn record_image_sources(&self, images: &mut ImagePolicy) {
        images.record_output(&self.text);
        self.calls.iter().for_each(|call| images.record_output(&call.arguments));
        self.calls.iter().for_each(|call| record_result_images(images, &call.name, &call.result));
    }
}

impl AnsweredCall {
    /// Providers refuse a call with no result, and arguments that they cannot parse. Those that were cut off go back as none.
    fn stopped(call: &ToolCall) -> Self {
        Self {
            id: call.id.clone(),
            name: call.name.clone(),
            arguments: call.arguments.as_ref().map_or("{}".into(), |it| json!(it).to_string()),
            result: json!({"error": STOPPED}).to_string(),
            images: Vec::new(),
            extras: call.extras.clone(),
        }
    }
}

/// A tool's result, as its message holds it.
pub fn content(result: &Value) -> String {
    result.as_str().map_or_else(|| result.to_string(), String::from)
}

/// Records a tool's result in the image policy. A document may hold the model's own earlier text, so only its images
/// are trusted: they were checked when it was written.
pub fn record_result_images(images: &mut ImagePolicy, tool: &str, result: &str) {
    if !DOCUMENT_TOOLS.contains(&tool) {
        images.record_tool_result(result);
    } else if result.contains("![")
        && let Ok(document) = serde_json::from_str::<Value>(result)
        && let Some(markdown) = document["markdown"].as_str()
    {
        liaison_blocks::image_urls(markdown).iter().for_each(|url| images.record_input(url));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_reads_back_as_it_was_stored_and_a_stopped_call_has_a_result() {
        let mut transcript = Transcript::default();
        let call = |id: &str| ToolCall { id: id.into(), name: "a.b".into(), ..Default::default() };
        let extras = Map::from_iter([("reasoning".into(), "Hm.".into())]);
        transcript.push_text("Looking.");
        transcript.push_calls(&[call("1"), call("2")], Provenance { origin: "f00d".into(), extras });
        transcript.push_result(&"Found.".into(), Vec::new());
        assert!(transcript.finished_responses().is_empty());
        let stored = transcript.close();
        let expected = json!({"version": "2", "responses": [
            {"text": "Looking.", "origin": "f00d", "extras": {"reasoning": "Hm."}, "calls": [
                {"id": "1", "name": "a.b", "arguments": "{}", "result": "Found."},
                {"id": "2", "name": "a.b", "arguments": "{}", "result": json!({"error": STOPPED}).to_string()},
            ]},
            {"text": NO_ANSWER},
        ]});
        assert_eq!(stored.parse::<Value>().unwrap(), expected);
        assert_eq!(StoredTurn::read(&stored).unwrap().write(), stored);
        assert_eq!(StoredTurn::read(r#"{"version": "3", "responses": []}"#), None);
    }
}
