//! Packs a subscription's batches into the responses of each kind of stream.

use futures_util::stream::{self, BoxStream, StreamExt};
use liaison_platform::{context::Context, task::OnWake};
use liaison_proto::streaming::{Listening, SubscribeEventsResponse, SubscribeResponse};
use prost::bytes::Bytes;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::{
    cursor::Cursor,
    error::Result,
    render::{JsonFrames, SseText, TypedEvents},
    subscription::Subscription,
};

/// Each end of a gRPC stream keeps a buffer as large as the largest message that it has carried.
const PIECE_BYTES: usize = 16 << 10;

pub trait Responses: Send + Sized + 'static {
    type Response: Send;

    /// `None` is the end of the stream.
    fn next(&mut self) -> impl Future<Output = Result<Option<Self::Response>>> + Send;

    fn until(self, stopping: &CancellationToken) -> BoxStream<'static, Result<Self::Response, Status>> {
        // Boxed, so that it is not moved for each response.
        let responses = stream::try_unfold(Box::new(self), |mut responses| async move {
            Ok(responses.next().await?.map(|response| (response, responses)))
        });
        let stopping = OnWake::new(Box::pin(stopping.clone().cancelled_owned()));
        Context::stream_with_tenant(responses.take_until(stopping)).boxed()
    }
}

impl Responses for Subscription<JsonFrames> {
    type Response = SubscribeResponse;

    async fn next(&mut self) -> Result<Option<Self::Response>> {
        Ok(self.next_batch().await?.map(|frames| SubscribeResponse { frames, ..Default::default() }))
    }
}

/// Server-sent events, in pieces of a bounded size.
pub struct SsePieces {
    subscription: Subscription<SseText>,
    unsent: Bytes,
}

impl From<Subscription<SseText>> for SsePieces {
    fn from(subscription: Subscription<SseText>) -> Self {
        Self { subscription, unsent: Bytes::new() }
    }
}

impl Responses for SsePieces {
    type Response = SubscribeResponse;

    async fn next(&mut self) -> Result<Option<Self::Response>> {
        if self.unsent.is_empty() {
            let Some(batch) = self.subscription.next_batch().await? else { return Ok(None) };
            self.unsent = match <[Bytes; 1]>::try_from(batch) {
                Ok([only]) => only,
                Err(several) => several.concat().into(),
            };
        }
        let continues = self.unsent.len() > PIECE_BYTES;
        let sse =
            if continues { self.unsent.split_to(PIECE_BYTES) } else { std::mem::take(&mut self.unsent) };
        Ok(Some(SubscribeResponse { frames: Vec::new(), sse, continues }))
    }
}

/// Missed events, then `listening`, then live events.
pub struct EventResponses {
    subscription: Subscription<TypedEvents>,
    is_listening: bool,
}

impl From<Subscription<TypedEvents>> for EventResponses {
    fn from(subscription: Subscription<TypedEvents>) -> Self {
        Self { subscription, is_listening: false }
    }
}

impl Responses for EventResponses {
    type Response = SubscribeEventsResponse;

    async fn next(&mut self) -> Result<Option<Self::Response>> {
        let batch = |events| SubscribeEventsResponse { events, listening: None };
        if self.is_listening {
            return Ok(self.subscription.next_batch().await?.map(batch));
        }
        if let Some(events) = self.subscription.next_missed().await? {
            return Ok(Some(batch(events)));
        }
        self.is_listening = true;
        let ids = &self.subscription.renderer().0;
        Ok(self.subscription.position().map(|position| SubscribeEventsResponse {
            events: Vec::new(),
            listening: Some(Listening { last_event_id: ids.write(Cursor::Event(position)) }),
        }))
    }
}
