//! The configuration of one assistant's worker.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use liaison_catalogue::Catalogue;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

pub struct WorkerConfig {
    pub agent: AgentConfig,
    pub tools: ToolsConfig,
    pub servers: Vec<McpServer>,
    /// Turns that this process runs at once, not counting those that wait for a tool.
    pub concurrent_turns: usize,
    /// Whether members are shown the agent's reasoning.
    pub show_reasoning: bool,
    /// The binary whose `extract-text` command reads documents.
    pub program: PathBuf,
}

/// The built-in tools that the assistant has.
pub struct ToolsConfig {
    pub catalogue: Option<Catalogue>,
    pub documents: bool,
    pub watchlist: bool,
    pub questions: bool,
}

pub enum AgentConfig {
    Model(Box<ModelConfig>),
    AgUi(Box<EndpointConfig>),
    Demo,
}

pub struct ModelConfig {
    pub provider: ProviderConfig,
    /// Tried in order when a request fails before any text.
    pub fallbacks: Vec<ProviderConfig>,
    pub instructions: Option<String>,
}

/// One model, and how it is asked.
pub struct ProviderConfig {
    pub api: ApiKind,
    /// Its URL is the base of the API.
    pub endpoint: EndpointConfig,
    pub name: String,
    /// Merged into each request's body.
    pub request: Map<String, Value>,
    /// Whether a PDF is sent as it is, and not as its text.
    pub pdf_parts: bool,
    /// The model's window, if it is known.
    pub context_tokens: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApiKind {
    #[default]
    Chat,
    Responses,
    Anthropic,
}

/// How a model or an AG-UI agent is called.
#[derive(Clone)]
pub struct EndpointConfig {
    pub url: Url,
    /// With its key.
    pub headers: HeaderMap,
    /// Whether it reads images.
    pub vision: bool,
    /// About how much of the earlier conversation it is sent.
    pub history_tokens: u32,
    /// The hosts from which it may show any image, in lower case.
    pub image_hosts: Vec<String>,
    /// The maximum time between two chunks of a response.
    pub idle_timeout: Duration,
    /// How long one request may take in all.
    pub timeout: Duration,
    /// How often a request that failed before any text is retried.
    pub retries: u32,
    /// How long retries go on for while it is starting or loading.
    pub wait: Duration,
}

pub struct McpServer {
    /// The source under which its tools are declared.
    pub name: String,
    pub transport: McpTransport,
    /// How long one call may take, less the time that a member takes to answer its questions.
    pub timeout: Duration,
    /// How long an operation that is ready waits for the server to come up.
    pub wait: Duration,
    pub filter: ToolFilter,
}

/// Which of a server's tools the assistant has, by the names that the server gives them.
#[derive(Clone)]
pub struct ToolFilter {
    pub include: Option<Vec<glob::Pattern>>,
    pub exclude: Vec<glob::Pattern>,
}

impl ToolFilter {
    pub(crate) fn allows(&self, name: &str) -> bool {
        let matches = |patterns: &Vec<glob::Pattern>| patterns.iter().any(|pattern| pattern.matches(name));
        self.include.as_ref().is_none_or(matches) && !matches(&self.exclude)
    }
}

pub enum McpTransport {
    Http { url: Url, headers: HeaderMap },
    Stdio(McpCommand),
}

pub struct McpCommand {
    pub program: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
}
