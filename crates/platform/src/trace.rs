//! Exports `tracing` spans to OpenTelemetry, and keeps them apart from the logs.
//!
//! Only spans made by [`span!`](crate::span) are exported, never log lines or the spans of libraries. Like a log line,
//! a span must hold no secret and no user content.

use std::{fmt::Display, sync::OnceLock, time::SystemTime};

use liaison_types::Time;
use opentelemetry::{
    KeyValue,
    trace::{Span as _, Status, Tracer},
};
use opentelemetry_sdk::trace::SdkTracer;
use tracing::Span;
pub use tracing_opentelemetry::OpenTelemetrySpanExt as SpanExt;
use tracing_subscriber::{
    Layer, Registry,
    filter::{LevelFilter, Targets},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

/// The `tracing` target of exported spans.
pub const TARGET: &str = "otel";

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

/// Makes a span, as a child of the current trace context. Without a tracer it is disabled, and evaluates nothing.
///
/// Takes the kind (`"server"`, `"client"`, `"consumer"` or `"internal"`), the name, and fields as in `tracing`.
#[macro_export]
macro_rules! span {
    ($kind:literal, $name:expr $(, $($fields:tt)*)?) => {
        tracing::info_span!(target: $crate::trace::TARGET, "span", otel.kind = $kind, otel.name = %$name, $($($fields)*)?)
    };
}

/// Installs the process's subscriber. `logs` gets what `log_filter` lets through, and `tracer` gets the spans.
pub fn init(logs: impl Layer<Registry> + Send + Sync, log_filter: Targets, tracer: Option<SdkTracer>) {
    let log_filter = log_filter.with_target(TARGET, LevelFilter::OFF);
    // A global filter disables each span's call site for good, which a filter on one layer cannot.
    let Some(tracer) = tracer else {
        return tracing_subscriber::registry().with(logs).with(log_filter).init();
    };
    let spans = tracing_opentelemetry::layer()
        .with_tracer(TRACER.get_or_init(|| tracer).clone())
        .with_location(false)
        .with_target(false)
        .with_threads(false)
        .with_tracked_inactivity(false)
        .with_filter(Targets::new().with_target(TARGET, LevelFilter::INFO));
    tracing_subscriber::registry().with(logs.with_filter(log_filter)).with(spans).init();
}

pub fn is_on() -> bool {
    TRACER.get().is_some()
}

/// Marks a span as failed. `error_type` is a class of error, such as a status code, and never a message.
pub fn fail(span: &Span, error_type: impl Display) {
    if !span.is_disabled() {
        span.set_attribute("error.type", error_type.to_string());
        span.set_status(Status::error(""));
    }
}

/// Records a wait from `start` until now, which may have outlasted any process. `tracing` cannot backdate a span.
pub fn record_wait(name: &'static str, start: Time, attributes: &[(&'static str, &str)]) {
    let Some(tracer) = TRACER.get() else { return };
    let attributes = attributes.iter().map(|(key, value)| KeyValue::new(*key, value.to_string()));
    let start = SystemTime::now() - start.elapsed();
    tracer.span_builder(name).with_start_time(start).with_attributes(attributes).start(tracer).end();
}
