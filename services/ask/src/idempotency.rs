//! Recognising a retried request by its idempotency key.

use std::time::Duration;

use liaison_platform::{
    db::Tx,
    idempotency::{self, KeyUse},
};
use liaison_types::{Id, text};

use crate::{
    error::{Error, Result},
    tenant::Tenant,
};

pub struct IdempotentRequest<'a> {
    pub tenant: &'a Tenant,
    /// Requests of one tenant and namespace share their keys.
    pub namespace: &'a str,
    pub key: Option<&'a str>,
    /// What a retry must repeat.
    pub content: &'a [&'a str],
    /// After this long the key is free again. With none it never is.
    pub ttl: Option<Duration>,
}

impl IdempotentRequest<'_> {
    /// For a retry, returns the first request's result. Otherwise records `result` as this one's.
    pub async fn record(&self, tx: &mut Tx, result: Id) -> Result<Option<Id>> {
        let Some(key) = self.key else { return Ok(None) };
        text::check(key, text::MAX_NAME).map_err(|problem| Error::invalid("Idempotency-Key", problem))?;
        let key = idempotency::Key { scope: &self.tenant.feed(), caller: self.namespace, key };
        match idempotency::record_for(tx, key, self.content, result, self.ttl).await? {
            KeyUse::First => Ok(None),
            KeyUse::Replay(first) => Ok(Some(first)),
            KeyUse::Conflict(_) => Err(Error::KeyReused),
        }
    }

    /// For a retry whose first result is gone: makes `result` its result.
    pub async fn reassign(&self, tx: &mut Tx, result: Id) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        let key = idempotency::Key { scope: &self.tenant.feed(), caller: self.namespace, key };
        Ok(idempotency::reassign(tx, key, result).await?)
    }
}
