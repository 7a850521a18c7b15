//! `MessageService`.

use liaison_asks_api::Status;
use liaison_platform::{bounded::Text, grpc::Scope};
use liaison_proto::ask::{self as pb, message_service_server::MessageService};
use prost::Message as _;
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{
    Asks,
    actor::Actor,
    answering::Surface,
    error::{Error, bounded, word},
    paging::{self, Window},
    reading::{ListFilter, max_wait},
};

#[tonic::async_trait]
impl MessageService for Asks {
    async fn create_message(
        &self,
        request: Request<pb::CreateMessageRequest>,
    ) -> Reply<pb::CreateMessageResponse> {
        let (actor, request) = self.split(request).await?;
        let (key, max_wait) = (actor.key(Scope::MessagesWrite)?, max_wait(request.wait_seconds)?);
        let draft = self.draft(key, &request.draft)?;
        let mut message = Box::pin(self.send(key, &draft, request.idempotency_key.as_deref())).await?;
        // The key may be bound to a project that this very message created.
        let actor = Actor::Key(crate::actor::Key { project: Some(message.origin.project), ..key.clone() });
        if message.is_overdue() || (message.status == Status::Pending && !max_wait.is_zero()) {
            // The message is sent, so a wait that fails must not make it look otherwise, unless its project is gone.
            message = match self.wait_for(&actor, message.id, max_wait).await {
                Err(deleted @ Error::NotFound(_)) => return Err(deleted.into()),
                outcome => outcome.unwrap_or(message),
            };
        }
        Ok(Response::new(pb::CreateMessageResponse { message: self.present_one(&actor, message).await? }))
    }

    async fn preview_message(
        &self,
        request: Request<pb::PreviewMessageRequest>,
    ) -> Reply<pb::PreviewMessageResponse> {
        let (actor, request) = self.split(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        Ok(Response::new(self.preview(key, self.draft(key, &request.draft)?).await?))
    }

    async fn get_message(&self, request: Request<pb::GetMessageRequest>) -> Reply<pb::GetMessageResponse> {
        let (actor, request) = self.split(request).await?;
        if let Actor::Key(key) = &actor {
            key.require(Scope::MessagesRead)?;
        }
        let message = self
            .wait_for(&actor, id("message", &request.message_id)?, max_wait(request.wait_seconds)?)
            .await?;
        Ok(Response::new(pb::GetMessageResponse { message: self.present_one(&actor, message).await? }))
    }

    async fn list_messages(
        &self,
        request: Request<pb::ListMessagesRequest>,
    ) -> Reply<pb::ListMessagesResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let requested = ListFilter {
            project: request.project.as_deref(),
            agent: request.agent.as_deref(),
            session: request.session.as_deref(),
            kind: word("kind", request.kind.as_deref())?,
            status: word("status", request.status.as_deref())?,
            cutover: request.cutover,
        };
        let window = Window::new(request.page)?;
        let mut messages = self.present(&actor, self.list(&actor, &requested, &window).await?).await?;
        let length =
            paging::fitting(messages.iter().map(pb::Message::encoded_len)).min(window.limit as usize);
        let next_cursor = paging::cut_at(length, &mut messages, |it| {
            (it.created_at.unwrap_or_default().into(), it.id.clone())
        });
        Ok(Response::new(pb::ListMessagesResponse { messages, next_cursor }))
    }

    async fn respond(&self, request: Request<pb::RespondRequest>) -> Reply<pb::RespondResponse> {
        let (actor, request) = self.split(request).await?;
        let response = liaison_asks_api::read(&request.response).map_err(Error::from)?;
        let (ask, recipient) = self
            .answer(
                &actor,
                id("message", &request.message_id)?,
                &response,
                if request.via_mcp { Surface::Mcp } else { Surface::App },
                request.idempotency_key.as_deref(),
            )
            .await?;
        Ok(Response::new(pb::RespondResponse {
            message: self.present_to(Some(&recipient), vec![ask]).await?.pop(),
        }))
    }

    async fn cancel_message(
        &self,
        request: Request<pb::CancelMessageRequest>,
    ) -> Reply<pb::CancelMessageResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let reason: Option<Text<200>> = bounded("reason", request.reason)?;
        let id = id("message", &request.message_id)?;
        let message = self.cancel(&actor, id, reason.as_deref(), request.idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CancelMessageResponse { message: self.present_one(&actor, message).await? }))
    }

    async fn erase_message(
        &self,
        request: Request<pb::EraseMessageRequest>,
    ) -> Reply<pb::EraseMessageResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::MessagesWrite)?;
        self.erase(&actor, id("message", &request.message_id)?).await?;
        Ok(Response::new(pb::EraseMessageResponse {}))
    }

    async fn get_receipt_keys(
        &self,
        _: Request<pb::GetReceiptKeysRequest>,
    ) -> Reply<pb::GetReceiptKeysResponse> {
        Ok(Response::new(pb::GetReceiptKeysResponse {
            jwks: self.receipt_keys().await.map_err(Error::from)?.into(),
        }))
    }
}
