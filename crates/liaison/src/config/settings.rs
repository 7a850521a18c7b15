//! Declares each setting once: a field is its flag, its variable, its key in the file and its default.

use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf};

use clap::{ArgAction, Args, ValueEnum, builder::BoolishValueParser};
use liaison_artifact::ArtifactsConfig;
use liaison_ask::AsksConfig;
use liaison_files::FilesConfig;
use liaison_identity::IssuerConfig;
use serde::{Deserialize, Deserializer};
use url::Url;

use super::{Assistant, DEFAULT_LISTEN, Service, topology::PeerAddress};

#[derive(Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where to serve HTTP
    #[arg(long, env = "LIAISON_LISTEN", value_name = "ADDRESS", default_value = DEFAULT_LISTEN)]
    pub listen: SocketAddr,
    /// Where to serve gRPC
    #[arg(long, env = "LIAISON_GRPC_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    pub grpc_listen: SocketAddr,
    /// The base of an OpenAI-compatible API, for the default assistant
    #[arg(long, env = "LIAISON_MODEL_URL", value_name = "URL", hide_env_values = true)]
    pub model_url: Option<Url>,
    /// The model's name. Its API key, if it needs one, is read from LIAISON_MODEL_API_KEY
    #[arg(long, env = "LIAISON_MODEL", value_name = "NAME")]
    pub model: Option<String>,
    /// The most connections that this process opens to PostgreSQL
    #[arg(long, env = "LIAISON_DATABASE_CONNECTIONS", value_name = "N", default_value = "10")]
    pub database_connections: u32,
    /// A Redis server that carries live events between processes
    #[arg(long, env = "LIAISON_REDIS_URL", value_name = "URL", hide_env_values = true)]
    pub redis_url: Option<String>,
    /// Where uploads are kept: file:///FOLDER, s3://BUCKET or gs://BUCKET [default: a folder in the data folder]
    #[arg(long, env = "LIAISON_STORAGE_URL", value_name = "URL", hide_env_values = true)]
    pub storage_url: Option<Url>,
    /// The URL at which clients reach the gateway
    #[arg(long, env = "LIAISON_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,
    /// Run these services and no others
    #[arg(long, env = "LIAISON_ONLY", value_name = "SERVICE,...", value_delimiter = ',')]
    pub only: Option<Vec<Service>>,
    /// Where a service that runs elsewhere serves gRPC. Calls are spread over all of its URLs and addresses
    #[arg(long, env = "LIAISON_PEER", value_name = "SERVICE=URL", value_delimiter = ',')]
    pub peer: Option<Vec<PeerAddress>>,
    /// This process's certificate, for mutual TLS between services
    #[arg(long, env = "LIAISON_GRPC_TLS_CERT", value_name = "FILE")]
    pub grpc_tls_cert: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long, env = "LIAISON_GRPC_TLS_KEY", value_name = "FILE")]
    pub grpc_tls_key: Option<PathBuf>,
    /// The authority that signs the services' certificates
    #[arg(long, env = "LIAISON_GRPC_TLS_CA", value_name = "FILE")]
    pub grpc_tls_ca: Option<PathBuf>,
    /// Where to serve gRPC health and /metrics as well, always without TLS
    #[arg(long, env = "LIAISON_PROBE_LISTEN", value_name = "ADDRESS")]
    pub probe_listen: Option<SocketAddr>,
    /// An OpenTelemetry collector that takes traces over HTTP, such as http://127.0.0.1:4318
    #[arg(long, env = "LIAISON_OTLP_URL", value_name = "URL", hide_env_values = true)]
    pub otlp_url: Option<Url>,
    /// The origins whose pages may call the API
    #[arg(long, env = "LIAISON_CORS_ORIGINS", value_name = "ORIGIN,...", value_delimiter = ',')]
    pub cors_origins: Option<Vec<String>>,
    /// The memory that a gateway may fill with large requests and responses
    #[arg(long, env = "LIAISON_BODY_MEMORY_MIB", value_name = "N", default_value = "128")]
    pub body_memory_mib: u32,
    /// Let webhooks and devices be on loopback or a private network
    #[arg(long, env = "LIAISON_ALLOW_PRIVATE_URLS", value_name = "BOOL", default_value = "false")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    pub allow_private_urls: bool,
    /// Clients of the Asks API that opt in are shown no message from before this time (RFC 3339)
    #[arg(long, env = "LIAISON_HITL_CUTOVER", value_name = "TIME")]
    #[serde(deserialize_with = "time_or_text")]
    pub hitl_cutover: Option<String>,
    /// How long a worker may be silent before its turn is tried again
    #[arg(long, env = "LIAISON_TURN_LEASE_SECONDS", value_name = "N", default_value = "10")]
    pub turn_lease_seconds: u32,
    /// How long turns get to finish at shutdown, before they are handed over
    #[arg(long, env = "LIAISON_SHUTDOWN_GRACE_SECONDS", value_name = "N", default_value = "3")]
    pub shutdown_grace_seconds: u32,
    /// The form of log lines [default: text on a terminal, otherwise json]
    #[arg(long, env = "LIAISON_LOG_FORMAT", value_name = "FORMAT", ignore_case = true)]
    pub log_format: Option<LogFormat>,
    /// The least severe lines that are logged
    #[arg(long, env = "LIAISON_LOG_LEVEL", value_name = "LEVEL", ignore_case = true, default_value = "info")]
    pub log_level: LogLevel,

    // Every command has flags for these two, in `StoreArgs`.
    #[arg(skip)]
    pub data_dir: Option<PathBuf>,
    #[arg(skip)]
    pub database_url: Option<String>,

    // The tables are set only in the file.
    #[arg(skip)]
    pub artifacts: ArtifactsConfig,
    #[arg(skip)]
    pub asks: AsksConfig,
    #[arg(skip)]
    pub files: FilesConfig,
    #[arg(skip)]
    pub auth: Option<IssuerConfig>,
    #[arg(skip)]
    pub assistant: BTreeMap<String, Assistant>,
}

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

/// TOML allows a time with or without quotes.
fn time_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::Datetime(time) => Ok(Some(time.to_string())),
        toml::Value::String(text) => Ok(Some(text)),
        _ => Err(serde::de::Error::custom("must be a time such as 2026-01-31T09:00:00Z")),
    }
}
