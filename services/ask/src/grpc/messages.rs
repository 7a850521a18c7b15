//! `MessageService`.

use liaison_asks_api::{Status, Via};
use liaison_auth::Scope;
use liaison_proto::ask::{self as pb, message_service_server::MessageService};
use liaison_types::{Time, bounded::Text};
use prost::Message as _;
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{
    auth::{Actor, Key},
    cursor,
    error::Error,
    messages::{answer, ask, list, preview, read, receipts, send, withdraw},
    view,
};

#[tonic::async_trait]
impl MessageService for Api {
    async fn create_message(
        &self,
        request: Request<pb::CreateMessageRequest>,
    ) -> Reply<pb::CreateMessageResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        let size = request.encoded_len();
        let draft = parse::draft(request.draft).await?;
        let max_wait = parse::wait(request.wait_seconds)?;
        let mut message =
            Box::pin(send::send(&self.cx, key, draft, size, request.idempotency_key.as_deref())).await?;
        // The key may be bound to a project that this message created.
        let actor = Actor::Key(Key { project: Some(message.origin.project), ..key.clone() });
        if ask::is_overdue(&message, Time::now())
            || (message.status() == Status::Pending && !max_wait.is_zero())
        {
            // The message is sent, so a failed wait must not make it look otherwise, unless its project is gone.
            message = match read::wait(&self.cx, &actor, message.id, max_wait).await {
                Err(deleted @ Error::NotFound(_)) => return Err(deleted.into()),
                result => result.unwrap_or(message),
            };
        }
        Ok(Response::new(pb::CreateMessageResponse {
            message: view::message(&self.cx, &actor, message).await?,
        }))
    }

    async fn preview_message(
        &self,
        request: Request<pb::PreviewMessageRequest>,
    ) -> Reply<pb::PreviewMessageResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        let draft = parse::draft(request.draft).await?;
        Ok(Response::new(preview::preview(&self.cx, key, draft).await?.into()))
    }

    async fn get_message(&self, request: Request<pb::GetMessageRequest>) -> Reply<pb::GetMessageResponse> {
        let (actor, request) = self.authenticate(request).await?;
        if let Actor::Key(key) = &actor {
            key.require(Scope::MessagesRead)?;
        }
        let (id, max_wait) = (parse::id("message", &request.message_id)?, parse::wait(request.wait_seconds)?);
        let message = read::wait(&self.cx, &actor, id, max_wait).await?;
        Ok(Response::new(pb::GetMessageResponse { message: view::message(&self.cx, &actor, message).await? }))
    }

    async fn list_messages(
        &self,
        request: Request<pb::ListMessagesRequest>,
    ) -> Reply<pb::ListMessagesResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let filter = list::ListFilter {
            project: request.project.as_deref(),
            agent: request.agent.as_deref(),
            session: request.session.as_deref(),
            kind: parse::field("kind", request.kind)?,
            status: parse::field("status", request.status)?,
            decision: parse::field("decision", request.decision)?,
            settled: request.settled,
            words: request.query.as_deref(),
            since: self
                .cx
                .config
                .cutover
                .filter(|_| request.cutover)
                .max(request.created_after.map(Time::from)),
            until: request.created_before.map(Time::from),
        };
        let window = parse::window(request.page)?;
        let page = list::list(&self.cx, &actor, &filter, &window).await?;
        let next_cursor = page.next.map(|(time, id)| cursor::write(time, id));
        let messages = view::messages(&self.cx, &actor, page.messages).await?;
        Ok(Response::new(pb::ListMessagesResponse { messages, next_cursor }))
    }

    async fn respond(&self, request: Request<pb::RespondRequest>) -> Reply<pb::RespondResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let response = parse::response(request.response).await?;
        let (id, via) =
            (parse::id("message", &request.message_id)?, if request.via_mcp { Via::Mcp } else { Via::App });
        let (ask, recipient) =
            answer::answer(&self.cx, &actor, id, &response, via, request.idempotency_key.as_deref()).await?;
        let message = view::messages_for(&self.cx, Some(&recipient), vec![ask]).await.pop();
        Ok(Response::new(pb::RespondResponse { message }))
    }

    async fn cancel_message(
        &self,
        request: Request<pb::CancelMessageRequest>,
    ) -> Reply<pb::CancelMessageResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::MessagesWrite)?;
        let reason: Option<Text<200>> = parse::optional("reason", request.reason)?;
        let (id, idempotency_key) =
            (parse::id("message", &request.message_id)?, request.idempotency_key.as_deref());
        let message = withdraw::withdraw(&self.cx, &actor, id, reason.as_deref(), idempotency_key).await?;
        Ok(Response::new(pb::CancelMessageResponse {
            message: view::message(&self.cx, &actor, message).await?,
        }))
    }

    async fn erase_message(
        &self,
        request: Request<pb::EraseMessageRequest>,
    ) -> Reply<pb::EraseMessageResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::MessagesWrite)?;
        withdraw::erase(&self.cx, &actor, parse::id("message", &request.message_id)?).await?;
        Ok(Response::new(pb::EraseMessageResponse {}))
    }

    async fn get_receipt_keys(
        &self,
        _: Request<pb::GetReceiptKeysRequest>,
    ) -> Reply<pb::GetReceiptKeysResponse> {
        let jwks = receipts::public_keys(&self.cx.db).await.map_err(Error::from)?;
        Ok(Response::new(pb::GetReceiptKeysResponse { jwks }))
    }
}
