//! An assistant's tools, built in or from MCP servers. Every call of one is an operation.

mod built_in;
mod documents;
mod listings;
mod model_result;
mod offer;
mod questions;
mod runner;
mod soften;
mod watchlist;

use std::{convert::Infallible, sync::Arc, time::Duration};

pub use documents::NAMES as DOCUMENT_TOOLS;
use liaison_platform::grpc;
use liaison_proto::{BUILT_IN, conversation::Capability, worker::DeclareCapabilitiesRequest};
use liaison_types::text::MAX_NAME;
pub use model_result::{ToolSource, arguments_for_model, result_for_model};
pub use offer::{Definition, Offer, function_name};
pub use questions::NAME as QUESTION;
pub use runner::{ToolRunner, read_step};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::Code;
pub use watchlist::NAME as WATCHLIST;

use crate::{
    McpServer, ToolsConfig,
    client::{WorkerClient, retry_transient},
    mcp::Servers,
};

const UNKNOWN_KIND_RETRY_DELAY: Duration = Duration::from_secs(2);

pub struct Tools {
    config: ToolsConfig,
    built_in: BuiltInTools,
    /// Those of the built-in tools.
    definitions: Vec<Arc<Definition>>,
    servers: Servers,
}

#[derive(Clone)]
pub struct BuiltInTools(Arc<[Capability]>);

impl Tools {
    pub fn new(config: ToolsConfig, servers: Vec<McpServer>) -> Self {
        let built_in = BuiltInTools(built_in::capabilities(&config).into());
        let definitions = built_in.0.iter().map(Definition::of).collect();
        Self { built_in, definitions, config, servers: Servers::new(servers) }
    }

    /// Declares the tools to the conversation service, cancels `declared`, and then keeps the declarations current.
    pub async fn supervise(
        &self,
        kind: &str,
        client: WorkerClient,
        declared: &CancellationToken,
    ) -> Infallible {
        let clashed = self.declare_built_in(kind, &client).await;
        let start = async {
            self.servers.started().await;
            // A server may have held the name of a built-in tool, and released it on connecting.
            if clashed && self.declare_built_in(kind, &client).await {
                tracing::warn!(
                    assistant = kind,
                    "a built-in tool clashes with one of an MCP server that is down"
                );
            }
            declared.cancel();
        };
        tokio::join!(start, self.servers.supervise(kind, &self.built_in.0, client.clone()));
        std::future::pending().await
    }

    /// Returns whether another source has any of the names.
    async fn declare_built_in(&self, kind: &str, client: &WorkerClient) -> bool {
        let request = DeclareCapabilitiesRequest {
            kind: kind.into(),
            source: BUILT_IN.into(),
            capabilities: self.built_in.0.to_vec(),
        };
        loop {
            match retry_transient(|| async { client.clone().declare_capabilities(request.clone()).await })
                .await
            {
                Ok(declared) => return !declared.clashes.is_empty(),
                Err(status) => {
                    tracing::warn!(assistant = kind, cause = status.message(), "could not declare the tools");
                    match status.code() {
                        // During a rollout, the conversation service may not know of a new assistant yet.
                        Code::NotFound => sleep(UNKNOWN_KIND_RETRY_DELAY).await,
                        _ if grpc::is_transient(&status) => {}
                        _ => return false,
                    }
                }
            }
        }
    }

    pub fn built_in(&self) -> BuiltInTools {
        self.built_in.clone()
    }

    pub fn source(&self, name: &str) -> ToolSource {
        self.built_in.source(name)
    }

    /// Those whose results hold an artifact for the model to place. An MCP tool's blocks are shown unasked.
    pub fn can_make_artifacts(&self) -> bool {
        self.config.catalogue.is_some() || self.config.documents
    }

    /// The built-in tools, and then each server's in the order of their names.
    pub fn offer(&self, withheld: &[String]) -> Offer {
        let all = self.definitions.iter().cloned().chain(self.servers.offered());
        Offer(all.filter(|definition| !withheld.contains(&definition.tool)).collect())
    }
}

impl BuiltInTools {
    pub fn source(&self, name: &str) -> ToolSource {
        if self.0.iter().any(|tool| tool.name == name) { ToolSource::BuiltIn } else { ToolSource::External }
    }
}

/// Turns a model's text into a single line that is valid as a name or a status.
pub fn one_line(text: &str) -> String {
    text.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(MAX_NAME).collect()
}
