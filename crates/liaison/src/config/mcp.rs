//! An `[assistant.KIND.mcp.NAME]` table: a server whose tools the assistant has.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use axum::http::{HeaderName, HeaderValue};
use liaison_assistant::{McpCommand, McpServer, McpTransport, ToolFilter};
use liaison_conversation::policy::{Approval, Rule, Table};
use liaison_identity::Role;
use liaison_types::{
    bounded::{Filled, List, Within},
    text::MAX_NAME,
};
use serde::Deserialize;
use url::Url;

use super::{kinds::check_name, web_url};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    url: Option<Url>,
    /// For each header, the variable that holds its value.
    headers_env: BTreeMap<String, String>,
    /// A program and its arguments.
    command: Option<Vec<String>>,
    env: BTreeMap<String, String>,
    /// Variables of Liaison's that the command gets too.
    pass_env: Vec<String>,
    cwd: Option<PathBuf>,
    /// Patterns for the names of the tools to use, and of those to leave out.
    include: Option<Vec<String>>,
    exclude: Vec<String>,
    timeout_seconds: Option<Within<1, 86_400>>,
    wait_seconds: Option<Within<0, 3600>>,
    // The keys of `Rule`. Flattening it would let unknown keys through.
    approval: Option<Approval>,
    approvers: Option<List<Filled<MAX_NAME>, 0, 20>>,
    approval_seconds: Option<Within<1, 2_592_000>>,
    grants: Option<bool>,
    tools: BTreeMap<String, Rule>,
}

impl Mcp {
    pub fn check(&self, name: &str) -> Result<()> {
        check_name(name)?;
        self.filter()?;
        match (&self.url, &self.command) {
            (Some(url), None) => {
                web_url("url", url)?;
                let is_plain = self.env.is_empty() && self.pass_env.is_empty() && self.cwd.is_none();
                ensure!(is_plain, "env, pass_env and cwd go with command, not with url");
                self.headers_env.keys().try_for_each(|name| header_name(name).map(drop))
            }
            (None, Some(command)) => {
                ensure!(
                    command.first().is_some_and(|it| !it.is_empty()),
                    "command must start with a program"
                );
                ensure!(self.headers_env.is_empty(), "headers_env goes with url, not with command");
                let unusable = self.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0']));
                unusable.map_or(Ok(()), |name| bail!("env: {name:?} is not the name of a variable"))
            }
            _ => bail!("give either url or command"),
        }
    }

    fn filter(&self) -> Result<ToolFilter> {
        let patterns = |key: &str, written: &Vec<String>| -> Result<Vec<_>> {
            let parse = |it: &String| {
                glob::Pattern::new(it).with_context(|| format!("{key} has {it:?}, which is not a pattern"))
            };
            written.iter().map(parse).collect()
        };
        let include = self.include.as_ref().map(|written| patterns("include", written)).transpose()?;
        Ok(ToolFilter { include, exclude: patterns("exclude", &self.exclude)? })
    }

    pub fn is_command(&self) -> bool {
        self.command.is_some()
    }

    pub fn consent(&self) -> Table {
        let Self { approval, approvers, approval_seconds, grants, tools, .. } = self.clone();
        Table { all: Rule { approval, approvers, approval_seconds, grants }, tools }
    }

    pub fn for_worker(&self, name: &str) -> Result<McpServer> {
        let transport = match (&self.url, self.command.as_deref()) {
            (Some(url), _) => {
                let headers = self.headers_env.iter().map(|(name, variable)| header(name, variable));
                McpTransport::Http { url: url.clone(), headers: headers.collect::<Result<_>>()? }
            }
            (None, Some([program, args @ ..])) => {
                let mut env = self.env.clone();
                for name in &self.pass_env {
                    env.insert(name.clone(), variable("pass_env", name)?);
                }
                if let Some(cwd) = &self.cwd {
                    ensure!(cwd.is_dir(), "cwd: {} is not a folder", cwd.display());
                }
                McpTransport::Stdio(McpCommand {
                    program: program.clone(),
                    args: args.into(),
                    env,
                    cwd: self.cwd.clone(),
                })
            }
            _ => bail!("give either url or command"),
        };
        Ok(McpServer {
            name: name.into(),
            transport,
            timeout: self.timeout_seconds.map_or(DEFAULT_TIMEOUT, Within::seconds),
            wait: self.wait_seconds.map_or(DEFAULT_WAIT, Within::seconds),
            filter: self.filter()?,
        })
    }
}

pub fn header_name(name: &str) -> Result<HeaderName> {
    let header = HeaderName::try_from(name).ok();
    let header = header.with_context(|| format!("headers_env: {name:?} is not the name of a header"))?;
    let is_taken =
        header.as_str().starts_with("mcp-") || ["accept", "content-type"].contains(&header.as_str());
    ensure!(!is_taken, "headers_env: {name} is set by the protocol");
    Ok(header)
}

pub fn header(name: &str, from: &str) -> Result<(HeaderName, HeaderValue)> {
    let value = HeaderValue::try_from(variable("headers_env", from)?.trim()).ok();
    let mut value =
        value.with_context(|| format!("headers_env names the variable {from}, which no header can hold"))?;
    value.set_sensitive(true);
    Ok((header_name(name)?, value))
}

fn variable(key: &str, name: &str) -> Result<String> {
    let is_secret = Role::ALL.iter().any(|role| role.variable() == name);
    ensure!(
        !is_secret,
        "{key} must not name {name}, with which another program could call Liaison's services"
    );
    let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    value.with_context(|| format!("{key} names the variable {name}, which is not set"))
}
