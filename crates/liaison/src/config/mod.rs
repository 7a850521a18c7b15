//! The configuration of `serve`. A flag wins over its variable, and a variable over the file.

mod assistant;
mod client;
mod consent;
mod kinds;
mod limits;
mod mcp;
mod sources;
mod topology;

use std::{
    collections::{BTreeMap, HashMap},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    num::NonZeroU32,
    ops::RangeInclusive,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
pub use assistant::{AgentKind, Assistant};
use axum::http::HeaderValue;
use liaison_artifact::ArtifactsConfig;
use liaison_ask::AsksConfig;
use liaison_assistant::WorkerConfig;
use liaison_files::FilesConfig;
use liaison_identity::{Issuer, IssuerConfig};
use liaison_platform::Time;
pub use limits::Limits;
pub use sources::{LogFormat, LogLevel, ServeArgs, StoreArgs};
pub use topology::{Service, Topology};
use url::Url;

use crate::store::Store;

pub const DEFAULT_KIND: &str = "default";
/// Who the operator is on their own machine, in the terminal and in the browser alike.
pub const LOCAL_MEMBER: &str = "me";
pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";
const DEFAULT_GRPC_LISTEN: &str = "127.0.0.1:50051";

pub struct Config {
    pub listen: SocketAddr,
    pub grpc_listen: SocketAddr,
    pub probe_listen: Option<SocketAddr>,
    pub otlp_url: Option<Url>,
    pub store: Store,
    /// How the store was named, for the commands that start-up suggests.
    pub store_args: StoreArgs,
    pub redis_url: Option<String>,
    pub storage_url: Option<Url>,
    pub artifacts: ArtifactsConfig,
    asks: AsksConfig,
    allow_private_urls: bool,
    cutover: Option<Time>,
    pub files: FilesConfig,
    pub topology: Topology,
    pub gateway: liaison_gateway::Config,
    pub auth: Option<IssuerConfig>,
    pub assistants: BTreeMap<String, Assistant>,
    pub turn_lease: Duration,
    pub shutdown_grace: Duration,
    pub log_format: Option<LogFormat>,
    pub log_level: LogLevel,
}

impl Config {
    pub fn load(args: ServeArgs) -> Result<Self> {
        let file = args.store.read_file()?;
        let model_url = args.model_url.or(file.model_url.clone());
        let assistants =
            kinds::resolve(file.assistant.clone(), model_url, args.model.or(file.model.clone()))?;
        let mut store = args.store.locate(&file)?;
        if let Some(max) = args.database_connections.or(file.database_connections) {
            within("database_connections", max, 1..=1000)?;
            store.limit_connections(max);
        }
        let tls = topology::tls(
            args.grpc_tls_cert.or(file.grpc_tls_cert),
            args.grpc_tls_key.or(file.grpc_tls_key),
            args.grpc_tls_ca.or(file.grpc_tls_ca),
        )?;
        let body_memory_mib = args.body_memory_mib.or(file.body_memory_mib).unwrap_or(128);
        within("body_memory_mib", body_memory_mib, 8..=65_536)?;
        let otlp_url = args.otlp_url.or(file.otlp_url);
        otlp_url.iter().try_for_each(|url| web_url("otlp_url", url))?;
        let origins = args.cors_origins.or(file.cors_origins).unwrap_or_default();
        let public_url = args.public_url.or(file.public_url);
        public_url.iter().try_for_each(|url| web_url("public_url", url))?;
        file.auth.iter().try_for_each(check_auth)?;
        Ok(Self {
            listen: args.listen.or(file.listen).unwrap_or(DEFAULT_LISTEN.parse()?),
            grpc_listen: args.grpc_listen.or(file.grpc_listen).unwrap_or(DEFAULT_GRPC_LISTEN.parse()?),
            probe_listen: args.probe_listen.or(file.probe_listen),
            otlp_url,
            store,
            store_args: args.store,
            redis_url: args.redis_url.or(file.redis_url).filter(|url| !url.is_empty()),
            storage_url: args.storage_url.or(file.storage_url),
            artifacts: file.artifacts,
            allow_private_urls: args.allow_private_urls.or(file.allow_private_urls).unwrap_or_default(),
            cutover: cutover(args.hitl_cutover, file.hitl_cutover)?,
            files: file.files,
            topology: Topology::new(
                args.only.or(file.only),
                args.peer.or(file.peer).unwrap_or_default(),
                tls,
            )?,
            gateway: liaison_gateway::Config {
                kinds: kinds::kinds_by_name(&assistants)?,
                assistants: kinds::each(&assistants, |assistant| assistant.for_gateway().map(Into::into))?,
                cors_origins: origins.iter().map(|text| origin(text.trim())).collect::<Result<_>>()?,
                public_url: public_url.map(|url| url.as_str().trim_end_matches('/').into()),
                body_memory_mib,
                issuer: file.auth.as_ref().map(public_issuer),
                ask_requests_per_minute: file.asks.requests_per_minute,
            },
            asks: file.asks,
            auth: file.auth,
            assistants,
            turn_lease: seconds(
                "turn_lease_seconds",
                args.turn_lease_seconds.or(file.turn_lease_seconds).unwrap_or(10),
                1,
            )?,
            shutdown_grace: seconds(
                "shutdown_grace_seconds",
                args.shutdown_grace_seconds.or(file.shutdown_grace_seconds).unwrap_or(3),
                0,
            )?,
            log_format: args.log_format.or(file.log_format),
            log_level: args.log_level.or(file.log_level).unwrap_or(LogLevel::Info),
        })
    }

    /// Only a process that runs the identity service needs the client's secret.
    pub fn issuer(&self) -> Result<Option<Issuer>> {
        let Some(auth) = &self.auth else { return Ok(None) };
        let secret = auth.client_secret_env.as_ref().map(|variable| {
            crate::client::credential(variable).with_context(|| {
                format!("auth.client_secret_env names the variable {variable}, which is not set")
            })
        });
        Ok(Some(Issuer::new(auth.clone(), secret.transpose()?).context("auth")?))
    }

    /// `http` is the address at which this process serves the gateway, or would.
    pub fn for_asks(&self, http: SocketAddr) -> liaison_ask::Config {
        let public_url = self.gateway.public_url.clone();
        liaison_ask::Config {
            asks: self.asks.clone(),
            base_url: public_url.clone().unwrap_or_else(|| format!("http://{}", local_address(http))),
            pages_url: public_url.clone().unwrap_or_else(|| local_pages(http)),
            public_url: public_url.as_deref().and_then(|url| url.parse().ok()),
            issuer: public_url.unwrap_or_else(|| "liaison".into()),
            allow_private_urls: self.allow_private_urls,
            cutover: self.cutover,
        }
    }

    pub fn for_conversations(&self) -> Result<liaison_conversation::Config> {
        Ok(liaison_conversation::Config {
            lease: self.turn_lease,
            policies: kinds::each(&self.assistants, Assistant::for_conversations)?,
        })
    }

    pub fn for_workers(&self) -> Result<HashMap<String, Option<WorkerConfig>>> {
        kinds::each(&self.assistants, Assistant::for_worker)
    }

    pub fn session_limits(&self) -> HashMap<String, NonZeroU32> {
        kinds::session_limits(&self.assistants)
    }
}

/// Where this machine reaches a server that listens on `address`.
pub fn local_address(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    address
}

/// Where a browser on this machine opens the pages. Passkeys need a domain, and an address is none.
pub fn local_pages(listen: SocketAddr) -> String {
    match local_address(listen) {
        address if address.ip() == Ipv4Addr::LOCALHOST || address.ip() == Ipv6Addr::LOCALHOST => {
            format!("http://localhost:{}", address.port())
        }
        address => format!("http://{address}"),
    }
}

fn check_auth(auth: &IssuerConfig) -> Result<()> {
    let is_client = auth.client_secret_env.is_some() || auth.sign_in_scopes.is_some();
    ensure!(
        auth.client_id.is_some() || !is_client,
        "auth: client_secret_env and sign_in_scopes need client_id"
    );
    web_url("auth.issuer", &auth.issuer)
}

/// `KABU_HITL_CUTOVER` is the name that the Asks API's own documentation gives operators.
fn cutover(flag: Option<String>, in_file: Option<toml::Value>) -> Result<Option<Time>> {
    let in_file = in_file.map(|value| match value {
        toml::Value::Datetime(time) => time.to_string(),
        other => other.as_str().unwrap_or("?").into(),
    });
    let text =
        flag.or_else(|| std::env::var("KABU_HITL_CUTOVER").ok()).or(in_file).filter(|text| !text.is_empty());
    let time = text.map(|text| text.trim().parse::<jiff::Timestamp>()).transpose();
    let time = time.context("hitl_cutover must be a time such as 2026-01-31T09:00:00Z")?;
    Ok(time.map(|time| Time::from_unix_micros(time.as_microsecond())))
}

fn within(key: &str, value: u32, range: RangeInclusive<u32>) -> Result<()> {
    ensure!(range.contains(&value), "{key} must be between {} and {}", range.start(), range.end());
    Ok(())
}

fn seconds(key: &str, value: u32, min: u32) -> Result<Duration> {
    within(key, value, min..=3600).map(|()| Duration::from_secs(value.into()))
}

pub fn web_url(key: &str, url: &Url) -> Result<()> {
    ensure!(matches!(url.scheme(), "http" | "https"), "{key} must start with http:// or https://");
    Ok(())
}

/// Parsing gave a bare origin a closing slash, which is no part of an issuer's name.
fn public_issuer(auth: &IssuerConfig) -> liaison_gateway::Issuer {
    let url = if auth.issuer.path() == "/" {
        &auth.issuer[..url::Position::AfterPort]
    } else {
        auth.issuer.as_str()
    };
    liaison_gateway::Issuer { url: url.into(), scopes: auth.scopes.clone() }
}

/// An origin as browsers send it, so that a closing slash or a capital letter does not make it never match.
fn origin(text: &str) -> Result<HeaderValue> {
    if text == "*" {
        return Ok(HeaderValue::from_static("*"));
    }
    let url = Url::parse(text).ok().filter(|url| url.has_host() && matches!(url.path(), "" | "/"));
    let url = url.with_context(|| {
        format!("cors_origins: {text:?} is not an origin such as https://app.example.com")
    })?;
    Ok(url[..url::Position::AfterPort].parse()?)
}
