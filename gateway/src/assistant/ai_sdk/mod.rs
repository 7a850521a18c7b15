//! The routes for `useChat` of the AI SDK. Each turn is one assistant message there, with a step for each of its replies.

mod chat;
mod encoder;
mod history;
mod request;
mod shapes;
mod stream;
mod subscription;
mod text_merger;

use axum::{
    http::StatusCode,
    response::{IntoResponse, NoContent, Response},
};
use liaison_platform::cpu;
use schemars::JsonSchema;
use serde::Deserialize;

use self::{
    chat::{Chat, IfMissing},
    encoder::UiMessageEncoder,
    request::{ChatAction, ChatRequest, ClientReply, MAX_BYTES, UserMessage},
    shapes::ReplyId,
    stream::TurnStream,
    subscription::Session,
};
use super::{
    Problem, RequestContext,
    body::{OptionalBody, VerbatimBody},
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

fn no_such_reply() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "This chat has no such reply.")
}

async fn send(
    context: RequestContext,
    VerbatimBody(request): VerbatimBody<ChatRequest, MAX_BYTES>,
) -> Result<TurnStream, WithStatus<409>> {
    let (name, action) = cpu::offload(request.bytes(), move || request.read()).await?;
    let if_missing =
        if matches!(action, ChatAction::Continue(_)) { IfMissing::Skip } else { IfMissing::Create };
    let chat = Chat::find(context, name, if_missing).await?.ok_or_else(no_such_reply)?;
    // First, so that a member who is at the limit on sessions starts no turn.
    let session = Session::open(&chat).await?;
    Ok(match action {
        ChatAction::Send(message) => start_turn(chat, session, NewTurn::Send(message, None)).await?,
        ChatAction::Edit(message) => {
            let replaces = chat.turn_named(message.name.clone()).await?.map(|turn| turn.input_id);
            // As a new message it could repeat the calls of the one that it was meant to replace.
            if replaces.is_none() && chat.last_message().await?.is_some() {
                let words = "This chat has no message with that id. Load the chat again.";
                return Err(Problem::new(StatusCode::CONFLICT, words).into());
            }
            start_turn(chat, session, NewTurn::Send(message, replaces)).await?
        }
        ChatAction::Regenerate { name, texts, message } => {
            let new = match chat.turn_named(name).await? {
                Some(turn) if chat.input_texts(&turn).await? == texts => NewTurn::Regenerate(turn.input_id),
                // A client also regenerates to retry an edit or a send that never arrived.
                Some(turn) => {
                    let mut edit = message?;
                    edit.key = None;
                    NewTurn::Send(edit, Some(turn.input_id))
                }
                None => NewTurn::SendOrRegenerate(message?),
            };
            start_turn(chat, session, new).await?
        }
        ChatAction::Continue(reply) => continue_turn(chat, session, reply).await?,
    })
}

enum NewTurn {
    /// With the id of the stored message that it replaces, if any.
    Send(UserMessage, Option<String>),
    Regenerate(String),
    /// The key finds a message that its name did not: one that 0.1.0 stored, or that has only just arrived.
    SendOrRegenerate(UserMessage),
}

/// Listens before it sends, because text deltas and tasks are never replayed.
async fn start_turn(chat: Chat, session: Session, new: NewTurn) -> Result<TurnStream, Problem> {
    let mut live = session.subscribe(&chat, None).await?;
    while !live.is_listening() {
        live.next().await?;
    }
    let (last_seq, turn) = match new {
        NewTurn::Send(message, replaces) => {
            (chat.last_message().await?.map_or(0, |last| last.seq), chat.send(message, replaces).await?)
        }
        NewTurn::Regenerate(input_id) => (0, chat.regenerate(input_id).await?),
        NewTurn::SendOrRegenerate(message) => {
            let last_seq = chat.last_message().await?.map_or(0, |last| last.seq);
            let sent = chat.send(message, None).await?;
            // A message that a safety rule rejected has no turn.
            if sent.input_seq <= last_seq && chat.turn(Some(&sent.input_id)).await?.is_some() {
                (0, chat.regenerate(sent.input_id).await?)
            } else {
                (last_seq, sent)
            }
        }
    };
    let encoder = UiMessageEncoder::new(turn);
    // A repeated message may have replies from before the subscription.
    if encoder.after_seq < last_seq {
        return Ok(TurnStream::replaying(chat, session, encoder).await?);
    }
    Ok(TurnStream::new(chat, session, live, encoder))
}

/// Listens before it answers, for the same reason.
async fn continue_turn(chat: Chat, session: Session, reply: ClientReply) -> Result<TurnStream, Problem> {
    let turn = chat.turn(Some(&reply.id.input_id)).await?.ok_or_else(no_such_reply)?;
    let answers = reply.answers(&turn);
    let answered = answers.iter().map(|answer| answer.ask_id.clone()).collect();
    let encoder = UiMessageEncoder::continuing(turn, reply, answered);
    let mut stream = TurnStream::replaying(chat, session, encoder).await?;
    for answer in answers {
        stream.catch_up().await?;
        answer.send(&stream.chat.context).await?;
    }
    Ok(stream)
}

/// The active turn's stream, or 204 if there is none.
struct Resumed(Option<TurnStream>);

async fn resume(context: RequestContext) -> Result<Resumed, Problem> {
    let Some(chat) = Chat::in_path(context).await? else { return Ok(Resumed(None)) };
    let Some(turn) = chat.turn(None).await? else { return Ok(Resumed(None)) };
    let session = Session::open(&chat).await?;
    Ok(Resumed(Some(TurnStream::replaying(chat, session, UiMessageEncoder::new(turn)).await?)))
}

impl IntoResponse for Resumed {
    fn into_response(self) -> Response {
        self.0.ok_or(NoContent).into_response()
    }
}

impl Describe for Resumed {
    fn describe(operation: &mut Operation) {
        TurnStream::describe(operation);
        NoContent::describe(operation);
    }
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
        chat.cancel(turn.input_id).await?;
    }
    Ok(NoContent)
}
