//! Who calls a thread: a member, or an API key that takes part under its id.

use liaison_auth::{Caller, Principal, Scope};

use crate::{
    Policy,
    domain::request::Confirmer,
    error::{Error, Result},
};

#[derive(Clone)]
pub struct Party {
    pub caller: Caller,
    pub principal: Principal,
    /// For a key, the member who is asked when a person is needed.
    pub default_to: Option<String>,
    /// Whether an agent is using the token, over MCP.
    pub via_mcp: bool,
}

impl TryFrom<Principal> for Party {
    type Error = Error;

    fn try_from(principal: Principal) -> Result<Self> {
        let (caller, default_to) = match &principal {
            Principal::Member(caller) => (caller.clone(), None),
            Principal::Key(key) if !key.livemode => {
                return Err(Error::NotAllowed("A test key cannot use threads, since their tools are real."));
            }
            Principal::Key(key) if !Scope::ThreadsWrite.is_held_by(key) => return Err(Error::MissingScope),
            Principal::Key(key) => (
                Caller { member: key.id.clone(), org: key.org.clone(), display_name: key.name.clone() },
                Some(key.default_to.clone()),
            ),
            Principal::Link(_) => return Err(Error::NotAllowed("An answer link opens only its ask.")),
        };
        Ok(Self { caller, principal, default_to, via_mcp: false })
    }
}

impl Party {
    /// Whether a program is calling, whoever's token it holds.
    fn is_program(&self, policy: &Policy) -> bool {
        self.default_to.is_some() || (self.via_mcp && !policy.rules.trusts_mcp_confirmations)
    }

    pub fn confirmer(&self, policy: &Policy) -> Confirmer<'_> {
        Confirmer { member: &self.caller.member, is_program: self.is_program(policy) }
    }

    /// For a program, the person who is asked once it has confirmed.
    pub fn proxy(&self, policy: &Policy) -> Option<String> {
        self.is_program(policy).then(|| self.default_to.as_ref().unwrap_or(&self.caller.member).clone())
    }
}
