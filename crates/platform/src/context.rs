//! The request id, trace context and tenant that follow a request from process to process.

use std::{
    cell::Cell,
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
    pin::Pin,
    task::{self, Poll},
};

use futures_util::Stream;
use http::{HeaderMap, HeaderName, HeaderValue};
use liaison_types::Id;
use opentelemetry::{
    Context as TraceContext,
    propagation::TextMapPropagator,
    trace::{FutureExt, TraceContextExt},
};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Instrument;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
pub const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
const TENANT: HeaderName = HeaderName::from_static("liaison-tenant");

tokio::task_local! {
    static CURRENT_REQUEST_ID: HeaderValue;
    static CURRENT_TENANT: Cell<u64>;
}

/// A caller's trace context is passed on even if this process records no spans.
#[derive(Debug, Clone)]
pub struct Context {
    request_id: HeaderValue,
    trace: TraceContext,
    /// A hash of whom the work is for, or 0. It only shares out the [CPU](crate::cpu), and grants nothing.
    tenant: u64,
}

impl Context {
    /// The context of background work, with `id` as its request id.
    pub fn named(id: Id) -> Self {
        let request_id = HeaderValue::try_from(id.to_string()).expect("hex digits are a valid header");
        Self { request_id, trace: TraceContext::new(), tenant: 0 }
    }

    /// Keeps the caller's request id if it is safe in a log line, and makes one otherwise.
    pub fn from_headers(headers: &HeaderMap) -> Self {
        let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(byte);
        let given = headers
            .get(REQUEST_ID)
            .filter(|id| (1..=128).contains(&id.len()) && id.as_bytes().iter().all(is_safe));
        // Copied, since a header keeps alive the whole buffer that it was read into.
        Self::with_request_id(given.and_then(|id| HeaderValue::from_bytes(id.as_bytes()).ok()))
            .continuing(headers.get(TRACEPARENT).and_then(|value| value.to_str().ok()))
    }

    /// The same for a call from another service, which is trusted to name the tenant.
    pub(crate) fn of_call(headers: &HeaderMap) -> Self {
        let tenant = headers.get(TENANT).and_then(|value| value.to_str().ok()?.parse().ok());
        Self { tenant: tenant.unwrap_or(0), ..Self::from_headers(headers) }
    }

    /// Counts the rest of the current scope's work, and the calls that it makes, against this tenant.
    pub fn set_tenant(name: &str) {
        let mut hasher = DefaultHasher::new();
        hasher.write(name.as_bytes());
        let _outside_any_scope = CURRENT_TENANT.try_with(|tenant| tenant.set(hasher.finish()));
    }

    pub(crate) fn current_tenant() -> u64 {
        CURRENT_TENANT.try_with(Cell::get).unwrap_or(0)
    }

    /// Counts `work` against the current tenant, whichever task polls it.
    pub fn with_tenant<F: Future>(work: F) -> impl Future<Output = F::Output> {
        CURRENT_TENANT.scope(Self::current_tenant().into(), work)
    }

    /// The same for a response's stream, which is polled after its request's scope has ended.
    pub fn stream_with_tenant<S: Stream>(stream: S) -> WithTenant<S> {
        WithTenant { stream, tenant: Self::current_tenant() }
    }

    /// The context of the request being served, or else a new one.
    pub fn current() -> Self {
        let request_id = CURRENT_REQUEST_ID.try_with(HeaderValue::clone).ok();
        Self {
            trace: TraceContext::current(),
            tenant: Self::current_tenant(),
            ..Self::with_request_id(request_id)
        }
    }

    fn with_request_id(id: Option<HeaderValue>) -> Self {
        id.map_or_else(
            || Self::named(Id::sorted()),
            |request_id| Self { request_id, trace: TraceContext::new(), tenant: 0 },
        )
    }

    /// Joins the trace of a W3C `traceparent`. Without a valid one, it belongs to no trace.
    pub fn continuing(self, traceparent: Option<&str>) -> Self {
        let trace = traceparent.map_or_else(TraceContext::new, |text| {
            let carrier = HashMap::from([(TRACEPARENT.to_string(), text.to_owned())]);
            TraceContextPropagator::new().extract_with_context(&TraceContext::new(), &carrier)
        });
        Self { trace, ..self }
    }

    pub fn request_id(&self) -> &HeaderValue {
        &self.request_id
    }

    pub(crate) fn is_traced(&self) -> bool {
        self.trace.has_active_span()
    }

    /// Runs `work` so that its log lines, the spans that it makes and its gRPC calls carry this context.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        // The span has no parent, so an in-process call names its request once. Its level keeps the id
        // on warnings when quieter lines are filtered out.
        let span = tracing::error_span!(parent: None, "request", request_id = self.request_id.to_str().ok());
        let work = CURRENT_TENANT.scope(self.tenant.into(), work.instrument(span).with_context(self.trace));
        CURRENT_REQUEST_ID.scope(self.request_id, work)
    }

    pub fn current_request_id() -> Option<String> {
        CURRENT_REQUEST_ID.try_with(|id| id.to_str().ok().map(String::from)).ok()?
    }

    /// The W3C `traceparent` of the innermost span, or else of the caller.
    pub fn current_traceparent() -> Option<String> {
        let mut carrier = HashMap::new();
        TraceContextPropagator::new().inject(&mut carrier);
        carrier.remove(TRACEPARENT.as_str())
    }

    pub(crate) fn inject_current(headers: &mut HeaderMap) {
        if let Ok(id) = CURRENT_REQUEST_ID.try_with(HeaderValue::clone) {
            headers.insert(REQUEST_ID, id);
        }
        if let tenant @ 1.. = Self::current_tenant() {
            headers.insert(TENANT, tenant.into());
        }
        if let Some(traceparent) = Self::current_traceparent().and_then(|text| text.parse().ok()) {
            headers.insert(TRACEPARENT, traceparent);
        }
    }
}

pin_project_lite::pin_project! {
    pub struct WithTenant<S> {
        #[pin]
        stream: S,
        tenant: u64,
    }
}

impl<S: Stream> Stream for WithTenant<S> {
    type Item = S::Item;

    fn poll_next(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<S::Item>> {
        let this = self.project();
        CURRENT_TENANT.sync_scope(Cell::new(*this.tenant), || this.stream.poll_next(task))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::StreamExt;

    use super::*;

    #[tokio::test]
    async fn a_valid_traceparent_is_passed_on_without_a_tracer() {
        let valid = "00-5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e-0ddba11c0ddba11c-01";
        for (given, passed_on) in [(Some(valid), Some(valid)), (Some("00-nonsense"), None), (None, None)] {
            let context = Context::named(Id::sorted()).continuing(given);
            let current = context.scope(async { Context::current_traceparent() }).await;
            assert_eq!(current.as_deref(), passed_on);
        }
        assert_eq!(Context::current_traceparent(), None);
    }

    #[tokio::test]
    async fn a_stream_and_the_work_that_it_spawns_keep_their_tenant() {
        let opening = Context::named(Id::sorted()).scope(async {
            Context::set_tenant("acme");
            let work = async { crate::task::spawned(async { Context::current_tenant() }).await };
            (Context::current_tenant(), Context::stream_with_tenant(futures_util::stream::once(work)))
        });
        let (tenant, stream) = opening.await;
        assert_ne!(tenant, 0);
        assert_eq!(stream.collect::<Vec<_>>().await, [tenant]);
    }
}
