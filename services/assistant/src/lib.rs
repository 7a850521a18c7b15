//! The worker that answers turns: with a model, with an AG-UI agent, or as the demo.
//!
//! It owns no table. It is a client of `WorkerService`, just as a team's own agent would be.

mod ag_ui;
mod agent;
mod client;
mod config;
mod deltas;
mod demo;
mod dispatch;
mod endpoint;
mod failure;
mod history;
mod images;
mod in_flight;
mod input;
mod mcp;
mod model;
mod reasoning;
mod reply_buffer;
mod slots;
mod tools;
mod transcript;
mod turn;
mod turn_context;
mod worker;

pub use config::{
    AgentConfig, ApiKind, EndpointConfig, McpCommand, McpServer, McpTransport, ModelConfig, ProviderConfig,
    ToolFilter, ToolsConfig, WorkerConfig,
};

pub use tools::WATCHLIST;
pub use worker::Worker;
