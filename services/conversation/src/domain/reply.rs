//! An assistant's message: opened, added to, and then completed or removed.

use liaison_blocks::Block;
use liaison_proto::{
    conversation::{
        AssistantAuthor, BlockAdded, BlockAdopted, BlockPinned, Message, MessageCompleted, MessageKind,
        MessageRemoved, MessageState, ProvisionalBlockAdded, TextDelta, event::Kind, message::Author,
    },
    worker::Delta,
};
use liaison_types::Id;

use super::changes::{Changes, RowChange};
use crate::{
    error::{Error, Result},
    limits,
};

/// A message that is open.
#[derive(Debug, Clone)]
pub struct Reply {
    pub id: Id,
    pub seq: i64,
    /// How many blocks have been shown.
    pub blocks: i64,
    pub bytes: i64,
    /// Those of the blocks that show an artifact.
    pub embedded: Vec<EmbeddedBlock>,
}

#[derive(Debug, Clone, Copy)]
pub struct EmbeddedBlock {
    pub artifact: Id,
    pub shown_seq: i64,
    /// Whether it is provisional, and not yet adopted.
    pub unplaced: bool,
}

/// An artifact, as the blocks that show it.
pub struct Embed {
    /// `None` if there is no such artifact.
    pub artifact: Option<Id>,
    pub blocks: Vec<String>,
    pub provisional: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BlockOrigin {
    pub artifact: Option<Id>,
    pub provisional: bool,
}

impl BlockOrigin {
    pub const WRITTEN: Self = Self { artifact: None, provisional: false };
}

/// What a message answers: a member's message, in one version of their exchange.
#[derive(Debug, Clone, Copy)]
pub struct Answering {
    pub input: Id,
    pub version: i64,
}

/// What wrote a message.
#[derive(Debug, Clone, Copy)]
pub struct Versions<'a> {
    pub assistant: &'a str,
    pub parameters: &'a str,
}

impl Versions<'_> {
    /// For the messages that this service writes in a worker's place.
    pub const OWN: Self = Self { assistant: "liaison", parameters: "none" };
}

/// Where a message appears.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Audience {
    /// The chat and the thread.
    All,
    /// Not the thread, which has a typed event that says the same.
    Chat,
}

/// How a message ended.
#[derive(Debug, Clone)]
pub struct Finish {
    /// Whether a member cut it short.
    pub stopped: bool,
    pub reason: Option<FinishReason>,
}

impl Finish {
    pub const WHOLE: Self = Self { stopped: false, reason: None };
    pub const STOPPED: Self = Self { stopped: true, reason: None };
}

/// Why a reply is not whole: `length`, `content_filter`, or another word.
#[derive(Debug, Clone)]
pub struct FinishReason(String);

impl FinishReason {
    const MAX_BYTES: usize = 64;

    pub fn parse(word: String) -> Result<Self> {
        let is_word = word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        if !is_word || !(1..=Self::MAX_BYTES).contains(&word.len()) {
            let rule = format!("must be 1 to {} lowercase letters, digits and _", Self::MAX_BYTES);
            return Err(Error::invalid("finish_reason", rule));
        }
        if word == "stop" {
            return Err(Error::invalid("finish_reason", "must be left out for a reply that is whole"));
        }
        Ok(Self(word))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn notice(&self, reply: &Reply) -> String {
        let what = if reply.blocks == 0 { "There is no reply" } else { "This reply is incomplete" };
        let why = match self.as_str() {
            "length" => "it reached a length limit",
            "content_filter" => "a content filter stopped it",
            _ => "it was cut off",
        };
        text_block(&format!("({what}: {why}.)"))
    }
}

pub fn text_block(text: &str) -> String {
    Block::plain_text(text).to_json()
}

pub fn size(blocks: &[String]) -> i64 {
    blocks.iter().map(|block| block.len() as i64).sum()
}

/// Writes a whole message in the assistant's name.
pub(super) fn post_message(
    kind: MessageKind,
    answering: Answering,
    blocks: &[String],
    to: Audience,
    changes: &mut Changes,
) {
    let mut reply = Reply::open(kind, answering, Versions::OWN, changes);
    reply.append(blocks, BlockOrigin::WRITTEN, changes);
    reply.complete(Finish::WHOLE, to, changes);
}

/// Writes one line about a turn, such as why it failed.
pub(super) fn post_notice(answering: Answering, text: &str, to: Audience, changes: &mut Changes) {
    post_message(MessageKind::Update, answering, &[text_block(text)], to, changes);
}

impl Reply {
    pub(super) fn open(kind: MessageKind, answering: Answering, by: Versions, changes: &mut Changes) -> Self {
        let (id, seq) = (Id::sorted(), changes.next_message_seq());
        let author = AssistantAuthor {
            kind: changes.header.kind.clone(),
            version: by.assistant.into(),
            parameters_version: by.parameters.into(),
        };
        let message = Message {
            id: id.to_string(),
            conversation_id: changes.header.id.to_string(),
            seq,
            kind: kind.into(),
            state: MessageState::Pending.into(),
            author: Some(Author::Assistant(author)),
            input_id: Some(answering.input.to_string()),
            version: answering.version,
            create_time: Some(changes.now.into()),
            ..Message::default()
        };
        changes.rows.push(RowChange::InsertMessage { message: message.clone(), thread_number: None });
        changes.events.push(Kind::MessageOpened(message));
        Self { id, seq, blocks: 0, bytes: 0, embedded: Vec::new() }
    }

    /// Opens a response in a worker's place.
    pub(super) fn open_own(answering: Answering, changes: &mut Changes) -> Self {
        Self::open(MessageKind::Response, answering, Versions::OWN, changes)
    }

    fn next_block_seq(&self) -> i64 {
        self.blocks - self.embedded.iter().filter(|block| block.unplaced).count() as i64
    }

    pub fn text_delta(&self, delta: &Delta) -> TextDelta {
        TextDelta {
            message_id: self.id.to_string(),
            block_seq: self.next_block_seq(),
            shown_seq: self.blocks,
            offset: delta.offset,
            text: delta.text.clone(),
        }
    }

    pub(super) fn add_blocks(
        &mut self,
        blocks: &[String],
        origin: BlockOrigin,
        changes: &mut Changes,
    ) -> Result<()> {
        let (most, most_bytes) = (limits::REPLY_BLOCKS, limits::REPLY_BYTES);
        if self.blocks + blocks.len() as i64 > most || self.bytes + size(blocks) > most_bytes {
            let message = format!("A reply has at most {most} blocks and {most_bytes} bytes.");
            return Err(Error::Invalid { field: "outputs", reason: "reply_too_large", message });
        }
        self.append(blocks, origin, changes);
        Ok(())
    }

    /// Ignores the limits, so that even a full reply can say that it was cut off.
    fn append(&mut self, new: &[String], origin: BlockOrigin, changes: &mut Changes) {
        match changes.rows.last_mut() {
            // Consecutive blocks share one statement.
            Some(RowChange::InsertBlocks { seq, blocks, origin: last, .. })
                if (*seq, *last) == (self.seq, origin) =>
            {
                blocks.extend_from_slice(new);
            }
            _ => changes.rows.push(RowChange::InsertBlocks {
                seq: self.seq,
                first: self.blocks,
                blocks: new.to_vec(),
                origin,
            }),
        }
        self.bytes += size(new);
        for (block_seq, block) in (self.next_block_seq()..).zip(new.iter().cloned()) {
            let (message_id, shown_seq) = (self.id.to_string(), self.blocks);
            if origin.provisional {
                let pinned = BlockPinned { message_id: message_id.clone(), shown_seq };
                let added = ProvisionalBlockAdded { message_id, shown_seq, block };
                changes.events.extend([Kind::ProvisionalBlockAdded(added), Kind::BlockPinned(pinned)]);
            } else {
                changes.events.push(Kind::BlockAdded(BlockAdded { message_id, block_seq, shown_seq, block }));
            }
            if let Some(artifact) = origin.artifact {
                self.embedded.push(EmbeddedBlock { artifact, shown_seq, unplaced: origin.provisional });
            }
            self.blocks += 1;
        }
    }

    /// A reply shows an artifact once. Embedding it again gives its provisional blocks their place.
    pub(super) fn embed(&mut self, embed: &Embed, changes: &mut Changes) -> Result<()> {
        let &Embed { artifact, provisional, ref blocks } = embed;
        let Some(id) = artifact else { return self.add_blocks(blocks, BlockOrigin::WRITTEN, changes) };
        if self.embedded.iter().all(|block| block.artifact != id) {
            // Provisional blocks must be the first that are shown: clients that cannot move a block rely on it.
            let provisional = provisional && self.next_block_seq() == 0;
            return self.add_blocks(blocks, BlockOrigin { artifact, provisional }, changes);
        }
        if !provisional {
            self.adopt(|block| block.artifact == id, changes);
        }
        Ok(())
    }

    /// Gives the next places to provisional blocks.
    fn adopt(&mut self, which: impl Fn(&EmbeddedBlock) -> bool, changes: &mut Changes) {
        let places = self.next_block_seq()..;
        for (block_seq, block) in places.zip(self.embedded.iter_mut().filter(|it| it.unplaced && which(it))) {
            block.unplaced = false;
            let (message_id, shown_seq) = (self.id.to_string(), block.shown_seq);
            changes.rows.push(RowChange::AdoptBlock { seq: self.seq, shown_seq, block_seq });
            changes.events.push(Kind::BlockAdopted(BlockAdopted { message_id, shown_seq, block_seq }));
        }
    }

    pub(super) fn complete(mut self, finish: Finish, to: Audience, changes: &mut Changes) {
        self.adopt(|_| true, changes);
        if let Some(reason) = &finish.reason {
            self.append(&[reason.notice(&self)], BlockOrigin::WRITTEN, changes);
        }
        changes.events.push(Kind::MessageCompleted(MessageCompleted {
            message_id: self.id.to_string(),
            complete_time: Some(changes.now.into()),
            stopped: finish.stopped,
            finish_reason: finish.reason.as_ref().map(|reason| reason.as_str().into()),
        }));
        let thread_number = (to == Audience::All && self.blocks > 0).then(|| changes.next_thread_number());
        changes.rows.push(RowChange::CompleteMessage {
            seq: self.seq,
            bytes: self.bytes,
            finish,
            thread_number,
        });
    }

    /// Keeps what it has, as a stopped message. Clients are told only that it is replaced.
    pub(super) fn set_aside(mut self, changes: &mut Changes) {
        self.adopt(|_| true, changes);
        let (seq, bytes) = (self.seq, self.bytes);
        changes.rows.push(RowChange::CompleteMessage {
            seq,
            bytes,
            finish: Finish::STOPPED,
            thread_number: None,
        });
    }

    pub(super) fn remove(self, changes: &mut Changes) {
        changes.header.message_count -= 1;
        changes.rows.push(RowChange::RemoveMessage { seq: self.seq });
        changes.events.push(Kind::MessageRemoved(MessageRemoved { message_id: self.id.to_string() }));
    }
}
