//! The history of a conversation.

use liaison_assistant_api::Message;
use liaison_proto::conversation::{self as pb, GetMessageVersionRequest, ListMessagesRequest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Problem,
    context::RequestContext,
    params::{AcceptNodes, Capabilities, Header, Query, Within},
};
use crate::json::Rendered;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct PageQuery {
    /// Only messages after this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    after_seq: Option<Within<0>>,
    /// Only messages before this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    before_seq: Option<Within<0>>,
    /// Very large messages make a page shorter, so go by `hasMore`.
    limit: Within<1, 1000>,
    order: Order,
    /// Whether to give the messages that an edit or a regeneration has replaced too.
    include_replaced: bool,
}

impl Default for PageQuery {
    fn default() -> Self {
        Self {
            after_seq: None,
            before_seq: None,
            limit: Within(100),
            order: Order::Desc,
            include_replaced: false,
        }
    }
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Order {
    Asc,
    Desc,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessageListResponse {
    messages: Vec<Message>,
    has_more: bool,
}

pub async fn list(
    context: RequestContext,
    Query(query): Query<PageQuery>,
    accepted: Header<AcceptNodes>,
    more: Header<Capabilities>,
) -> Result<Rendered<MessageListResponse>, Problem> {
    let request = ListMessagesRequest {
        conversation: context.conversation(),
        after_seq: query.after_seq.map_or(0, |seq| seq.0),
        before_seq: query.before_seq.map(|seq| seq.0),
        limit: query.limit.0,
        newest_first: query.order == Order::Desc,
        include_replaced: query.include_replaced,
    };
    let page = context.conversations().list_messages(context.request(request)).await?.into_inner();
    render(&context, page.messages, page.has_more, accepted.value().into_iter().chain(more.value())).await
}

pub async fn version(
    context: RequestContext,
    accepted: Header<AcceptNodes>,
    more: Header<Capabilities>,
) -> Result<Rendered<MessageListResponse>, Problem> {
    let request = GetMessageVersionRequest {
        conversation: context.conversation(),
        message_id: context.param("message_id"),
        // What is no number is refused like a version that does not exist.
        version: context.param("version").parse().unwrap_or(0),
    };
    let page = context.conversations().get_message_version(context.request(request)).await?.into_inner();
    render(&context, page.messages, page.has_more, accepted.value().into_iter().chain(more.value())).await
}

async fn render(
    context: &RequestContext,
    messages: Vec<pb::Message>,
    has_more: bool,
    declared: impl Iterator<Item = String>,
) -> Result<Rendered<MessageListResponse>, Problem> {
    let (capabilities, bytes) = (liaison_blocks::Capabilities::parse(declared), block_bytes(&messages));
    context.reserve(bytes)?;
    let render = move || {
        let messages = messages.into_iter().map(|message| Message::new(&message, capabilities));
        Ok(MessageListResponse { messages: messages.collect::<Result<_, _>>()?, has_more })
    };
    Rendered::new(bytes, render).await
}

pub fn block_bytes(messages: &[pb::Message]) -> usize {
    messages.iter().flat_map(|message| &message.blocks).map(String::len).sum()
}
