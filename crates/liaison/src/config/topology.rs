//! Which services run in this process, and where the others are.

use std::{collections::BTreeMap, fmt, path::PathBuf, str::FromStr};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use axum::http::Uri;
use clap::ValueEnum;
use liaison_platform::net::Tls;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    Gateway,
    Identity,
    Artifact,
    Files,
    Ask,
    Conversation,
    Streaming,
    Assistant,
}

impl Service {
    fn calls(self) -> &'static [Self] {
        match self {
            Self::Gateway => {
                &[Self::Identity, Self::Artifact, Self::Files, Self::Ask, Self::Conversation, Self::Streaming]
            }
            Self::Streaming => &[Self::Conversation, Self::Artifact],
            Self::Assistant => &[Self::Conversation],
            Self::Conversation => &[Self::Identity, Self::Artifact, Self::Files, Self::Ask],
            Self::Ask => &[Self::Identity, Self::Files],
            Self::Identity | Self::Artifact | Self::Files => &[],
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// `SERVICE=URL`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct PeerAddress(Service, Uri);

impl FromStr for PeerAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, url) = text.split_once('=').context("a peer is written SERVICE=URL")?;
        let service = ValueEnum::from_str(name.trim(), true)
            .map_err(|_| anyhow!("there is no service named {name:?}"))?;
        let url =
            url.trim().parse().ok().filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")));
        Ok(Self(service, url.context("a peer's URL is written http://HOST:PORT, or https://HOST:PORT")?))
    }
}

impl TryFrom<String> for PeerAddress {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

pub fn tls(cert: Option<PathBuf>, key: Option<PathBuf>, ca: Option<PathBuf>) -> Result<Option<Tls>> {
    let tls = match (cert, key, ca) {
        (Some(cert), Some(key), Some(ca)) => Tls { cert, key, ca },
        (None, None, None) => return Ok(None),
        _ => bail!("grpc_tls_cert, grpc_tls_key and grpc_tls_ca go together; give all three or none"),
    };
    tls.check().map_err(|error| anyhow!("grpc_tls: {error}"))?;
    Ok(Some(tls))
}

pub struct Topology {
    pub local: Vec<Service>,
    peers: BTreeMap<Service, Vec<Uri>>,
    pub tls: Option<Tls>,
}

impl Topology {
    pub fn new(only: Option<Vec<Service>>, addresses: Vec<PeerAddress>, tls: Option<Tls>) -> Result<Self> {
        let local = only.unwrap_or_else(|| Service::value_variants().into());
        let mut topology = Self { local, peers: BTreeMap::new(), tls };
        ensure!(!topology.local.is_empty(), "only must name at least one service");
        for PeerAddress(service, url) in addresses {
            match (url.scheme_str(), &topology.tls) {
                (Some("https"), None) => {
                    bail!("peer: {url} needs grpc_tls_cert, grpc_tls_key and grpc_tls_ca")
                }
                (Some("http"), Some(_)) => {
                    bail!("peer: with grpc_tls_cert set, {url} must start with https://")
                }
                _ => topology.peers.entry(service).or_default().push(url),
            }
        }
        for caller in &topology.local {
            for &needed in caller.calls() {
                ensure!(
                    topology.runs(needed) || topology.peers.contains_key(&needed),
                    "{caller} calls the {needed} service: add it to --only, or give --peer {needed}=URL"
                );
            }
        }
        Ok(topology)
    }

    pub fn runs(&self, service: Service) -> bool {
        self.local.contains(&service)
    }

    /// Where to call a service that does not run here. Every process can so be given the same peers.
    pub fn remote(&self, service: Service) -> Option<&Vec<Uri>> {
        self.peers.get(&service).filter(|_| !self.runs(service))
    }

    /// The gateway and the assistant own no table.
    pub fn needs_database(&self) -> bool {
        self.local.iter().any(|service| !matches!(service, Service::Gateway | Service::Assistant))
    }

    pub fn is_split(&self) -> bool {
        !Service::value_variants().iter().all(|service| self.runs(*service))
    }
}
