//! The process's Prometheus registry, and platform's own metrics. Names are public: dashboards and alerts use them.
//!
//! A service declares each of its metrics in a `static LazyLock`, with [`counters`], [`gauges`] or [`histograms`].

use std::sync::{LazyLock, atomic::AtomicU64};

use parking_lot::RwLock;
use prometheus_client::{
    encoding::text,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::{Metric, Registry},
};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const BUCKETS: [f64; 14] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 5., 15., 60.];

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(|| Registry::with_prefix("liaison").into());

/// A label's values come from the code or the configuration, never from a request. A series is left out of the page
/// until it is set, so that a process reports only on the services that it runs.
type Labelled<const LABELS: usize, M> = Family<[(&'static str, String); LABELS], M>;
pub type Counters<const LABELS: usize> = Labelled<LABELS, Counter>;
pub type Gauges<const LABELS: usize> = Labelled<LABELS, Gauge>;
pub type Histograms<const LABELS: usize> = Labelled<LABELS, Histogram>;
pub const NO_LABELS: &[(&str, String); 0] = &[];

pub fn counters<const LABELS: usize>(name: &str, help: &str) -> Counters<LABELS> {
    register(name, help, Family::default())
}

pub fn gauges<const LABELS: usize>(name: &str, help: &str) -> Gauges<LABELS> {
    register(name, help, Family::default())
}

/// Histograms of durations, in seconds.
pub fn histograms<const LABELS: usize>(name: &str, help: &str) -> Histograms<LABELS> {
    register(name, help, Histograms::new_with_constructor(|| Histogram::new(BUCKETS)))
}

fn register<M: Metric + Clone>(name: &str, help: &str, metric: M) -> M {
    REGISTRY.write().register(name, help, metric.clone());
    metric
}

pub(crate) fn page() -> String {
    LazyLock::force(&METRICS);
    let mut page = String::new();
    text::encode(&mut page, &REGISTRY.read()).expect("writing to a string succeeds");
    page
}

pub(crate) struct Metrics {
    pub grpc_requests: Counters<2>,
    pub grpc_durations: Histograms<1>,
    pub delivery_lag: Histogram,
    pub queue_depth: Gauges<1>,
    pub queue_wait: Labelled<1, Gauge<f64, AtomicU64>>,
    pub commits: Counter,
    pub statements: Counter,
    pub round_trips: Counter,
    pub database_up: Gauges<0>,
    pub redis_up: Gauges<0>,
}

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    grpc_requests: counters("grpc_requests", "gRPC calls answered"),
    grpc_durations: histograms("grpc_request_duration_seconds", "Time to a call's answer"),
    delivery_lag: register(
        "delivery_lag_seconds",
        "Time from a write to a follower",
        Histogram::new(BUCKETS),
    ),
    queue_depth: gauges("queue_depth", "Jobs that wait for a worker"),
    queue_wait: register("queue_wait_seconds", "How long the oldest job has waited", Family::default()),
    commits: register("commits", "Commits to the database", Counter::default()),
    statements: register("db_statements", "Statements sent to the database", Counter::default()),
    round_trips: register("db_round_trips", "Round trips to PostgreSQL", Counter::default()),
    database_up: gauges("database_up", "Whether the database answers, and takes writes"),
    redis_up: gauges("redis_up", "Whether Redis is connected"),
});
