//! Buffers an agent's reply, and batches it into writes and deltas.
//!
//! The agent never waits for the database. A reply has one request under way at a time, and what the agent writes
//! meanwhile goes out in the next, so a fast model costs few commits.

use std::{collections::VecDeque, mem, time::Duration};

use liaison_blocks::{Block, MarkdownStream, Piece, Preview, Reasoning};
use liaison_proto::{
    conversation::Usage,
    worker::{
        Completion, Delta, Embed, Failure, Handover, Layout, Output, Park, Task, WriteTurnRequest, output,
        task, write_turn_request::Ending,
    },
};
use liaison_types::text;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};

use crate::{
    images::ImagePolicy,
    transcript::{Provenance, ToolCall, Transcript},
};

/// The most that the conversation service takes in one write.
const EMBEDS_PER_WRITE: usize = 16;
/// Tags past this many in one reply are dropped, and the reply says that it is incomplete. Each costs a call between services.
const MAX_EMBED_TAGS: usize = 200;
/// The most Markdown in one reply.
const MAX_TEXT_BYTES: usize = 2 << 20;
/// Of one response's reasoning, as it is shown.
const MAX_REASONING_BYTES: usize = 128 << 10;
/// The longest that text is held back, so that more can go with it.
pub const HOLD: Duration = Duration::from_millis(45);

/// The finish reason of a reply that ran into a limit: the model's, or one of those above.
pub const LENGTH: &str = "length";

/// Why the agent stopped writing.
pub enum TurnEnd {
    Finished,
    Stopped,
    Parked,
    Failed(Failure),
    HandedOver,
}

#[derive(Default)]
pub struct ReplyBuffer {
    state: Mutex<State>,
    changed: Notify,
    shows_reasoning: bool,
}

#[derive(Default)]
struct State {
    transcript: Transcript,
    /// Replaces `transcript` for an agent that has its own format.
    own_transcript: Option<String>,
    text_bytes: usize,
    markdown: MarkdownStream,
    images: ImagePolicy,
    /// How many of the transcript's responses `images` has seen.
    scanned_responses: usize,
    /// Reasoning that is shown once the answer begins.
    reasoning: String,
    /// The model that writes the reply, if that is known.
    author: String,
    unsent: VecDeque<output::Kind>,
    sent_outputs: i64,
    /// Whether the reply has a block or an embed.
    has_output: bool,
    embed_tags: usize,
    wrote_artifacts: bool,
    deltas: Deltas,
    /// Whether a write has begun the reply's message, so that deltas need none.
    is_open: bool,
    /// Whether a write or a delta is on its way.
    is_sending: bool,
    usage: Usage,
    /// Why the reply is not whole.
    finish_reason: Option<String>,
    /// While set, text goes only into the transcript, because an earlier attempt has already shown it.
    muted: bool,
    ended: bool,
    ending: Option<Ending>,
}

/// How much of the open block may go out as deltas, and how much has.
#[derive(Default)]
struct Deltas {
    preview: Preview,
    sent_bytes: usize,
    sent_chars: i64,
}

impl ReplyBuffer {
    pub fn new(shows_reasoning: bool) -> Self {
        Self { shows_reasoning, ..Self::default() }
    }

    /// Names the model that answers, and the hosts from which it may show any image.
    pub fn set_author(&self, model: &str, image_hosts: &[String]) {
        let mut state = self.state.lock();
        state.author = text::cut(model, text::MAX_NAME).into();
        state.images.set_hosts(image_hosts);
    }

    pub fn push_reasoning(&self, text: &str) {
        if self.shows_reasoning && !text.is_empty() {
            let reasoning = &mut self.state.lock().reasoning;
            let room = (MAX_REASONING_BYTES + 4).saturating_sub(reasoning.len());
            reasoning.push_str(&text[..text.floor_char_boundary(room)]);
        }
    }

    /// Shows the reasoning so far, without waiting for text.
    pub fn show_reasoning(&self) {
        self.change(State::show_reasoning);
    }

    /// For the reasoning of a response that failed.
    pub fn discard_reasoning(&self) {
        self.state.lock().reasoning.clear();
    }

    /// Shows a block after the text so far. It does not count as an answer.
    pub fn show_aside(&self, block: &Block) {
        self.change(|state| state.show_aside(block));
    }

    /// Adds text. Returns false if the reply is full: it then has what fitted, and is marked as cut off.
    #[must_use]
    pub fn push(&self, text: &str) -> bool {
        self.change(|state| {
            // White space before the first word is no answer, and must not count as one.
            if state.transcript.text().is_empty() && text.trim().is_empty() {
                return true;
            }
            if !text.is_empty() && state.markdown.open_text().is_empty() {
                state.show_reasoning();
            }
            let (text, excess) = text.split_at(text.floor_char_boundary(MAX_TEXT_BYTES - state.text_bytes));
            state.text_bytes += text.len();
            state.transcript.push_text(text);
            state.images().record_output(text);
            if !state.muted {
                let closed = state.markdown.push(text);
                state.add(closed);
            }
            if !excess.is_empty() {
                state.finish_reason = Some(LENGTH.into());
            }
            excess.is_empty()
        })
    }

    /// Marks the reply as not whole. `reason` is a word of lowercase letters, digits and `_`.
    pub fn cut_off(&self, reason: &str) {
        self.state.lock().finish_reason = Some(reason.into());
    }

    /// The image policy, up to date with this attempt's text, calls and results.
    pub fn images(&self) -> MappedMutexGuard<'_, ImagePolicy> {
        MutexGuard::map(self.state.lock(), State::images)
    }

    /// Closes the current text, and adds the agent's tool calls to the transcript.
    pub fn push_calls(&self, calls: &[ToolCall], provenance: Provenance) {
        self.change(|state| {
            state.close_text();
            state.transcript.push_calls(calls, provenance);
        });
    }

    /// Makes the next text start a new block.
    pub fn end_text(&self) {
        self.change(State::close_text);
    }

    pub fn replace_transcript(&self, transcript: String) {
        self.state.lock().own_transcript = Some(transcript);
    }

    /// Shows an artifact after the text so far, unless the reply shows it already.
    pub fn embed(&self, artifact: String) {
        self.push_embed(Embed { artifact, ..Default::default() });
    }

    /// Like `embed`, but the blocks are provisional until the reply gives them a place.
    pub fn embed_provisional(&self, artifact: String) {
        self.push_embed(Embed { artifact, provisional: true, ..Default::default() });
    }

    fn push_embed(&self, embed: Embed) {
        self.change(|state| {
            state.close_text();
            state.show(output::Kind::Embed(embed));
        });
    }

    pub fn task(&self, id: &str, change: task::Change) {
        let task = Task { id: id.into(), change: Some(change) };
        self.change(|state| state.unsent.push_back(output::Kind::Task(task)));
    }

    pub fn set_muted(&self, muted: bool) {
        self.state.lock().muted = muted;
    }

    pub fn is_muted(&self) -> bool {
        self.state.lock().muted
    }

    pub fn mark_artifact_written(&self) {
        self.state.lock().wrote_artifacts = true;
    }

    pub fn transcript(&self) -> MappedMutexGuard<'_, Transcript> {
        MutexGuard::map(self.state.lock(), |state| &mut state.transcript)
    }

    pub fn has_output(&self) -> bool {
        self.state.lock().has_output
    }

    pub fn add_usage(&self, usage: Usage) {
        let total = &mut self.state.lock().usage;
        total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
        total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
    }

    /// Ends the reply. Only the first call has any effect.
    pub fn end(&self, end: TurnEnd) {
        self.change(|state| {
            if mem::replace(&mut state.ended, true) {
                return;
            }
            state.ending = Some(match end {
                TurnEnd::Finished | TurnEnd::Stopped => {
                    state.close_text();
                    // Some Markdown shows nothing, such as a link definition. It is still the answer.
                    if !state.has_output && !state.muted && !state.transcript.text().is_empty() {
                        state.add(vec![Piece::Block(Block::literal(state.transcript.text()))]);
                    }
                    Ending::Completion(Completion {
                        transcript: state.close_transcript(),
                        finish_reason: state.finish_reason.take(),
                        settle_artifacts: state.wrote_artifacts && matches!(end, TurnEnd::Finished),
                    })
                }
                TurnEnd::Parked => Ending::Park(Park {
                    transcript: state.close_transcript(),
                    finish_reason: state.finish_reason.take(),
                }),
                TurnEnd::Failed(failure) => {
                    state.transcript.discard_text();
                    let transcript = state.close_transcript();
                    state.discard_open_block(Ending::Failure(Failure { transcript, ..failure }))
                }
                TurnEnd::HandedOver => state.discard_open_block(Ending::Handover(Handover {})),
            });
        });
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        if state.needs_write() {
            self.changed.notify_one();
        }
        result
    }

    /// Waits for something to store, and then until `not_before`, unless the reply ends. Call [`Self::sent`] after it.
    pub async fn next_write(&self, not_before: Option<Instant>) -> WriteTurnRequest {
        if let Some(time) = not_before {
            drop(self.when(State::needs_write).await);
            drop(timeout_at(time, self.when(|state| state.ended)).await);
        }
        self.when(State::needs_write).await.take_write()
    }

    /// The open block's new text, and how many outputs came before it. Call [`Self::sent`] after it.
    pub fn take_delta(&self) -> Option<(i64, Delta)> {
        // The caller serves every reply, and must not wait while this one converts a large block.
        let mut state = self.state.try_lock()?;
        if state.is_sending || !state.is_open || state.needs_write() {
            return None;
        }
        let delta = state.take_delta()?;
        state.is_sending = true;
        Some((state.sent_outputs, delta))
    }

    /// Lets the next write or delta go.
    pub fn sent(&self) {
        self.change(|state| state.is_sending = false);
    }

    async fn when(&self, ready: impl Fn(&mut State) -> bool) -> MutexGuard<'_, State> {
        loop {
            {
                let mut state = self.state.lock();
                if ready(&mut state) {
                    return state;
                }
            }
            self.changed.notified().await;
        }
    }
}

impl State {
    fn add(&mut self, pieces: Vec<Piece>) {
        for piece in pieces {
            self.deltas = Deltas::default();
            match piece {
                Piece::Block(block) => {
                    let block = match block {
                        Block::Image(image) if !self.images().allows(&image.url) => image.into_link(),
                        block => block,
                    };
                    self.show(output::Kind::Block(block.to_json()));
                }
                Piece::Embed(_) if self.embed_tags >= MAX_EMBED_TAGS => {
                    self.finish_reason = Some(LENGTH.into());
                }
                Piece::Embed(tag) => {
                    self.embed_tags += 1;
                    let layout =
                        tag.prefer_type.as_deref().and_then(Layout::from_name).unwrap_or(Layout::Unspecified);
                    let embed =
                        Embed { artifact: tag.uri, preferred_layout: layout.into(), provisional: false };
                    self.show(output::Kind::Embed(embed));
                }
            }
        }
    }

    fn show(&mut self, output: output::Kind) {
        self.has_output = true;
        self.unsent.push_back(output);
    }

    fn show_aside(&mut self, block: &Block) {
        self.close_text();
        self.unsent.push_back(output::Kind::Block(block.to_json()));
    }

    fn show_reasoning(&mut self) {
        let mut text = mem::take(&mut self.reasoning);
        if text.len() > MAX_REASONING_BYTES {
            text += text::CUT_MARK;
        }
        if !text.trim().is_empty() {
            self.show_aside(&Reasoning { text: text.trim().into(), ..Default::default() }.into());
        }
    }

    fn close_text(&mut self) {
        let rest = mem::take(&mut self.markdown).finish();
        self.add(rest);
        self.deltas = Deltas::default();
    }

    fn images(&mut self) -> &mut ImagePolicy {
        let responses = self.transcript.finished_responses();
        let unscanned = responses.iter().skip(mem::replace(&mut self.scanned_responses, responses.len()));
        unscanned.for_each(|response| response.record_image_sources(&mut self.images));
        &mut self.images
    }

    /// What the next delta can hold.
    fn unsent_text(&mut self) -> &str {
        let open = self.markdown.open_text();
        &open[self.deltas.sent_bytes..self.deltas.preview.advance(open)]
    }

    fn close_transcript(&mut self) -> String {
        self.own_transcript.take().unwrap_or_else(|| mem::take(&mut self.transcript).close())
    }

    /// The partial reply is about to be deleted, so its open block is not sent.
    fn discard_open_block(&mut self, ending: Ending) -> Ending {
        (self.markdown, self.deltas) = Default::default();
        ending
    }

    fn needs_write(&mut self) -> bool {
        !self.is_sending
            && (!self.unsent.is_empty()
                || self.ending.is_some()
                || (!self.is_open && !self.unsent_text().is_empty()))
    }

    fn take_delta(&mut self) -> Option<Delta> {
        let delta = Delta { offset: self.deltas.sent_chars, text: self.unsent_text().into() };
        self.deltas.sent_bytes += delta.text.len();
        self.deltas.sent_chars += delta.text.chars().count() as i64;
        Some(delta).filter(|delta| !delta.text.is_empty())
    }

    fn take_write(&mut self) -> WriteTurnRequest {
        let mut embeds =
            self.unsent.iter().enumerate().filter(|(_, kind)| matches!(kind, output::Kind::Embed(_)));
        let count = embeds.nth(EMBEDS_PER_WRITE).map_or(self.unsent.len(), |(at, _)| at);
        let mut write = WriteTurnRequest {
            output_offset: self.sent_outputs,
            outputs: self.unsent.drain(..count).map(|kind| Output { kind: Some(kind) }).collect(),
            usage: Some(self.usage),
            assistant_version: self.author.clone(),
            ..Default::default()
        };
        self.sent_outputs += count as i64;
        if self.unsent.is_empty() {
            (write.delta, write.ending) = (self.take_delta(), self.ending.take());
        }
        self.is_open |= self.has_output || write.delta.is_some();
        self.is_sending = true;
        write
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take_write(reply: &ReplyBuffer) -> WriteTurnRequest {
        let write = reply.state.lock().take_write();
        reply.sent();
        write
    }

    #[test]
    fn a_delta_follows_the_write_that_opens_the_reply_and_never_overtakes_a_block() {
        let reply = ReplyBuffer::default();
        let needs_write = || reply.state.lock().needs_write();
        assert!(reply.push("One"));
        assert_eq!((reply.take_delta(), needs_write()), (None, true));
        take_write(&reply);

        assert!(reply.push(" two"));
        assert!(!needs_write());
        assert_eq!(reply.take_delta(), Some((0, Delta { offset: 3, text: " two".into() })));
        assert!(reply.push(".\n\nThree"));
        assert_eq!((reply.take_delta(), needs_write()), (None, false));
        reply.sent();
        assert_eq!((reply.take_delta(), needs_write()), (None, true));
    }

    #[test]
    fn closed_blocks_are_numbered_outputs_and_the_open_one_is_a_delta() {
        let reply = ReplyBuffer::default();
        assert!(reply.push("One.\n\nTé"));
        let first = take_write(&reply);
        assert_eq!((first.output_offset, first.outputs.len()), (0, 1));
        assert_eq!(first.delta, Some(Delta { offset: 0, text: "Té".into() }));

        assert!(reply.push("a"));
        assert_eq!(take_write(&reply).delta, Some(Delta { offset: 2, text: "a".into() }));

        reply.end(TurnEnd::Finished);
        reply.end(TurnEnd::HandedOver);
        let last = take_write(&reply);
        assert_eq!((last.output_offset, last.outputs.len(), last.delta), (1, 1, None));
        assert!(matches!(last.ending, Some(Ending::Completion(_))));
    }

    #[test]
    fn the_ending_waits_for_embeds_that_do_not_fit_in_one_write() {
        let reply = ReplyBuffer::default();
        (0..=EMBEDS_PER_WRITE).for_each(|n| reply.embed(format!("art://{n}")));
        reply.end(TurnEnd::Finished);
        let writes = [take_write(&reply), take_write(&reply)];
        let shapes = writes.map(|write| (write.outputs.len(), write.ending.is_some()));
        assert_eq!(shapes, [(EMBEDS_PER_WRITE, false), (1, true)]);
    }

    #[test]
    fn muted_text_reaches_only_the_transcript() {
        let reply = ReplyBuffer::default();
        reply.set_muted(true);
        assert!(reply.push("Shown before.\n\nAnd this"));
        let write = take_write(&reply);
        assert_eq!((write.outputs.len(), write.delta), (0, None));
        assert_eq!(reply.transcript().text(), "Shown before.\n\nAnd this");
    }
}
