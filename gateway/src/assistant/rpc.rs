//! `POST /rpc`: the JSON-RPC envelope, and its methods.

use axum::{
    Json,
    http::StatusCode,
    response::{AppendHeaders, IntoResponse, Response},
};
use liaison_assistant_api::JsonRpcVersion;
use liaison_blocks::Block;
use liaison_proto::{
    conversation::{self as pb, CancelTurnRequest, SendMessageRequest},
    streaming::{CheckSessionRequest, CreateSessionRequest},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    Problem, SESSION_ID,
    body::Body,
    params::{Header, IdempotencyKey, SessionId},
    rpc_error::{Refusal, RpcError},
    scope::Scope,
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
    /// `initialize`, `notifications/initialized`, `message/send` or `message/cancel`.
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
    /// Of `message/send` and `message/cancel`.
    Message { message_id: String },
    /// Of `initialize`.
    Session {
        protocol_version: &'static str,
        server_info: ServerInfo,
        capabilities: Agreed,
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
struct Agreed {
    /// Those of the client's entries that the server knows.
    accept_nodes: Vec<String>,
}

pub async fn call(
    scope: Scope,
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
    let outcome = match method.as_str() {
        "notifications/initialized" => check_session(&scope, Some(session.require()?)).await.map(|()| None),
        _ if id.is_none() => Err(Refusal::invalid_request("a request needs an id")),
        "initialize" => initialize(&scope, params).await.map(Some),
        "message/send" => send(&scope, session.value(), key.value(), params).await.map(Some),
        "message/cancel" => cancel(&scope, session.value(), params).await.map(Some),
        _ => Err(Refusal::invalid_request("there is no such method")),
    };
    let (result, error) = match outcome {
        Ok(result) => (result, None),
        Err(Refusal::Http(problem)) => return Err(problem),
        Err(Refusal::Rpc(error)) => {
            // A stranger gets 403 whatever else is wrong. Checking only here spares a good request the call.
            if let Err(stranger @ Problem::Plain(StatusCode::FORBIDDEN, _)) = scope.check_access().await {
                return Err(stranger);
            }
            (None, Some(error))
        }
    };
    Ok(RpcResponse { jsonrpc: JsonRpcVersion::Two, id, result, error })
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_path_to_error::deserialize(params).map_err(Refusal::invalid_request)
}

async fn check_session(scope: &Scope, session: Option<String>) -> Result<(), Refusal> {
    if let Some(session_id) = session {
        let request = CheckSessionRequest { conversation: scope.conversation(), session_id };
        scope.gateway.sessions().check_session(scope.request(request)).await?;
    }
    Ok(())
}

async fn initialize(scope: &Scope, params: Value) -> Result<RpcResult, Refusal> {
    let InitializeParams { accept_nodes } = parse(params)?;
    let request = CreateSessionRequest { conversation: scope.conversation(), capabilities: accept_nodes };
    let session = scope.gateway.sessions().create_session(scope.request(request)).await?.into_inner();
    Ok(RpcResult::Session {
        protocol_version: PROTOCOL_VERSION,
        server_info: ServerInfo { name: "liaison", version: env!("CARGO_PKG_VERSION") },
        capabilities: Agreed { accept_nodes: session.capabilities },
        id: session.session_id,
    })
}

async fn send(
    scope: &Scope,
    session: Option<String>,
    key: Option<String>,
    params: Value,
) -> Result<RpcResult, Refusal> {
    let SendParams { blocks, client_message_id, on_busy } = parse(params)?;
    check_session(scope, session).await?;
    let on_busy = match on_busy {
        None | Some(OnBusy::Enqueue) => pb::OnBusy::Enqueue,
        Some(OnBusy::Interrupt) => pb::OnBusy::Interrupt,
        Some(OnBusy::Reject) => pb::OnBusy::Reject,
    };
    let request = SendMessageRequest {
        conversation: scope.conversation(),
        blocks: blocks.iter().map(|block| block.to_json().into()).collect(),
        idempotency_key: client_message_id.or(key),
        on_busy: on_busy.into(),
    };
    let sent = scope.gateway.conversations().send_message(scope.request(request)).await?.into_inner();
    Ok(RpcResult::Message { message_id: sent.message_id })
}

async fn cancel(scope: &Scope, session: Option<String>, params: Value) -> Result<RpcResult, Refusal> {
    let CancelParams { input_id } = parse(params)?;
    check_session(scope, session).await?;
    let request = CancelTurnRequest { conversation: scope.conversation(), input_id };
    let cancelled = scope.gateway.conversations().cancel_turn(scope.request(request)).await?.into_inner();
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
