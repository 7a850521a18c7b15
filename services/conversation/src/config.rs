//! What the operator has configured.

use std::{collections::HashMap, time::Duration};

use crate::{
    domain::{policy::Rules, quota::Limits},
    error::{Error, Result},
    safety::Safety,
};

pub struct Config {
    /// How long a worker may go silent before its turn is taken away.
    pub lease: Duration,
    /// By the assistant's kind.
    pub policies: HashMap<String, Policy>,
    /// The kind that each other name stands for.
    pub aliases: HashMap<String, String>,
}

/// The settings of one assistant.
pub struct Policy {
    /// The name of the model that is configured.
    pub model: Option<String>,
    /// The claims of a member's token that the assistant is told.
    pub context_claims: Vec<String>,
    pub limits: Limits,
    pub safety: Safety,
    pub rules: Rules,
}

impl Config {
    /// Nothing is stored or run for an assistant whose rules this replica does not have.
    pub(crate) fn policy(&self, kind: &str) -> Result<&Policy> {
        self.policies.get(kind).ok_or(Error::NoSuchAssistant)
    }

    /// The kind that a caller means by `name`.
    pub(crate) fn kind<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        let kind = self.aliases.get(name).map_or(name, String::as_str);
        self.policy(kind).map(|_| kind)
    }
}
