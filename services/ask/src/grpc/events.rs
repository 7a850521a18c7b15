//! `EventService`.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use liaison_proto::ask::{self as pb, event_service_server::EventService};
use prost::Message as _;
use tonic::{Request, Response, Status};

use super::{Api, Reply, parse};
use crate::{
    auth::Actor,
    context::Context,
    error::Result,
    events::{self, Subscription},
    paging, view,
};

#[tonic::async_trait]
impl EventService for Api {
    type FollowEventsStream = BoxStream<'static, Result<pb::FollowEventsResponse, Status>>;

    async fn list_events(&self, request: Request<pb::ListEventsRequest>) -> Reply<pb::ListEventsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let page = parse::page(request.page)?;
        let found = events::list(&self.cx.db, &actor, &page).await?;
        let size = |event: &Option<pb::Event>| event.as_ref().map_or(0, pb::Event::encoded_len);
        let mut shown = Vec::new();
        for batch in found[..found.len().min(page.limit as usize)].chunks(events::BATCH) {
            shown.extend(view::events(&self.cx, &actor, batch).await?);
            let fitting = paging::count_fitting(shown.iter().map(size));
            if fitting < shown.len() {
                shown.truncate(fitting);
                break;
            }
        }
        let next_cursor = (found.len() > shown.len()).then(|| found[shown.len() - 1].id.clone());
        Ok(Response::new(pb::ListEventsResponse {
            events: shown.into_iter().flatten().collect(),
            next_cursor,
        }))
    }

    async fn follow_events(
        &self,
        request: Request<pb::FollowEventsRequest>,
    ) -> Reply<Self::FollowEventsStream> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let subscription = Subscription::open(&self.cx, &actor, request.after.as_deref()).await?;
        let first = pb::FollowEventsResponse { events: Vec::new(), cursor: subscription.cursor.clone() };
        let rest = stream::try_unfold(
            (self.cx.clone(), actor, subscription),
            async |(cx, mut actor, mut subscription)| {
                let batch = next_batch(&cx, &mut actor, &mut subscription).await?;
                Ok(batch.map(|batch| (batch, (cx, actor, subscription))))
            },
        );
        Ok(Response::new(stream::iter([Ok(first)]).chain(rest).boxed()))
    }
}

/// `None` when the server stops. The queries are boxed, so that an idle stream does not carry their state.
async fn next_batch(
    cx: &Context,
    actor: &mut Actor,
    subscription: &mut Subscription,
) -> Result<Option<pb::FollowEventsResponse>> {
    let Some(events) = cx.stopping.run_until_cancelled(subscription.next()).await.transpose()? else {
        return Ok(None);
    };
    if let Actor::Key(key) = actor {
        Box::pin(key.refresh_project(&cx.db)).await?;
    }
    let events = Box::pin(view::events(cx, actor, &events)).await?.into_iter().flatten().collect();
    Ok(Some(pb::FollowEventsResponse { events, cursor: subscription.cursor.clone() }))
}
