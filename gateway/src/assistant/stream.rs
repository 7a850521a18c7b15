//! `GET` and `DELETE` of `/rpc`: following a conversation, and ending the session.

use axum::{Json, http::StatusCode};
use liaison_assistant_api::Notification;
use liaison_proto::streaming::{DeleteSessionRequest, SubscribeRequest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Problem,
    context::RequestContext,
    params::{Capabilities, Header, LastEventId, Query, SessionId, SessionToEnd},
    problem::WithStatus,
};
use crate::{
    openapi::{Describe, Operation},
    sse::{EventStream, ServerSentEvent},
};

#[derive(Deserialize, JsonSchema)]
pub struct ResumeQuery {
    /// The ids of messages that the client saw open. They are replayed from their start.
    #[serde(default)]
    pending: Vec<String>,
}

pub async fn subscribe(
    context: RequestContext,
    Query(resume): Query<ResumeQuery>,
    session: Header<SessionId>,
    last_event_id: Header<LastEventId>,
    capabilities: Header<Capabilities>,
) -> Result<EventStream, WithStatus<400>> {
    let pending = resume.pending.iter().flat_map(|ids| ids.split(',')).filter(|id| !id.is_empty());
    let request = SubscribeRequest {
        conversation: context.conversation(),
        session_id: session.require()?,
        last_event_id: last_event_id.value(),
        pending: pending.map(String::from).collect(),
        capabilities: Vec::from_iter(capabilities.value()),
        as_sse: true,
    };
    let responses = context.gateway.streams().subscribe(context.request(request)).await?.into_inner();
    Ok(EventStream::relaying(responses, context.token_invalidated(), &context.gateway.stopping).long_lived())
}

impl Describe for EventStream {
    fn describe(operation: &mut Operation) {
        operation.responds_with::<ServerSentEvent<Notification>>(StatusCode::OK, "text/event-stream");
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Empty {}

pub async fn end_session(
    context: RequestContext,
    session: Header<SessionToEnd>,
) -> Result<Json<Empty>, Problem> {
    let request = DeleteSessionRequest {
        conversation: context.conversation(),
        session_id: session.value().unwrap_or_default(),
    };
    context.gateway.sessions().delete_session(context.request(request)).await?;
    Ok(Json(Empty {}))
}
