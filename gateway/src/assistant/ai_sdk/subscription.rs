//! A subscription to a conversation's typed events, reduced to those that matter for a turn.

use liaison_blocks::Block;
use liaison_proto::{
    conversation::{MessageKind, event::Kind},
    streaming::{
        CreateSessionRequest, DeleteSessionRequest, SubscribeEventsRequest, SubscribeEventsResponse,
    },
};
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::{Status, Streaming};

use super::Chat;

/// A session that lasts for one request. It makes the stream count towards the member's limit on sessions.
pub struct Session {
    id: String,
    _deleted_on_drop: DropGuard,
}

pub struct Subscription {
    responses: Streaming<SubscribeEventsResponse>,
    is_listening: bool,
}

pub enum TurnEvent {
    Opened {
        message_id: String,
        seq: i64,
        kind: MessageKind,
        input_id: Option<String>,
        version: i64,
    },
    Delta {
        message_id: String,
        offset: usize,
        text: String,
    },
    Block {
        message_id: String,
        block: Box<Block>,
    },
    Completed {
        message_id: String,
        finish_reason: Option<String>,
    },
    Removed {
        message_id: String,
    },
    /// `status` is `None` once the task is over.
    Task {
        id: String,
        status: Option<String>,
    },
    AskSettled,
}

impl Session {
    pub async fn open(chat: &Chat) -> Result<Self, Status> {
        let (context, mut sessions) = (&chat.context, chat.context.gateway.sessions());
        let request = CreateSessionRequest { conversation: chat.conversation(), capabilities: Vec::new() };
        let id = sessions.create_session(context.request(request)).await?.into_inner().session_id;
        let deletion = context
            .request(DeleteSessionRequest { conversation: chat.conversation(), session_id: id.clone() });
        let dropped = CancellationToken::new();
        let guard = dropped.clone().drop_guard();
        tokio::spawn(async move {
            dropped.cancelled().await;
            // If this fails, the session expires.
            let _ = sessions.delete_session(deletion).await;
        });
        Ok(Self { id, _deleted_on_drop: guard })
    }

    /// Replays the messages after `after_seq` first, if it is given.
    pub async fn subscribe(&self, chat: &Chat, after_seq: Option<i64>) -> Result<Subscription, Status> {
        let request = chat.context.request(SubscribeEventsRequest {
            conversation: chat.conversation(),
            last_event_id: after_seq.map(|seq| seq.to_string()),
            session_id: Some(self.id.clone()),
        });
        let responses = chat.context.gateway.streams().subscribe_events(request).await?.into_inner();
        Ok(Subscription { responses, is_listening: false })
    }
}

impl Subscription {
    /// Whether any replay is over, so that nothing which happens from here on is missed.
    pub fn is_listening(&self) -> bool {
        self.is_listening
    }

    pub async fn next(&mut self) -> Result<Vec<TurnEvent>, Status> {
        let response = self.responses.message().await?;
        let response = response.ok_or_else(|| Status::unavailable("the subscription ended"))?;
        self.is_listening |= response.listening.is_some();
        let kinds = response.events.into_iter().filter_map(|item| item.event?.kind);
        kinds.filter_map(|kind| TurnEvent::of(kind).transpose()).collect()
    }
}

impl TurnEvent {
    fn of(event: Kind) -> Result<Option<Self>, Status> {
        let block = |message_id, json: &str| match serde_json::from_str(json) {
            Ok(block) => Ok(Self::Block { message_id, block }),
            Err(_) => Err(Status::internal("a stored block is damaged")),
        };
        Ok(Some(match event {
            Kind::MessageOpened(message) => Self::Opened {
                kind: message.kind(),
                message_id: message.id,
                seq: message.seq,
                input_id: message.input_id,
                version: message.version,
            },
            Kind::TextDelta(delta) => {
                Self::Delta { message_id: delta.message_id, offset: delta.offset as usize, text: delta.text }
            }
            // Blocks stay in the order in which they were shown, so a provisional one is like any other.
            Kind::BlockAdded(added) => block(added.message_id, &added.block)?,
            Kind::ProvisionalBlockAdded(added) => block(added.message_id, &added.block)?,
            Kind::MessageCompleted(end) => {
                Self::Completed { message_id: end.message_id, finish_reason: end.finish_reason }
            }
            Kind::MessageRemoved(removed) => Self::Removed { message_id: removed.message_id },
            Kind::TaskStarted(task) => Self::Task { id: task.task_id, status: Some(task.title) },
            Kind::TaskProgressed(step) => Self::Task { id: step.task_id, status: Some(step.status) },
            Kind::TaskEnded(task) => Self::Task { id: task.task_id, status: None },
            Kind::AskUpdated(_) => Self::AskSettled,
            _ => return Ok(None),
        }))
    }

    /// Whether the turn's progress may be different after this event.
    pub fn may_change_turn(&self) -> bool {
        match self {
            Self::Block { block, .. } => matches!(**block, Block::Ask(_)),
            Self::Delta { .. } | Self::Task { status: Some(_), .. } => false,
            _ => true,
        }
    }
}
