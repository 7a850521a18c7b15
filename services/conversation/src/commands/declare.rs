//! Replaces the capabilities that one source gives an assistant.

use std::collections::{BTreeMap, HashSet};

use liaison_auth::Client;
use liaison_proto::{conversation::Capability, qualified_tool_name, worker::DeclareCapabilitiesResponse};

use crate::{
    Conversations,
    domain::policy::{AGENT_SOURCE, Source},
    error::{Error, Result},
    queries::{access, capabilities::coverage},
    store::{self, capabilities::Declared},
};

/// A name that another source has stays as it is, and keeps that source's rules, so that an approval never passes to another tool.
pub async fn declare(
    service: &Conversations,
    client: &Client,
    kind: &str,
    source: &str,
    capabilities: &[Capability],
) -> Result<DeclareCapabilitiesResponse> {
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

    let may_rename = matches!(sources.get(source), Some(Source::Server(_)));
    let stored = service.db.write(async |tx| {
        let declared = store::capabilities::all(tx, Some(kind)).await?;
        let is_others = |it: &&Declared| it.source != source && sources.contains_key(&it.source);
        let taken =
            HashSet::<_>::from_iter(declared.iter().filter(is_others).map(|it| it.capability.name.clone()));
        let mut outcome = DeclareCapabilitiesResponse::default();
        let renamed =
            |new: &Capability| Capability { name: qualified_tool_name(source, &new.name), ..new.clone() };
        // Each by the name that it gets, with the name that it asked for.
        let mut changed = BTreeMap::new();
        for new in capabilities {
            let named = if may_rename && taken.contains(&new.name) { renamed(new) } else { new.clone() };
            outcome.renamed.extend((named.name != new.name).then(|| (new.name.clone(), named.name.clone())));
            outcome.clashes.extend(
                changed.insert(named.name.clone(), (&new.name, named)).map(|(asked, _)| asked.clone()),
            );
        }
        for Declared { source: owner, capability: old, .. } in declared {
            match changed.get(&old.name) {
                Some((_, new)) if owner == source && *new == old => drop(changed.remove(&old.name)),
                Some(_) if !sources.contains_key(&owner) => {
                    store::capabilities::delete(tx, kind, &old.name).await?
                }
                None if owner == source => store::capabilities::delete(tx, kind, &old.name).await?,
                _ => {}
            }
        }
        // The row decides, so that of two sources that race for a name only one gets it.
        for (asked, new) in changed.into_values() {
            if store::capabilities::set(tx, kind, source, &new).await? {
                continue;
            }
            let second = renamed(&new);
            match may_rename
                && new.name == *asked
                && store::capabilities::set(tx, kind, source, &second).await?
            {
                true => _ = outcome.renamed.insert(new.name, second.name),
                false => outcome.clashes.push(asked.clone()),
            }
        }
        Ok::<_, Error>(outcome)
    });
    let outcome = stored.await?;

    // The built-in tools are declared first, when every setting still looks unmatched.
    if sources.len() == 1 || may_rename {
        for setting in
            service.db.read(async |conn| coverage(conn, policy, kind).await).await?.unmatched_settings()
        {
            tracing::warn!(
                setting = format!("assistant.{kind}.{setting}"),
                "a setting names no tool, so tools that it may be meant for are not offered"
            );
        }
    }
    Ok(outcome)
}
