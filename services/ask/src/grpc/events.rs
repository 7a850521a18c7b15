//! `EventService`.

use std::sync::Arc;

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use liaison_platform::{budget::Reservation, context::Context as RequestContext, task::spawned};
use liaison_proto::ask::{self as pb, event_service_server::EventService};
use tonic::{Request, Response, Status};

use super::{Api, Reply, parse};
use crate::{
    auth::Actor,
    context::Context,
    error::{Error, Result},
    events::{self, Event, Subjects, Subscription},
    view,
};

#[tonic::async_trait]
impl EventService for Api {
    type FollowEventsStream = BoxStream<'static, Result<pb::FollowEventsResponse, Status>>;

    async fn list_events(&self, request: Request<pb::ListEventsRequest>) -> Reply<pb::ListEventsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let page = parse::page(request.page)?;
        let found = events::list(&self.cx.db, &actor, &page).await?;
        let shown = &found[..found.len().min(page.limit as usize)];
        let subjects =
            self.cx.db.read(async |conn| Subjects::find(conn, shown).await).await.map_err(Error::from)?;
        let shown = &shown[..subjects.count_fitting(shown)];
        let (events, _held) = view::events(&self.cx, &actor, &self.cx.memory.reads, subjects, shown).await?;
        let next_cursor = shown.last().filter(|_| found.len() > shown.len()).map(|last| last.id.clone());
        Ok(Response::new(pb::ListEventsResponse { events, next_cursor }))
    }

    async fn follow_events(
        &self,
        request: Request<pb::FollowEventsRequest>,
    ) -> Reply<Self::FollowEventsStream> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let subscription = Subscription::open(&self.cx, &actor, request.after.as_deref()).await?;
        let first = pb::FollowEventsResponse { events: Vec::new(), cursor: subscription.cursor.clone() };
        let follower = Follower { cx: self.cx.clone(), actor, subscription, held: Reservation::default() };
        let rest = stream::try_unfold(follower, async |mut follower| {
            Ok(follower.next_batch().await?.map(|batch| (batch, follower)))
        });
        Ok(Response::new(RequestContext::stream_with_tenant(stream::iter([Ok(first)]).chain(rest)).boxed()))
    }
}

struct Follower {
    cx: Arc<Context>,
    actor: Actor,
    subscription: Subscription,
    /// For the last batch. Asking for the next one shows that it has been sent.
    held: Reservation,
}

impl Follower {
    /// `None` when the server stops.
    async fn next_batch(&mut self) -> Result<Option<pb::FollowEventsResponse>> {
        self.held = Reservation::default();
        let next = self.cx.stopping.run_until_cancelled(self.subscription.next());
        let Some(events) = next.await.transpose()? else { return Ok(None) };
        // Boxed, so that an idle stream does not carry the state of the queries.
        let (events, held) =
            spawned(Box::pin(with_subjects(self.cx.clone(), self.actor.clone(), events))).await?;
        self.held = held;
        Ok(Some(pb::FollowEventsResponse { events, cursor: self.subscription.cursor.clone() }))
    }
}

async fn with_subjects(
    cx: Arc<Context>,
    mut actor: Actor,
    events: Vec<Event>,
) -> Result<(Vec<pb::Event>, Reservation)> {
    if let Actor::Key(key) = &mut actor {
        key.refresh_project(&cx.db).await?;
    }
    let subjects = cx.db.read(async |conn| Subjects::find(conn, &events).await).await?;
    view::events(&cx, &actor, &cx.memory.streams, subjects, &events).await
}
