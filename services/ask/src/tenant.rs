//! One mode of one org. Nothing is shared between spaces.

use liaison_platform::{
    Id,
    db::Tx,
    idempotency::{self, Seen},
    text,
};

use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tenant(String);

const LIVE: &str = "live/";
const TEST: &str = "test/";

impl Tenant {
    pub fn new(org: &str, livemode: bool) -> Self {
        Self([if livemode { LIVE } else { TEST }, org].concat())
    }

    pub fn stored(name: &str) -> Option<Self> {
        (name.starts_with(LIVE) || name.starts_with(TEST)).then(|| Self(name.into()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn org(&self) -> &str {
        &self.0[LIVE.len()..]
    }

    pub fn is_live(&self) -> bool {
        self.0.starts_with(LIVE)
    }

    /// The stream of all that happens here.
    pub fn feed(&self) -> String {
        format!("asks/feed/{}", self.0)
    }
}

/// A request that may be a repeat.
pub struct IdempotentRequest<'a> {
    pub tenant: &'a Tenant,
    /// Whose keys these are. A tenant's API keys share theirs.
    pub caller: &'a str,
    pub key: Option<&'a str>,
    pub request: &'a [&'a str],
}

impl IdempotentRequest<'_> {
    /// What the request made the first time, or `None` if this is the first time and it makes `result`.
    pub async fn earlier(&self, tx: &mut Tx, result: Id) -> Result<Option<Id>> {
        self.earlier_within(tx, result, None).await
    }

    /// The same, for a key that is free again after `lifetime`.
    pub async fn earlier_within(
        &self,
        tx: &mut Tx,
        result: Id,
        lifetime: Option<std::time::Duration>,
    ) -> Result<Option<Id>> {
        let Some(key) = self.key else { return Ok(None) };
        text::check(key, text::MAX_NAME).map_err(|problem| Error::invalid("Idempotency-Key", problem))?;
        let key = idempotency::Key { scope: &self.tenant.feed(), caller: self.caller, key };
        match idempotency::record_for(tx, key, self.request, result, lifetime).await? {
            Seen::Never => Ok(None),
            Seen::Before(earlier) => Ok(Some(earlier)),
            Seen::WithOtherContent(_) => Err(Error::KeyReused),
        }
    }

    /// For a repeat whose first result is gone, and that makes `result` in its place.
    pub async fn replace(&self, tx: &mut Tx, result: Id) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        let key = idempotency::Key { scope: &self.tenant.feed(), caller: self.caller, key };
        Ok(idempotency::reassign(tx, key, result).await?)
    }
}
