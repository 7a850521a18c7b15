//! `EventService`.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use liaison_proto::ask::{self as pb, event_service_server::EventService};
use tonic::{Request, Response, Status};

use super::Reply;
use crate::Asks;

#[tonic::async_trait]
impl EventService for Asks {
    type FollowEventsStream = BoxStream<'static, Result<pb::FollowEventsResponse, Status>>;

    async fn list_events(&self, request: Request<pb::ListEventsRequest>) -> Reply<pb::ListEventsResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        Ok(Response::new(self.page_of_events(&actor, &request.page.unwrap_or_default()).await?))
    }

    async fn follow_events(
        &self,
        request: Request<pb::FollowEventsRequest>,
    ) -> Reply<Self::FollowEventsStream> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let (subscription, cursor) = self.follow(actor, request.after.as_deref()).await?;
        let rest = stream::try_unfold(subscription, async |mut subscription| {
            Ok(subscription.next().await?.map(|batch| (batch, subscription)))
        });
        Ok(Response::new(
            stream::iter([Ok(pb::FollowEventsResponse { events: Vec::new(), cursor })]).chain(rest).boxed(),
        ))
    }
}
