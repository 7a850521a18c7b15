//! Streams one turn to the client, until it ends or waits for a person.

use std::{convert::Infallible, future::pending, time::Duration};

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::stream;
use liaison_platform::grpc;
use liaison_proto::streaming::Frame;
use serde_json::json;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::{
    Chat,
    encoder::UiMessageEncoder,
    shapes::{Chunk, UiEvent},
    subscription::{Session, Subscription, TurnEvent},
};
use crate::{
    openapi::{Describe, Operation},
    sse::EventStream,
};

/// Some changes make no event, such as the cancellation of a turn that is still queued.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const INTERRUPTED: &str = "The stream was cut off. The reply goes on, and can be resumed.";

pub struct TurnStream {
    pub chat: Chat,
    encoder: UiMessageEncoder,
    subscription: Subscription,
    next_poll: Instant,
    _session: Session,
}

impl TurnStream {
    pub fn new(chat: Chat, session: Session, subscription: Subscription, encoder: UiMessageEncoder) -> Self {
        Self { chat, encoder, subscription, next_poll: Instant::now(), _session: session }
    }

    /// Streams a turn that has begun: its stored replies, and then the live events.
    pub async fn replaying(chat: Chat, session: Session, encoder: UiMessageEncoder) -> Result<Self, Status> {
        let subscription = session.subscribe(&chat, Some(encoder.after_seq)).await?;
        Ok(Self::new(chat, session, subscription, encoder))
    }

    /// Encodes the replay. Nothing that happens after this returns is missed.
    pub async fn catch_up(&mut self) -> Result<(), Status> {
        while !self.subscription.is_listening() {
            self.advance().await?;
        }
        // What was encoded goes out without waiting for another event.
        self.next_poll = Instant::now();
        Ok(())
    }

    /// The next server-sent events, and whether they are the last.
    async fn next(&mut self) -> (Vec<Frame>, bool) {
        let stopping = self.chat.context.gateway.stopping.clone();
        loop {
            let is_interrupted = tokio::select! {
                biased;
                () = stopping.cancelled() => true,
                () = self.chat.context.token_invalidated() => true,
                advanced = self.advance() => advanced.is_err(),
            };
            let is_last = is_interrupted || self.encoder.try_finish();
            let mut chunks = self.encoder.take_chunks();
            chunks.extend(is_interrupted.then(|| Chunk::Error { error_text: INTERRUPTED.into() }));
            let lines =
                chunks.iter().map(|chunk| json!(chunk).to_string()).chain(is_last.then(|| "[DONE]".into()));
            let frames: Vec<_> = lines.map(|json| Frame { id: String::new(), json }).collect();
            if !frames.is_empty() {
                return (frames, is_last);
            }
        }
    }

    /// Waits for events or the next poll, and gives the encoder what has changed.
    async fn advance(&mut self) -> Result<(), Status> {
        let events = tokio::select! {
            biased;
            events = self.subscription.next() => events?,
            () = sleep_until(self.next_poll) => Vec::new(),
        };
        // The turn is read after the events, so that it has every ask that they show.
        let has_changed = events.iter().any(TurnEvent::may_change_turn);
        if has_changed || self.next_poll <= Instant::now() {
            self.next_poll = Instant::now() + POLL_INTERVAL;
            match self.chat.turn(Some(&self.encoder.turn.input_id)).await {
                Ok(Some(turn)) if turn.version != self.encoder.turn.version => {
                    self.encoder.turn.replaced = true
                }
                Ok(Some(turn)) => self.encoder.turn = turn,
                Err(status) if has_changed || !grpc::is_transient(&status) => return Err(status),
                Ok(None) | Err(_) => {}
            }
        }
        events.into_iter().for_each(|event| self.encoder.push(event));
        Ok(())
    }
}

impl IntoResponse for TurnStream {
    fn into_response(self) -> Response {
        let batches = stream::unfold(Some(self), async |stream| {
            let mut stream = stream?;
            let (batch, is_last) = stream.next().await;
            Some((Ok::<_, Infallible>(batch), (!is_last).then_some(stream)))
        });
        // `next` ends the stream with an error chunk, since a client takes a silent end for a finished reply.
        let events = EventStream::new(batches, pending(), &CancellationToken::new());
        ([("x-vercel-ai-ui-message-stream", "v1")], events).into_response()
    }
}

impl Describe for TurnStream {
    fn describe(operation: &mut Operation) {
        operation.responds_with::<UiEvent>(StatusCode::OK, "text/event-stream");
    }
}
