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
use futures_util::future::join_all;
use liaison_platform::context::Context;
use liaison_proto::conversation::Capability;
pub use result::truncate_with_note;
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};

use self::{call::McpCall, connection::Connection, supervisor::Supervisor};
use crate::{McpServer, client::WorkerClient, dispatch::DispatchedCall, tools::Definition};

/// How long the first turns wait for a slow server's tools.
const START_UP_TIMEOUT: Duration = Duration::from_secs(2);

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
    tools: BTreeMap<String, Capability>,
    /// Of those that a model can call.
    definitions: Vec<Definition>,
}

/// The connection and settings with which one tool is called.
pub struct Route {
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
            supervisor.run(move |state| self.states.send_modify(|states| states[index] = state))
        }))
        .await;
    }

    /// Returns once each server has been tried, or after `START_UP_TIMEOUT`.
    pub async fn started(&self) {
        let mut states = self.states.subscribe();
        let tried = states.wait_for(|states| !states.iter().any(|state| matches!(state, State::Starting)));
        let _ = timeout(START_UP_TIMEOUT, tried).await;
    }

    /// Describes the tools that a model can call now.
    pub fn offered<T>(&self, describe: impl Fn(&Definition) -> T) -> Vec<T> {
        let states = self.states.borrow();
        states.iter().filter_map(State::available).flat_map(|it| &it.definitions).map(describe).collect()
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
            let Capability { read_only, .. } = available?.tools.get(tool)?;
            let connection = available?.connection.clone();
            Some(Route { connection, timeout: server.timeout, wait: server.wait, read_only: *read_only })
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
