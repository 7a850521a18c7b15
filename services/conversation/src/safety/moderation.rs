//! Asks an OpenAI-compatible moderation endpoint about a message.

use std::{collections::BTreeMap, time::Duration};

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};

use super::config::{DEFAULT_REFUSAL, ModerationConfig};
use crate::error::{Error, Result};

pub struct Moderation {
    http: reqwest::Client,
    config: ModerationConfig,
}

#[derive(Serialize)]
struct Question<'a> {
    input: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
}

/// One text gets one verdict. Any other answer is a failure, never a pass.
#[derive(Deserialize)]
struct Answer {
    results: [Verdict; 1],
}

#[derive(Deserialize)]
#[serde(try_from = "WrittenVerdict")]
struct Verdict {
    flagged: bool,
    categories: BTreeMap<String, Option<bool>>,
}

/// Mistral gives only the categories.
#[derive(Deserialize)]
struct WrittenVerdict {
    flagged: Option<bool>,
    #[serde(default)]
    categories: BTreeMap<String, Option<bool>>,
}

impl TryFrom<WrittenVerdict> for Verdict {
    type Error = &'static str;

    fn try_from(WrittenVerdict { flagged, categories }: WrittenVerdict) -> Result<Self, Self::Error> {
        let flagged = flagged.or(categories.values().flatten().copied().max()).ok_or("it has no verdict")?;
        Ok(Self { flagged, categories })
    }
}

impl Moderation {
    pub fn new(mut config: ModerationConfig, authorization: Option<HeaderValue>) -> reqwest::Result<Self> {
        let path = format!("{}/moderations", config.url.path().trim_end_matches('/'));
        config.url.set_path(&path);
        let http = reqwest::Client::builder()
            .default_headers(HeaderMap::from_iter(authorization.map(|key| (AUTHORIZATION, key))))
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Duration::from_secs(config.timeout_seconds))
            .build()?;
        Ok(Self { http, config })
    }

    /// The name of the refusal to give, if the text is flagged.
    pub async fn check(&self, text: &str) -> Result<Option<&str>> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        match self.ask(text).await {
            Ok(Answer { results: [verdict] }) => Ok(verdict.flagged.then(|| self.refusal_for(&verdict))),
            Err(error) => {
                // The URL may carry a key, and a parser's complaint may quote the text.
                tracing::warn!(cause = %error.without_url(), "the moderation endpoint failed");
                if self.config.fail_open { Ok(None) } else { Err(Error::ModerationUnavailable) }
            }
        }
    }

    async fn ask(&self, input: &str) -> reqwest::Result<Answer> {
        let question = Question { input, model: self.config.model.as_deref() };
        self.http.post(self.config.url.clone()).json(&question).send().await?.error_for_status()?.json().await
    }

    fn refusal_for(&self, verdict: &Verdict) -> &str {
        let flagged = verdict.categories.iter().filter(|(_, flagged)| **flagged == Some(true));
        let mut names = flagged.flat_map(|(name, _)| [name.as_str(), name.split('/').next().unwrap_or(name)]);
        names.find_map(|name| self.config.refusals.get(name)).map_or(DEFAULT_REFUSAL, String::as_str)
    }
}
