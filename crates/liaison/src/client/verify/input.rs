//! Receipts, messages and key sets, in the forms in which people save them.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use liaison_types::bounded::Entries;
use serde_json::{Value, value::RawValue};
use url::Url;

use crate::client::{self, decode, join_path};

const MAX_BYTES: u64 = 16 << 20;
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// The text of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<String> {
    let read = || {
        let from: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        from.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than 16 MiB");
        Ok(decode(&bytes))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The text that the argument is, or names. With none, it is standard input.
pub fn argument(argument: Option<&Path>) -> Result<String> {
    let Some(argument) = argument else {
        ensure!(!io::stdin().is_terminal(), "give a receipt, or a file with a receipt or a message");
        return read(Path::new("-"));
    };
    // Every JWS starts as `{"` does in base64.
    let is_content = |text: &&str| ["eyJ", "\"eyJ", "{"].iter().any(|start| text.trim().starts_with(start));
    match argument.to_str().filter(is_content) {
        Some(content) if !argument.exists() => Ok(content.into()),
        _ => read(argument),
    }
}

/// Without the quotes that `jq` leaves, and the line breaks that mail adds.
pub fn token(text: &str) -> String {
    text.trim().trim_matches('"').split_whitespace().collect()
}

pub fn message(text: &str) -> Result<Value> {
    let message: Value = serde_json::from_str(text).context("the message is not JSON")?;
    ensure!(message["object"] == "message", "the JSON is not a message");
    refuse_repeated_keys(text.trim()).context("the message is ambiguous")?;
    Ok(message)
}

/// Readers disagree on which value of a repeated key counts, so one could be checked and another used.
fn refuse_repeated_keys(json: &str) -> serde_json::Result<()> {
    let children: Vec<&RawValue> = match json.as_bytes().first() {
        Some(b'{') => serde_json::from_str::<Entries<_, { usize::MAX }>>(json)?.values().copied().collect(),
        Some(b'[') => serde_json::from_str(json)?,
        _ => Vec::new(),
    };
    children.into_iter().try_for_each(|child| refuse_repeated_keys(child.get()))
}

pub fn read_keys(path: &Path) -> Result<Vec<Value>> {
    keys(&read(path)?).with_context(|| format!("cannot use {}", path.display()))
}

pub async fn fetch_keys(server: &Url) -> Result<Vec<Value>> {
    let request =
        client::http().timeout(FETCH_TIMEOUT).build()?.get(join_path(server, &[".well-known", "jwks.json"]));
    let mut response = request.send().await.map_err(|error| {
        anyhow!(
            "{} To verify offline, give --jwks FILE",
            client::unreachable_message(server, &client::root_cause(error))
        )
    })?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        bytes.extend(chunk);
        ensure!(bytes.len() as u64 <= MAX_BYTES, "the server's key set is larger than 16 MiB");
    }
    if !response.status().is_success() {
        bail!(client::error_message(response.status(), &serde_json::from_slice(&bytes).unwrap_or_default()));
    }
    keys(&decode(&bytes)).context("cannot use the server's answer")
}

fn keys(text: &str) -> Result<Vec<Value>> {
    let keys = serde_json::from_str(text).ok().and_then(|set: Value| set["keys"].as_array().cloned());
    keys.context("it is not a key set, as /.well-known/jwks.json is")
}
