//! `POST /rpc`: the JSON-RPC envelope, and its methods.

use axum::{
    Json,
    http::StatusCode,
    response::{AppendHeaders, IntoResponse, Response},
};
use liaison_assistant_api::JsonRpcVersion;
use liaison_blocks::Block;
use liaison_proto::{
    conversation::{self as pb, CancelTurnRequest, RegenerateAnswerRequest, SendMessageRequest},
    streaming::{CheckSessionRequest, CreateSessionRequest},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    Problem, SESSION_ID,
    body::Body,
    context::RequestContext,
    params::{Header, IdempotencyKey, SessionId},
    referrer::ClientContext,
    rpc_error::{CallError, RpcError},
};
use crate::openapi::{Describe, Operation};

const MAX_ID_CHARS: usize = 1024;
/// The revision of MCP's Streamable HTTP transport whose session handling this endpoint follows.
const PROTOCOL_VERSION: &str = "2025-03-26";

#[derive(Deserialize, JsonSchema)]
pub struct RpcRequest {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion,
    /// Required, except for `notifications/initialized`.
    id: Option<RpcId>,
    /// `initialize`, `notifications/initialized`, `message/send`, `message/regenerate` or `message/cancel`.
    method: String,
    /// The method's own. Those that do not fit it are a JSON-RPC error, not a 422.
    #[schemars(with = "Option<Params>")]
    params: Option<Map<String, Value>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "id must be a string or an integer")]
#[schemars(inline)]
enum RpcId {
    Text(#[schemars(length(max = MAX_ID_CHARS))] String),
    Integer(i64),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it exists to put each method's params into the OpenAPI document")]
enum Params {
    Initialize(InitializeParams),
    Send(SendParams),
    Regenerate(RegenerateParams),
    Cancel(CancelParams),
    Other(Map<String, Value>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InitializeParams {
    /// What the client understands, each as `type:version`.
    accept_nodes: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SendParams {
    /// Members send `plain_text`, `user_file_ref` and `listing_ref`.
    blocks: Vec<Block>,
    /// A repeat returns the first `messageId`, and stores nothing.
    client_message_id: Option<String>,
    on_busy: Option<OnBusy>,
    context: Option<ClientContext>,
    /// Makes this an edit: the id of a message of your own, which is replaced with all that followed it.
    replaces: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RegenerateParams {
    /// A message of your own. Its answer is replaced, with all that followed.
    input_id: String,
    /// A repeat changes nothing.
    client_message_id: Option<String>,
}

/// What a send does while a turn is under way: wait behind it (the default), stop it, or fail.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnBusy {
    Enqueue,
    Interrupt,
    Reject,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CancelParams {
    /// The `messageId` that `message/send` returned.
    input_id: String,
}

/// It has `result` or `error`; the answer to a notification has neither.
#[derive(Serialize, JsonSchema)]
pub struct RpcResponse {
    jsonrpc: JsonRpcVersion,
    id: Option<RpcId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<RpcResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<RpcError>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum RpcResult {
    /// Of `message/send`, `message/regenerate` and `message/cancel`.
    Message { message_id: String },
    /// Of `initialize`.
    Session {
        protocol_version: &'static str,
        server_info: ServerInfo,
        capabilities: AgreedCapabilities,
        #[serde(skip)]
        id: String,
    },
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct ServerInfo {
    name: &'static str,
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
struct AgreedCapabilities {
    /// Those of the client's entries that the server knows.
    accept_nodes: Vec<String>,
}

pub async fn call(
    context: RequestContext,
    session: Header<SessionId>,
    key: Header<IdempotencyKey>,
    Body(request): Body<RpcRequest>,
) -> Result<RpcResponse, Problem> {
    let RpcRequest { id, method, params, .. } = request;
    if matches!(&id, Some(RpcId::Text(id)) if id.chars().count() > MAX_ID_CHARS) {
        return Err(Problem::invalid(
            ["body", "id"],
            "value_error",
            format!("must be at most {MAX_ID_CHARS} characters"),
        ));
    }
    let params = Value::Object(params.unwrap_or_default());
    let answer = match method.as_str() {
        "notifications/initialized" => check_session(&context, Some(session.require()?)).await.map(|()| None),
        _ if id.is_none() => Err(CallError::invalid_request("a request needs an id")),
        "initialize" => initialize(&context, params).await.map(Some),
        "message/send" => send(&context, session.value(), key.value(), params).await.map(Some),
        "message/regenerate" => regenerate(&context, session.value(), key.value(), params).await.map(Some),
        "message/cancel" => cancel(&context, session.value(), params).await.map(Some),
        _ => Err(CallError::invalid_request("there is no such method")),
    };
    let (result, error) = match answer {
        Ok(result) => (result, None),
        Err(CallError::Http(problem)) => return Err(problem),
        Err(CallError::Rpc(error)) => {
            // A non-participant gets 403 whatever else is wrong. Checking it here saves valid requests a call.
            if let Err(forbidden @ Problem::Plain(StatusCode::FORBIDDEN, _)) = context.check_access().await {
                return Err(forbidden);
            }
            (None, Some(error))
        }
    };
    Ok(RpcResponse { jsonrpc: JsonRpcVersion::Two, id, result, error })
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, CallError> {
    serde_path_to_error::deserialize(params).map_err(CallError::invalid_request)
}

async fn check_session(context: &RequestContext, session: Option<String>) -> Result<(), CallError> {
    if let Some(session_id) = session {
        let request = CheckSessionRequest { conversation: context.conversation(), session_id };
        context.gateway.sessions().check_session(context.request(request)).await?;
    }
    Ok(())
}

async fn initialize(context: &RequestContext, params: Value) -> Result<RpcResult, CallError> {
    let InitializeParams { accept_nodes } = parse(params)?;
    let request = CreateSessionRequest { conversation: context.conversation(), capabilities: accept_nodes };
    let session = context.gateway.sessions().create_session(context.request(request)).await?.into_inner();
    Ok(RpcResult::Session {
        protocol_version: PROTOCOL_VERSION,
        server_info: ServerInfo { name: "liaison", version: env!("CARGO_PKG_VERSION") },
        capabilities: AgreedCapabilities { accept_nodes: session.capabilities },
        id: session.session_id,
    })
}

async fn send(
    context: &RequestContext,
    session: Option<String>,
    key: Option<String>,
    params: Value,
) -> Result<RpcResult, CallError> {
    let SendParams { blocks, client_message_id, on_busy, context: client_context, replaces } = parse(params)?;
    check_session(context, session).await?;
    let on_busy = match on_busy {
        None | Some(OnBusy::Enqueue) => pb::OnBusy::Enqueue,
        Some(OnBusy::Interrupt) => pb::OnBusy::Interrupt,
        Some(OnBusy::Reject) => pb::OnBusy::Reject,
    };
    let request = SendMessageRequest {
        conversation: context.conversation(),
        blocks: blocks.iter().map(Block::to_json).collect(),
        idempotency_key: client_message_id.or(key),
        on_busy: on_busy.into(),
        context: ClientContext::to_json(client_context),
        claims: context.member.context_claims.clone(),
        replaces,
        name: None,
    };
    let sent = context.conversations().send_message(context.request(request)).await?.into_inner();
    Ok(RpcResult::Message { message_id: sent.message_id })
}

async fn regenerate(
    context: &RequestContext,
    session: Option<String>,
    key: Option<String>,
    params: Value,
) -> Result<RpcResult, CallError> {
    let RegenerateParams { input_id, client_message_id } = parse(params)?;
    check_session(context, session).await?;
    let request = RegenerateAnswerRequest {
        conversation: context.conversation(),
        input_id,
        idempotency_key: client_message_id.or(key),
        claims: context.member.context_claims.clone(),
    };
    let queued = context.conversations().regenerate_answer(context.request(request)).await?.into_inner();
    Ok(RpcResult::Message { message_id: queued.input_id })
}

async fn cancel(
    context: &RequestContext,
    session: Option<String>,
    params: Value,
) -> Result<RpcResult, CallError> {
    let CancelParams { input_id } = parse(params)?;
    check_session(context, session).await?;
    let request = CancelTurnRequest { conversation: context.conversation(), input_id };
    let cancelled = context.conversations().cancel_turn(context.request(request)).await?.into_inner();
    Ok(RpcResult::Message { message_id: cancelled.input_id })
}

impl IntoResponse for RpcResponse {
    fn into_response(self) -> Response {
        let session = match &self.result {
            Some(RpcResult::Session { id, .. }) => Some((SESSION_ID, id.clone())),
            _ => None,
        };
        (AppendHeaders(session), Json(self)).into_response()
    }
}

impl Describe for RpcResponse {
    fn describe(operation: &mut Operation) {
        operation.responds::<Self>(StatusCode::OK);
        let session =
            json!({"description": "After `initialize`: the new session.", "schema": {"type": "string"}});
        operation.response(StatusCode::OK)["headers"] = json!({"Anvil-Session-Id": session});
    }
}
