//! `SessionService`.

use liaison_asks_api::Fault;
use liaison_platform::{
    bounded::{Filled, Text},
    grpc::Scope,
};
use liaison_proto::ask::{self as pb, session_service_server::SessionService};
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{
    Asks,
    actor::Actor,
    error::{Error, Result, bounded, required, word},
    paging::Window,
    reading::max_wait,
    sessions::Opening,
    steers::Instruction,
    store,
};

#[tonic::async_trait]
impl SessionService for Asks {
    async fn create_session(
        &self,
        request: Request<pb::CreateSessionRequest>,
    ) -> Reply<pb::CreateSessionResponse> {
        let (actor, request) = self.split(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        let opening = Opening {
            title: required("title", request.title)?,
            project: bounded("project", request.project)?,
            agent: bounded("agent", request.agent)?,
            external_id: bounded("external_id", request.external_id)?,
        };
        let session = self.start_session(key, &opening, request.idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CreateSessionResponse { session: Some(session.into()) }))
    }

    async fn get_session(&self, request: Request<pb::GetSessionRequest>) -> Reply<pb::GetSessionResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let session = self.find_session(&actor, id("session", &request.session_id)?).await?;
        Ok(Response::new(pb::GetSessionResponse { session: Some(session.into()) }))
    }

    async fn list_sessions(
        &self,
        request: Request<pb::ListSessionsRequest>,
    ) -> Reply<pb::ListSessionsResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let (status, window) = (word("status", request.status.as_deref())?, Window::new(request.page)?);
        let external_id: Option<Text<255>> = bounded("external_id", request.external_id)?;
        let page = self.db.read(async |conn| {
            store::sessions::list(conn, &actor, status, external_id.as_deref(), &window).await
        });
        let mut sessions = page.await.map_err(Error::from)?;
        let next_cursor = window.cut(&mut sessions, |session| (session.created_at, session.id));
        Ok(Response::new(pb::ListSessionsResponse {
            sessions: sessions.into_iter().map(Into::into).collect(),
            next_cursor,
        }))
    }

    async fn update_session(
        &self,
        request: Request<pb::UpdateSessionRequest>,
    ) -> Reply<pb::UpdateSessionResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::MessagesWrite)?;
        request.progress.iter().try_for_each(check_progress)?;
        let (id, headline) = (id("session", &request.session_id)?, bounded("headline", request.headline)?);
        let session = self.report_progress(&actor, id, headline, request.progress).await?;
        Ok(Response::new(pb::UpdateSessionResponse { session: Some(session.into()) }))
    }

    async fn end_session(&self, request: Request<pb::EndSessionRequest>) -> Reply<pb::EndSessionResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let (outcome, summary) = (bounded("outcome", request.outcome)?, bounded("summary", request.summary)?);
        let session =
            self.close_session(&actor, id("session", &request.session_id)?, outcome, summary).await?;
        Ok(Response::new(pb::EndSessionResponse { session: Some(session.into()) }))
    }

    async fn create_steer(&self, request: Request<pb::CreateSteerRequest>) -> Reply<pb::CreateSteerResponse> {
        let (actor, request) = self.split(request).await?;
        match &actor {
            // A test key stands in for the person, who never sees its sessions.
            Actor::Key(key) if !key.tenant.is_live() => key.require(Scope::MessagesWrite)?,
            _ => actor.signed_in().map(drop)?,
        }
        let instruction = Instruction {
            text: bounded("text", request.text)?,
            control: word("control", request.control.as_deref())?,
        };
        let says_something = instruction.text.is_some() || instruction.control.is_some();
        Fault::unless(says_something, "text", "is required, unless there is a control")
            .map_err(Error::from)?;
        let session = id("session", &request.session_id)?;
        let steer = self.steer(&actor, session, &instruction, request.idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CreateSteerResponse { message: self.present_one(&actor, steer).await? }))
    }

    async fn lease_steers(&self, request: Request<pb::LeaseSteersRequest>) -> Reply<pb::LeaseSteersResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let consumer: Filled<120> = required("consumer", request.consumer)?;
        let (session, max_wait) = (id("session", &request.session_id)?, max_wait(request.wait_seconds)?);
        let steers = self.wait_for_steers(&actor, session, &consumer, max_wait).await?;
        Ok(Response::new(pb::LeaseSteersResponse { messages: self.present(&actor, steers).await? }))
    }

    async fn ack_steer(&self, request: Request<pb::AckSteerRequest>) -> Reply<pb::AckSteerResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let said = request.status.parse().ok().filter(|said| crate::steers::ACKS.contains(said));
        let said = said.ok_or_else(|| Error::invalid("status", "must be received, applied or rejected"))?;
        let steer = self
            .acknowledge(&actor, id("message", &request.message_id)?, said, bounded("note", request.note)?)
            .await?;
        Ok(Response::new(pb::AckSteerResponse { message: self.present_one(&actor, steer).await? }))
    }
}

fn check_progress(pb::Progress { value, total, label }: &pb::Progress) -> Result<()> {
    Fault::unless(total.is_finite() && *total > 0.0, "progress.total", "must be more than 0")?;
    Fault::unless((0.0..=*total).contains(value), "progress.value", "must be from 0 to the total")?;
    bounded::<Text<80>>("progress.label", label.clone()).map(drop)
}
