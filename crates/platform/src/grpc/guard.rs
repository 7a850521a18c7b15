//! What happens around every call: the check of its token, its deadline, its span and its metrics.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use http::{HeaderMap, header::AUTHORIZATION};
use tokio::time::timeout;
use tonic::{Code, Status};

use super::{Admitted, Client, Credentials, revocable::until_revoked, status};
use crate::{context::Context, metrics::METRICS, text, trace::SpanKind};

pub(super) async fn guard(
    State(credentials): State<Arc<dyn Credentials>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (path, began) = (request.uri().path(), Instant::now());
    if path.starts_with("/grpc.health.") || path.starts_with("/grpc.reflection.") {
        return next.run(request).await;
    }
    let method = path.trim_start_matches('/').to_owned();
    let Admitted { client, credential } = match admit(credentials.as_ref(), request.headers(), path).await {
        Ok(admitted) => admitted,
        Err(refusal) => {
            count(None, refusal.code(), began);
            return refusal.into_http();
        }
    };
    request.extensions_mut().insert(client);
    let context = Context::from_headers(request.headers());
    // The calls of polls and sweeps belong to no trace, and start none.
    let mut span = match context.traceparent() {
        Some(_) => context.span(SpanKind::Server, &method),
        None => context.no_span(),
    };
    let patience = patience(&request).unwrap_or(Duration::MAX);
    let late =
        |_| status(Code::DeadlineExceeded, "deadline", "A service did not answer in time.").into_http();
    let call = pin!(next.run(request));
    let call = until_revoked(credentials.revocations(), credential, call);
    let response = span.scope(timeout(patience, call)).await.unwrap_or_else(late);
    // A call that fails has its status in the head. Only a stream can fail later.
    let code =
        response.headers().get("grpc-status").map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()));
    span.set_text("rpc.system", "grpc");
    span.set_number("rpc.grpc.status_code", code as i32);
    if matches!(code, Code::Unknown | Code::DeadlineExceeded | Code::Internal | Code::Unavailable) {
        span.fail();
    }
    count(Some(method).filter(|_| code != Code::Unimplemented), code, began);
    response
}

async fn admit(credentials: &dyn Credentials, headers: &HeaderMap, path: &str) -> Result<Admitted, Status> {
    let missing =
        || status(Code::Unauthenticated, "token_required", "A service or worker token is required.");
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let admitted = credentials.admit(header.and_then(text::bearer).ok_or_else(missing)?).await?;
    if admitted.client != Client::Service && !path.starts_with("/liaison.worker.") {
        let message = "A worker token only takes turns.";
        return Err(status(Code::PermissionDenied, "service_token_required", message));
    }
    Ok(admitted)
}

/// How long the caller will wait, as gRPC writes it: up to eight digits and a unit.
fn patience(request: &Request) -> Option<Duration> {
    let header = request.headers().get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

/// Anybody can make up the name of a method, so only one that was served is a label.
fn count(method: Option<String>, code: Code, began: Instant) {
    let method = ("method", method.unwrap_or_else(|| "other".into()));
    METRICS.grpc_requests.get_or_create(&[method.clone(), ("code", format!("{code:?}"))]).inc();
    METRICS.grpc_durations.get_or_create(&[method]).observe(began.elapsed().as_secs_f64());
}
