//! `liaison serve`: starts the services that run in this process, and stops them in order.

mod banner;
mod logging;
mod network;
mod os;
mod stateful;
mod tasks;
mod traces;

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, anyhow};
use futures_util::{
    FutureExt,
    future::{OptionFuture, join_all},
};
use liaison_assistant::Worker;
use liaison_auth::{Credential, Revocations};
use liaison_gateway::{Gateway, Peers};
use tokio::net::TcpListener;

use self::{network::Network, stateful::Database, tasks::Tasks, traces::Traces};
use crate::{
    Failure,
    config::{Assistant, Config, Service},
    signals::Signals,
};

/// How long the gateway waits at start-up for the workers of its own process.
const DECLARE_TIMEOUT: Duration = Duration::from_secs(3);

pub async fn run(config: Config) -> Result<(), Failure> {
    os::raise_open_file_limit();
    os::survive_file_size_limit();
    let traces = config.otlp_url.as_ref().map(|url| Traces::start(url, &config.topology.local));
    let traces = traces.transpose().context("otlp_url").map_err(Failure::Usage)?;
    logging::start(config.log_format, config.log_level, traces.as_ref().map(Traces::tracer));
    let mut signals = Signals::new().map_err(|error| Failure::Runtime(error.into()))?;
    let database = Database::open(&config).await?;
    let mut tasks = Tasks::default();
    start(config, database.as_ref(), &mut tasks).await?;

    tokio::select! {
        () = signals.next() => {}
        cause = tasks.first_failure() => return Err(Failure::Runtime(cause)),
    }
    tracing::info!("shutting down");
    let stop = async {
        tasks.stop().await;
        OptionFuture::from(database.as_ref().map(|database| database.db.close())).await;
        OptionFuture::from(traces.map(Traces::stop)).await;
    };
    tokio::select! {
        () = stop => {}
        () = signals.next() => tracing::warn!("told again to stop; leaving at once"),
    }
    Ok(())
}

async fn start(config: Config, database: Option<&Database>, tasks: &mut Tasks) -> Result<(), Failure> {
    let topology = &config.topology;
    let mut network = Network::new(topology, database).map_err(|error| Failure::Usage(error.into()))?;
    // The ports are bound first, so that a second server started by mistake takes no work.
    let http = match topology.runs(Service::Gateway) {
        true => Some(bind(config.listen, "--listen").await?),
        false => None,
    };
    let (grpc, grpc_address) = bind(config.grpc_listen, "--grpc-listen").await?;
    let probes = config.probe_listen.map(|address| bind(address, "--probe-listen"));
    let probes = OptionFuture::from(probes).await.transpose()?;

    let http_address = http.as_ref().map(|(_, address)| *address);
    let mut link = None;
    if let Some(database) = database {
        stateful::start(&config, database, http_address.unwrap_or(config.listen), &mut network, tasks)
            .await?;
        link = banner::sign_in_link(&config, &database.db, http_address).await;
    }
    let workers = if topology.runs(Service::Assistant) { workers(&config, &network)? } else { Vec::new() };
    banner::print(&config, http_address, grpc_address, link);

    let declared = join_all(workers.iter().map(Worker::declared).collect::<Vec<_>>());
    for worker in workers {
        tasks.workers.spawn(worker.run(tasks.draining.clone(), config.shutdown_grace));
    }
    if let Some((listener, _)) = http {
        let peers = Peers {
            artifact: network.peer(Service::Artifact),
            ask: network.peer(Service::Ask),
            conversation: network.peer(Service::Conversation),
            files: network.peer(Service::Files),
            identity: network.peer(Service::Identity),
            streaming: network.peer(Service::Streaming),
        };
        if database.is_none() {
            let polling =
                liaison_identity::poll_revocations_from(peers.identity.clone(), network.revocations());
            tasks.background.spawn(polling);
        }
        let (draining, stopping) = (tasks.draining.clone(), tasks.stopping.clone());
        let gateway = Gateway::new(config.gateway, peers, network.revocations(), draining, stopping);
        tasks.servers.spawn(async {
            // So that the first request finds the assistants' tools.
            let _ = tokio::time::timeout(DECLARE_TIMEOUT, declared).await;
            gateway.serve(listener).await;
            Ok(())
        });
    }
    report_health(&network, database, topology.runs(Service::Gateway).then(|| network.revocations()), tasks);
    let server = network.server;
    if let Some((listener, _)) = probes {
        tasks.servers.spawn(server.clone().serve_probes(listener, tasks.stopping.clone()).map(Ok));
    }
    let serving =
        server.serve(grpc, liaison_proto::DESCRIPTORS, topology.tls.clone(), tasks.stopping.clone());
    tasks.servers.spawn(async { serving.await.map_err(|error| anyhow!("the gRPC server failed: {error}")) });
    Ok(())
}

fn workers(config: &Config, network: &Network) -> Result<Vec<Worker>, Failure> {
    if config.assistants.values().any(Assistant::runs_commands) {
        os::hide_from_children();
    }
    let conversation = network.worker_peer();
    let kinds = config.for_workers().map_err(Failure::Usage)?.into_iter();
    let workers =
        kinds.filter_map(|(kind, settings)| Some(Worker::new(&kind, settings?, conversation.clone())));
    workers.collect::<Result<_, _>>().context("could not set up the HTTP client").map_err(Failure::Runtime)
}

/// A process is ready while its database answers. A gateway without one is ready while its copy of the revocations
/// is current, which also shows that its secret is right. A worker without one is always ready.
fn report_health(
    network: &Network,
    database: Option<&Database>,
    of_gateway: Option<Revocations>,
    tasks: &mut Tasks,
) {
    let (server, draining) = (network.server.clone(), tasks.draining.clone());
    match (database, of_gateway) {
        (Some(database), _) => tasks.workers.spawn(server.report_health(database.db.clone(), draining)),
        (None, Some(revocations)) => {
            let is_current = move || {
                let revocations = revocations.clone();
                let nobody = Credential { targets: Vec::new(), issued_at: None, expires_at: None };
                async move { revocations.check(&nobody).await.is_ok() }
            };
            tasks.workers.spawn(server.report_readiness(is_current, draining))
        }
        (None, None) => tasks.workers.spawn(server.report_readiness(|| async { true }, draining)),
    };
}

async fn bind(address: SocketAddr, flag: &str) -> Result<(TcpListener, SocketAddr), Failure> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let context = || format!("cannot listen on {address} (choose another address with {flag})");
    bound.map(|(address, listener)| (listener, address)).with_context(context).map_err(Failure::Runtime)
}
