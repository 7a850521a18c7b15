//! The gRPC handlers of `StreamingService`.

use std::collections::BTreeSet;

use futures_util::stream::BoxStream;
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
    error::Error,
    render::{JsonFrames, SseText, TypedEvents},
    replay::MAX_PENDING,
    responses::{EventResponses, Responses, SsePieces},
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
        let renderer = TypedEvents(access.event_ids());
        let subscription = Subscription::start(self.clone(), access, options, renderer).await?;
        Ok(Response::new(EventResponses::from(subscription).until(&self.stopping)))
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
            conversation: access.conversation,
            ids: access.event_ids(),
            capabilities: session.capabilities.union(Capabilities::parse(&request.capabilities)),
        };
        let options = StartOptions {
            session: Some(session),
            last_event_id: request.last_event_id,
            pending: pending.into_iter().collect(),
        };
        Ok(Response::new(if request.as_sse {
            let subscription = Subscription::start(self.clone(), access, options, SseText(renderer)).await?;
            SsePieces::from(subscription).until(&self.stopping)
        } else {
            Subscription::start(self.clone(), access, options, renderer).await?.until(&self.stopping)
        }))
    }
}
