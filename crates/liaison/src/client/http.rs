//! The server's address, the HTTP client, and the wording of its failures.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, StatusCode};
use serde_json::Value;
use url::{Host, Url};

use super::printable;
use crate::config;

#[derive(clap::Args)]
pub struct Server {
    /// The server
    #[arg(long, env = "LIAISON_URL", default_value = "http://127.0.0.1:8080", value_parser = web_url)]
    #[arg(hide_env_values = true)]
    pub url: Url,
}

pub fn web_url(text: &str) -> anyhow::Result<Url> {
    let url = text.parse().map_err(|_| anyhow::anyhow!("write a URL such as http://127.0.0.1:8080"))?;
    config::web_url("it", &url).map(|()| url)
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Credentials come only from the environment, where other users of the machine cannot read them.
pub fn credential(variable: &str) -> Option<String> {
    std::env::var(variable).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn http() -> ClientBuilder {
    Client::builder().connect_timeout(Duration::from_secs(5))
}

pub fn join_path(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// The outer errors only repeat the root cause, and may hold a signed URL.
pub fn root_cause(error: reqwest::Error) -> String {
    anyhow::Error::new(error.without_url()).root_cause().to_string()
}

pub fn unreachable_message(server: &Url, cause: &str) -> String {
    let mut shown = server.clone();
    // This fails only for a URL that can have no password.
    let _ = shown.set_password(None);
    format!("cannot reach {shown}: {cause}. Is `liaison serve` running?")
}

/// The server's reason for an answer that is not a success.
pub fn error_message(status: StatusCode, body: &Value) -> String {
    let detail = body["detail"].as_str().or(body["detail"][0]["msg"].as_str()).unwrap_or_default();
    format!("the server answered {status}. {}", printable(detail)).trim_end().into()
}
