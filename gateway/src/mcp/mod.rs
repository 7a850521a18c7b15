//! `/mcp`: threads and asks as tools. It keeps no session, so any gateway can answer any request.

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
    http::Method,
    response::{IntoResponse, Response},
};
pub use oauth::Issuer;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};

use self::server::Server;
use crate::{
    Shared, input,
    openapi::Api,
    threads::{Caller, ThreadProblem},
};

pub const PATH: &str = "/mcp";
/// Room for the largest upload in base64.
const MAX_BYTES: usize = 8 << 20;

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
    let body = input::json_body(Request::from_parts(parts.clone(), body), MAX_BYTES).await;
    let body = body.map_err(|(status, message)| ThreadProblem::of_status(status, message))?;

    let server = Arc::new(Server::new(caller, body.clone()));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BYTES)
        // `guard::check` has done this, with an error that says what to configure.
        .disable_allowed_hosts();
    let transport =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::<NeverSessionManager>::default(), config);
    Ok(transport.handle(Request::from_parts(parts, Body::from(body))).await.into_response())
}
