//! The tools that an assistant has from MCP servers.

mod blocks;
mod call;
mod connection;
mod discovery;
pub mod elicitation;
mod inbound;
mod result;
mod rounds;
mod supervisor;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use call::{CallUpdate, unreachable_outcome};
use futures_util::{FutureExt, future::join_all};
use liaison_platform::context::Context;
use liaison_proto::conversation::Capability;
pub use result::truncate_with_note;
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};

use self::{call::McpCall, connection::Connection, discovery::Tool, supervisor::Supervisor};
use crate::{McpServer, client::WorkerClient, dispatch::DispatchedCall, tools::Definition};

/// How long the first turns wait for a slow server's tools.
const START_UP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a server's first declaration waits for those of the servers before it, which so get any name that both have.
const PRECEDENCE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Servers {
    configs: Vec<McpServer>,
    /// One for each of `configs`.
    states: watch::Sender<Vec<State>>,
}

#[derive(Clone)]
enum State {
    Starting,
    Down,
    Up(Arc<ServerTools>),
}

/// A server's tools, as they were declared.
struct ServerTools {
    connection: Arc<Connection>,
    /// By the name under which each is declared.
    tools: BTreeMap<String, Tool>,
    definitions: Vec<Arc<Definition>>,
}

/// The connection and settings with which one tool is called.
pub struct Route {
    /// The server's own name for the tool.
    name: String,
    connection: Arc<Connection>,
    timeout: Duration,
    wait: Duration,
    read_only: bool,
}

impl State {
    fn available(&self) -> Option<&ServerTools> {
        match self {
            Self::Up(available) if !available.connection.is_broken() => Some(available),
            _ => None,
        }
    }
}

impl Servers {
    pub fn new(configs: Vec<McpServer>) -> Self {
        let states = watch::Sender::new(vec![State::Starting; configs.len()]);
        Self { configs, states }
    }

    /// Keeps every server connected and its tools declared, other than those with a `reserved` name.
    pub async fn supervise(&self, kind: &str, reserved: &[Capability], client: WorkerClient) {
        join_all(self.configs.iter().enumerate().map(|(index, server)| {
            let supervisor = Supervisor::new(kind, server, reserved, client.clone());
            let earlier_servers = self.tried(index, PRECEDENCE_TIMEOUT).boxed().shared();
            supervisor
                .run(earlier_servers, move |state| self.states.send_modify(|states| states[index] = state))
        }))
        .await;
    }

    /// Returns once each server has been tried, or after `START_UP_TIMEOUT`.
    pub async fn started(&self) {
        self.tried(self.configs.len(), START_UP_TIMEOUT).await;
    }

    /// Returns once the first `count` servers have been tried, or after `max_wait`.
    async fn tried(&self, count: usize, max_wait: Duration) {
        let mut states = self.states.subscribe();
        let tried =
            states.wait_for(|states| !states[..count].iter().any(|state| matches!(state, State::Starting)));
        let _ = timeout(max_wait, tried).await;
    }

    /// The tools that a model can call now.
    pub fn offered(&self) -> Vec<Arc<Definition>> {
        let states = self.states.borrow();
        states.iter().filter_map(State::available).flat_map(|it| &it.definitions).cloned().collect()
    }

    /// Finds a tool on a live server. Any server that is down may own the tool, so this waits for them.
    pub async fn find_route(&self, tool: &str) -> Option<Route> {
        let mut states = self.states.subscribe();
        let started_at = tokio::time::Instant::now();
        loop {
            let (route, max_wait) = self.look_up(&states.borrow_and_update(), tool);
            match route {
                Some(route) if route.connection.is_alive().await => return Some(route),
                // The failed probe has marked the server as down.
                Some(route) if started_at.elapsed() >= route.wait => return None,
                Some(_) => {}
                None => {
                    timeout(max_wait.checked_sub(started_at.elapsed())?, states.changed()).await.ok()?.ok()?
                }
            }
        }
    }

    /// The route if there is one, and how long the servers that are down may be waited for.
    fn look_up(&self, states: &[State], tool: &str) -> (Option<Route>, Duration) {
        let servers = || self.configs.iter().zip(states.iter().map(State::available));
        let route = servers().find_map(|(server, available)| {
            let Tool { name, capability } = available?.tools.get(tool)?;
            let (name, connection, read_only) =
                (name.clone(), available?.connection.clone(), capability.read_only);
            Some(Route { name, connection, timeout: server.timeout, wait: server.wait, read_only })
        });
        let down = servers().filter(|(_, available)| available.is_none());
        (route, down.map(|(server, _)| server.wait).max().unwrap_or_default())
    }

    /// Makes the call in its own task, which records the result even if the receiver is dropped.
    pub fn call(&self, route: Route, dispatched: DispatchedCall) -> mpsc::Receiver<CallUpdate> {
        let (updates, receiver) = mpsc::channel(4);
        let id = dispatched.operation.id.parse().unwrap_or_else(|_| liaison_types::Id::sorted());
        let context = Context::named(id).continuing(Context::current_traceparent().as_deref());
        tokio::spawn(context.scope(async {
            Context::set_tenant(&dispatched.operation.org);
            McpCall::new(route, dispatched, updates).run().await;
        }));
        receiver
    }
}
