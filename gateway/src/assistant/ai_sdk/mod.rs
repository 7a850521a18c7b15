//! The routes for `useChat` of the AI SDK. Each turn is one assistant message there, with a step for each of its replies.

mod encoder;
mod history;
mod request;
mod shapes;
mod stream;
mod text_merger;

use axum::{http::StatusCode, response::NoContent};
use liaison_platform::grpc::Details;
use liaison_proto::conversation::{
    CancelTurnRequest, ConversationRef, FindConversationRequest, GetTurnRequest, ListMessagesRequest,
    SendMessageRequest, TurnProgress,
};
use schemars::JsonSchema;
use serde::Deserialize;
use tonic::Status;

use self::{
    encoder::UiMessageEncoder,
    request::{ChatAction, ChatRequest, MAX_BYTES, UserMessage},
    shapes::ReplyId,
    stream::{Session, UiStream},
};
use super::{
    Problem,
    body::{OptionalBody, VerbatimBody},
    context::RequestContext,
    problem::WithStatus,
};
use crate::openapi::{Api, Describe, Operation};

pub fn routes(api: &mut Api, root: &str, version: &str) {
    let all = format!("{root}/chat");
    let one = format!("{all}/{{chat_id}}");
    let (stream, stopping) = (format!("{one}/stream"), format!("{one}/stop"));
    add_routes! { api, version;
        POST all, "sendChat", "Send a message or answer approvals, and stream the reply", send;
        GET one, "getChat", "Read a chat's messages", history::get;
        GET stream, "resumeChat", "Stream the reply that is being written, from its start", resume;
        POST stopping, "stopChat", "Stop a reply", stop;
    }
}

/// The conversation that a chat's id stands for.
struct Chat {
    context: RequestContext,
    id: String,
}

impl Chat {
    async fn find(context: RequestContext, name: String, create: bool) -> Result<Option<Self>, Problem> {
        let request = FindConversationRequest { kind: context.kind.clone(), name, create };
        let found = context.gateway.conversations().find_conversation(context.request(request)).await?;
        Ok(found.into_inner().conversation_id.map(|id| Self { context, id }))
    }

    async fn in_path(context: RequestContext) -> Result<Option<Self>, Problem> {
        let name = context.param("chat_id");
        Self::find(context, name, false).await
    }

    fn conversation(&self) -> Option<ConversationRef> {
        Some(ConversationRef { kind: self.context.kind.clone(), id: self.id.clone() })
    }

    /// With no input, the turn that is being answered now.
    async fn turn(&self, input_id: Option<&str>) -> Result<Option<TurnProgress>, Status> {
        let request =
            GetTurnRequest { conversation: self.conversation(), input_id: input_id.map(String::from) };
        Ok(self
            .context
            .gateway
            .conversations()
            .get_turn(self.context.request(request))
            .await?
            .into_inner()
            .turn)
    }

    async fn send(&self, message: UserMessage) -> Result<TurnProgress, Problem> {
        let request = SendMessageRequest {
            conversation: self.conversation(),
            idempotency_key: message.key.clone(),
            blocks: message.blocks(&self.context).await?,
            ..Default::default()
        };
        let status =
            match self.context.gateway.conversations().send_message(self.context.request(request)).await {
                Ok(sent) => {
                    return self.turn(Some(&sent.get_ref().message_id)).await?.ok_or_else(Problem::internal);
                }
                Err(status) => status,
            };
        let Some(input_id) = Details::of(&status).resource else { return Err(status.into()) };
        // The key covers the parts, so a conflict is a repeat whose inline files were given new ids.
        match self.turn(Some(&input_id)).await? {
            Some(first) => Ok(first),
            None => self.prepared_reply(input_id).await?.ok_or_else(|| status.into()),
        }
    }

    /// A safety rule can answer the message that it rejects, as with a helpline. That reply belongs to no turn.
    async fn prepared_reply(&self, input_id: String) -> Result<Option<TurnProgress>, Status> {
        let request = ListMessagesRequest {
            conversation: self.conversation(),
            limit: 1,
            newest_first: true,
            ..Default::default()
        };
        let mut page = self
            .context
            .gateway
            .conversations()
            .list_messages(self.context.request(request))
            .await?
            .into_inner();
        let reply = page.messages.pop().filter(|last| last.input_id.as_ref() == Some(&input_id));
        Ok(reply.map(|reply| TurnProgress {
            input_id,
            input_seq: reply.seq - 1,
            last_reply_seq: reply.seq,
            ..Default::default()
        }))
    }
}

async fn send(
    context: RequestContext,
    VerbatimBody(request): VerbatimBody<ChatRequest, MAX_BYTES>,
) -> Result<UiStream, WithStatus<409>> {
    let (name, action) = request.read()?;
    let unknown = || Problem::new(StatusCode::NOT_FOUND, "This chat has no such reply.");
    let chat =
        Chat::find(context, name, !matches!(action, ChatAction::Continue(_))).await?.ok_or_else(unknown)?;
    // First, so that a member who may open no more streams starts no turn.
    let session = Session::open(&chat).await?;
    let encoder = match action {
        ChatAction::Send(message) => UiMessageEncoder::new(chat.send(message).await?),
        ChatAction::Retry(message) => match chat.turn(None).await? {
            Some(under_way) => UiMessageEncoder::new(under_way),
            None => UiMessageEncoder::new(chat.send(message).await?),
        },
        ChatAction::Continue(reply) => {
            let turn = chat.turn(Some(&reply.id.input_id)).await?.ok_or_else(unknown)?;
            let answered = reply.answer(&chat.context, &turn).await?;
            UiMessageEncoder::continuing(turn, reply, answered)
        }
    };
    Ok(session.follow(chat, encoder).await?)
}

async fn resume(context: RequestContext) -> Result<Result<UiStream, NoContent>, Problem> {
    let Some(chat) = Chat::in_path(context).await? else { return Ok(Err(NoContent)) };
    let Some(turn) = chat.turn(None).await? else { return Ok(Err(NoContent)) };
    Session::open(&chat).await?.follow(chat, UiMessageEncoder::new(turn)).await.map(Ok)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct StopChatRequest {
    /// The id of the assistant's message, which may be waiting for approval. Left out, it is the one being written.
    #[schemars(with = "Option<String>", pattern(ReplyId::PATTERN))]
    message_id: Option<ReplyId>,
}

async fn stop(
    context: RequestContext,
    OptionalBody(body): OptionalBody<StopChatRequest>,
) -> Result<NoContent, Problem> {
    let Some(chat) = Chat::in_path(context).await? else { return Ok(NoContent) };
    if let Some(turn) = chat.turn(body.message_id.as_ref().map(|id| id.input_id.as_str())).await? {
        let request = CancelTurnRequest { conversation: chat.conversation(), input_id: turn.input_id };
        chat.context.gateway.conversations().cancel_turn(chat.context.request(request)).await?;
    }
    Ok(NoContent)
}

impl Describe for UiStream {
    fn describe(operation: &mut Operation) {
        operation.responds_with::<shapes::UiEvent>(StatusCode::OK, "text/event-stream");
    }
}
