//! Relays frames as server-sent events, one write for each batch.

use std::{
    convert::Infallible,
    future::ready,
    sync::LazyLock,
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    body::Body,
    http::{
        HeaderName,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use liaison_platform::metrics::NO_LABELS;
use liaison_proto::streaming::Frame;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_util::sync::CancellationToken;

use crate::metrics::OPEN_STREAMS;

const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b": keep-alive\n\n");

/// Keep-alives fall due on whole seconds from here, so that many streams share one wake-up.
static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

pub struct EventStream {
    batches: BoxStream<'static, Vec<Frame>>,
    keep_alive: Interval,
}

impl EventStream {
    /// Relays `batches` until they end, or `end` comes. A failure behind the gateway only ends the stream: the
    /// client resumes, and gets the error then.
    pub fn new<E: 'static>(
        batches: impl Stream<Item = Result<Vec<Frame>, E>> + Send + 'static,
        end: impl Future<Output = ()> + Send + 'static,
        stopping: &CancellationToken,
    ) -> Self {
        let batches = batches.map(Result::ok).take_while(|batch| ready(batch.is_some())).filter_map(ready);
        let this_second = *ORIGIN + Duration::from_secs(ORIGIN.elapsed().as_secs());
        let mut keep_alive = interval_at(this_second + KEEP_ALIVE, KEEP_ALIVE);
        keep_alive.set_missed_tick_behavior(MissedTickBehavior::Skip);
        OPEN_STREAMS.get_or_create(NO_LABELS).inc();
        Self {
            batches: batches.take_until(end).take_until(stopping.clone().cancelled_owned()).boxed(),
            keep_alive,
        }
    }

    fn poll_next(&mut self, task: &mut Context<'_>) -> Poll<Option<Bytes>> {
        match self.batches.poll_next_unpin(task) {
            Poll::Ready(frames) => Poll::Ready(frames.as_deref().map(encode)),
            Poll::Pending => self.keep_alive.poll_tick(task).map(|_| Some(COMMENT)),
        }
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        OPEN_STREAMS.get_or_create(NO_LABELS).dec();
    }
}

/// A frame with no JSON only sets the client's `Last-Event-ID`.
fn encode(frames: &[Frame]) -> Bytes {
    let mut text =
        String::with_capacity(frames.iter().map(|frame| frame.id.len() + frame.json.len() + 32).sum());
    for Frame { id, json } in frames {
        if !id.is_empty() {
            text.extend(["id: ", id, "\n"]);
        }
        if !json.is_empty() {
            text.extend(["event: message\ndata: ", json, "\n"]);
        }
        text.push('\n');
    }
    text.into()
}

impl IntoResponse for EventStream {
    fn into_response(mut self) -> Response {
        let rest = stream::poll_fn(move |task| self.poll_next(task));
        // The opening comment pushes the headers through proxies that wait for a body.
        let body = Body::from_stream(stream::iter([COMMENT]).chain(rest).map(Ok::<_, Infallible>));
        let headers = [
            (CONTENT_TYPE, "text/event-stream"),
            (CACHE_CONTROL, "no-cache, no-transform"),
            (HeaderName::from_static("x-accel-buffering"), "no"),
        ];
        (headers, body).into_response()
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
