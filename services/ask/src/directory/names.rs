//! The slugs of projects and agents, and the names that are reserved.

use liaison_asks_api::Fault;

use crate::error::{Error, Result};

/// The slug of the project that holds operations' asks. No name has this slug, so no key can claim it.
pub const ASSISTANTS_SLUG: &str = "#assistants";
pub const ASSISTANTS_NAME: &str = "Assistants";
/// As an agent's name, this stands for no agent.
pub const NO_AGENT: &str = "script";

/// A name's letters and digits, in lower case. Names with the same slug are the same name.
pub fn slug_of(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).filter(|c| c.is_alphanumeric()).collect()
}

/// Empty for [`NO_AGENT`].
pub fn agent_slug(name: &str) -> String {
    let slug = slug_of(name);
    if slug == NO_AGENT { String::new() } else { slug }
}

pub fn required_slug(param: &str, name: &str) -> Result<String> {
    let slug = slug_of(name);
    if slug.is_empty() { Err(Error::invalid(param, "must have a letter or a digit")) } else { Ok(slug) }
}

/// Whether people would take a project of this name for the assistants' own.
pub fn is_reserved_project_name(name: &str) -> bool {
    slug_of(name) == slug_of(ASSISTANTS_NAME)
}

/// For a project's new name or alias.
pub fn check_not_reserved(param: &str, name: &str) -> Result<()> {
    let problem =
        format_args!("must not be {ASSISTANTS_NAME}, which is reserved for the assistants' own asks");
    Ok(Fault::unless(!is_reserved_project_name(name), param, problem)?)
}

/// A key's project of release 0.1.0 can have the reserved name. It must not pass for the assistants' own.
pub fn project_display_name(slug: &str, name: String) -> String {
    if slug != ASSISTANTS_SLUG && is_reserved_project_name(&name) {
        format!("API project {name}")
    } else {
        name
    }
}
