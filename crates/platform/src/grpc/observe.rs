//! The middleware around every served call: authentication, deadline, span and metrics.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use heck::ToShoutySnakeCase;
use tokio::time::timeout;
use tonic::Code;
use tracing::{Instrument, Span};

use super::{Auth, status::deadline_exceeded};
use crate::{
    context::Context,
    metrics::METRICS,
    span,
    trace::{self, SpanExt},
};

pub(super) async fn authenticate(
    State(auth): State<Arc<dyn Auth>>,
    request: Request,
    next: Next,
) -> Response {
    let began = Instant::now();
    auth.guard(request, next).await.unwrap_or_else(|refusal| {
        count(None, refusal.code(), began);
        refusal.into_http()
    })
}

pub(super) async fn observe(request: Request, next: Next) -> Response {
    let (method, began) = (request.uri().path().trim_start_matches('/').to_owned(), Instant::now());
    let (context, deadline) = (Context::of_call(request.headers()), grpc_timeout(&request));
    // Calls made by polls and sweeps belong to no trace, and must not start one each.
    let is_traced = context.is_traced();
    let serve = async {
        let span = match is_traced {
            true => span!("server", method, rpc.system.name = "grpc", rpc.method = method),
            false => Span::none(),
        };
        let call = timeout(deadline.unwrap_or(Duration::MAX), next.run(request));
        let response =
            call.instrument(span.clone()).await.unwrap_or_else(|_| deadline_exceeded().into_http());
        // A failed call has its status in the headers. Only a stream can fail later.
        let status = response.headers().get("grpc-status");
        let code = status.map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()));
        record_status(&span, code);
        (response, code)
    };
    let (response, code) = context.scope(serve).await;
    count(Some(method).filter(|_| code != Code::Unimplemented), code, began);
    response
}

/// Follows OpenTelemetry's conventions for gRPC servers, on which a caller's mistake is no error.
fn record_status(span: &Span, code: Code) {
    use Code::{DataLoss, DeadlineExceeded, Internal, Unavailable, Unimplemented, Unknown};
    if span.is_disabled() {
        return;
    }
    let name = format!("{code:?}").to_shouty_snake_case();
    if matches!(code, Unknown | DeadlineExceeded | Unimplemented | Internal | Unavailable | DataLoss) {
        trace::fail(span, &name);
    }
    span.set_attribute("rpc.response.status_code", name);
}

/// How long the caller will wait, as gRPC writes it: up to eight digits and a unit.
fn grpc_timeout(request: &Request) -> Option<Duration> {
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

/// A caller can invent method names, so only one that was served becomes a label.
fn count(method: Option<String>, code: Code, began: Instant) {
    let method = ("method", method.unwrap_or_else(|| "other".into()));
    METRICS.grpc_requests.get_or_create(&[method.clone(), ("code", format!("{code:?}"))]).inc();
    METRICS.grpc_durations.get_or_create(&[method]).observe(began.elapsed().as_secs_f64());
}
