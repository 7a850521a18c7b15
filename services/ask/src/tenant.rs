//! A tenant: an org, in live or test mode. Tenants share nothing.

use liaison_proto::identity::ApiKey;

const LIVE: &str = "live/";
const TEST: &str = "test/";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tenant(String);

impl Tenant {
    pub fn live(org: &str) -> Self {
        Self([LIVE, org].concat())
    }

    pub fn test(org: &str) -> Self {
        Self([TEST, org].concat())
    }

    pub fn of_key(key: &ApiKey) -> Self {
        if key.livemode { Self::live(&key.org) } else { Self::test(&key.org) }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        (name.starts_with(LIVE) || name.starts_with(TEST)).then(|| Self(name.into()))
    }

    /// What the `space` columns hold.
    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn org(&self) -> &str {
        &self.0[LIVE.len()..]
    }

    pub fn is_live(&self) -> bool {
        self.0.starts_with(LIVE)
    }

    /// The stream of all of the tenant's events.
    pub fn feed(&self) -> String {
        format!("asks/feed/{}", self.0)
    }
}
