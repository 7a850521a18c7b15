//! The `[files]` table of the configuration.

use std::{
    num::{NonZeroU32, NonZeroU64},
    time::Duration,
};

use serde::Deserialize;

use crate::{SetupError, media::MediaType};

const DAY: u32 = 24 * 60 * 60;
/// S3 and GCS sign for no longer.
const MAX_URL_SECONDS: u32 = 7 * DAY;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilesConfig {
    pub(crate) content_types: Vec<MediaType>,
    pub(crate) max_bytes: NonZeroU64,
    pub(crate) max_per_member: NonZeroU32,
    url_seconds: u32,
    abandoned_after_seconds: u32,
    /// Zero keeps files forever.
    unused_after_seconds: u32,
}

impl Default for FilesConfig {
    fn default() -> Self {
        Self {
            content_types: MediaType::readable(),
            max_bytes: const { NonZeroU64::new(32 << 20).unwrap() },
            max_per_member: const { NonZeroU32::new(10_000).unwrap() },
            url_seconds: 15 * 60,
            abandoned_after_seconds: DAY,
            unused_after_seconds: 90 * DAY,
        }
    }
}

impl FilesConfig {
    /// No sweep may take a file while a URL for it is still good.
    pub(crate) fn check(&self) -> Result<(), SetupError> {
        let fault = if !(1..=MAX_URL_SECONDS).contains(&self.url_seconds) {
            format!("url_seconds must be between 1 and {MAX_URL_SECONDS}")
        } else if self.abandoned_after_seconds < self.url_seconds {
            format!("abandoned_after_seconds must be at least url_seconds ({})", self.url_seconds)
        } else if (1..self.url_seconds).contains(&self.unused_after_seconds) {
            format!("unused_after_seconds must be 0, or at least url_seconds ({})", self.url_seconds)
        } else {
            return Ok(());
        };
        Err(SetupError::Config(fault))
    }

    pub(crate) fn accepted_names(&self) -> String {
        let names = Vec::from_iter(self.content_types.iter().map(MediaType::name));
        if names.is_empty() { "none".into() } else { names.join(", ") }
    }

    pub(crate) fn url_lifetime(&self) -> Duration {
        Duration::from_secs(self.url_seconds.into())
    }

    pub(crate) fn abandoned_after(&self) -> Duration {
        Duration::from_secs(self.abandoned_after_seconds.into())
    }

    pub(crate) fn unused_after(&self) -> Option<Duration> {
        (self.unused_after_seconds > 0).then(|| Duration::from_secs(self.unused_after_seconds.into()))
    }
}
