//! An `[assistant.KIND]` table. Several services each take their part of it.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::http::HeaderValue;
use liaison_assistant::{AgentConfig, EndpointConfig, ModelConfig, ToolsConfig, WorkerConfig};
use liaison_catalogue::Catalogue;
use liaison_conversation::{
    Policy,
    safety::{Safety, SafetyConfig},
};
use liaison_gateway::{AssistantSettings, Starter};
use serde::Deserialize;
use url::{Host, Url};

use super::{Limits, client, consent::Consent, mcp::Mcp, web_url, within};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Assistant {
    /// Other names for this kind in routes.
    pub aliases: Vec<String>,
    /// Left out, it is `model` if there is a `url` or a `model`, and otherwise `demo`.
    pub agent: Option<AgentKind>,
    /// The base of an OpenAI-compatible API, or an AG-UI endpoint.
    pub url: Option<Url>,
    pub model: Option<String>,
    /// The variable that holds the API key.
    pub api_key_env: Option<String>,
    pub instructions: Option<String>,
    /// Whether the model reads images.
    pub vision: bool,
    /// Left out, the demo has all of them, and a model has the catalogue's if `catalogue` is set, and
    /// `questions` if it has MCP servers.
    pub tools: Option<Vec<ToolSet>>,
    /// A JSON Lines file of listings, in place of the made-up ones.
    pub catalogue: Option<PathBuf>,
    /// About how much of the earlier conversation the model is sent.
    pub history_tokens: u32,
    /// The hosts from which the model may show any image. From others it may show only a URL that it was given.
    pub image_hosts: Vec<String>,
    /// How long the model may send nothing.
    pub idle_timeout_seconds: u32,
    /// How long one request to the model may take in all.
    pub timeout_seconds: u32,
    /// Further requests, after one that failed before any text.
    pub retries: u32,
    /// Turns that one worker process runs at once.
    pub concurrent_turns: u32,
    /// Who must consent to the built-in tools, or to an external or AG-UI agent's.
    pub consent: Consent,
    /// The MCP servers whose tools it has, by name.
    pub mcp: BTreeMap<String, Mcp>,
    pub limits: Limits,
    pub safety: SafetyConfig,
    /// What `GET /config` serves.
    pub client: toml::Table,
    pub starters: Vec<Starter>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AgentKind {
    Model,
    Demo,
    AgUi,
    /// A program of the operator's, which takes turns over gRPC.
    External,
}

/// Built-in tools that come together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolSet {
    Catalogue,
    Documents,
    Questions,
}

impl Default for Assistant {
    fn default() -> Self {
        Self {
            aliases: Vec::new(),
            agent: None,
            url: None,
            model: None,
            api_key_env: None,
            instructions: None,
            vision: false,
            tools: None,
            catalogue: None,
            history_tokens: 64_000,
            image_hosts: Vec::new(),
            idle_timeout_seconds: 120,
            timeout_seconds: 900,
            retries: 2,
            concurrent_turns: 2000,
            consent: Consent::default(),
            mcp: BTreeMap::new(),
            limits: Limits::default(),
            safety: SafetyConfig::default(),
            client: toml::Table::new(),
            starters: Vec::new(),
        }
    }
}

impl Assistant {
    pub fn agent(&self) -> AgentKind {
        let names_a_model = self.url.is_some() || self.model.is_some();
        self.agent.unwrap_or(if names_a_model { AgentKind::Model } else { AgentKind::Demo })
    }

    pub fn runs_commands(&self) -> bool {
        self.mcp.values().any(Mcp::is_command)
    }

    fn has(&self, set: ToolSet) -> bool {
        match &self.tools {
            Some(sets) => sets.contains(&set),
            None => match set {
                ToolSet::Catalogue => self.agent() == AgentKind::Demo || self.catalogue.is_some(),
                ToolSet::Documents => self.agent() == AgentKind::Demo,
                ToolSet::Questions => self.agent() == AgentKind::AgUi || !self.mcp.is_empty(),
            },
        }
    }

    /// Checks all but keys and files, which only the process that uses them needs to have.
    pub fn check(&self) -> Result<()> {
        within("history_tokens", self.history_tokens, 0..=2_000_000)?;
        within("idle_timeout_seconds", self.idle_timeout_seconds, 1..=86_400)?;
        within("timeout_seconds", self.timeout_seconds, 1..=86_400)?;
        within("retries", self.retries, 0..=10)?;
        within("concurrent_turns", self.concurrent_turns, 1..=10_000)?;
        for (name, server) in &self.mcp {
            server.check(name).with_context(|| format!("mcp.{name}"))?;
        }
        ensure!(
            self.mcp.is_empty() || matches!(self.agent(), AgentKind::Model | AgentKind::Demo),
            "mcp is for model and demo agents; any other calls its own tools"
        );
        ensure!(
            self.image_hosts()?.is_empty() || self.agent() != AgentKind::External,
            "image_hosts is not for an external agent, which makes its own blocks"
        );
        self.limits.check()?;
        self.safety.check()?;
        self.safety
            .moderation
            .iter()
            .try_for_each(|moderation| web_url("safety.moderation.url", &moderation.url))?;
        let needs_catalogue = self.catalogue.is_some() || self.agent() == AgentKind::Demo;
        ensure!(
            self.has(ToolSet::Catalogue) || !needs_catalogue,
            "tools must include \"catalogue\" for the demo agent, and where catalogue is set"
        );
        match self.agent() {
            AgentKind::Model => self.url().and(self.model()).map(drop),
            AgentKind::AgUi => {
                let keys = [
                    ("model", self.model.is_some()),
                    ("instructions", self.instructions.is_some()),
                    ("tools", self.tools.is_some()),
                    ("catalogue", self.catalogue.is_some()),
                ];
                for (key, is_set) in keys {
                    ensure!(!is_set, "{key} is not for an ag-ui agent, which has its own");
                }
                self.url().map(drop)
            }
            AgentKind::Demo | AgentKind::External => Ok(()),
        }
    }

    pub fn for_gateway(&self) -> Result<AssistantSettings> {
        client::check_starters(&self.starters)?;
        Ok(AssistantSettings {
            requests_per_minute: NonZeroU32::new(self.limits.requests_per_minute),
            client: client::as_json("client", &self.client)?,
            starters: self.starters.clone(),
            searches_demo_catalogue: self.has(ToolSet::Catalogue) && self.catalogue.is_none(),
        })
    }

    pub fn for_conversations(&self) -> Result<Policy> {
        let key = self.safety.moderation.as_ref().and_then(|moderation| moderation.api_key_env.as_deref());
        Ok(Policy {
            model: self.model.clone().filter(|_| self.agent() == AgentKind::Model),
            limits: self.limits.into(),
            rules: self.rules(),
            safety: Safety::new(
                self.safety.clone(),
                key.map(bearer).transpose().context("safety.moderation")?,
            )?,
        })
    }

    /// `None` for an agent that runs elsewhere.
    pub fn for_worker(&self) -> Result<Option<WorkerConfig>> {
        let agent = match self.agent() {
            AgentKind::Model => AgentConfig::Model(Box::new(ModelConfig {
                endpoint: self.endpoint()?,
                name: self.model()?.into(),
                instructions: self.instructions.clone(),
            })),
            AgentKind::AgUi => AgentConfig::AgUi(Box::new(self.endpoint()?)),
            AgentKind::Demo => AgentConfig::Demo,
            AgentKind::External => return Ok(None),
        };
        let catalogue =
            || self.catalogue.as_deref().map_or_else(|| Ok(Catalogue::built_in()), Catalogue::load);
        let tools = ToolsConfig {
            catalogue: self.has(ToolSet::Catalogue).then(catalogue).transpose()?,
            documents: self.has(ToolSet::Documents),
            watchlist: self.agent() == AgentKind::Demo && self.has(ToolSet::Documents),
            questions: self.agent() != AgentKind::Demo && self.has(ToolSet::Questions),
        };
        let servers =
            self.mcp.iter().map(|(name, it)| it.for_worker(name).with_context(|| format!("mcp.{name}")));
        let servers = servers.collect::<Result<_>>()?;
        Ok(Some(WorkerConfig { agent, tools, servers, concurrent_turns: self.concurrent_turns as usize }))
    }

    fn endpoint(&self) -> Result<EndpointConfig> {
        Ok(EndpointConfig {
            url: self.url()?.clone(),
            authorization: self.api_key_env.as_deref().map(bearer).transpose()?,
            vision: self.vision,
            history_tokens: self.history_tokens,
            image_hosts: self.image_hosts()?,
            idle_timeout: Duration::from_secs(self.idle_timeout_seconds.into()),
            timeout: Duration::from_secs(self.timeout_seconds.into()),
            retries: self.retries,
        })
    }

    /// Each as a parsed URL spells it.
    fn image_hosts(&self) -> Result<Vec<String>> {
        let parse = |name: &String| {
            let host = Host::parse(name).ok().filter(|_| !name.contains('*'));
            host.map(|host| host.to_string()).with_context(|| {
                format!("image_hosts has {name:?}, which is not a host such as \"cdn.example.com\"")
            })
        };
        self.image_hosts.iter().map(parse).collect()
    }

    fn url(&self) -> Result<&Url> {
        let url = self.url.as_ref().context("url is required for a model or ag-ui agent")?;
        web_url("url", url).map(|()| url)
    }

    fn model(&self) -> Result<&str> {
        self.model
            .as_deref()
            .filter(|name| !name.trim().is_empty())
            .context("model is required for a model agent")
    }
}

/// The `Authorization` header for the key in an environment variable.
fn bearer(variable: &str) -> Result<HeaderValue> {
    let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
    let mut header = key
        .and_then(|key| HeaderValue::try_from(format!("Bearer {}", key.trim())).ok())
        .with_context(|| format!("api_key_env names the variable {variable}, which holds no usable key"))?;
    header.set_sensitive(true);
    Ok(header)
}
