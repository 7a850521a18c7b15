//! The keys that say how a model or an AG-UI agent is called: in an assistant's table, and in each of its `fallback`s.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::http::{HeaderMap, HeaderName, HeaderValue, header::AUTHORIZATION};
use liaison_assistant::{ApiKind, EndpointConfig, ProviderConfig};
use serde::Deserialize;
use url::{Host, Url};

use super::{client, mcp, web_url, within};

/// The fields of a request that only Liaison can write.
const OWN_FIELDS: [&str; 6] = ["input", "instructions", "messages", "model", "stream", "system"];
const ANTHROPIC_VERSION: &str = "2023-06-01";
/// Its copy of Anthropic's API passes over a PDF without a word.
const OLLAMA_PORT: u16 = 11434;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelKeys {
    pub api: Option<ApiKind>,
    pub url: Option<Url>,
    pub model: Option<String>,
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
}

impl ModelKeys {
    /// A fallback takes what it leaves out from the first model, except what belongs to a provider, such as a key.
    pub fn falling_back_from(&self, first: &Self) -> Self {
        Self {
            model: self.model.clone().or(first.model.clone()),
            history_tokens: self.history_tokens.or(first.history_tokens),
            image_hosts: self.image_hosts.clone().or(first.image_hosts.clone()),
            idle_timeout_seconds: self.idle_timeout_seconds.or(first.idle_timeout_seconds),
            timeout_seconds: self.timeout_seconds.or(first.timeout_seconds),
            wait_seconds: self.wait_seconds.or(first.wait_seconds),
            retries: self.retries.or(first.retries),
            ..self.clone()
        }
    }

    /// Checks all but the variables, which only the worker needs to have.
    pub fn check(&self) -> Result<()> {
        for (key, value, range) in [
            ("context_tokens", self.context_tokens, 1024..=100_000_000),
            ("history_tokens", self.history_tokens, 0..=2_000_000),
            ("idle_timeout_seconds", self.idle_timeout_seconds, 1..=86_400),
            ("timeout_seconds", self.timeout_seconds, 1..=86_400),
            ("wait_seconds", self.wait_seconds, 0..=3600),
            ("retries", self.retries, 0..=10),
        ] {
            value.map(|value| within(key, value, range)).transpose()?;
        }
        self.headers_env.keys().try_for_each(|name| mcp::header_name(name).map(drop))?;
        for key in client::as_json("request", &self.request)?.keys() {
            ensure!(!OWN_FIELDS.contains(&key.as_str()), "request.{key} is written by Liaison");
        }
        ensure!(self.request.get("tools").is_none_or(toml::Value::is_array), "request.tools must be a list");
        self.image_hosts().map(drop)
    }

    pub fn provider(&self) -> Result<ProviderConfig> {
        let api = self.api.unwrap_or_default();
        let has_pdf_parts = match api {
            ApiKind::Chat => self.url()?.host_str() == Some("api.openai.com"),
            _ => self.url()?.port() != Some(OLLAMA_PORT),
        };
        Ok(ProviderConfig {
            api,
            endpoint: self.endpoint()?,
            name: self.model()?.into(),
            request: client::as_json("request", &self.request)?,
            pdf_parts: self.pdf_parts.unwrap_or(has_pdf_parts),
            context_tokens: self.context_tokens,
        })
    }

    pub fn endpoint(&self) -> Result<EndpointConfig> {
        let seconds = |value: Option<u32>, default| Duration::from_secs(value.unwrap_or(default).into());
        Ok(EndpointConfig {
            url: self.url()?.clone(),
            headers: self.headers()?,
            vision: self.vision,
            history_tokens: self.history_tokens.unwrap_or(64_000),
            image_hosts: self.image_hosts()?,
            idle_timeout: seconds(self.idle_timeout_seconds, 120),
            timeout: seconds(self.timeout_seconds, 900),
            wait: seconds(self.wait_seconds, 30),
            retries: self.retries.unwrap_or(2),
        })
    }

    fn headers(&self) -> Result<HeaderMap> {
        let (mut headers, key) = (HeaderMap::new(), self.api_key_env.as_deref());
        if self.api == Some(ApiKind::Anthropic) {
            headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
            headers.extend(
                key.map(|key| key_header("", key))
                    .transpose()?
                    .map(|key| (HeaderName::from_static("x-api-key"), key)),
            );
        } else {
            headers.extend(key.map(bearer).transpose()?.map(|key| (AUTHORIZATION, key)));
        }
        for (name, variable) in &self.headers_env {
            let (name, value) = mcp::header(name, variable)?;
            headers.insert(name, value);
        }
        Ok(headers)
    }

    /// Each as a parsed URL spells it.
    fn image_hosts(&self) -> Result<Vec<String>> {
        let parse = |name: &String| {
            let host = Host::parse(name).ok().filter(|_| !name.contains('*'));
            host.map(|host| host.to_string()).with_context(|| {
                format!("image_hosts has {name:?}, which is not a host such as \"cdn.example.com\"")
            })
        };
        self.image_hosts.iter().flatten().map(parse).collect()
    }

    pub fn url(&self) -> Result<&Url> {
        let url = self.url.as_ref().context("url is required for a model or ag-ui agent")?;
        web_url("url", url).map(|()| url)
    }

    pub fn model(&self) -> Result<&str> {
        self.model
            .as_deref()
            .filter(|name| !name.trim().is_empty())
            .context("model is required for a model agent")
    }
}

/// The `Authorization` header for the key in an environment variable.
pub fn bearer(variable: &str) -> Result<HeaderValue> {
    key_header("Bearer ", variable)
}

fn key_header(prefix: &str, variable: &str) -> Result<HeaderValue> {
    let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
    let mut header = key
        .and_then(|key| HeaderValue::try_from(format!("{prefix}{}", key.trim())).ok())
        .with_context(|| format!("api_key_env names the variable {variable}, which holds no usable key"))?;
    header.set_sensitive(true);
    Ok(header)
}
