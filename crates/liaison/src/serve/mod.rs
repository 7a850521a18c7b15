//! `liaison serve`: starts the services that run in this process, and stops them in order.

mod banner;
mod logging;
mod traces;

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use futures_util::{
    FutureExt,
    future::{OptionFuture, join_all},
};
use liaison_artifact::Artifacts;
use liaison_ask::Asks;
use liaison_assistant::Worker;
use liaison_conversation::Conversations;
use liaison_files::{Files, SetupError};
use liaison_gateway::{Gateway, Peers};
use liaison_identity::{Identity, ProcessCredentials, Tokens};
use liaison_platform::{
    bus::Bus,
    db::Db,
    grpc::{Credentials, Peer, Server},
    log,
};
use liaison_streaming::Streaming;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use self::traces::Traces;
use crate::{
    Failure,
    config::{Config, Service},
    signals::Signals,
};

/// How long requests under way get to finish, once the turns are dealt with.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);

/// How long the gateway waits at start-up for the workers of its own process.
const DECLARE_TIMEOUT: Duration = Duration::from_secs(3);

/// The tasks of the process, in the order in which they stop.
#[derive(Default)]
struct Tasks {
    /// Readiness goes off and workers wind down. Everything still serves, because they need it to.
    draining: CancellationToken,
    workers: JoinSet<()>,
    /// Streams and long polls end, and the listeners close.
    stopping: CancellationToken,
    servers: JoinSet<anyhow::Result<()>>,
    /// These never end by themselves.
    background: JoinSet<Infallible>,
}

pub async fn run(config: Config) -> Result<(), Failure> {
    logging::start(config.log_format, config.log_level);
    raise_open_file_limit();
    let traces = config.otlp_url.as_ref().map(|url| Traces::start(url, &config.topology.local));
    let traces = traces.transpose().context("otlp_url").map_err(Failure::Usage)?;
    let mut signals = Signals::new().map_err(|error| Failure::Runtime(error.into()))?;
    let bus = config.redis_url.as_deref().map_or(Ok(Bus::local()), Bus::redis);
    let bus = bus.context("redis_url").map_err(Failure::Usage)?;
    if config.redis_url.is_none() && config.topology.is_split() {
        tracing::warn!(
            "with no redis_url, events cross between processes only by polling, and text deltas not at all"
        );
    }
    let (db, tokens) = config.store.open(bus).await.map_err(Failure::Runtime)?;
    let mut tasks = Tasks::default();
    start(config, &db, Arc::new(tokens), &mut tasks).await?;

    tokio::select! {
        () = signals.next() => {}
        cause = tasks.first_failure() => return Err(Failure::Runtime(cause)),
    }
    tracing::info!("shutting down");
    let stop = async {
        tasks.stop().await;
        db.close().await;
        OptionFuture::from(traces.map(Traces::stop)).await;
    };
    tokio::select! {
        () = stop => {}
        () = signals.next() => tracing::warn!("told again to stop; leaving at once"),
    }
    Ok(())
}

/// Each stream is an open file, and a shell often starts a program with room for only 1,024.
fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Nofile).maximum;
        let _stays_if_refused = setrlimit(Nofile, Rlimit { current: maximum, maximum });
    }
}

async fn start(config: Config, db: &Db, tokens: Arc<Tokens>, tasks: &mut Tasks) -> Result<(), Failure> {
    let topology = &config.topology;
    // The ports are bound first, so that a second server started by mistake takes no work.
    let http = match topology.runs(Service::Gateway) {
        true => Some(bind(config.listen, "--listen").await?),
        false => None,
    };
    let (grpc, grpc_address) = bind(config.grpc_listen, "--grpc-listen").await?;
    let probes = config.probe_listen.map(|address| bind(address, "--probe-listen"));
    let probes = OptionFuture::from(probes).await.transpose()?;

    tasks.background.spawn(tokens.clone().poll_revocations(db.clone()));
    let credentials: Arc<dyn Credentials> = Arc::new(ProcessCredentials::new(tokens.clone()));
    let mut server = Server::new(credentials.clone());
    // Calls go one way, so each service is added before those that call it.
    let peer = |server: &Server, service| match topology.remote(service) {
        Some(urls) => Peer::remote(urls.clone(), topology.tls.clone(), credentials.clone()),
        None => server.peer(),
    };

    if topology.runs(Service::Identity) {
        let issuer = config.issuer().map_err(Failure::Usage)?;
        let identity = Identity::new(db.clone(), tokens, issuer);
        identity.register(&mut server);
        tasks.background.spawn(identity.sweep_windows());
    }
    if topology.runs(Service::Artifact) {
        let artifacts = Artifacts::new(db.clone(), config.artifacts.clone());
        artifacts.register(&mut server);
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
        files.register(&mut server);
        tasks.background.spawn(files.sweep());
    }
    let (artifact, files) = (peer(&server, Service::Artifact), peer(&server, Service::Files));
    if topology.runs(Service::Ask) {
        let settings = config.for_asks(http.as_ref().map_or(config.listen, |(_, address)| *address));
        let asks = Asks::open(db.clone(), settings, files.clone(), tasks.stopping.clone()).await;
        let asks = asks.context("cannot load the signing keys").map_err(Failure::Runtime)?;
        asks.register(&mut server);
        let delivering = asks.clone().deliver().context("could not set up the HTTP client");
        tasks.background.spawn(delivering.map_err(Failure::Runtime)?);
        tasks.background.spawn(asks.clone().poll_settled());
        tasks.background.spawn(asks.clone().purge_projects());
        tasks.background.spawn(asks.clone().delete_files());
        tasks.background.spawn(asks.clone().sweep_media());
        tasks.background.spawn(asks.sweep());
    }
    let ask = peer(&server, Service::Ask);
    if topology.runs(Service::Conversation) {
        let settings = config.for_conversations().map_err(Failure::Usage)?;
        let peers = liaison_conversation::Peers {
            artifact: artifact.clone(),
            ask: ask.clone(),
            files: files.clone(),
        };
        let conversations = Conversations::new(db.clone(), settings, peers, tasks.stopping.clone());
        conversations.register(&mut server);
        tasks.background.spawn(conversations.clone().purge_artifacts());
        tasks.background.spawn(conversations.clone().tend_requests());
        tasks.background.spawn(conversations.clone().sweep_files());
        tasks.background.spawn(conversations.clone().hold_media());
        tasks.background.spawn(conversations.reap_leases());
    }
    let conversation = peer(&server, Service::Conversation);
    if topology.runs(Service::Streaming) {
        let caps = config.session_limits();
        let streaming = Streaming::new(db.clone(), conversation.clone(), caps, tasks.stopping.clone());
        streaming.register(&mut server);
        tasks.background.spawn(streaming.clone().record_presence());
        tasks.background.spawn(streaming.sweep_sessions());
    }
    if [Service::Ask, Service::Conversation, Service::Streaming].iter().any(|service| topology.runs(*service))
    {
        tasks.background.spawn(log::poll_heads(db.clone()));
    }
    tasks.background.spawn(db.clone().follow_failovers());
    let mut workers = Vec::new();
    if topology.runs(Service::Assistant) {
        for (kind, settings) in config.for_workers().map_err(Failure::Usage)? {
            let Some(settings) = settings else { continue };
            let worker = Worker::new(&kind, settings, conversation.clone());
            workers.push(worker.context("could not set up the HTTP client").map_err(Failure::Runtime)?);
        }
    }

    let http_address = http.as_ref().map(|(_, address)| *address);
    let link = banner::sign_in_link(&config, db, http_address).await.map_err(Failure::Runtime)?;
    banner::print(&config, http_address, grpc_address, link);

    let declared = join_all(workers.iter().map(Worker::declared).collect::<Vec<_>>());
    for worker in workers {
        tasks.workers.spawn(worker.run(tasks.draining.clone(), config.shutdown_grace));
    }
    if let Some((listener, _)) = http {
        let (identity, streaming) = (peer(&server, Service::Identity), peer(&server, Service::Streaming));
        let peers = Peers { artifact, ask, conversation, files, identity, streaming };
        let (draining, stopping) = (tasks.draining.clone(), tasks.stopping.clone());
        let gateway =
            Gateway::new(config.gateway, peers, credentials.revocations().clone(), draining, stopping);
        tasks.servers.spawn(async {
            // So that the first request finds the assistants' tools.
            let _ = tokio::time::timeout(DECLARE_TIMEOUT, declared).await;
            gateway.serve(listener).await;
            Ok(())
        });
    }
    tasks.workers.spawn(server.clone().report_health(db.clone(), tasks.draining.clone()));
    if let Some((listener, _)) = probes {
        tasks.servers.spawn(server.clone().serve_probes(listener, tasks.stopping.clone()).map(Ok));
    }
    let serving = server.serve(grpc, topology.tls.clone(), tasks.stopping.clone());
    tasks.servers.spawn(async { serving.await.map_err(|error| anyhow!("the gRPC server failed: {error}")) });
    Ok(())
}

async fn bind(address: SocketAddr, flag: &str) -> Result<(TcpListener, SocketAddr), Failure> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let context = || format!("cannot listen on {address} (choose another address with {flag})");
    bound.map(|(address, listener)| (listener, address)).with_context(context).map_err(Failure::Runtime)
}

impl Tasks {
    /// Waits for any task to fail. The process then exits, so that its supervisor restarts it.
    async fn first_failure(&mut self) -> anyhow::Error {
        tokio::select! {
            Some(Ok(Err(error))) = self.servers.join_next() => error,
            Some(Err(panic)) = self.workers.join_next() => panic.into(),
            Some(Err(panic)) = self.background.join_next() => panic.into(),
            else => anyhow!("nothing is left running"),
        }
    }

    async fn stop(mut self) {
        self.draining.cancel();
        while self.workers.join_next().await.is_some() {}
        self.stopping.cancel();
        let _ =
            tokio::time::timeout(STOP_TIMEOUT, async { while self.servers.join_next().await.is_some() {} })
                .await;
    }
}
