//! The service's settings.

use std::{num::NonZeroU32, time::Duration};

use liaison_types::{Time, bounded::Within};
use serde::Deserialize;

pub struct Config {
    pub asks: AsksConfig,
    /// Where people reach the gateway, with no closing slash.
    pub base_url: String,
    /// The same, for the pages that links open. On loopback it names `localhost`, where passkeys work.
    pub pages_url: String,
    pub public_url: Option<url::Url>,
    /// The `iss` of receipts.
    pub issuer: String,
    /// Whether webhooks and devices may be on loopback or a private network.
    pub allow_private_urls: bool,
    /// Clients that opt in are shown no message from before this.
    pub cutover: Option<Time>,
}

/// The `[asks]` table of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AsksConfig {
    /// For each key and each member. The gateway counts them.
    pub requests_per_minute: NonZeroU32,
    shortest_expiry_seconds: Within<1, 60>,
    steer_lease_seconds: Within<1, 3600>,
    steer_outcome_seconds: Within<1, 86_400>,
    unused_media_seconds: Within<1, 2_592_000>,
}

impl Default for AsksConfig {
    fn default() -> Self {
        Self {
            requests_per_minute: const { NonZeroU32::new(120_000).unwrap() },
            shortest_expiry_seconds: Within(60),
            steer_lease_seconds: Within(30),
            steer_outcome_seconds: Within(600),
            unused_media_seconds: Within(86_400),
        }
    }
}

impl AsksConfig {
    pub(crate) fn shortest_expiry(&self) -> Duration {
        self.shortest_expiry_seconds.seconds()
    }

    /// How long an upload that nothing uses is kept.
    pub(crate) fn unused_media_ttl(&self) -> Duration {
        self.unused_media_seconds.seconds()
    }

    /// How long an agent has to acknowledge a leased steer.
    pub(crate) fn steer_lease(&self) -> Duration {
        self.steer_lease_seconds.seconds()
    }

    /// How long it then has to report the outcome.
    pub(crate) fn steer_outcome_timeout(&self) -> Duration {
        self.steer_outcome_seconds.seconds()
    }
}
