//! `StreamingService`.

use std::collections::BTreeSet;

use futures_util::stream::{self, BoxStream};
use liaison_blocks::Capabilities;
use liaison_platform::grpc::{Caller, Server};
use liaison_proto::streaming::{
    self as pb,
    streaming_service_server::{StreamingService, StreamingServiceServer},
};
use tonic::{Request, Response, Status};

use crate::{Streaming, error::Error, replay::MAX_PENDING, subscription::StartOptions};

type Reply<T> = Result<Response<T>, Status>;

impl Streaming {
    pub fn register(&self, server: &mut Server) {
        server.add(StreamingServiceServer::new(self.clone()));
    }
}

#[tonic::async_trait]
impl StreamingService for Streaming {
    type SubscribeStream = BoxStream<'static, Result<pb::SubscribeResponse, Status>>;

    async fn create_session(
        &self,
        request: Request<pb::CreateSessionRequest>,
    ) -> Reply<pb::CreateSessionResponse> {
        let (caller, request) = Caller::split(request)?;
        let capabilities = Capabilities::parse(&request.capabilities);
        let session = self.create(&caller, &request.conversation.unwrap_or_default(), capabilities).await?;
        Ok(Response::new(pb::CreateSessionResponse {
            session_id: session.id.to_string(),
            capabilities: capabilities.names().map(String::from).collect(),
        }))
    }

    async fn check_session(
        &self,
        request: Request<pb::CheckSessionRequest>,
    ) -> Reply<pb::CheckSessionResponse> {
        let (caller, request) = Caller::split(request)?;
        self.resume(&caller, &request.conversation.unwrap_or_default(), &request.session_id).await?;
        Ok(Response::new(pb::CheckSessionResponse {}))
    }

    async fn delete_session(
        &self,
        request: Request<pb::DeleteSessionRequest>,
    ) -> Reply<pb::DeleteSessionResponse> {
        let (caller, request) = Caller::split(request)?;
        let (session, _) =
            self.resume(&caller, &request.conversation.unwrap_or_default(), &request.session_id).await?;
        self.end(&session).await?;
        Ok(Response::new(pb::DeleteSessionResponse {}))
    }

    async fn subscribe(&self, request: Request<pb::SubscribeRequest>) -> Reply<Self::SubscribeStream> {
        let (caller, request) = Caller::split(request)?;
        let pending: Result<BTreeSet<_>, _> = request.pending.iter().map(|id| id.parse()).collect();
        let pending = pending.ok().filter(|ids| ids.len() <= MAX_PENDING).ok_or(Error::InvalidPending)?;
        let options = StartOptions {
            session_id: &request.session_id,
            last_event_id: request.last_event_id.as_deref(),
            pending: pending.into_iter().collect(),
            capabilities: Capabilities::parse(&request.capabilities),
        };
        let subscription = self.follow(caller, request.conversation.unwrap_or_default(), options).await?;
        Ok(Response::new(Box::pin(stream::try_unfold(subscription, async |mut subscription| {
            let frames = subscription.next().await?;
            Ok(frames.map(|frames| (pb::SubscribeResponse { frames }, subscription)))
        }))))
    }
}
