//! Sends spans to an OpenTelemetry collector, in batches, from a thread of their own.

use std::time::Duration;

use anyhow::Result;
use opentelemetry::{KeyValue, trace::TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    trace::{SdkTracer, SdkTracerProvider},
};
use url::Url;

use crate::config::Service;

const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Traces(SdkTracerProvider);

impl Traces {
    pub fn start(collector: &Url, services: &[Service]) -> Result<Self> {
        let mut endpoint = collector.clone();
        let base = collector.path().trim_end_matches('/').trim_end_matches("/v1/traces");
        endpoint.set_path(&format!("{base}/v1/traces"));
        let exporter = SpanExporter::builder().with_http().with_endpoint(endpoint).build()?;

        let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| match services {
            [only] => format!("liaison-{only}"),
            _ => "liaison".into(),
        });
        let version = KeyValue::new("service.version", env!("CARGO_PKG_VERSION"));
        let resource = Resource::builder().with_service_name(name).with_attribute(version).build();
        let provider =
            SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build();
        Ok(Self(provider))
    }

    pub fn tracer(&self) -> SdkTracer {
        self.0.tracer("liaison")
    }

    /// Sends the spans that are left.
    pub async fn stop(self) {
        let _ = tokio::task::spawn_blocking(move || self.0.shutdown_with_timeout(FLUSH_TIMEOUT)).await;
    }
}
