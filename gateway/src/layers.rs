//! Middleware for every request: telemetry, CORS, the memory budget, revocation, panics and unknown routes.

use std::time::{Duration, Instant};

use axum::{
    Router,
    body::{self, Body, HttpBody},
    extract::{MatchedPath, Request, State},
    http::{
        HeaderValue, Method, StatusCode, Uri,
        header::{CONTENT_RANGE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use liaison_platform::{
    context::{Context, REQUEST_ID},
    grpc::{Denial, Revocations},
    metrics::METRICS,
    trace::SpanKind,
};
use tower_http::{
    catch_panic::CatchPanicLayer,
    cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer},
};

use crate::{
    Config, Shared, asks,
    assistant::{Problem, SESSION_ID},
    auth::InUse,
    budget::{self, MemoryBudget},
    mcp, threads,
};

pub fn wrap(router: Router<Shared>, config: &Config, revocations: Revocations) -> Router<Shared> {
    router
        .fallback(async |uri: Uri| error_response(&uri, StatusCode::NOT_FOUND, "There is no such route."))
        .method_not_allowed_fallback(async |uri: Uri| {
            error_response(&uri, StatusCode::METHOD_NOT_ALLOWED, "The route has no such method.")
        })
        .layer(CatchPanicLayer::custom(|_| Problem::internal().into_response()))
        .layer(middleware::from_fn_with_state(revocations, until_revoked))
        .layer(middleware::from_fn_with_state(MemoryBudget::new(config.body_memory_mib), within_budget))
        .layer(cors(&config.cors_origins))
        .layer(middleware::from_fn(observe))
}

/// An error in the format of the API that the path belongs to.
fn error_response(uri: &Uri, status: StatusCode, detail: &str) -> Response {
    match uri.path() {
        path if threads::owns(path) || path == mcp::PATH => {
            threads::Refusal::of_status(status, detail).into_response()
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
        .expose_headers([SESSION_ID, REQUEST_ID, RETRY_AFTER, CONTENT_RANGE, WWW_AUTHENTICATE])
        .max_age(Duration::from_hours(1))
}

/// Ends a long poll, or any other request that has no answer yet. A stream ends itself, in its protocol's way.
async fn until_revoked(State(revocations): State<Revocations>, mut request: Request, next: Next) -> Response {
    let (in_use, uri) = (InUse::default(), request.uri().clone());
    request.extensions_mut().insert(in_use.clone());
    let denial = tokio::select! {
        biased;
        response = next.run(request) => return response,
        denial = revocations.revoked(|| in_use.credential()) => denial,
    };
    let status = match denial {
        Denial::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::UNAUTHORIZED,
    };
    error_response(&uri, status, &denial.to_string())
}

/// A response that is whole in memory stays there until the client has taken it. A stream is sent piece by piece.
async fn within_budget(State(budget): State<MemoryBudget>, mut request: Request, next: Next) -> Response {
    request.extensions_mut().insert(budget.clone());
    let (uri, is_read) = (request.uri().clone(), request.method().is_safe());
    let (head, body) = next.run(request).await.into_parts();
    let size = body.size_hint().exact().unwrap_or(0) as usize;
    if size <= budget::SMALL_BYTES {
        return Response::from_parts(head, body);
    }
    let exhausted = || error_response(&uri, StatusCode::SERVICE_UNAVAILABLE, budget::EXHAUSTED);
    match budget.take(size) {
        Some(permit) => body::to_bytes(body, size).await.map_or_else(
            |_| exhausted(),
            |bytes| Response::from_parts(head, Body::from(permit.attach(bytes))),
        ),
        None if is_read => exhausted(),
        // The write has happened, and an error would make the client repeat it.
        None => Response::from_parts(head, body),
    }
}

/// Records the route's pattern and not its URL, which holds what users typed.
async fn observe(request: Request, next: Next) -> Response {
    let (context, began) = (Context::from_headers(request.headers()), Instant::now());
    let id = context.request_id().clone();
    let (method, route) =
        (method_label(request.method()), request.extensions().get::<MatchedPath>().cloned());
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let is_probe = matches!(route, "/health" | "/ready");
    let mut span = if is_probe {
        context.no_span()
    } else {
        context.span(SpanKind::Server, format_args!("{method} {route}"))
    };
    let serve = async {
        let response = next.run(request).await;
        if !is_probe {
            let (status, took) = (response.status().as_u16(), began.elapsed());
            tracing::info!(method, route, status, ms = took.as_millis() as u64, "http");
            let route = ("route", route.to_owned());
            let labels = [("method", method.into()), route.clone(), ("status", status.to_string())];
            METRICS.http_requests.get_or_create(&labels).inc();
            METRICS.http_durations.get_or_create(&[route]).observe(took.as_secs_f64());
        }
        response
    };
    let mut response = span.scope(serve).await;
    span.set_text("http.request.method", method);
    span.set_text("http.route", route);
    span.set_number("http.response.status_code", response.status().as_u16());
    if response.status().is_server_error() {
        span.fail();
    }
    response.headers_mut().insert(REQUEST_ID, id);
    response
}

/// Unknown methods share one label, so that a client cannot create metric series.
fn method_label(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    known.into_iter().find(|name| method == name).unwrap_or("other")
}
