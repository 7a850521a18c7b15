//! Encodes one turn as the AI SDK's chunks, from the conversation's events and the turn's progress.

use std::{collections::HashMap, mem};

use liaison_blocks::Block;
use liaison_proto::conversation::{MessageKind, TurnProgress};

use super::{
    request::ClientReply,
    shapes::{Chunk, Metadata, ReplyId, Task, ToolCall, ToolState},
    subscription::TurnEvent,
    text_merger::TextMerger,
};

/// One text part is open at a time, so one id serves them all.
const TEXT_PART_ID: &str = "text";
const REASONING_PART_ID: &str = "reasoning";
const REPLACED: &str = "This reply was replaced by an edit or by another answer. Load the chat again.";

pub struct UiMessageEncoder {
    pub turn: TurnProgress,
    /// The turn's replies have a greater seq than this.
    pub after_seq: i64,
    /// How many steps the client has already. Their events update the state, and emit no chunk.
    known_steps: usize,
    steps: usize,
    /// The asks that the request answers. `turn` may still show them as pending.
    answered: Vec<String>,
    /// The approvals that the client knows of, each with the decision that it shows.
    decisions: HashMap<String, Option<bool>>,
    open: Option<OpenMessage>,
    /// The events of notices that arrived while another message was open.
    deferred: Vec<TurnEvent>,
    completed_seq: i64,
    /// The last step's message was removed, so the next message reuses the step.
    reuses_step: bool,
    text: Option<TextMerger>,
    /// Of the open text. They follow it.
    sources: Vec<Chunk>,
    calls: HashMap<String, EmittedCall>,
    /// The text of the latest notice, such as that of a failure.
    notice: String,
    /// Why a reply of the turn was cut off.
    cut_off_reason: Option<String>,
    chunks: Vec<Chunk>,
}

struct OpenMessage {
    id: String,
    seq: i64,
    is_notice: bool,
    has_content: bool,
}

struct EmittedCall {
    step: usize,
    /// The last state that was emitted. `None` if the client had the call already.
    state: Option<ToolState>,
}

impl UiMessageEncoder {
    pub fn new(turn: TurnProgress) -> Self {
        let id = ReplyId { input_id: turn.input_id.clone(), after_seq: None };
        Self::continuing(turn, ClientReply { id, steps: 0, decisions: Vec::new() }, Vec::new())
    }

    pub fn continuing(turn: TurnProgress, reply: ClientReply, answered: Vec<String>) -> Self {
        let ClientReply { id, steps: known_steps, decisions } = reply;
        let after_seq = id.after_seq.map_or(turn.input_seq, i64::from);
        Self {
            turn,
            after_seq,
            known_steps,
            steps: 0,
            answered,
            decisions: decisions.into_iter().map(|it| (it.id, it.approved)).collect(),
            open: None,
            deferred: Vec::new(),
            completed_seq: after_seq,
            reuses_step: false,
            text: None,
            sources: Vec::new(),
            calls: HashMap::new(),
            notice: String::new(),
            cut_off_reason: None,
            chunks: vec![Chunk::Start { message_id: id.to_string() }],
        }
    }

    pub fn take_chunks(&mut self) -> Vec<Chunk> {
        mem::take(&mut self.chunks)
    }

    pub fn push(&mut self, event: TurnEvent) {
        let is_open = |id: &String| self.open.as_ref().is_some_and(|open| open.id == *id);
        match event {
            TurnEvent::Opened { .. } if self.open.is_some() => self.deferred.push(event),
            // A notice of an earlier version tells what came of one of its calls, and the history has it in this reply too.
            TurnEvent::Opened { message_id, seq, kind, input_id, version }
                if input_id.as_ref() == Some(&self.turn.input_id)
                    && (version == self.turn.version || kind == MessageKind::Update) =>
            {
                self.begin_step();
                self.open = Some(OpenMessage {
                    id: message_id,
                    seq,
                    is_notice: kind == MessageKind::Update,
                    has_content: false,
                });
            }
            TurnEvent::Delta { message_id, offset, text } if is_open(&message_id) => {
                self.append_text(|merger| merger.delta(offset, &text))
            }
            TurnEvent::Block { message_id, block } if is_open(&message_id) => self.push_block(&block),
            TurnEvent::Completed { message_id, finish_reason } if is_open(&message_id) => {
                self.cut_off_reason = finish_reason.or(self.cut_off_reason.take());
                self.end_text();
                self.emit(Chunk::FinishStep);
                self.completed_seq = self.open.take().map_or(0, |open| open.seq);
            }
            TurnEvent::Removed { message_id } if is_open(&message_id) => {
                if self.open.take().is_some_and(|open| open.has_content) {
                    self.emit(Chunk::ResetStep);
                }
                self.calls.retain(|_, emitted| emitted.step < self.steps);
                (self.text, self.sources, self.reuses_step) = (None, Vec::new(), true);
            }
            TurnEvent::Task { id, status } => {
                self.chunks.push(Chunk::DataTask { data: Task { id, status }, transient: true })
            }
            TurnEvent::Block { .. } | TurnEvent::Completed { .. } if !self.deferred.is_empty() => {
                self.deferred.push(event)
            }
            _ => {}
        }
        if self.open.is_none() {
            mem::take(&mut self.deferred).into_iter().for_each(|event| self.push(event));
        }
    }

    /// Emits changes to the tool calls, and ends the message if the turn is over or waits for a person.
    /// Returns whether it has ended.
    pub fn try_finish(&mut self) -> bool {
        if self.turn.replaced {
            self.chunks.push(Chunk::Error { error_text: REPLACED.into() });
            return true;
        }
        self.update_calls();
        let mut pending = self.turn.approvals.iter().filter(|ask| ask.pending).peekable();
        let finish_reason = match self.cut_off_reason.as_deref() {
            _ if pending.peek().is_some() => "tool-calls",
            None => "stop",
            Some("length") => "length",
            Some("content_filter") => "content-filter",
            Some(_) => "other",
        };
        let has_more =
            self.turn.in_progress || self.open.is_some() || self.completed_seq < self.turn.last_reply_seq;
        if has_more || pending.any(|ask| self.answered.contains(&ask.ask_id)) {
            return false;
        }
        self.chunks.push(match self.turn.failed {
            true => Chunk::Error { error_text: mem::take(&mut self.notice) },
            false => Chunk::Finish {
                finish_reason,
                message_metadata: self.cut_off_reason.take().map(|finish_reason| Metadata { finish_reason }),
            },
        });
        true
    }

    fn begin_step(&mut self) {
        if !mem::take(&mut self.reuses_step) {
            self.update_calls();
            self.steps += 1;
            self.emit(Chunk::StartStep);
        }
    }

    fn push_block(&mut self, block: &Block) {
        if let Block::Reasoning(reasoning) = block {
            let (id, delta) = (REASONING_PART_ID, reasoning.text.clone());
            self.end_text();
            self.open.iter_mut().for_each(|open| open.has_content = true);
            let chunks = [
                Chunk::ReasoningStart { id },
                Chunk::ReasoningDelta { id, delta },
                Chunk::ReasoningEnd { id },
            ];
            return chunks.into_iter().for_each(|chunk| self.emit(chunk));
        }
        let Some(call) = ToolCall::of(block, &self.turn) else {
            self.sources.extend(Chunk::source(block));
            let markdown = block.to_markdown();
            if self.open.as_ref().is_some_and(|open| open.is_notice) {
                self.notice.clone_from(&markdown);
            }
            return self.append_text(|merger| merger.block(&markdown));
        };
        let (id, input) = (call.id.to_owned(), input_chunk(&call));
        self.end_text();
        self.emit(input);
        self.open.iter_mut().for_each(|open| open.has_content = true);
        let state = (self.steps > self.known_steps).then_some(ToolState::Running);
        self.calls.insert(id, EmittedCall { step: self.steps, state });
    }

    fn update_calls(&mut self) {
        if self.steps < self.known_steps {
            return;
        }
        for call in ToolCall::all(&self.turn) {
            let Some(emitted) = self.calls.get_mut(call.id) else { continue };
            let state = match call.state() {
                ToolState::AwaitingApproval if self.answered.iter().any(|id| id == call.id) => {
                    ToolState::Running
                }
                state => state,
            };
            if emitted.state.as_ref() == Some(&state) {
                continue;
            }
            let tool_call_id = call.id.to_owned();
            let request =
                || Chunk::ToolApprovalRequest { approval_id: call.id.into(), tool_call_id: call.id.into() };
            // The SDK rejects a part whose result and approval disagree, as after an answer in the inbox.
            let (approved, shown) = (state != ToolState::Denied, self.decisions.get(call.id));
            let has_ended = !matches!(state, ToolState::AwaitingApproval | ToolState::Running);
            if has_ended && shown.map_or(!approved, |shown| *shown != Some(approved)) {
                self.chunks.extend(shown.is_none().then(request));
                self.chunks.push(Chunk::ToolApprovalResponse { approval_id: call.id.into(), approved });
            }
            self.chunks.extend(match emitted.state.insert(state).clone() {
                ToolState::AwaitingApproval => {
                    self.decisions.insert(tool_call_id, None);
                    Some(request())
                }
                // The client looks for this chunk's call in its last step alone, and would add a second one.
                ToolState::Running => (emitted.step == self.steps).then(|| input_chunk(&call)),
                ToolState::Succeeded(output) => Some(Chunk::ToolOutputAvailable { tool_call_id, output }),
                ToolState::Failed(error_text) => Some(Chunk::ToolOutputError { tool_call_id, error_text }),
                ToolState::Denied => Some(Chunk::ToolOutputDenied { tool_call_id }),
            });
        }
    }

    fn append_text(&mut self, add: impl FnOnce(&mut TextMerger) -> String) {
        if self.text.is_none() {
            self.emit(Chunk::TextStart { id: TEXT_PART_ID });
            self.open.iter_mut().for_each(|open| open.has_content = true);
        }
        let delta = add(self.text.get_or_insert_default());
        if !delta.is_empty() {
            self.emit(Chunk::TextDelta { id: TEXT_PART_ID, delta });
        }
    }

    fn end_text(&mut self) {
        if self.text.take().is_some() {
            self.emit(Chunk::TextEnd { id: TEXT_PART_ID });
        }
        mem::take(&mut self.sources).into_iter().for_each(|source| self.emit(source));
    }

    fn emit(&mut self, chunk: Chunk) {
        if self.steps > self.known_steps {
            self.chunks.push(chunk);
        }
    }
}

fn input_chunk(call: &ToolCall) -> Chunk {
    Chunk::ToolInputAvailable {
        tool_call_id: call.id.into(),
        tool_name: call.name.into(),
        input: call.input(),
        provider_executed: true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn opened(id: &str, seq: i64, input_id: &str) -> TurnEvent {
        let input_id = Some(input_id.into());
        TurnEvent::Opened { message_id: id.into(), seq, kind: MessageKind::Response, input_id, version: 1 }
    }

    fn block(id: &str, text: &str) -> TurnEvent {
        TurnEvent::Block { message_id: id.into(), block: Block::plain_text(text).into() }
    }

    fn completed(id: &str) -> TurnEvent {
        TurnEvent::Completed { message_id: id.into(), finish_reason: None }
    }

    /// An encoder for a turn that has ended, and whose last reply has this seq.
    fn encoder(last_reply_seq: i64) -> UiMessageEncoder {
        UiMessageEncoder::new(TurnProgress {
            input_id: "in".into(),
            input_seq: 1,
            version: 1,
            last_reply_seq,
            ..Default::default()
        })
    }

    /// Each chunk's text, or else its type.
    fn encode(encoder: &mut UiMessageEncoder, events: impl IntoIterator<Item = TurnEvent>) -> String {
        events.into_iter().for_each(|event| encoder.push(event));
        encoder.try_finish();
        let chunks = encoder.take_chunks().into_iter().map(|chunk| json!(chunk));
        let labels =
            chunks.map(|chunk| chunk.get("delta").unwrap_or(&chunk["type"]).as_str().unwrap().to_owned());
        labels.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_turn_that_has_ended_finishes_only_after_its_last_reply() {
        let mut encoder = encoder(3);
        let other_turn = [opened("x", 2, "other"), block("x", "No"), completed("x")];
        assert_eq!(encode(&mut encoder, other_turn), "start");
        assert_eq!(
            encode(&mut encoder, [opened("a", 3, "in"), block("a", "Yes")]),
            "start-step text-start Yes"
        );
        assert_eq!(encode(&mut encoder, [completed("a")]), "text-end finish-step finish");
    }

    #[test]
    fn reasoning_is_a_part_of_its_own_and_sources_follow_their_text() {
        let reasoning = liaison_blocks::Reasoning { text: "Hm.".into(), ..Default::default() };
        let source = liaison_blocks::Citation::of_page("1", "https://a.example", "A");
        let [reasoning, source] = [Block::from(reasoning), source.into()]
            .map(|block| TurnEvent::Block { message_id: "a".into(), block: block.into() });
        assert_eq!(
            encode(&mut encoder(2), [opened("a", 2, "in"), reasoning, source, completed("a")]),
            "start start-step reasoning-start Hm. reasoning-end text-start [1] [A](https://a.example) text-end source-url \
             finish-step finish"
        );
    }

    #[test]
    fn a_removed_reply_is_reset_and_its_retry_reuses_the_step() {
        let first = [opened("a", 2, "in"), block("a", "Half"), TurnEvent::Removed { message_id: "a".into() }];
        let retry = [opened("b", 3, "in"), block("b", "Whole"), completed("b")];
        assert_eq!(
            encode(&mut encoder(3), first.into_iter().chain(retry)),
            "start start-step text-start Half reset-step text-start Whole text-end finish-step finish"
        );
    }

    #[test]
    fn another_version_is_passed_over_and_a_turn_that_is_replaced_ends_in_an_error() {
        let mut encoder = encoder(3);
        encoder.turn.version = 2;
        assert_eq!(encode(&mut encoder, [opened("a", 2, "in"), block("a", "Old")]), "start");
        encoder.turn.replaced = true;
        assert_eq!(encode(&mut encoder, []), "error");
    }

    #[test]
    fn a_message_that_opens_inside_another_follows_it() {
        let inner = [opened("b", 3, "in"), block("b", "Second"), completed("b")];
        let events =
            [opened("a", 2, "in")].into_iter().chain(inner).chain([block("a", "First"), completed("a")]);
        assert_eq!(
            encode(&mut encoder(3), events),
            "start start-step text-start First text-end finish-step start-step text-start Second text-end finish-step finish"
        );
    }
}
