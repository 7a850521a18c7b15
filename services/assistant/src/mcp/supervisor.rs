//! Keeps one server connected, and its tools declared.

use std::{collections::HashSet, convert::Infallible, sync::Arc, time::Duration};

use liaison_platform::cpu;
use liaison_proto::{conversation::Capability, worker::DeclareCapabilitiesRequest};
use liaison_types::Backoff;
use tokio::time::{Instant, sleep, timeout};

use super::{ServerTools, State, connection::Connection, discovery};
use crate::{
    McpServer,
    client::{WorkerClient, retry_transient},
    tools::Definition,
};

/// For connecting, and again for listing the tools.
const SET_UP_TIMEOUT: Duration = Duration::from_secs(60);
/// Not every server says when its tools change.
const REFRESH_INTERVAL: Duration = Duration::from_secs(30);
/// The least time between two listings, however often a server says that they have changed.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const RECONNECT: Backoff = Backoff::exponential(Duration::from_millis(100), Duration::from_secs(10));

pub struct Supervisor<'a> {
    kind: &'a str,
    server: &'a McpServer,
    reserved: &'a [Capability],
    client: WorkerClient,
    /// The problems logged last, so that they are not logged again at every attempt.
    logged: HashSet<String>,
}

impl<'a> Supervisor<'a> {
    pub fn new(
        kind: &'a str,
        server: &'a McpServer,
        reserved: &'a [Capability],
        client: WorkerClient,
    ) -> Self {
        Self { kind, server, reserved, client, logged: HashSet::new() }
    }

    /// Nothing is declared before `earlier_servers` has ended.
    pub async fn run(
        mut self,
        earlier_servers: impl Future<Output = ()> + Clone,
        publish: impl Fn(State),
    ) -> Infallible {
        let mut failures = 0;
        loop {
            let started_at = Instant::now();
            let Err(cause) = self.serve(earlier_servers.clone(), &publish).await;
            // Its tools stay declared. Another worker may still reach it, and its names must not pass to another server.
            publish(State::Down);
            self.log("an MCP server is out of reach; still trying", vec![cause]);
            failures = if started_at.elapsed() > REFRESH_INTERVAL { 1 } else { failures + 1 };
            sleep(RECONNECT.delay(failures)).await;
        }
    }

    /// Offers the tools for as long as one connection lasts.
    async fn serve(
        &mut self,
        earlier_servers: impl Future<Output = ()>,
        publish: &impl Fn(State),
    ) -> Result<Infallible, String> {
        let opened = timeout(SET_UP_TIMEOUT, Connection::open(self.server)).await;
        let connection = Arc::new(opened.map_err(|_| "it did not answer in time")??);
        earlier_servers.await;
        let mut count = None;
        loop {
            let available = self.declare(connection.clone()).await?;
            let tools = available.tools.len();
            publish(State::Up(available.into()));
            if count.replace(tools) != Some(tools) {
                let (assistant, server) = (self.kind, &self.server.name);
                tracing::info!(assistant, server, tools, "an MCP server's tools are on offer");
            }
            let due = async {
                sleep(MIN_REFRESH_INTERVAL).await;
                let _ = timeout(REFRESH_INTERVAL, connection.tools_changed()).await;
            };
            tokio::select! {
                () = due => {}
                () = connection.broken() => return Err("the connection was lost".into()),
            }
        }
    }

    async fn declare(&mut self, connection: Arc<Connection>) -> Result<ServerTools, String> {
        let listed = timeout(SET_UP_TIMEOUT, discovery::list(&connection, &self.server.filter)).await;
        let listed = listed.map_err(|_| "it did not list its tools in time")??;
        let (server, reserved) = (self.server.name.clone(), self.reserved.to_vec());
        let (mut tools, mut problems) =
            cpu::run(move || discovery::validate_all(listed, &server, &reserved)).await;
        let request = DeclareCapabilitiesRequest {
            kind: self.kind.into(),
            source: self.server.name.clone(),
            capabilities: tools.values().map(|tool| tool.capability.clone()).collect(),
        };
        let declared =
            retry_transient(|| async { self.client.clone().declare_capabilities(request.clone()).await })
                .await
                .map_err(|status| format!("its tools could not be declared: {}", status.message()))?;
        for name in declared.clashes {
            tools.remove(&name);
            problems.push(discovery::clash(&name));
        }
        for (name, declared) in declared.renamed {
            if let Some(mut tool) = tools.remove(&name) {
                tool.capability.name.clone_from(&declared);
                tools.insert(declared, tool);
            }
        }
        self.log("a tool of an MCP server is left out", problems);
        let define = move || ServerTools {
            connection,
            definitions: tools.values().map(|tool| Definition::of(&tool.capability)).collect(),
            tools,
        };
        Ok(cpu::run(define).await)
    }

    fn log(&mut self, message: &str, causes: Vec<String>) {
        for cause in causes.iter().filter(|cause| !self.logged.contains(*cause)) {
            tracing::warn!(assistant = self.kind, server = self.server.name, cause, "{message}");
        }
        self.logged = causes.into_iter().collect();
    }
}
