//! Sets up `tracing`: logs go to standard error, and spans to the tracer if there is one.

use std::io::{IsTerminal, stderr};

use liaison_platform::trace;
use opentelemetry_sdk::trace::SdkTracer;
use tracing::Level;
use tracing_subscriber::{Layer, filter::Targets, fmt};

use crate::config::{LogFormat, LogLevel};

pub fn start(format: Option<LogFormat>, level: LogLevel, tracer: Option<SdkTracer>) {
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    // Below warnings, libraries log headers and bodies, which hold tokens and messages.
    let filter = Targets::new().with_default(level.min(Level::WARN)).with_target("liaison", level);
    let terminal = stderr().is_terminal();
    // Reporting that the log's disk is full would panic.
    let lines =
        fmt::layer().log_internal_errors(false).with_writer(stderr).with_target(false).with_ansi(terminal);
    let lines = match format.unwrap_or(if terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    trace::init(lines, filter, tracer);
}
