//! The gRPC handlers of `StreamingService`.

use std::collections::BTreeSet;

use futures_util::stream::{self, BoxStream};
use liaison_auth::Caller;
use liaison_blocks::Capabilities;
use liaison_platform::grpc::Server;
use liaison_proto::streaming::{
    self as pb,
    streaming_service_server::{StreamingService, StreamingServiceServer},
};
use tonic::{Request, Response, Status};

use crate::{
    Streaming,
    error::{self, Error},
    render::{JsonFrames, TypedEvents},
    replay::MAX_PENDING,
    subscription::{StartOptions, Subscription},
};

type Reply<T> = Result<Response<T>, Status>;

impl Streaming {
    pub fn register(&self, server: &mut Server) {
        server.add(StreamingServiceServer::new(self.clone()));
    }
}

#[tonic::async_trait]
impl StreamingService for Streaming {
    type SubscribeEventsStream = BoxStream<'static, Result<pb::SubscribeEventsResponse, Status>>;
    type SubscribeStream = BoxStream<'static, Result<pb::SubscribeResponse, Status>>;

    async fn subscribe_events(
        &self,
        request: Request<pb::SubscribeEventsRequest>,
    ) -> Reply<Self::SubscribeEventsStream> {
        let (caller, request) = Caller::split(request)?;
        let access = self.authorize(caller, request.conversation).await?;
        let session = match &request.session_id {
            Some(id) => Some(self.use_session(&access, id).await?),
            None => None,
        };
        let options = StartOptions { session, last_event_id: request.last_event_id, pending: Vec::new() };
        let subscription = Subscription::start(self.clone(), access, options, TypedEvents).await?;
        let responses = EventResponses { subscription, is_listening: false };
        Ok(Response::new(Box::pin(stream::try_unfold(responses, async |mut responses| {
            Ok(responses.next().await?.map(|response| (response, responses)))
        }))))
    }

    async fn create_session(
        &self,
        request: Request<pb::CreateSessionRequest>,
    ) -> Reply<pb::CreateSessionResponse> {
        let (caller, request) = Caller::split(request)?;
        let access = self.authorize(caller, request.conversation).await?;
        let session = self.start_session(&access, Capabilities::parse(&request.capabilities)).await?;
        Ok(Response::new(pb::CreateSessionResponse {
            session_id: session.id.to_string(),
            capabilities: session.capabilities.names().map(String::from).collect(),
        }))
    }

    async fn check_session(
        &self,
        request: Request<pb::CheckSessionRequest>,
    ) -> Reply<pb::CheckSessionResponse> {
        let (caller, request) = Caller::split(request)?;
        let access = self.authorize(caller, request.conversation).await?;
        self.use_session(&access, &request.session_id).await?;
        Ok(Response::new(pb::CheckSessionResponse {}))
    }

    async fn delete_session(
        &self,
        request: Request<pb::DeleteSessionRequest>,
    ) -> Reply<pb::DeleteSessionResponse> {
        let (caller, request) = Caller::split(request)?;
        let access = self.authorize(caller, request.conversation).await?;
        self.end_session(&self.use_session(&access, &request.session_id).await?).await?;
        Ok(Response::new(pb::DeleteSessionResponse {}))
    }

    async fn subscribe(&self, request: Request<pb::SubscribeRequest>) -> Reply<Self::SubscribeStream> {
        let (caller, request) = Caller::split(request)?;
        let pending: Result<BTreeSet<_>, _> = request.pending.iter().map(|id| id.parse()).collect();
        let pending = pending.ok().filter(|ids| ids.len() <= MAX_PENDING).ok_or(Error::InvalidPending)?;
        let access = self.authorize(caller, request.conversation).await?;
        let session = self.use_session(&access, &request.session_id).await?;
        let renderer = JsonFrames {
            conversation_id: access.conversation.to_string(),
            capabilities: session.capabilities.union(Capabilities::parse(&request.capabilities)),
        };
        let options = StartOptions {
            session: Some(session),
            last_event_id: request.last_event_id,
            pending: pending.into_iter().collect(),
        };
        let subscription = Subscription::start(self.clone(), access, options, renderer).await?;
        Ok(Response::new(Box::pin(stream::try_unfold(subscription, async |mut subscription| {
            Ok(subscription.next().await?.map(|frames| (pb::SubscribeResponse { frames }, subscription)))
        }))))
    }
}

/// The responses of `SubscribeEvents`: missed events, then `listening`, then live events.
struct EventResponses {
    subscription: Subscription<TypedEvents>,
    is_listening: bool,
}

impl EventResponses {
    async fn next(&mut self) -> error::Result<Option<pb::SubscribeEventsResponse>> {
        let batch = |events| pb::SubscribeEventsResponse { events, listening: None };
        if self.is_listening {
            return Ok(self.subscription.next().await?.map(batch));
        }
        if let Some(events) = self.subscription.next_missed().await? {
            return Ok(Some(batch(events)));
        }
        self.is_listening = true;
        Ok(self.subscription.last_event_id().map(|last_event_id| pb::SubscribeEventsResponse {
            events: Vec::new(),
            listening: Some(pb::Listening { last_event_id }),
        }))
    }
}
