//! The keys that say which tools need consent, and whose.

use std::collections::BTreeMap;

use liaison_assistant::WATCHLIST;
use liaison_conversation::policy::{AGENT_SOURCE, Approval, Rule, Rules, Source, Table};
use liaison_proto::BUILT_IN;
use liaison_types::{
    bounded::{Filled, List, Within},
    text::MAX_NAME,
};
use serde::Deserialize;

use super::{AgentKind, Assistant};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Consent {
    // The keys of `Rule`. Flattening it would let unknown keys through.
    approval: Option<Approval>,
    approvers: Option<List<Filled<MAX_NAME>, 0, 20>>,
    approval_seconds: Option<Within<1, 2_592_000>>,
    grants: Option<bool>,
    /// The same keys, for one tool.
    tools: BTreeMap<String, Rule>,
    /// For MCP clients that prompt their user themselves.
    trust_mcp_confirmations: bool,
}

impl Assistant {
    pub(super) fn rules(&self) -> Rules {
        let Consent { approval, approvers, approval_seconds, grants, tools, trust_mcp_confirmations } =
            self.consent.clone();
        let sources = match self.agent() {
            AgentKind::External => [(AGENT_SOURCE.into(), Source::Agent)].into(),
            AgentKind::AgUi => {
                [(AGENT_SOURCE.into(), Source::Interrupts), (BUILT_IN.into(), Source::Questions)].into()
            }
            AgentKind::Model | AgentKind::Demo => {
                let servers =
                    self.mcp.iter().map(|(name, server)| (name.clone(), Source::Server(server.consent())));
                // The watchlist is there to show consent.
                servers.chain([(BUILT_IN.into(), Source::BuiltIn { guarded: WATCHLIST })]).collect()
            }
        };
        Rules {
            consent: Table { all: Rule { approval, approvers, approval_seconds, grants }, tools },
            sources,
            trusts_mcp_confirmations: trust_mcp_confirmations,
        }
    }
}
