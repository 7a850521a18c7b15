//! The event feed, as a list or as server-sent events.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, StreamExt, future::OptionFuture};
use liaison_asks_api::view::Event;
use liaison_platform::grpc::MAX_MESSAGE_BYTES;
use liaison_proto::{
    ask::{self as pb, event_service_client::EventServiceClient},
    streaming::Frame,
};

use super::{
    Problem,
    client::Client,
    input::{Accept, Header, LastEventId, Query},
    list::{List, Paging},
};
use crate::{
    blobs::BaseUrl,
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
    let service = |peer| EventServiceClient::new(peer).max_decoding_message_size(MAX_MESSAGE_BYTES);
    if !accept.lists("text/event-stream") {
        let request = client.request(pb::ListEventsRequest { page: paging.page() });
        let page = service(client.peer(0)).list_events(request).await?.into_inner();
        let events = page.events.into_iter().map(|event| Event::new(event, &|url| client.base.resolve(url)));
        return Ok(Events::Page(List::new(events.collect::<Result<_, _>>()?, page.next_cursor)));
    }
    let request = client.request(pb::FollowEventsRequest { after: last_event_id.value().or(paging.after) });
    let batches = service(client.peer(0).streaming()).follow_events(request).await?.into_inner();
    let Client { gateway, credential, base, .. } = client;
    let invalidated =
        OptionFuture::from(credential.map(|credential| gateway.auth.invalidated(credential))).map(drop);
    let batches = batches.map(move |batch| frames(batch?, &base));
    Ok(Events::Stream(EventStream::new(batches, invalidated, &gateway.stopping).long_lived()))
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
