//! `SessionService`.

use liaison_asks_api::Fault;
use liaison_auth::Scope;
use liaison_proto::ask::{self as pb, session_service_server::SessionService};
use liaison_types::bounded::{Filled, Text};
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{
    auth::Actor,
    error::{Error, Result},
    sessions::{
        self, NewSession, Progress,
        steer::{AckStatus, Instruction},
        steer_queue,
    },
    view,
};

#[tonic::async_trait]
impl SessionService for Api {
    async fn create_session(
        &self,
        request: Request<pb::CreateSessionRequest>,
    ) -> Reply<pb::CreateSessionResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        let new = NewSession {
            title: parse::required("title", request.title)?,
            project: parse::optional("project", request.project)?,
            agent: parse::optional("agent", request.agent)?,
            external_id: parse::optional("external_id", request.external_id)?,
        };
        let session = sessions::start(&self.cx, key, &new, request.idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CreateSessionResponse { session: Some(session.into()) }))
    }

    async fn get_session(&self, request: Request<pb::GetSessionRequest>) -> Reply<pb::GetSessionResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let session = sessions::find(&self.cx.db, &actor, parse::id("session", &request.session_id)?).await?;
        Ok(Response::new(pb::GetSessionResponse { session: Some(session.into()) }))
    }

    async fn list_sessions(
        &self,
        request: Request<pb::ListSessionsRequest>,
    ) -> Reply<pb::ListSessionsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let (status, window) = (parse::field("status", request.status)?, parse::window(request.page)?);
        let external_id: Option<Text<255>> = parse::optional("external_id", request.external_id)?;
        let mut found = sessions::list(&self.cx.db, &actor, status, external_id.as_deref(), &window).await?;
        let next_cursor = window.truncate(&mut found, |session| (session.created_at, session.id));
        let sessions = found.into_iter().map(Into::into).collect();
        Ok(Response::new(pb::ListSessionsResponse { sessions, next_cursor }))
    }

    async fn update_session(
        &self,
        request: Request<pb::UpdateSessionRequest>,
    ) -> Reply<pb::UpdateSessionResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let progress = request.progress.map(progress).transpose()?;
        let (id, headline) =
            (parse::id("session", &request.session_id)?, parse::optional("headline", request.headline)?);
        let session = sessions::report_progress(&self.cx.db, &actor, id, headline, progress).await?;
        Ok(Response::new(pb::UpdateSessionResponse { session: Some(session.into()) }))
    }

    async fn end_session(&self, request: Request<pb::EndSessionRequest>) -> Reply<pb::EndSessionResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let (outcome, summary) =
            (parse::optional("outcome", request.outcome)?, parse::optional("summary", request.summary)?);
        let session =
            sessions::end(&self.cx, &actor, parse::id("session", &request.session_id)?, outcome, summary)
                .await?;
        Ok(Response::new(pb::EndSessionResponse { session: Some(session.into()) }))
    }

    async fn create_steer(&self, request: Request<pb::CreateSteerRequest>) -> Reply<pb::CreateSteerResponse> {
        let (actor, request) = self.authenticate(request).await?;
        match &actor {
            // A test key stands in for the person, who never sees its sessions.
            Actor::Key(key) if !key.tenant.is_live() => key.require(Scope::MessagesWrite)?,
            _ => actor.signed_in().map(drop)?,
        }
        let instruction = Instruction {
            text: parse::optional("text", request.text)?,
            control: parse::field("control", request.control)?,
        };
        if instruction.text.is_none() && instruction.control.is_none() {
            return Err(Error::invalid("text", "is required, unless there is a control").into());
        }
        let (session, idempotency_key) =
            (parse::id("session", &request.session_id)?, request.idempotency_key.as_deref());
        let steer = steer_queue::send(&self.cx, &actor, session, &instruction, idempotency_key).await?;
        Ok(Response::new(pb::CreateSteerResponse { message: view::message(&self.cx, &actor, steer).await? }))
    }

    async fn lease_steers(&self, request: Request<pb::LeaseSteersRequest>) -> Reply<pb::LeaseSteersResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let consumer: Filled<120> = parse::required("consumer", request.consumer)?;
        let (session, max_wait) =
            (parse::id("session", &request.session_id)?, parse::wait(request.wait_seconds)?);
        let steers = steer_queue::lease(&self.cx, &actor, session, &consumer, max_wait).await?;
        Ok(Response::new(pb::LeaseSteersResponse {
            messages: view::messages(&self.cx, &actor, steers).await?,
        }))
    }

    async fn ack_steer(&self, request: Request<pb::AckSteerRequest>) -> Reply<pb::AckSteerResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let said = match request.status() {
            pb::MessageStatus::Received => AckStatus::Received,
            pb::MessageStatus::Applied => AckStatus::Applied,
            pb::MessageStatus::Rejected => AckStatus::Rejected,
            _ => return Err(Error::invalid("status", "must be received, applied or rejected").into()),
        };
        let (id, note) = (parse::id("message", &request.message_id)?, parse::optional("note", request.note)?);
        let steer = steer_queue::acknowledge(&self.cx, &actor, id, said, note).await?;
        Ok(Response::new(pb::AckSteerResponse { message: view::message(&self.cx, &actor, steer).await? }))
    }
}

fn progress(pb::Progress { value, total, label }: pb::Progress) -> Result<Progress> {
    Fault::unless(total.is_finite() && total > 0.0, "progress.total", "must be more than 0")?;
    Fault::unless((0.0..=total).contains(&value), "progress.value", "must be from 0 to the total")?;
    let label: Option<Text<80>> = parse::optional("progress.label", label)?;
    Ok(Progress { value, total, label: label.map(String::from) })
}
