//! Follows a conversation for as long as one turn has something to say.

use std::{convert::Infallible, future::pending, time::Duration};

use axum::response::{IntoResponse, Response};
use futures_util::stream;
use liaison_assistant_api::Received;
use liaison_blocks::Block;
use liaison_platform::grpc;
use liaison_proto::streaming::{
    CreateSessionRequest, DeleteSessionRequest, Frame, SubscribeRequest, SubscribeResponse,
};
use serde_json::json;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::{Status, Streaming};

use super::{Chat, encoder::UiMessageEncoder, shapes::Chunk};
use crate::{assistant::Problem, sse::EventStream};

const CAPABILITIES: [&str; 2] = ["ask:1", "text_deltas:1"];
/// Some changes make no frame, such as the stop of a turn that is still queued.
const RECHECK: Duration = Duration::from_secs(2);
const CUT_OFF: &str = "The stream was cut off. The reply goes on, and can be resumed.";

pub struct UiStream(EventStream);

impl IntoResponse for UiStream {
    fn into_response(self) -> Response {
        ([("x-vercel-ai-ui-message-stream", "v1")], self.0).into_response()
    }
}

/// A session that lasts for one request.
pub struct Session {
    id: String,
    _deleted_on_drop: DropGuard,
}

impl Session {
    pub async fn open(chat: &Chat) -> Result<Self, Problem> {
        let (context, mut sessions) = (&chat.context, chat.context.gateway.sessions());
        let request = CreateSessionRequest {
            conversation: chat.conversation(),
            capabilities: CAPABILITIES.map(String::from).into(),
        };
        let id = sessions.create_session(context.request(request)).await?.into_inner().session_id;
        let deletion = context
            .request(DeleteSessionRequest { conversation: chat.conversation(), session_id: id.clone() });
        let dropped = CancellationToken::new();
        let guard = dropped.clone().drop_guard();
        tokio::spawn(async move {
            dropped.cancelled().await;
            // One that is left behind expires.
            let _ = sessions.delete_session(deletion).await;
        });
        Ok(Self { id, _deleted_on_drop: guard })
    }

    pub async fn follow(self, chat: Chat, encoder: UiMessageEncoder) -> Result<UiStream, Problem> {
        let request = SubscribeRequest {
            conversation: chat.conversation(),
            session_id: self.id.clone(),
            last_event_id: Some(encoder.after_seq.to_string()),
            ..Default::default()
        };
        let frames =
            chat.context.gateway.streams().subscribe(chat.context.request(request)).await?.into_inner();
        let stream = TurnStream { chat, encoder, frames, recheck_at: Instant::now(), _session: self };
        let batches = stream::unfold(Some(stream), async |stream| {
            let mut stream = stream?;
            let (batch, is_last) = stream.next().await;
            Some((Ok::<_, Infallible>(batch), (!is_last).then_some(stream)))
        });
        // The follower ends the stream itself, since a client takes a silent end for a finished reply.
        Ok(UiStream(EventStream::new(batches, pending(), &CancellationToken::new())))
    }
}

struct TurnStream {
    chat: Chat,
    encoder: UiMessageEncoder,
    frames: Streaming<SubscribeResponse>,
    recheck_at: Instant,
    _session: Session,
}

impl TurnStream {
    /// The next events, and whether they are the last.
    async fn next(&mut self) -> (Vec<Frame>, bool) {
        let stopping = self.chat.context.gateway.stopping.clone();
        loop {
            let lapse = self.chat.context.lapse();
            let heard = tokio::select! {
                biased;
                () = stopping.cancelled() => None,
                () = lapse => None,
                heard = self.listen() => heard.ok(),
            };
            let is_last = heard.is_none() || self.encoder.try_finish();
            let mut chunks = self.encoder.take_chunks();
            chunks.extend(heard.is_none().then(|| Chunk::Error { error_text: CUT_OFF.into() }));
            let lines =
                chunks.iter().map(|chunk| json!(chunk).to_string()).chain(is_last.then(|| "[DONE]".into()));
            let events: Vec<_> = lines.map(|line| Frame { id: String::new(), json: line.into() }).collect();
            if !events.is_empty() {
                return (events, is_last);
            }
        }
    }

    async fn listen(&mut self) -> Result<(), Status> {
        let frames = tokio::select! {
            batch = self.frames.message() => batch?.ok_or_else(|| Status::unavailable("the subscription ended"))?.frames,
            () = sleep_until(self.recheck_at) => Vec::new(),
        };
        let frames: Vec<Received> =
            frames.iter().filter_map(|frame| serde_json::from_slice(&frame.json).ok()).collect();
        let is_news = |frame: &Received| match frame {
            Received::Block { block, .. } => matches!(block, Block::Ask(_)),
            _ => !matches!(frame, Received::Delta { .. } | Received::TaskSet { .. }),
        };
        // Read after the frames, so that it knows every ask that they show.
        let has_news = frames.iter().any(is_news);
        if has_news || self.recheck_at <= Instant::now() {
            self.recheck_at = Instant::now() + RECHECK;
            match self.chat.turn(Some(&self.encoder.turn.input_id)).await {
                Ok(Some(turn)) => self.encoder.turn = turn,
                Err(status) if has_news || !grpc::is_transient(&status) => return Err(status),
                Ok(None) | Err(_) => {}
            }
        }
        frames.into_iter().for_each(|frame| self.encoder.push(frame));
        Ok(())
    }
}
