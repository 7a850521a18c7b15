//! The assistants that the configuration describes, and the names that routes know them by.

use std::{
    collections::{BTreeMap, HashMap},
    num::NonZeroU32,
};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::{AgentKind, Assistant, DEFAULT_KIND, assistant::ToolSet};

/// The Assistant API's published paths have this kind written into them.
const CONTRACT_ALIAS: &str = "trademe";
const API_KEY_VARIABLE: &str = "LIAISON_MODEL_API_KEY";
const MAX_NAME: usize = 64;

type Assistants = BTreeMap<String, Assistant>;

/// `model_url` and `model` belong to the assistant `default`, which exists unless the file names others.
pub fn resolve(
    mut assistants: Assistants,
    model_url: Option<Url>,
    model: Option<String>,
) -> Result<Assistants> {
    if assistants.is_empty() {
        ensure!(
            model_url.is_some() == model.is_some(),
            "--model-url and --model go together; give both or neither"
        );
        assistants.insert(
            DEFAULT_KIND.into(),
            Assistant {
                aliases: vec![CONTRACT_ALIAS.into()],
                tools: Some(vec![ToolSet::Catalogue, ToolSet::Documents, ToolSet::Questions]),
                ..Default::default()
            },
        );
    }
    if model_url.is_some() || model.is_some() {
        let default = assistants.get_mut(DEFAULT_KIND).context(
            "model_url and model set up the assistant `default`, but the file has no [assistant.default]",
        )?;
        default.agent = Some(AgentKind::Model);
        default.url = model_url.or(default.url.take());
        default.model = model.or(default.model.take());
    }
    if let Some(default) = assistants.get_mut(DEFAULT_KIND)
        && std::env::var_os(API_KEY_VARIABLE).is_some_and(|key| !key.is_empty())
    {
        default.api_key_env = Some(API_KEY_VARIABLE.into());
    }
    for (kind, assistant) in &assistants {
        assistant.check().with_context(|| format!("assistant.{kind}"))?;
    }
    Ok(assistants)
}

pub fn kinds_by_name(assistants: &Assistants) -> Result<HashMap<String, String>> {
    let mut kinds = HashMap::new();
    for (kind, assistant) in assistants {
        for name in assistant.aliases.iter().chain([kind]) {
            check_name(name).with_context(|| format!("assistant.{kind}"))?;
            if let Some(other) = kinds.insert(name.clone(), kind.clone()).filter(|other| other != kind) {
                bail!("assistant.{kind} and assistant.{other} both have the name {name:?}");
            }
        }
    }
    Ok(kinds)
}

pub fn check_name(name: &str) -> Result<()> {
    let fits_a_path = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    ensure!(
        fits_a_path && (1..=MAX_NAME).contains(&name.len()),
        "the name {name:?} must be 1 to {MAX_NAME} letters, digits, dashes or underscores"
    );
    Ok(())
}

/// What one service takes from each assistant's table, by kind.
pub fn each<T>(
    assistants: &Assistants,
    part: impl Fn(&Assistant) -> Result<T>,
) -> Result<HashMap<String, T>> {
    let parts = assistants.iter().map(|(kind, assistant)| {
        Ok((kind.clone(), part(assistant).with_context(|| format!("assistant.{kind}"))?))
    });
    parts.collect()
}

/// The cap on a member's sessions, for each kind that has one.
pub fn session_limits(assistants: &Assistants) -> HashMap<String, NonZeroU32> {
    let cap = |assistant: &Assistant| NonZeroU32::new(assistant.limits.concurrent_sessions);
    assistants.iter().filter_map(|(kind, assistant)| Some((kind.clone(), cap(assistant)?))).collect()
}
