//! Threads: conversations, seen as typed events. Their messages are the conversation's own.

mod confirming;
mod reading;
mod sending;

pub use confirming::Confirmation;
use liaison_platform::{
    Id,
    grpc::{Caller, Principal, Scope},
};
use liaison_threads_api::Event;
pub use sending::{Sent, Target};

use crate::{
    Policy,
    error::{Error, Result},
    locked::Locked,
    store,
};

/// A member, or an API key that takes part under its id.
#[derive(Clone)]
pub struct Party {
    pub caller: Caller,
    pub principal: Principal,
    /// For a key, the member who is asked when a person is needed.
    pub proxy: Option<String>,
    /// Whether an agent is using the token, over MCP.
    pub via_mcp: bool,
}

impl TryFrom<Principal> for Party {
    type Error = Error;

    fn try_from(principal: Principal) -> Result<Self> {
        let (caller, proxy) = match &principal {
            Principal::Member(caller) => (caller.clone(), None),
            Principal::Key(key) if !key.livemode => {
                return Err(Error::NotAllowed("A test key cannot use threads, since their tools are real."));
            }
            Principal::Key(key) if !Scope::ThreadsWrite.is_held_by(key) => {
                return Err(Error::MissingScope);
            }
            Principal::Key(key) => (
                Caller { member: key.id.clone(), org: key.org.clone(), display_name: key.name.clone() },
                Some(key.default_to.clone()),
            ),
            Principal::Link(_) => return Err(Error::NotAllowed("An answer link opens only its ask.")),
        };
        Ok(Self { caller, principal, proxy, via_mcp: false })
    }
}

impl Party {
    /// Whether what it sends is a program's word, whoever's token it holds.
    fn is_program(&self, policy: &Policy) -> bool {
        self.proxy.is_some() || (self.via_mcp && !policy.rules.trusts_mcp_confirmations)
    }

    /// For a program, the person who is asked once it has confirmed.
    fn person_behind(&self, policy: &Policy) -> Option<String> {
        self.is_program(policy).then(|| self.proxy.as_ref().unwrap_or(&self.caller.member).clone())
    }
}

/// The topic on which readers of a thread hear of its next event.
fn topic(conversation: Id) -> String {
    format!("thread/{conversation}")
}

impl Locked<'_> {
    /// Takes the number of the thread's next event.
    pub fn next_event(&mut self) -> i64 {
        self.tx.wake(topic(self.state.id));
        self.state.last_event += 1;
        self.state.last_event
    }

    /// Appends an event, and returns its id.
    pub async fn tell(&mut self, event: Event) -> Result<Id> {
        let (id, number) = (Id::sorted(), self.next_event());
        store::threads::insert_event(
            self.tx,
            self.state.id,
            number,
            id,
            event.is_callers(),
            &event.to_json(),
        )
        .await?;
        Ok(id)
    }

    pub async fn tell_error(&mut self, code: &str, retryable: bool, operation: Option<Id>) -> Result<()> {
        let code = code.to_owned().try_into().map_err(|problem| Error::invalid("code", problem))?;
        self.tell(Event::Error { code, retryable, operation_id: operation.map(Into::into) }).await.map(drop)
    }
}
