//! Starts the services that own tables.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use liaison_artifact::Artifacts;
use liaison_ask::Asks;
use liaison_conversation::Conversations;
use liaison_files::{Files, SetupError};
use liaison_identity::{Identity, Tokens};
use liaison_platform::{bus::Bus, db::Db, log};
use liaison_streaming::Streaming;

use super::{network::Network, tasks::Tasks};
use crate::{
    Failure,
    config::{Config, Service},
};

/// What only a process with a stateful service has.
pub struct Database {
    pub db: Db,
    pub tokens: Arc<Tokens>,
}

impl Database {
    /// `None` if the process runs only the gateway or the assistant, whatever its settings name.
    pub async fn open(config: &Config) -> Result<Option<Self>, Failure> {
        if !config.topology.needs_database() {
            return Ok(None);
        }
        let bus = config.redis_url.as_deref().map_or(Ok(Bus::local()), Bus::redis);
        let bus = bus.context("redis_url").map_err(Failure::Usage)?;
        if config.redis_url.is_none() && config.topology.is_split() {
            tracing::warn!("with no redis_url, events and text cross between processes only by polling");
        }
        let (db, tokens) = config.store.open(bus).await.map_err(Failure::Runtime)?;
        Ok(Some(Self { db, tokens: tokens.into() }))
    }
}

/// Each service is added before those that call it. `http` is the gateway's address.
pub async fn start(
    config: &Config,
    Database { db, tokens }: &Database,
    http: SocketAddr,
    network: &mut Network<'_>,
    tasks: &mut Tasks,
) -> Result<(), Failure> {
    let topology = &config.topology;
    tasks.background.spawn(tokens.clone().poll_revocations(db.clone()));
    if topology.runs(Service::Identity) {
        let issuer = config.issuer().map_err(Failure::Usage)?;
        let identity = Identity::new(db.clone(), tokens.clone(), issuer);
        identity.register(&mut network.server);
        tasks.background.spawn(identity.sweep_windows());
    }
    if topology.runs(Service::Ask) || topology.runs(Service::Conversation) {
        network.accept_api_keys();
    }
    if topology.runs(Service::Artifact) {
        let artifacts = Artifacts::new(db.clone(), config.artifacts.clone());
        artifacts.register(&mut network.server);
        tasks.background.spawn(artifacts.sweep());
    }
    if topology.runs(Service::Files) {
        let files = Files::open(
            db.clone(),
            config.files.clone(),
            config.storage_url.as_ref(),
            &config.store.data_dir,
        );
        let files = files.await.map_err(|error| match error {
            SetupError::Store(_) => Failure::Runtime(error.into()),
            _ => Failure::Usage(error.into()),
        })?;
        files.register(&mut network.server);
        tasks.background.spawn(files.sweep());
    }
    let (artifact, files) = (network.peer(Service::Artifact), network.peer(Service::Files));
    if topology.runs(Service::Ask) {
        let settings = config.for_asks(http);
        let asks = Asks::open(db.clone(), settings, files.clone(), tasks.stopping.clone()).await;
        let asks = asks.context("cannot load the signing keys").map_err(Failure::Runtime)?;
        asks.register(&mut network.server);
        let delivering = asks.clone().deliver().context("could not set up the HTTP client");
        tasks.background.spawn(delivering.map_err(Failure::Runtime)?);
        tasks.background.spawn(asks.clone().poll_settled());
        tasks.background.spawn(asks.clone().purge_projects());
        tasks.background.spawn(asks.clone().delete_files());
        tasks.background.spawn(asks.clone().sweep_media());
        tasks.background.spawn(asks.sweep());
    }
    let ask = network.peer(Service::Ask);
    if topology.runs(Service::Conversation) {
        let settings = config.for_conversations().map_err(Failure::Usage)?;
        let peers = liaison_conversation::Peers {
            artifact: artifact.clone(),
            ask: ask.clone(),
            files: files.clone(),
        };
        let conversations = Conversations::new(db.clone(), settings, peers, tasks.stopping.clone());
        conversations.register(&mut network.server);
        tasks.background.spawn(conversations.run_background());
    }
    let conversation = network.peer(Service::Conversation);
    if topology.runs(Service::Streaming) {
        let caps = config.session_limits();
        let peers = liaison_streaming::Peers { artifact, conversation };
        let streaming = Streaming::new(db.clone(), peers, caps, tasks.stopping.clone());
        streaming.register(&mut network.server);
        tasks.background.spawn(streaming.clone().record_presence());
        tasks.background.spawn(streaming.sweep_sessions());
    }
    if [Service::Ask, Service::Conversation, Service::Streaming].iter().any(|service| topology.runs(*service))
    {
        tasks.background.spawn(log::poll_heads(db.clone()));
    }
    if topology.runs(Service::Ask) || topology.runs(Service::Conversation) {
        tasks.background.spawn(liaison_platform::search::sweep(db.clone()));
    }
    tasks.background.spawn(db.clone().follow_failovers());
    Ok(())
}
