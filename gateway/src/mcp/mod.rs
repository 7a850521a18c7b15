//! `/mcp`: threads and asks as tools. It keeps no session, so any gateway can answer any request.

mod arguments;
mod asks;
mod guard;
mod oauth;
mod schema;
mod server;
mod threads;
mod tool;

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{FromRequestParts, Request, State},
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
};
use liaison_platform::cpu;
pub use oauth::Issuer;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};

use self::server::Server;
use crate::{
    Shared,
    budget::SMALL_BYTES,
    input::{self, BodyLimit},
    openapi::Api,
    threads::{Caller, ThreadProblem},
};

pub const PATH: &str = "/mcp";
/// Room for the largest upload in base64.
const LIMIT: BodyLimit = BodyLimit { bytes: 8 << 20, nodes: Some(50_000) };

pub fn routes(api: &mut Api) {
    // Clients also try GET and DELETE, and need the OAuth challenge from those too.
    for method in [Method::POST, Method::GET, Method::DELETE] {
        api.add_alias(method, PATH, serve);
    }
    oauth::routes(api);
}

async fn serve(State(gateway): State<Shared>, request: Request) -> Result<Response, ThreadProblem> {
    let (mut parts, body) = request.into_parts();
    guard::check(&parts, &gateway.config)?;
    let caller = match Caller::from_request_parts(&mut parts, &gateway).await {
        Ok(caller) => caller,
        Err(error) => return Ok(oauth::challenge(error, &parts, &gateway)),
    };
    let body = input::json_body(Request::from_parts(parts.clone(), body), LIMIT).await;
    let body = body.map_err(|(status, message)| ThreadProblem::of_status(status, message))?;
    let (body, arguments) = cpu::offload(body.len(), move || arguments::split(body)).await;
    if body.len() > SMALL_BYTES {
        let message = format!("Apart from a tool's arguments, the body is larger than {SMALL_BYTES} bytes.");
        return Err(ThreadProblem::of_status(StatusCode::PAYLOAD_TOO_LARGE, message));
    }

    let server = Arc::new(Server::new(caller, arguments));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        // `guard::check` has done this, with an error that says what to configure.
        .disable_allowed_hosts();
    let transport =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::<NeverSessionManager>::default(), config);
    Ok(transport.handle(Request::from_parts(parts, Body::from(body))).await.into_response())
}
