//! A conversation as the `messages` that `useChat` starts from.

use std::mem;

use liaison_blocks::{Block, UserFileRef};
use liaison_platform::cpu;
use liaison_proto::{
    conversation::{ListMessagesRequest, Message, MessageKind},
    files::SignSharedDownloadRequest,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tonic::Code;

use super::{
    Chat,
    shapes::{Chunk, Metadata, ReplyId, ToolCall, ToolState},
};
use crate::{
    assistant::{
        Problem,
        context::RequestContext,
        messages::block_bytes,
        params::{Query, Within},
    },
    blobs::BaseUrl,
    json::Rendered,
    peer::required,
};

const PAGE: i64 = 200;

#[derive(Deserialize, JsonSchema)]
pub struct PageQuery {
    /// The `before` of the page that comes after this one.
    before: Option<Within<0>>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChatHistory {
    /// For the other routes. Null until the chat has had a message.
    conversation_id: Option<String>,
    /// Oldest first.
    messages: Vec<StoredUiMessage>,
    /// Whether a reply is being written. It is not in `messages`: resume the stream to get it.
    running: bool,
    /// Set if there are older messages. Send it as `before` to get them.
    before: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct StoredUiMessage {
    id: String,
    /// `user` or `assistant`.
    role: &'static str,
    #[schemars(with = "Vec<Map<String, Value>>")]
    parts: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata>,
}

pub async fn get(
    context: RequestContext,
    base: BaseUrl,
    Query(query): Query<PageQuery>,
) -> Result<Rendered<ChatHistory>, Problem> {
    let Some(chat) = Chat::in_path(context).await? else {
        return Rendered::new(0, || Ok(ChatHistory::default())).await;
    };
    let (before_seq, conversation) = (query.before.map(|seq| seq.0), chat.conversation());
    let request = ListMessagesRequest {
        conversation,
        before_seq,
        limit: PAGE,
        newest_first: true,
        ..Default::default()
    };
    // Read before the page, so that a turn which ends in between is not shown half-written.
    let running = chat.turn(None).await?.map(|turn| turn.input_id);
    let mut page =
        chat.context.conversations().list_messages(chat.context.request(request)).await?.into_inner();
    // A page starts with a member's message, which keeps each turn in one piece.
    if let Some(oldest) = page.messages.iter().rposition(|it| page.has_more && it.kind() == MessageKind::User)
    {
        page.messages.truncate(oldest + 1);
    }
    let before = page.messages.last().filter(|_| page.has_more).map(|oldest| oldest.seq);
    let bytes = block_bytes(&page.messages);
    chat.context.reserve(bytes)?;
    let parse = move || page.messages.into_iter().rev().map(Parsed::new).collect::<Result<Vec<_>, _>>();
    let page = cpu::offload(bytes, parse).await?;

    let mut messages = Vec::new();
    for (input_id, of_turn) in by_turn(&page) {
        let (input, replies) = of_turn.split_at(usize::from(of_turn[0].message.kind() == MessageKind::User));
        for input in input {
            messages.push(StoredUiMessage {
                id: input.message.id.clone(),
                role: "user",
                parts: user_parts(&chat, &base, input).await?,
                metadata: None,
            });
        }
        if let Some(first) = replies.first().filter(|_| running.as_deref() != Some(input_id)) {
            let after_seq =
                input.is_empty().then(|| u32::try_from(first.message.seq - 1).unwrap_or(u32::MAX));
            let id = ReplyId { input_id: input_id.into(), after_seq }.to_string();
            let cut_off = replies.iter().rev().find_map(|reply| reply.message.finish_reason.clone());
            messages.push(StoredUiMessage {
                id,
                role: "assistant",
                parts: reply_parts(&chat, input_id, replies).await?,
                metadata: cut_off.map(|finish_reason| Metadata { finish_reason }),
            });
        }
    }
    let history =
        ChatHistory { conversation_id: Some(chat.id), messages, running: running.is_some(), before };
    Rendered::new(bytes, move || Ok(history)).await
}

/// Each input's id, with the input and its replies.
fn by_turn(messages: &[Parsed]) -> Vec<(&str, Vec<&Parsed>)> {
    let mut turns: Vec<(&str, Vec<_>)> = Vec::new();
    for parsed @ Parsed { message, .. } in messages {
        let input_id = message.input_id.as_deref().unwrap_or(&message.id);
        match turns.iter_mut().rfind(|(id, _)| *id == input_id) {
            Some((_, of_turn)) => of_turn.push(parsed),
            None => turns.push((input_id, vec![parsed])),
        }
    }
    turns
}

/// A message, with its blocks as Markdown, but for those that make parts of their own.
struct Parsed {
    message: Message,
    blocks: Vec<Block>,
}

impl Parsed {
    fn new(mut message: Message) -> serde_json::Result<Self> {
        let parse = |json: String| {
            serde_json::from_str(&json).map(|block| match block {
                Block::Ask(_)
                | Block::UserFileRef(_)
                | Block::PlainText(_)
                | Block::Reasoning(_)
                | Block::Citation(_) => block,
                _ => Block::plain_text(block.to_markdown()),
            })
        };
        let blocks = mem::take(&mut message.blocks).into_iter().map(parse).collect::<Result<_, _>>()?;
        Ok(Self { message, blocks })
    }
}

async fn user_parts(chat: &Chat, base: &BaseUrl, message: &Parsed) -> Result<Vec<Value>, Problem> {
    let mut parts = Vec::new();
    for block in &message.blocks {
        let file =
            if let Block::UserFileRef(file) = block { file_part(chat, base, file).await? } else { None };
        parts.push(file.unwrap_or_else(|| json!({"type": "text", "text": block.to_markdown()})));
    }
    Ok(parts)
}

/// `None` if the file has been deleted.
async fn file_part(chat: &Chat, base: &BaseUrl, file: &UserFileRef) -> Result<Option<Value>, Problem> {
    let Some(file_id) = file.file_id() else { return Ok(None) };
    let request = SignSharedDownloadRequest { file_id: file_id.into() };
    let signed = match chat.context.gateway.files().sign_shared_download(request).await {
        Err(status) if status.code() == Code::NotFound => return Ok(None),
        signed => signed?.into_inner(),
    };
    let url = base.resolve(required(signed.download)?);
    Ok(Some(json!({"type": "file", "mediaType": signed.content_type, "filename": file.alt, "url": url})))
}

async fn reply_parts(chat: &Chat, input_id: &str, replies: &[&Parsed]) -> Result<Vec<Value>, Problem> {
    let has_asks = replies.iter().flat_map(|reply| &reply.blocks).any(|block| matches!(block, Block::Ask(_)));
    let turn = if has_asks { chat.turn(Some(input_id)).await? } else { None };
    let call = |block: &Block| ToolCall::of(block, turn.as_ref()?);
    let is_text = |block: &Block| call(block).is_none() && !matches!(block, Block::Reasoning(_));
    let mut parts = Vec::new();
    for Parsed { blocks, .. } in replies {
        parts.push(json!({"type": "step-start"}));
        for run in blocks.chunk_by(|a, b| is_text(a) && is_text(b)) {
            parts.push(match (&run[0], call(&run[0])) {
                (Block::Reasoning(reasoning), _) => {
                    json!({"type": "reasoning", "text": reasoning.text, "state": "done"})
                }
                (_, Some(call)) => tool_part(&call),
                _ => text_part(run),
            });
            parts.extend(run.iter().filter_map(Chunk::source).map(|source| json!(source)));
        }
    }
    Ok(parts)
}

fn text_part(blocks: &[Block]) -> Value {
    let texts: Vec<_> = blocks.iter().map(|block| block.to_markdown().trim_end().to_owned()).collect();
    json!({"type": "text", "text": texts.join("\n\n"), "state": "done"})
}

fn tool_part(call: &ToolCall) -> Value {
    let decided = |approved: bool| json!({"id": call.id, "approved": approved});
    let mut part = match call.state() {
        ToolState::AwaitingApproval => json!({"state": "approval-requested", "approval": {"id": call.id}}),
        ToolState::Running => json!({"state": "input-available"}),
        ToolState::Succeeded(output) => {
            json!({"state": "output-available", "output": output, "approval": decided(true)})
        }
        ToolState::Failed(text) => {
            json!({"state": "output-error", "errorText": text, "approval": decided(true)})
        }
        ToolState::Denied => json!({"state": "output-denied", "approval": decided(false)}),
    };
    part["type"] = format!("tool-{}", call.name).into();
    (part["toolCallId"], part["input"], part["providerExecuted"]) =
        (call.id.into(), call.input(), true.into());
    part
}
