//! The tool calls of a conversation.

use axum::Json;
use liaison_assistant_api::ToolCall;
use liaison_proto::conversation::ListToolCallsRequest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Problem,
    context::RequestContext,
    params::{Query, Within},
};

#[derive(Deserialize, JsonSchema)]
pub struct RangeQuery {
    /// Only calls with this `seq` or a higher one.
    from_seq: Option<Within<0>>,
    /// Only calls with this `seq` or a lower one.
    to_seq: Option<Within<0>>,
    /// For the next page: the `id` of this page's last call, with its `seq` as `from_seq`.
    #[schemars(pattern(r"^[0-9a-f]{32}$"))]
    after_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolCallListResponse {
    /// Oldest first, and at most 500.
    tool_calls: Vec<ToolCall>,
    has_more: bool,
}

pub async fn list(
    context: RequestContext,
    Query(query): Query<RangeQuery>,
) -> Result<Json<ToolCallListResponse>, Problem> {
    let request = ListToolCallsRequest {
        conversation: context.conversation(),
        from_seq: query.from_seq.map_or(0, |seq| seq.0),
        to_seq: query.to_seq.map(|seq| seq.0),
        after_id: query.after_id,
    };
    let page = context.conversations().list_tool_calls(context.request(request)).await?.into_inner();
    let texts = page.tool_calls.iter().flat_map(|call| call.arguments.iter().chain(&call.detail));
    context.reserve(texts.map(String::len).sum())?;
    let tool_calls = page.tool_calls.into_iter().map(Into::into).collect();
    Ok(Json(ToolCallListResponse { tool_calls, has_more: page.has_more }))
}
