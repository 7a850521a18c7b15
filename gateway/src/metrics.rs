//! The gateway's Prometheus metrics.

use std::sync::LazyLock;

use liaison_platform::metrics::{self, Counters, Gauges, Histograms};

pub static HTTP_REQUESTS: LazyLock<Counters<3>> =
    LazyLock::new(|| metrics::counters("http_requests", "HTTP requests answered"));
pub static HTTP_DURATIONS: LazyLock<Histograms<1>> =
    LazyLock::new(|| metrics::histograms("http_request_duration_seconds", "Time to a response's head"));
pub static OPEN_STREAMS: LazyLock<Gauges<0>> =
    LazyLock::new(|| metrics::gauges("open_streams", "Event streams that clients have open"));
