//! End-to-end tests: real `liaison` processes and real stores, driven through the public interfaces.
//!
//! By default each test runs one process on SQLite. `LIAISON_TEST_MODE` can put it on PostgreSQL and Redis,
//! as docs/faults.md says. Tests that need another program are marked `ignore`;
//! `.ci/run` installs those programs and includes them.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod ag_ui;
mod ai_sdk;
mod api_key_metadata;
mod artifacts;
mod asks;
mod auth;
mod bad_input;
mod cli;
mod client_setup;
mod cluster;
mod conversations;
mod dispatched;
mod external;
mod files;
mod grpc;
mod harness;
mod history;
mod http;
mod load;
mod models;
mod open_text;
mod operating;
mod operations;
mod outages;
mod promises;
mod quotas;
mod rate_limit;
mod reference;
mod safety;
mod search;
mod sessions;
#[cfg(target_os = "linux")]
mod shedding;
mod sign_in;
mod sql;
mod streams;
mod telemetry;
mod threads;
mod tool_calls;
mod tools;
mod turns;
