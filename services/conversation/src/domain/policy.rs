//! Who must consent to a tool call, by the operator's rules.

use std::{collections::BTreeMap, time::Duration};

use liaison_proto::conversation::Capability;
use liaison_types::{
    bounded::{Filled, List, Within},
    text::MAX_NAME,
};
use serde::Deserialize;

use super::turn::{Sender, TurnSource};

/// The source of the tools that an external or AG-UI agent runs itself.
pub const AGENT_SOURCE: &str = "";
const DEFAULT_REQUEST_TTL: Duration = Duration::from_hours(24);
/// How many typing mistakes may separate a setting's name from the tool that it was meant for.
const MAX_TYPOS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// All but read-only tools.
    Writes,
    Always,
    Never,
}

/// What is left out is taken from the next level.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub approval: Option<Approval>,
    /// With none, the requester is asked.
    pub approvers: Option<List<Filled<MAX_NAME>, 0, 20>>,
    /// How long a person has to answer.
    pub approval_seconds: Option<Within<1, 2_592_000>>,
    /// Whether a person may approve later identical calls too.
    pub grants: Option<bool>,
}

/// The consent keys of one table of the configuration.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub all: Rule,
    pub tools: BTreeMap<String, Rule>,
}

/// Where some of an assistant's tools come from.
#[derive(Debug, Clone)]
pub enum Source {
    /// An MCP server, whose keys win over the assistant's.
    Server(Table),
    /// An external agent, which declares its tools.
    Agent,
    /// An AG-UI agent, which names a tool only when it stops for consent to it.
    Interrupts,
    /// They reach nothing outside the conversation, so only the `guarded` one needs approval by default.
    BuiltIn { guarded: &'static str },
    /// The tool that puts an AG-UI agent's questions to a member. No rule applies to it.
    Questions,
}

/// All the rules of one assistant.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    pub consent: Table,
    /// By name. What was declared for any other source is no longer on offer.
    pub sources: BTreeMap<String, Source>,
    /// Whether a member's confirmation over `/mcp` counts as the member's, and not as their agent's.
    pub trusts_mcp_confirmations: bool,
}

/// A tool that a source has declared.
pub(crate) struct ToolName {
    pub source: String,
    pub name: String,
}

/// The rules, matched with the tools that are declared.
pub(crate) struct Coverage<'a> {
    rules: &'a Rules,
    unmatched: Vec<Unmatched<'a>>,
}

/// A setting for a tool that does not exist. It was probably meant for one that does.
struct Unmatched<'a> {
    /// The MCP server in whose table it stands.
    server: Option<&'a str>,
    tool: &'a str,
    rule: &'a Rule,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Availability {
    Offered(Terms),
    NoSuchTool,
    /// A setting that may have been meant for it names no tool.
    Withheld,
}

/// What one use of a tool takes.
#[derive(Debug, PartialEq)]
pub(crate) struct Terms {
    pub needs_consent: bool,
    pub approvers: Vec<String>,
    pub request_ttl: Duration,
    pub offers_grant: bool,
}

/// A tool whose name was taken is declared as `SOURCE:NAME`. The settings for `NAME` hold for it too.
fn own_name<'a>(source: &str, declared: &'a str) -> &'a str {
    declared
        .strip_prefix(source)
        .and_then(|rest| rest.strip_prefix(':'))
        .filter(|_| !source.is_empty())
        .unwrap_or(declared)
}

impl Rule {
    /// For the rule of one tool. Whoever names its approvers wants it approved, also if it calls itself read-only.
    fn own_approval(&self) -> Option<Approval> {
        let names_approvers = self.approvers.as_deref().is_some_and(|approvers| !approvers.is_empty());
        self.approval.or(names_approvers.then_some(Approval::Always))
    }

    fn demands_approval(&self) -> bool {
        self.own_approval().is_some_and(|approval| approval != Approval::Never)
    }
}

impl Table {
    fn own_approval(&self, tool: &str) -> Option<Approval> {
        self.tools.get(tool).and_then(Rule::own_approval)
    }
}

impl Rules {
    /// Whether any setting is for one tool. If none is, `coverage` needs no tools.
    pub(crate) fn has_tool_settings(&self) -> bool {
        self.tables().any(|(_, table)| !table.tools.is_empty())
    }

    pub(crate) fn coverage(&self, declared: &[ToolName]) -> Coverage<'_> {
        let exists = |server: Option<&str>, tool: &str| {
            let has_name = |it: &ToolName| it.name == tool || own_name(&it.source, &it.name) == tool;
            let mut named =
                declared.iter().filter(|it| has_name(it) && self.sources.contains_key(&it.source));
            named.any(|it| server.is_none_or(|server| it.source == server))
        };
        let settings = self.tables().flat_map(|(server, table)| {
            table.tools.iter().map(move |(tool, rule)| Unmatched { server, tool, rule })
        });
        Coverage { rules: self, unmatched: settings.filter(|it| !exists(it.server, it.tool)).collect() }
    }

    /// Each with the name of its MCP server, if it is one's.
    fn tables(&self) -> impl Iterator<Item = (Option<&str>, &Table)> {
        let of_servers = self.sources.iter().filter_map(|(name, source)| match source {
            Source::Server(table) => Some((Some(name.as_str()), table)),
            _ => None,
        });
        of_servers.chain([(None, &self.consent)])
    }
}

impl Coverage<'_> {
    /// The settings that name no tool, as they are written after `assistant.KIND.`.
    pub fn unmatched_settings(&self) -> Vec<String> {
        let path = |it: &Unmatched| match it.server {
            Some(server) => format!("mcp.{server}.tools.{}", it.tool),
            None => format!("consent.tools.{}", it.tool),
        };
        self.unmatched.iter().map(path).collect()
    }

    pub fn availability(&self, source_name: &str, capability: &Capability) -> Availability {
        let (declared, consent) = (capability.name.as_str(), &self.rules.consent);
        let Some(source) = self.rules.sources.get(source_name) else { return Availability::NoSuchTool };
        let tables = match source {
            Source::Server(table) => vec![table, consent],
            Source::Questions => Vec::new(),
            _ => vec![consent],
        };
        let is_named = tables.iter().any(|table| table.tools.contains_key(declared));
        let tool = if is_named { declared } else { own_name(source_name, declared) };
        let levels = || tables.iter().flat_map(|table| table.tools.get(tool).into_iter().chain([&table.all]));
        let chosen = tables.iter().find_map(|table| table.own_approval(tool).or(table.all.approval));
        let approval = match source {
            Source::BuiltIn { guarded } if tool == *guarded => {
                consent.own_approval(tool).unwrap_or(Approval::Always)
            }
            Source::BuiltIn { .. } | Source::Questions => chosen.unwrap_or(Approval::Never),
            _ => chosen.unwrap_or(Approval::Writes),
        };
        let approvers = levels().find_map(|rule| rule.approvers.as_deref()).unwrap_or_default();
        let terms = Terms {
            needs_consent: approval == Approval::Always
                || (approval == Approval::Writes && !capability.read_only),
            approvers: approvers.iter().map(|it| it.to_string()).collect(),
            request_ttl: levels()
                .find_map(|rule| rule.approval_seconds)
                .map_or(DEFAULT_REQUEST_TTL, Within::seconds),
            offers_grant: levels().find_map(|rule| rule.grants).unwrap_or(false),
        };

        let has_own_rule = tables.iter().any(|table| table.tools.contains_key(tool));
        let withholds = |setting: &Unmatched| {
            let could_be_meant = !has_own_rule && setting.rule.demands_approval();
            let is_misspelt = could_be_meant && resembles(setting.tool, tool);
            match source {
                Source::Questions => false,
                // Nobody can tell which tools it has, so every setting looks unmatched.
                Source::Interrupts => is_misspelt,
                _ if is_misspelt => true,
                _ if terms.needs_consent => terms.approvers.is_empty(),
                Source::BuiltIn { .. } => false,
                // A write that nobody would be asked about.
                _ => {
                    could_be_meant
                        && !capability.read_only
                        && setting.server.is_none_or(|it| it == source_name)
                }
            }
        };
        if self.unmatched.iter().any(withholds) {
            Availability::Withheld
        } else {
            Availability::Offered(terms)
        }
    }
}

fn resembles(name: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    strsim::osa_distance(&letters(name), &letters(other)) <= MAX_TYPOS
}

/// The people of whom one must say yes to an operation.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Approvers {
    /// At least one.
    Members(Vec<String>),
    /// The requester is the only approver, and may not approve their own request.
    Nobody,
    /// The tool has gone, or is withheld.
    NotOffered,
}

impl Approvers {
    pub fn include(&self, member: &str) -> bool {
        matches!(self, Self::Members(members) if members.iter().any(|it| it == member))
    }
}

/// Who is asked first about a call.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ConsentRoute {
    NotNeeded,
    /// Nobody could approve it.
    Impossible,
    Requester,
    Approvers(Vec<String>),
    /// A thread's caller confirms. It is a program, or may not approve, so a person is asked after that.
    CallerFirst,
}

impl Terms {
    /// With no approvers configured, the requester approves, or the person behind it if it is a program.
    pub fn approvers_for(&self, requester: &str, proxy: Option<&str>) -> Approvers {
        let members = match self.approvers.as_slice() {
            [] => vec![proxy.unwrap_or(requester).into()],
            approvers => approvers.iter().filter(|member| *member != requester).cloned().collect(),
        };
        if members.is_empty() { Approvers::Nobody } else { Approvers::Members(members) }
    }

    pub fn consent(&self, sender: &Sender) -> ConsentRoute {
        match self.approvers_for(&sender.member, sender.proxy.as_deref()) {
            _ if !self.needs_consent => ConsentRoute::NotNeeded,
            Approvers::Nobody | Approvers::NotOffered => ConsentRoute::Impossible,
            _ if self.approvers.is_empty() && sender.proxy.is_none() => ConsentRoute::Requester,
            Approvers::Members(members) if sender.source == TurnSource::Chat => {
                ConsentRoute::Approvers(members)
            }
            Approvers::Members(_) => ConsentRoute::CallerFirst,
        }
    }
}

#[cfg(test)]
mod tests;
