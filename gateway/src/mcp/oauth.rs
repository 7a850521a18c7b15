//! How a client finds out where to get a token: protected-resource metadata (RFC 9728), and the challenge that names it.

use axum::{
    Json,
    extract::State,
    http::{HeaderValue, Method, StatusCode, header::WWW_AUTHENTICATE, request::Parts},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::PATH;
use crate::{Shared, blobs::BaseUrl, input, openapi::Api, threads::ThreadProblem};

const METADATA: &str = "/.well-known/oauth-protected-resource";

/// The operator's authorization server.
pub struct Issuer {
    pub url: String,
    /// A token needs all of these.
    pub scopes: Vec<String>,
}

pub fn routes(api: &mut Api) {
    for resource in ["", PATH] {
        let describe = move |State(gateway), base| async move { metadata(&gateway, &base, resource) };
        api.add_alias(Method::GET, &format!("{METADATA}{resource}"), describe);
    }
}

fn metadata(gateway: &Shared, base: &BaseUrl, resource: &str) -> Result<Json<Value>, ThreadProblem> {
    let none = || ThreadProblem::of_status(StatusCode::NOT_FOUND, "No issuer is set under [auth].");
    let issuer = gateway.config.issuer.as_ref().ok_or_else(none)?;
    let mut metadata = json!({
        "resource": base.join(resource),
        "resource_name": "Liaison",
        "authorization_servers": [issuer.url],
        "bearer_methods_supported": ["header"],
    });
    if !issuer.scopes.is_empty() {
        metadata["scopes_supported"] = json!(issuer.scopes);
    }
    Ok(Json(metadata))
}

/// The response to a request that failed authentication. If another token would help, it says so (RFC 6750).
pub fn challenge(error: ThreadProblem, parts: &Parts, gateway: &Shared) -> Response {
    let error_code = match error.0.code.as_str() {
        "unauthorized" => input::bearer(&parts.headers).map(|_| "invalid_token"),
        "insufficient_scope" => Some("insufficient_scope"),
        _ => return error.into_response(),
    };
    let mut parameters = vec![("realm", "liaison".to_owned())];
    parameters.extend(error_code.map(|code| ("error", code.into())));
    if let (Some(issuer), Ok(base)) = (&gateway.config.issuer, BaseUrl::of(parts, gateway)) {
        parameters.push(("resource_metadata", base.join(&format!("{METADATA}{PATH}"))));
        parameters.extend((!issuer.scopes.is_empty()).then(|| ("scope", issuer.scopes.join(" "))));
    }
    let parameters: Vec<_> = parameters.iter().map(|(name, value)| format!("{name}={value:?}")).collect();
    let mut response = error.into_response();
    if let Ok(challenge) = HeaderValue::try_from(format!("Bearer {}", parameters.join(", "))) {
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
    response
}
