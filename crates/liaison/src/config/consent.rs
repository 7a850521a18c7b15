//! The keys that say which tools need consent, and whose.

use std::collections::BTreeMap;

use liaison_assistant::{BUILT_IN, WATCHLIST};
use liaison_conversation::approval::{AGENTS_OWN, Approval, Rule, Rules, Sources};
use liaison_platform::{
    bounded::{Filled, List, Within},
    text::MAX_NAME,
};
use serde::Deserialize;

use super::{AgentKind, Assistant};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Consent {
    pub approval: Option<Approval>,
    pub approvers: Option<List<Filled<MAX_NAME>, 0, 20>>,
    pub approval_seconds: Option<Within<1, 2_592_000>>,
    /// The same keys, for one tool.
    pub tools: BTreeMap<String, Rule>,
}

impl From<Consent> for Rules {
    fn from(Consent { approval, approvers, approval_seconds, tools }: Consent) -> Self {
        Self { all: Rule { approval, approvers, approval_seconds }, tools }
    }
}

impl Assistant {
    /// Whose tools it has, each with their rules.
    pub(super) fn sources(&self) -> Sources {
        let mut rules = Rules::from(self.consent.clone());
        if self.agent() == AgentKind::External {
            return [(AGENTS_OWN.into(), rules)].into();
        }
        if self.agent() == AgentKind::AgUi {
            // Its one built-in tool asks a question.
            let mut built_in = Rules::from(Consent::default());
            built_in.all.approval = Some(Approval::Never);
            return [(AGENTS_OWN.into(), rules), (BUILT_IN.into(), built_in)].into();
        }
        // The built-in tools reach nothing outside the conversation. The watchlist is there to show consent.
        rules.all.approval.get_or_insert(Approval::Never);
        rules.tools.entry(WATCHLIST.into()).or_default().approval.get_or_insert(Approval::Always);
        let servers = self.mcp.iter().map(|(name, server)| (name.clone(), server.rules()));
        servers.chain([(BUILT_IN.into(), rules)]).collect()
    }
}
