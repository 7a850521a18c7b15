//! The configuration of one assistant's worker.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use liaison_catalogue::Catalogue;
use reqwest::header::{HeaderMap, HeaderValue};
use url::Url;

pub struct WorkerConfig {
    pub agent: AgentConfig,
    pub tools: ToolsConfig,
    pub servers: Vec<McpServer>,
    /// Turns that this process runs at once, not counting those that wait for a tool.
    pub concurrent_turns: usize,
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
    /// Its URL is the base of an OpenAI-compatible API.
    pub endpoint: EndpointConfig,
    pub name: String,
    pub instructions: Option<String>,
}

/// How a model or an AG-UI agent is called.
pub struct EndpointConfig {
    pub url: Url,
    pub authorization: Option<HeaderValue>,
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
}

pub struct McpServer {
    /// The source under which its tools are declared.
    pub name: String,
    pub transport: McpTransport,
    /// How long one call may take, less the time that a member takes to answer its questions.
    pub timeout: Duration,
    /// How long an operation that is ready waits for the server to come up.
    pub wait: Duration,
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
