//! What workers have declared that their assistants can do, and the checking of arguments against it.

use std::{collections::BTreeMap, time::Duration};

use jsonschema::{PatternOptions, Validator};
use liaison_platform::{db::Conn, grpc::Client};
use liaison_proto::{conversation::Capability, worker::Interruption};
use serde_json::Value;

use crate::{
    Conversations, Policy,
    approval::{AGENTS_OWN, Coverage, NotOffered, Source, Terms},
    error::{Error, Result},
    limits,
    store::{self, capabilities::Declared},
    turns::check_kind,
};

impl Conversations {
    /// Returns the names that another source has. Those stay as they are, and keep that source's rules.
    pub(crate) async fn declare(
        &self,
        client: &Client,
        kind: &str,
        source: &str,
        capabilities: &[Capability],
    ) -> Result<Vec<String>> {
        check_kind(client, kind)?;
        // An external agent must not pick the rules that apply to it.
        if *client != Client::Service && source != AGENTS_OWN {
            return Err(Error::invalid("source", "must be empty with a worker token"));
        }
        let policy = self.policy(kind)?;
        let sources = &policy.rules.sources;
        if !sources.contains_key(source) {
            return Err(Error::invalid("source", "is not one that this assistant is configured with"));
        }
        let clashes = self
            .db
            .write(async |tx| {
                let mut changed: BTreeMap<_, _> = capabilities.iter().map(|new| (&new.name, new)).collect();
                for Declared { source: owner, capability: old, .. } in
                    store::capabilities::all(tx, Some(kind)).await?
                {
                    match changed.get(&old.name) {
                        Some(new) if owner == source && **new == old => drop(changed.remove(&old.name)),
                        Some(_) if !sources.contains_key(&owner) => {
                            store::capabilities::delete(tx, kind, &old.name).await?
                        }
                        None if owner == source => store::capabilities::delete(tx, kind, &old.name).await?,
                        _ => {}
                    }
                }
                // The row decides, so that of two sources that race for a name only one is told that it has it.
                let mut clashes = Vec::new();
                for (name, new) in changed {
                    if !store::capabilities::set(tx, kind, source, new).await? {
                        clashes.push(name.clone());
                    }
                }
                Ok::<_, Error>(clashes)
            })
            .await?;
        // The built-in tools are declared first, and an AG-UI agent's never.
        if sources.len() == 1 || matches!(sources.get(source), Some(Source::Server(_))) {
            for setting in
                self.db.read(async |conn| coverage(conn, policy, kind).await).await?.unmatched_settings()
            {
                tracing::warn!(
                    setting = format!("assistant.{kind}.{setting}"),
                    "a setting names no tool, so tools that it may be meant for are not offered"
                );
            }
        }
        Ok(clashes)
    }

    /// What threads can ask for.
    pub(crate) async fn offers(&self) -> Result<Vec<Declared>> {
        let declared = self.db.read(async |conn| store::capabilities::all(conn, None).await).await?;
        let mut offers = Vec::new();
        for of_kind in declared.chunk_by(|it, next| it.kind == next.kind) {
            let Some(policy) = self.config.policies.get(&of_kind[0].kind) else { continue };
            let coverage = policy.rules.against(&Vec::from_iter(of_kind.iter().map(Declared::name)));
            let is_offered = |it: &&Declared| {
                !it.capability.internal && coverage.terms(&it.source, &it.capability).is_ok()
            };
            offers.extend(of_kind.iter().filter(is_offered).cloned());
        }
        Ok(offers)
    }
}

async fn coverage<'a>(conn: &mut Conn, policy: &'a Policy, kind: &str) -> Result<Coverage<'a>> {
    let declared = match policy.rules.name_tools() {
        true => store::capabilities::names(conn, kind).await?,
        false => Vec::new(),
    };
    Ok(policy.rules.against(&declared))
}

/// The declared tools that a model must not be offered, because a setting names no tool.
pub async fn withheld(conn: &mut Conn, policy: &Policy, kind: &str) -> Result<Vec<String>> {
    let coverage = coverage(conn, policy, kind).await?;
    if coverage.unmatched_settings().is_empty() {
        return Ok(Vec::new());
    }
    let mut declared = store::capabilities::all(conn, Some(kind)).await?;
    declared.retain(|it| coverage.terms(&it.source, &it.capability) == Err(NotOffered::Withheld));
    Ok(declared.into_iter().map(|it| it.capability.name).collect())
}

/// A capability, and what using it takes. With an `interruption`, it is one that its agent names only when it stops
/// for consent.
pub async fn find(
    conn: &mut Conn,
    policy: &Policy,
    kind: &str,
    name: &str,
    interruption: Option<&Interruption>,
) -> Result<Result<(Capability, Terms), NotOffered>> {
    let (source, capability) = match interruption {
        Some(interruption) => (AGENTS_OWN.into(), undeclared(name, interruption)),
        None => match store::capabilities::find(conn, kind, name).await? {
            Some(declared) => (declared.source, declared.capability),
            None => return Ok(Err(NotOffered::NoSuchTool)),
        },
    };
    let coverage = coverage(conn, policy, kind).await?;
    let terms = coverage.terms(&source, &capability);
    if terms == Err(NotOffered::Withheld) {
        let settings = coverage.unmatched_settings().join(", ");
        tracing::warn!(
            assistant = kind,
            tool = name,
            settings,
            "a call was refused, because a setting names no tool"
        );
    }
    let patience = interruption.and_then(|it| it.patience?.try_into().ok()).unwrap_or(Duration::MAX);
    Ok(terms.map(|terms| (capability, Terms { patience: terms.patience.min(patience), ..terms })))
}

fn undeclared(name: &str, interruption: &Interruption) -> Capability {
    Capability {
        name: name.into(),
        description: interruption.description.clone(),
        input_schema: r#"{"type": "object"}"#.into(),
        internal: true,
        ..Default::default()
    }
}

/// It fetches nothing, and its patterns cannot take long.
pub fn validator(schema: &[u8]) -> Result<Validator, String> {
    let schema: Value = serde_json::from_slice(schema).map_err(|cause| cause.to_string())?;
    let patterns = PatternOptions::fancy_regex().backtrack_limit(100_000);
    jsonschema::options().with_pattern_options(patterns).build(&schema).map_err(|cause| cause.to_string())
}

/// The error continues "The arguments ...".
pub fn check_arguments(schema: &[u8], arguments: &[u8]) -> Result<(), String> {
    let arguments = serde_json::from_slice(arguments).ok().filter(Value::is_object);
    let arguments = arguments.ok_or("were cut off, or were not a JSON object")?;
    if !is_shallow(&arguments, limits::JSON_DEPTH) {
        return Err(format!("are nested more than {} deep", limits::JSON_DEPTH));
    }
    let validator = validator(schema).map_err(|cause| format!("cannot be checked: {cause}"))?;
    validator.validate(&arguments).map_err(|error| match error.instance_path().as_str() {
        "" => format!("do not fit: {}", error.masked()),
        path => format!("do not fit at {path}: {}", error.masked()),
    })
}

/// Events wrap such values further, and their readers' parsers have limits too.
pub fn is_shallow(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| is_shallow(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|field| is_shallow(field, levels - 1)),
        _ => true,
    }
}
