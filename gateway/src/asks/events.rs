//! The event feed, as a list or as server-sent events.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{FutureExt, future::OptionFuture, stream};
use liaison_asks_api::view::Event;
use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::{
    ask::{self as pb, event_service_client::EventServiceClient},
    streaming::{Frame, SubscribeResponse},
};
use prost::Message;
use tonic::Streaming;

use super::{
    Problem,
    client::Client,
    input::{Accept, Header, LastEventId, Query},
    list::{List, Paging},
};
use crate::{
    blobs::BaseUrl,
    budget::SMALL_BYTES,
    openapi::{Describe, Operation},
    sse::{self, EventStream},
};

pub enum Events {
    Page(List<Event>),
    Stream(EventStream),
}

pub async fn get(
    client: Client,
    Query(paging): Query<Paging>,
    accept: Header<Accept>,
    last_event_id: Header<LastEventId>,
) -> Result<Events, Problem> {
    if !accept.lists("text/event-stream") {
        let request = client.request(pb::ListEventsRequest { page: paging.page() });
        let page = service(client.peer(0)).list_events(request).await?.into_inner();
        let events = page.events.into_iter().map(|event| Event::new(event, &|url| client.base.resolve(url)));
        return Ok(Events::Page(List::new(events.collect::<Result<_, _>>()?, page.next_cursor)));
    }
    let after = last_event_id.value().or(paging.after);
    let (gateway, batches) = (client.gateway.clone(), follow(&client, after).await?);
    let invalidated = client.credential.clone().map(|credential| gateway.auth.invalidated(credential));
    let pieces = stream::try_unfold((client, Source::Open(batches.into())), next_piece);
    let invalidated = OptionFuture::from(invalidated).map(drop);
    Ok(Events::Stream(EventStream::relaying(pieces, invalidated, &gateway.stopping).long_lived()))
}

enum Source {
    Open(Box<Streaming<pb::FollowEventsResponse>>),
    /// Closed after this cursor.
    Closed(String),
}

fn service(peer: Peer) -> EventServiceClient<Peer> {
    EventServiceClient::new(peer).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

async fn follow(
    client: &Client,
    after: Option<String>,
) -> Result<Streaming<pb::FollowEventsResponse>, Problem> {
    let request = client.request(pb::FollowEventsRequest { after });
    Ok(service(client.peer(0).streaming()).follow_events(request).await?.into_inner())
}

/// A large batch counts against the memory budget until the client has taken it, and without room the stream ends.
/// Both ends of a gRPC stream keep a buffer as large as its largest message, so it is then opened anew.
async fn next_piece(
    (client, source): (Client, Source),
) -> Result<Option<(SubscribeResponse, (Client, Source))>, Problem> {
    let mut batches = match source {
        Source::Open(batches) => batches,
        Source::Closed(cursor) => Box::pin(follow(&client, Some(cursor))).await?.into(),
    };
    let Some(batch) = batches.message().await? else { return Ok(None) };
    let (size, cursor) = (batch.encoded_len(), batch.cursor.clone());
    let render = |batch| frames(batch, &client.base).map(|frames| Bytes::from(Frame::to_sse(&frames)));
    let (sse, source) = if size <= SMALL_BYTES {
        (render(batch)?, Source::Open(batches))
    } else {
        let Some(permit) = client.scope.take(2 * size) else { return Ok(None) };
        (permit.attach(render(batch)?), Source::Closed(cursor))
    };
    Ok(Some((SubscribeResponse { sse, ..Default::default() }, (client, source))))
}

fn frames(batch: pb::FollowEventsResponse, base: &BaseUrl) -> Result<Vec<Frame>, Problem> {
    let mut frames = Vec::new();
    for event in batch.events {
        let (id, event) = (event.id.clone(), Event::new(event, &|url| base.resolve(url))?);
        frames.push(Frame { id, json: liaison_assistant_api::one_line(&event)? });
    }
    if frames.last().is_none_or(|last| last.id != batch.cursor) {
        frames.push(Frame { id: batch.cursor, ..Frame::default() });
    }
    Ok(frames)
}

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        match self {
            Self::Page(page) => Json(page).into_response(),
            Self::Stream(stream) => stream.into_response(),
        }
    }
}

impl Describe for Events {
    fn describe(operation: &mut Operation) {
        operation.responds::<List<Event>>(StatusCode::OK);
        operation.responds_with::<sse::ServerSentEvent<Event>>(StatusCode::OK, "text/event-stream");
    }
}
