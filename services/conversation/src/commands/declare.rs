//! Replaces the capabilities that one source gives an assistant.

use std::collections::BTreeMap;

use liaison_auth::Client;
use liaison_proto::conversation::Capability;

use crate::{
    Conversations,
    domain::policy::{AGENT_SOURCE, Source},
    error::{Error, Result},
    queries::{access, capabilities::coverage},
    store::{self, capabilities::Declared},
};

/// Returns the names that another source has. Those stay as they are, and keep that source's rules.
pub async fn declare(
    service: &Conversations,
    client: &Client,
    kind: &str,
    source: &str,
    capabilities: &[Capability],
) -> Result<Vec<String>> {
    access::check_kind(client, kind)?;
    // An external agent must not pick the rules that apply to it.
    if matches!(client, Client::Worker { .. }) && source != AGENT_SOURCE {
        return Err(Error::invalid("source", "must be empty with a worker token"));
    }
    let policy = service.config.policy(kind)?;
    let sources = &policy.rules.sources;
    if !sources.contains_key(source) {
        return Err(Error::invalid("source", "is not one that this assistant is configured with"));
    }

    let stored = service.db.write(async |tx| {
        let mut changed: BTreeMap<_, _> = capabilities.iter().map(|new| (&new.name, new)).collect();
        let mut obsolete = Vec::new();
        for Declared { source: owner, capability: old, .. } in
            store::capabilities::all(tx, Some(kind)).await?
        {
            match changed.get(&old.name) {
                Some(new) if owner == source && **new == old => drop(changed.remove(&old.name)),
                Some(_) if !sources.contains_key(&owner) => obsolete.push(old.name),
                None if owner == source => obsolete.push(old.name),
                _ => {}
            }
        }
        for name in obsolete {
            store::capabilities::delete(tx, kind, &name).await?;
        }
        // The row decides, so that of two sources that race for a name only one gets it.
        let mut clashes = Vec::new();
        for (name, new) in changed {
            if !store::capabilities::set(tx, kind, source, new).await? {
                clashes.push(name.clone());
            }
        }
        Ok::<_, Error>(clashes)
    });
    let clashes = stored.await?;

    // The built-in tools are declared first, when every setting still looks unmatched.
    if sources.len() == 1 || matches!(sources.get(source), Some(Source::Server(_))) {
        for setting in
            service.db.read(async |conn| coverage(conn, policy, kind).await).await?.unmatched_settings()
        {
            tracing::warn!(
                setting = format!("assistant.{kind}.{setting}"),
                "a setting names no tool, so tools that it may be meant for are not offered"
            );
        }
    }
    Ok(clashes)
}
