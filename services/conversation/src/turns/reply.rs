//! The life of an assistant's message: opened, added to, and then completed or removed.

use bytes::Bytes;
use liaison_blocks::Block;
use liaison_platform::Id;
use liaison_proto::conversation::{
    AssistantAuthor, BlockAdded, BlockAdopted, BlockPinned, Indicator, Message, MessageCompleted,
    MessageKind, MessageRemoved, MessageState, ProvisionalBlockAdded, event::Kind, message::Author,
};

use crate::{
    artifacts::Embedded,
    conversation::{Reply, Run},
    error::{Error, Result},
    limits,
    locked::Locked,
    store::{self, blocks::Origin},
};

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

    fn notice(&self, reply: Reply) -> Block {
        let what = if reply.blocks == 0 { "There is no reply" } else { "This reply is incomplete" };
        let why = match self.0.as_str() {
            "length" => "it reached a length limit",
            "content_filter" => "a content filter stopped it",
            _ => "it was cut off",
        };
        Block::plain_text(format!("({what}: {why}.)"))
    }
}

/// How a message ended.
#[derive(Clone, Copy)]
pub struct Finish<'a> {
    /// Whether a member cut it short.
    pub stopped: bool,
    pub reason: Option<&'a FinishReason>,
}

impl Finish<'_> {
    pub const WHOLE: Self = Self { stopped: false, reason: None };
    pub const STOPPED: Self = Self { stopped: true, reason: None };
}

impl Locked<'_> {
    pub(super) async fn open_message(
        &mut self,
        kind: MessageKind,
        input: Id,
        by: Versions<'_>,
    ) -> Result<Reply> {
        let now = self.tx.now();
        let reply =
            Reply { id: Id::sorted(), seq: self.state.add_message(now), blocks: 0, unplaced: 0, bytes: 0 };
        let author = AssistantAuthor {
            kind: self.state.kind.clone(),
            version: by.assistant.into(),
            parameters_version: by.parameters.into(),
        };
        let message = Message {
            id: reply.id.to_string(),
            conversation_id: self.state.id.to_string(),
            seq: reply.seq,
            kind: kind.into(),
            state: MessageState::Pending.into(),
            author: Some(Author::Assistant(author)),
            input_id: Some(input.to_string()),
            create_time: Some(now.into()),
            ..Message::default()
        };
        store::messages::insert(self.tx, self.state.id, &message, None).await?;
        self.emit(Kind::MessageOpened(message));
        Ok(reply)
    }

    /// A whole message, written in the assistant's name.
    pub(super) async fn say(&mut self, kind: MessageKind, input: Id, blocks: &[Bytes]) -> Result<()> {
        let message = self.write_out(kind, input, blocks).await?;
        self.complete_message(message, Finish::WHOLE, true).await
    }

    /// The same, for the chat alone: the thread has a typed event that says it.
    pub async fn mirror(&mut self, kind: MessageKind, input: Id, blocks: &[Bytes]) -> Result<()> {
        let message = self.write_out(kind, input, blocks).await?;
        self.complete_message(message, Finish::WHOLE, false).await
    }

    async fn write_out(&mut self, kind: MessageKind, input: Id, blocks: &[Bytes]) -> Result<Reply> {
        let mut message = self.open_message(kind, input, Versions::OWN).await?;
        self.add_blocks(&mut message, blocks, Origin::WRITTEN).await.map(|()| message)
    }

    /// The run's reply, which is opened if this is the first that it shows.
    pub(super) async fn reply_of<'r>(&mut self, run: &'r mut Run, by: Versions<'_>) -> Result<&'r mut Reply> {
        if let Some(reply) = run.reply {
            return Ok(run.reply.insert(reply));
        }
        let turn = self.state.turn.ok_or(Error::LeaseLost)?;
        if !by.assistant.is_empty() && by.assistant != Versions::OWN.assistant {
            self.state.served_model = Some(by.assistant.into());
        }
        self.indicate(Indicator::Thinking, false);
        let reply = self.open_message(MessageKind::Response, turn.input_id, by).await?;
        self.indicate(Indicator::Typing, true);
        Ok(run.reply.insert(reply))
    }

    pub(super) async fn add_blocks(
        &mut self,
        reply: &mut Reply,
        blocks: &[Bytes],
        origin: Origin,
    ) -> Result<()> {
        let bytes = reply.bytes + store::blocks::size(blocks);
        if reply.blocks + blocks.len() as i64 > limits::REPLY_BLOCKS || bytes > limits::REPLY_BYTES {
            let message = format!(
                "A reply has at most {} blocks and {} bytes.",
                limits::REPLY_BLOCKS,
                limits::REPLY_BYTES
            );
            return Err(Error::Invalid { field: "outputs", reason: "reply_too_large", message });
        }
        self.append_blocks(reply, blocks, origin).await
    }

    /// With no regard to the limits on a reply, so that even a full one can say that it was cut off.
    async fn append_blocks(&mut self, reply: &mut Reply, blocks: &[Bytes], origin: Origin) -> Result<()> {
        reply.bytes += store::blocks::size(blocks);
        store::blocks::insert(self.tx, self.state.id, reply.seq, reply.blocks, blocks, origin).await?;
        for block in blocks.iter().cloned() {
            let (message_id, shown_seq) = (reply.id.to_string(), reply.blocks);
            if origin.provisional {
                let pinned = BlockPinned { message_id: message_id.clone(), shown_seq };
                self.emit(Kind::ProvisionalBlockAdded(ProvisionalBlockAdded {
                    message_id,
                    shown_seq,
                    block,
                }));
                self.emit(Kind::BlockPinned(pinned));
                reply.unplaced += 1;
            } else {
                let block_seq = reply.next_block_seq();
                self.emit(Kind::BlockAdded(BlockAdded { message_id, block_seq, shown_seq, block }));
            }
            reply.blocks += 1;
        }
        Ok(())
    }

    /// A reply shows an artifact once. Embedding it again gives its provisional blocks their place.
    pub(super) async fn embed(&mut self, reply: &mut Reply, embedded: &Embedded) -> Result<()> {
        let &Embedded { artifact, provisional, ref blocks } = embedded;
        let Some(id) = artifact else { return self.add_blocks(reply, blocks, Origin::WRITTEN).await };
        if !store::blocks::shows(self.tx, self.state.id, reply.seq, id).await? {
            // Provisional blocks must be the first that are shown: clients that cannot move a block rely on it.
            let provisional = provisional && reply.next_block_seq() == 0;
            return self.add_blocks(reply, blocks, Origin { artifact, provisional }).await;
        }
        if provisional { Ok(()) } else { self.adopt(reply, artifact).await }
    }

    /// Gives the next places to the provisional blocks of one artifact, or to all that are left.
    async fn adopt(&mut self, reply: &mut Reply, artifact: Option<Id>) -> Result<()> {
        if reply.unplaced == 0 {
            return Ok(());
        }
        for shown_seq in store::blocks::unplaced(self.tx, self.state.id, reply.seq, artifact).await? {
            let block_seq = reply.next_block_seq();
            store::blocks::adopt(self.tx, self.state.id, reply.seq, shown_seq, block_seq).await?;
            self.emit(Kind::BlockAdopted(BlockAdopted {
                message_id: reply.id.to_string(),
                shown_seq,
                block_seq,
            }));
            reply.unplaced -= 1;
        }
        Ok(())
    }

    pub(super) async fn complete_message(
        &mut self,
        mut reply: Reply,
        Finish { stopped, reason }: Finish<'_>,
        in_thread: bool,
    ) -> Result<()> {
        self.adopt(&mut reply, None).await?;
        if let Some(notice) = reason.map(|reason| reason.notice(reply)) {
            self.append_blocks(&mut reply, &[notice.to_json().into()], Origin::WRITTEN).await?;
        }
        let finish_reason = reason.map(|FinishReason(word)| word.as_str());
        let event = (in_thread && reply.blocks > 0).then(|| self.next_event());
        store::messages::complete(self.tx, self.state.id, reply, stopped, finish_reason, event).await?;
        let complete_time = Some(self.tx.now().into());
        self.emit(Kind::MessageCompleted(MessageCompleted {
            message_id: reply.id.to_string(),
            complete_time,
            stopped,
            finish_reason: finish_reason.map(String::from),
        }));
        Ok(())
    }

    pub(super) async fn remove_message(&mut self, reply: Reply) -> Result<()> {
        store::messages::delete(self.tx, self.state.id, reply.seq).await?;
        self.state.message_count -= 1;
        self.emit(Kind::MessageRemoved(MessageRemoved { message_id: reply.id.to_string() }));
        Ok(())
    }
}
