//! Relays frames as server-sent events, one write for each batch.

use std::{
    convert::Infallible,
    sync::LazyLock,
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    Extension,
    body::Body,
    http::{
        HeaderName,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{
    FutureExt, Stream, StreamExt, TryStreamExt,
    future::{self, BoxFuture},
    stream::{self, BoxStream},
};
use liaison_platform::{metrics::NO_LABELS, net::LongLived, task::OnWake};
use liaison_proto::streaming::{Frame, SubscribeResponse};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_util::sync::CancellationToken;

use crate::metrics::OPEN_STREAMS;

const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b": keep-alive\n\n");

/// Keep-alives fall due on whole seconds from here, so that many streams share one wake-up.
static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

pub struct EventStream {
    pieces: OnWake<BoxStream<'static, Option<Piece>>>,
    end: OnWake<BoxFuture<'static, ()>>,
    keep_alive: Interval,
    is_within_event: bool,
    long_lived: Option<Extension<LongLived>>,
}

struct Piece {
    text: Bytes,
    /// Whether it may end within an event.
    continues: bool,
}

impl EventStream {
    /// Relays `batches` until they end, or `end` comes. A failure behind the gateway only ends the stream: the
    /// client resumes, and gets the error then.
    pub fn new<E: 'static>(
        batches: impl Stream<Item = Result<Vec<Frame>, E>> + Send + 'static,
        end: impl Future<Output = ()> + Send + 'static,
        stopping: &CancellationToken,
    ) -> Self {
        Self::relaying(
            batches.map_ok(|frames| SubscribeResponse { frames, ..Default::default() }),
            end,
            stopping,
        )
    }

    /// The same for the streaming service's responses, whose text is passed on as it is.
    pub fn relaying<E: 'static>(
        responses: impl Stream<Item = Result<SubscribeResponse, E>> + Send + 'static,
        end: impl Future<Output = ()> + Send + 'static,
        stopping: &CancellationToken,
    ) -> Self {
        let pieces = responses.map(|response| {
            let SubscribeResponse { frames, sse, continues } = response.ok()?;
            Some(Piece {
                text: if frames.is_empty() { sse } else { Frame::to_sse(&frames).into() },
                continues,
            })
        });
        let end = future::select(Box::pin(end), Box::pin(stopping.clone().cancelled_owned())).map(drop);
        let this_second = *ORIGIN + Duration::from_secs(ORIGIN.elapsed().as_secs());
        let mut keep_alive = interval_at(this_second + KEEP_ALIVE, KEEP_ALIVE);
        keep_alive.set_missed_tick_behavior(MissedTickBehavior::Skip);
        OPEN_STREAMS.get_or_create(NO_LABELS).inc();
        let (pieces, end) = (OnWake::new(pieces.boxed()), OnWake::new(end.boxed()));
        Self { pieces, end, keep_alive, is_within_event: false, long_lived: None }
    }

    /// For a stream that has no end of its own. It is cheaper to hold, and its connection is not used again.
    pub fn long_lived(mut self) -> Self {
        self.long_lived = Some(Extension(LongLived));
        self
    }

    fn poll_next(&mut self, task: &mut Context<'_>) -> Poll<Option<Bytes>> {
        if self.end.poll_unpin(task).is_ready() {
            return Poll::Ready(None);
        }
        match self.pieces.poll_next_unpin(task) {
            Poll::Ready(piece) => Poll::Ready(piece.flatten().map(|Piece { text, continues }| {
                self.is_within_event = continues;
                text
            })),
            Poll::Pending if self.is_within_event => Poll::Pending,
            Poll::Pending => self.keep_alive.poll_tick(task).map(|_| Some(COMMENT)),
        }
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        OPEN_STREAMS.get_or_create(NO_LABELS).dec();
    }
}

impl IntoResponse for EventStream {
    fn into_response(mut self) -> Response {
        let long_lived = self.long_lived;
        let rest = stream::poll_fn(move |task| self.poll_next(task)).fuse();
        // The opening comment pushes the headers through proxies that wait for a body.
        let body = Body::from_stream(stream::iter([COMMENT]).chain(rest).map(Ok::<_, Infallible>));
        let headers = [
            (CONTENT_TYPE, "text/event-stream"),
            (CACHE_CONTROL, "no-cache, no-transform"),
            (HeaderName::from_static("x-accel-buffering"), "no"),
        ];
        (headers, long_lived, body).into_response()
    }
}

/// One event of a stream.
#[derive(JsonSchema)]
#[schemars(rename = "ServerSent{T}", bound = "T: JsonSchema")]
#[expect(dead_code, reason = "it exists to put the events into the OpenAPI document")]
pub struct ServerSentEvent<T> {
    /// Where to resume after this event. A text delta has none.
    id: Option<String>,
    #[schemars(extend("const" = "message"))]
    event: String,
    #[schemars(schema_with = "as_text::<T>")]
    data: T,
}

fn as_text<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "contentMediaType": "application/json", "contentSchema": schemas.subschema_for::<T>()})
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_keep_alive_waits_for_the_end_of_an_event() {
        let (sender, mut receiver) = mpsc::channel::<Result<_, Infallible>>(1);
        let responses = stream::poll_fn(move |task| receiver.poll_recv(task));
        let mut events = EventStream::relaying(responses, future::pending(), &CancellationToken::new());
        events.keep_alive.reset_immediately();
        tokio::time::sleep(Duration::from_millis(5)).await;
        let mut texts = stream::poll_fn(|task| events.poll_next(task));

        for (sse, continues) in [("data: o", true), ("ne\n\n", false)] {
            sender
                .try_send(Ok(SubscribeResponse { frames: Vec::new(), sse: sse.into(), continues }))
                .unwrap();
            assert_eq!(texts.next().await.unwrap(), sse);
            assert!(!continues || texts.next().now_or_never().is_none());
        }
        assert_eq!(texts.next().await.unwrap(), COMMENT);
    }
}
