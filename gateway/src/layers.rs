//! Middleware for every request: telemetry, CORS, the memory budget, revocation, panics and unknown routes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{self, Body, HttpBody},
    extract::{MatchedPath, Request, State},
    http::{
        HeaderValue, Method, StatusCode, Uri,
        header::{CONTENT_DISPOSITION, CONTENT_RANGE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use liaison_auth::{Denial, Revocations};
use liaison_platform::{
    context::{Context, REQUEST_ID},
    span,
    trace::{self, SpanExt},
};
use tower_http::{
    catch_panic::CatchPanicLayer,
    cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer},
};
use tracing::Instrument;

use crate::{
    Config, Shared, asks,
    assistant::{Problem, SESSION_ID},
    budget::{self, MemoryBudget},
    mcp,
    metrics::{HTTP_DURATIONS, HTTP_REQUESTS},
    scope::RequestScope,
    threads,
};

pub fn wrap(router: Router<Shared>, config: &Config, revocations: Revocations) -> Router<Shared> {
    let router = router
        .fallback(async |uri: Uri| error_response(&uri, StatusCode::NOT_FOUND, "There is no such route."))
        .method_not_allowed_fallback(async |uri: Uri| {
            error_response(&uri, StatusCode::METHOD_NOT_ALLOWED, "The route has no such method.")
        });
    let shared = Arc::new((MemoryBudget::new(config.body_memory_mib), revocations));
    let inner = (
        middleware::from_fn_with_state(shared, in_scope),
        CatchPanicLayer::custom(|_| Problem::internal().into_response()),
    );
    // As one layer, since each call of `layer` adds a boxed service that is cloned for every request.
    match config.cors_origins.as_slice() {
        [] => router.layer((middleware::from_fn(observe), inner)),
        origins => router.layer((middleware::from_fn(observe), cors(origins), inner)),
    }
}

/// An error in the format of the API that the path belongs to.
fn error_response(uri: &Uri, status: StatusCode, detail: &str) -> Response {
    match uri.path() {
        path if threads::owns(path) || path == mcp::PATH => {
            threads::ThreadProblem::of_status(status, detail).into_response()
        }
        path if asks::owns(path) => asks::Problem::of_status(status, detail).into_response(),
        _ => Problem::new(status, detail).into_response(),
    }
}

/// Tokens travel in a header and never in a cookie, so credentials stay off.
fn cors(origins: &[HeaderValue]) -> CorsLayer {
    let any = origins.iter().any(|origin| origin == "*");
    CorsLayer::new()
        .allow_origin(if any { AllowOrigin::any() } else { AllowOrigin::list(origins.to_vec()) })
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            SESSION_ID,
            REQUEST_ID,
            RETRY_AFTER,
            CONTENT_RANGE,
            CONTENT_DISPOSITION,
            WWW_AUTHENTICATE,
        ])
        .max_age(Duration::from_hours(1))
}

/// A revocation ends a long poll, or any other request that has no answer yet. A stream ends itself, in its
/// protocol's way.
async fn in_scope(
    State(shared): State<Arc<(MemoryBudget, Revocations)>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (budget, revocations) = &*shared;
    let scope = RequestScope::new(budget.clone());
    let (uri, method) = (request.uri().clone(), request.method().clone());
    request.extensions_mut().insert(scope.clone());
    let response = tokio::select! {
        biased;
        response = next.run(request) => response,
        denial = revocations.revoked(|| scope.credential()) => {
            let status = match denial {
                Denial::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
                _ => StatusCode::UNAUTHORIZED,
            };
            error_response(&uri, status, &denial.to_string())
        }
    };
    scope.release();
    within_budget(response, &scope, &method)
        .await
        .unwrap_or_else(|| error_response(&uri, StatusCode::SERVICE_UNAVAILABLE, budget::EXHAUSTED))
}

/// A response that is whole in memory stays there until the client has taken it. A stream is sent piece by piece.
async fn within_budget(response: Response, scope: &RequestScope, method: &Method) -> Option<Response> {
    let size = response.body().size_hint().exact().unwrap_or(0) as usize;
    if size <= budget::SMALL_BYTES {
        return Some(response);
    }
    let Some(permit) = scope.take(size) else {
        // A write has happened, and an error would make the client repeat it.
        return (!method.is_safe()).then_some(response);
    };
    let (head, body) = response.into_parts();
    let bytes = body::to_bytes(body, size).await.ok()?;
    Some(Response::from_parts(head, Body::from(permit.attach(bytes))))
}

/// Records the route's pattern and not its URL, which holds what users typed.
async fn observe(request: Request, next: Next) -> Response {
    let context = Context::from_headers(request.headers());
    let id = context.request_id().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let serve = async {
        let is_probe = matches!(route, "/health" | "/ready");
        if is_probe { next.run(request).await } else { run_observed(route, request, next).await }
    };
    let mut response = context.scope(serve).await;
    response.headers_mut().insert(REQUEST_ID, id);
    response
}

async fn run_observed(route: &str, request: Request, next: Next) -> Response {
    let (method, began) = (method_label(request.method()), Instant::now());
    let span =
        span!("server", format_args!("{method} {route}"), http.request.method = method, http.route = route);
    let response = next.run(request).instrument(span.clone()).await;
    let (status, took) = (response.status().as_u16(), began.elapsed());
    span.set_attribute("http.response.status_code", i64::from(status));
    if response.status().is_server_error() {
        trace::fail(&span, status);
    }
    tracing::info!(method, route, status, ms = took.as_millis() as u64, "http");
    let route = ("route", route.to_owned());
    HTTP_REQUESTS
        .get_or_create(&[("method", method.into()), route.clone(), ("status", status.to_string())])
        .inc();
    HTTP_DURATIONS.get_or_create(&[route]).observe(took.as_secs_f64());
    response
}

/// Unknown methods share one label, so that a client cannot create metric series.
fn method_label(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    known.into_iter().find(|name| method == name).unwrap_or("other")
}
