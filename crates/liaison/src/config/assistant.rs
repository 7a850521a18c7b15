//! An `[assistant.KIND]` table. Several services each take their part of it.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf};

use anyhow::{Context, Result, ensure};
use liaison_assistant::{AgentConfig, ApiKind, ModelConfig, ToolsConfig, WorkerConfig};
use liaison_catalogue::Catalogue;
use liaison_conversation::{
    Policy,
    safety::{Safety, SafetyConfig},
};
use liaison_gateway::{AssistantSettings, Starter};
use serde::Deserialize;
use url::Url;

use super::{
    Limits, client,
    consent::Consent,
    mcp::Mcp,
    model::{ModelKeys, bearer},
    web_url, within,
};

const MAX_FALLBACKS: usize = 8;
const DEFAULT_CONCURRENT_TURNS: u32 = 2000;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Assistant {
    /// Other names for this kind in routes.
    pub aliases: Vec<String>,
    /// Left out, it is `model` if there is a `url` or a `model`, and otherwise `demo`.
    pub agent: Option<AgentKind>,
    // The keys of `ModelKeys`. Flattening it would let unknown keys through.
    pub api: Option<ApiKind>,
    /// The base of a model's API, or an AG-UI endpoint.
    pub url: Option<Url>,
    pub model: Option<String>,
    /// The variable that holds the API key.
    pub api_key_env: Option<String>,
    pub headers_env: BTreeMap<String, String>,
    pub request: toml::Table,
    pub vision: bool,
    pub pdf_parts: Option<bool>,
    pub context_tokens: Option<u32>,
    pub history_tokens: Option<u32>,
    pub image_hosts: Option<Vec<String>>,
    pub idle_timeout_seconds: Option<u32>,
    pub timeout_seconds: Option<u32>,
    pub wait_seconds: Option<u32>,
    pub retries: Option<u32>,
    /// The models that stand in for it, in order.
    pub fallback: Vec<ModelKeys>,
    pub show_reasoning: bool,
    /// The claims of a member's token that the assistant is told.
    pub context_claims: Vec<String>,
    pub instructions: Option<String>,
    /// Left out, the demo has all of them, and a model has the catalogue's if `catalogue` is set, and
    /// `questions` if it has MCP servers.
    pub tools: Option<Vec<ToolSet>>,
    /// A JSON Lines file of listings, in place of the made-up ones.
    pub catalogue: Option<PathBuf>,
    /// Turns that one worker process runs at once.
    pub concurrent_turns: Option<u32>,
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
        let keys = self.model_keys();
        keys.check()?;
        self.each_fallback(|keys| keys.check().and(keys.url()).and(keys.model()).map(drop))?;
        ensure!(self.fallback.len() <= MAX_FALLBACKS, "there are more than {MAX_FALLBACKS} fallbacks");
        self.concurrent_turns.map(|turns| within("concurrent_turns", turns, 1..=10_000)).transpose()?;
        for (name, server) in &self.mcp {
            server.check(name).with_context(|| format!("mcp.{name}"))?;
        }
        ensure!(
            self.mcp.is_empty() || matches!(self.agent(), AgentKind::Model | AgentKind::Demo),
            "mcp is for model and demo agents; any other calls its own tools"
        );
        ensure!(
            self.image_hosts.as_ref().is_none_or(Vec::is_empty) || self.agent() != AgentKind::External,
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
            AgentKind::Model => keys.url().and(keys.model()).map(drop),
            AgentKind::AgUi => {
                let not_its = [
                    ("api", self.api.is_some()),
                    ("request", !self.request.is_empty()),
                    ("pdf_parts", self.pdf_parts.is_some()),
                    ("context_tokens", self.context_tokens.is_some()),
                    ("fallback", !self.fallback.is_empty()),
                    ("model", self.model.is_some()),
                    ("instructions", self.instructions.is_some()),
                    ("tools", self.tools.is_some()),
                    ("catalogue", self.catalogue.is_some()),
                ];
                for (key, is_set) in not_its {
                    ensure!(!is_set, "{key} is not for an ag-ui agent, which has its own");
                }
                keys.url().map(drop)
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
            context_claims: self.context_claims.clone(),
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
                provider: self.model_keys().provider()?,
                fallbacks: self.each_fallback(ModelKeys::provider)?,
                instructions: self.instructions.clone(),
            })),
            AgentKind::AgUi => AgentConfig::AgUi(Box::new(self.model_keys().endpoint()?)),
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
        Ok(Some(WorkerConfig {
            agent,
            tools,
            servers,
            concurrent_turns: self.concurrent_turns.unwrap_or(DEFAULT_CONCURRENT_TURNS) as usize,
            show_reasoning: self.show_reasoning,
            program: std::env::current_exe().context("cannot find Liaison's own binary")?,
        }))
    }

    fn model_keys(&self) -> ModelKeys {
        ModelKeys {
            api: self.api,
            url: self.url.clone(),
            model: self.model.clone(),
            api_key_env: self.api_key_env.clone(),
            headers_env: self.headers_env.clone(),
            request: self.request.clone(),
            vision: self.vision,
            pdf_parts: self.pdf_parts,
            context_tokens: self.context_tokens,
            history_tokens: self.history_tokens,
            image_hosts: self.image_hosts.clone(),
            idle_timeout_seconds: self.idle_timeout_seconds,
            timeout_seconds: self.timeout_seconds,
            wait_seconds: self.wait_seconds,
            retries: self.retries,
        }
    }

    fn each_fallback<T>(&self, part: impl Fn(&ModelKeys) -> Result<T>) -> Result<Vec<T>> {
        let (first, fallbacks) = (self.model_keys(), (1..).zip(&self.fallback));
        fallbacks
            .map(|(n, keys)| part(&keys.falling_back_from(&first)).with_context(|| format!("fallback {n}")))
            .collect()
    }
}
