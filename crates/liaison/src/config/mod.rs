//! Validates the settings, and gives each service its part of them.

mod assistant;
mod client;
mod consent;
mod kinds;
mod limits;
mod mcp;
mod model;
mod settings;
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
use liaison_types::Time;
pub use limits::Limits;
pub use settings::{LogFormat, LogLevel, Settings};
pub use sources::{Overrides, StoreArgs};
pub use topology::{Service, Topology};
use url::Url;

use crate::store::Store;

pub const DEFAULT_KIND: &str = "default";
/// Who the operator is on their own machine, in the terminal and in the browser alike.
pub const LOCAL_MEMBER: &str = "me";
pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";

#[derive(clap::Args)]
pub struct ServeArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    overrides: Overrides,
}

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
    pub fn load(ServeArgs { store, overrides }: ServeArgs) -> Result<Self> {
        let settings = overrides.apply_to(store.read_file()?)?;
        Self::new(store, settings)
    }

    pub fn new(store_args: StoreArgs, settings: Settings) -> Result<Self> {
        within("database_connections", settings.database_connections, 1..=1000)?;
        within("body_memory_mib", settings.body_memory_mib, 8..=65_536)?;
        settings.otlp_url.iter().try_for_each(|url| web_url("otlp_url", url))?;
        settings.public_url.iter().try_for_each(|url| web_url("public_url", url))?;
        settings.auth.iter().try_for_each(check_auth)?;

        let mut store = store_args.locate(&settings)?;
        store.limit_connections(settings.database_connections);
        let assistants = kinds::resolve(settings.assistant, settings.model_url, settings.model)?;
        let tls = topology::tls(settings.grpc_tls_cert, settings.grpc_tls_key, settings.grpc_tls_ca)?;
        let origins = settings.cors_origins.iter().flatten().map(|text| origin(text.trim()));
        Ok(Self {
            listen: settings.listen,
            grpc_listen: settings.grpc_listen,
            probe_listen: settings.probe_listen,
            otlp_url: settings.otlp_url,
            store,
            store_args,
            redis_url: settings.redis_url.filter(|url| !url.is_empty()),
            storage_url: settings.storage_url,
            artifacts: settings.artifacts,
            allow_private_urls: settings.allow_private_urls,
            cutover: cutover(settings.hitl_cutover)?,
            files: settings.files,
            topology: Topology::new(settings.only, settings.peer.unwrap_or_default(), tls)?,
            gateway: liaison_gateway::Config {
                kinds: kinds::kinds_by_name(&assistants)?,
                assistants: kinds::each(&assistants, |assistant| assistant.for_gateway().map(Into::into))?,
                cors_origins: origins.collect::<Result<_>>()?,
                public_url: settings.public_url.map(|url| url.as_str().trim_end_matches('/').into()),
                body_memory_mib: settings.body_memory_mib,
                issuer: settings.auth.as_ref().map(public_issuer),
                ask_requests_per_minute: settings.asks.requests_per_minute,
            },
            asks: settings.asks,
            auth: settings.auth,
            assistants,
            turn_lease: seconds("turn_lease_seconds", settings.turn_lease_seconds, 1)?,
            shutdown_grace: seconds("shutdown_grace_seconds", settings.shutdown_grace_seconds, 0)?,
            log_format: settings.log_format,
            log_level: settings.log_level,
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
        let claims =
            self.assistants.values().flat_map(|assistant| assistant.context_claims.clone()).collect();
        Ok(Some(Issuer::new(auth.clone(), secret.transpose()?, claims).context("auth")?))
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
            aliases: self.gateway.kinds.clone(),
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

fn cutover(text: Option<String>) -> Result<Option<Time>> {
    let text = text.filter(|text| !text.is_empty());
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
