//! Whether a tool call may become an operation. All of this is checked before anybody is asked.

use liaison_asks_api::Arguments;
use liaison_proto::{
    conversation::{Capability, Role},
    worker::Interruption,
};
use liaison_types::{Id, hash, json::fits_a_tool_call, text};

use super::{
    conversation::Conversation,
    operation::{Call, Operation, Origin, Status, Tool, ToolEffect},
    policy::{Availability, Terms},
    schema,
    turn::{Turn, TurnSource},
};
use crate::{
    error::{Error, Result},
    limits,
};

const ALREADY_MADE: &str = "The same call was made before the message was edited or answered again, so it was not \
                            repeated. Its outcome stands. To have it done a second time, the member must ask in a new message.";

/// A call, as a worker or a thread made it.
#[derive(Debug, Clone)]
pub struct ProposedCall {
    pub call: Call,
    /// Set by an agent that names a tool only when it stops for consent to it.
    pub interruption: Option<Interruption>,
}

/// A call after the checks that need no lock.
pub struct CheckedCall {
    call: Call,
    digest: CallDigest,
    /// The error is the reason to give the model.
    verdict: Result<(Tool, Terms), String>,
}

/// Equal for calls of one tool whose arguments are the same JSON, however it is written.
#[derive(Debug, Clone, PartialEq)]
pub struct CallDigest(pub Vec<u8>);

/// What the store knows of a turn's calls, besides the aggregate.
pub struct ProposalContext {
    pub max_calls: i64,
    pub calls_made: i64,
    /// The role that the turn's sender has now.
    pub sender_role: Option<Role>,
    /// The conversation's calls whose outcome nobody knows.
    pub reconciling: Vec<CallDigest>,
    /// The calls of the turns that this one replaced, if they took effect or may have.
    pub replaced: Vec<CallDigest>,
}

impl ProposedCall {
    pub fn check(
        &self,
        capability: Capability,
        availability: Availability,
        source: TurnSource,
    ) -> CheckedCall {
        let verdict = match availability {
            Availability::Withheld => {
                Err("This tool is off until the operator has mended its settings. It did not run.".into())
            }
            Availability::Offered(terms) if !(capability.internal && source == TurnSource::Direct) => {
                match self.check_arguments(&capability, &terms) {
                    Ok(()) => Ok((self.tool(capability, &terms), terms)),
                    Err(problem) => Err(format!("The arguments {problem}. The tool did not run.")),
                }
            }
            _ => Err("There is no such tool.".into()),
        };
        CheckedCall { call: self.call.clone(), digest: CallDigest::of(&self.call), verdict }
    }

    fn check_arguments(&self, capability: &Capability, terms: &Terms) -> Result<(), String> {
        schema::check_arguments(&capability.input_schema, &self.call.arguments)?;
        if terms.needs_consent {
            liaison_asks_api::read::<Arguments>(self.call.arguments.as_bytes())
                .map_err(|fault| format!("cannot be put to a person: the object {}", fault.problem))?;
        }
        Ok(())
    }

    fn tool(&self, capability: Capability, terms: &Terms) -> Tool {
        let agents_ttl = self.interruption.as_ref().and_then(|it| it.ttl?.try_into().ok());
        Tool {
            effect: match (capability.read_only, capability.idempotent) {
                (true, _) => ToolEffect::ReadOnly,
                (false, true) => ToolEffect::Idempotent,
                (false, false) => ToolEffect::Write,
            },
            title: text::cut(capability.title.trim(), limits::SHOWN_TITLE).into(),
            description: text::cut(&capability.description, limits::SHOWN_DESCRIPTION).into(),
            input_schema: capability.input_schema,
            request_ttl: agents_ttl.map_or(terms.request_ttl, |ttl| terms.request_ttl.min(ttl)),
            offers_grant: terms.offers_grant,
            waits_for_whole_step: self.interruption.is_some(),
            fixed_arguments: self.interruption.as_ref().is_some_and(|it| !it.editable),
        }
    }
}

impl Conversation {
    /// Makes the operation of a call, and returns its `action_request` event if the thread gets one.
    ///
    /// A model's call that may not run fails at once, with the reason as its result. A thread's is refused instead.
    pub(super) fn propose(
        &mut self,
        turn: &Turn,
        position: i64,
        checked: &CheckedCall,
        context: &ProposalContext,
    ) -> Result<Option<Id>> {
        let origin = Origin::new(self.header(), turn, position);
        let mut operation = Operation::new(origin, checked.call.clone(), self.changes.now);
        let event = match self.validate(turn, position, checked, context) {
            Ok((tool, terms)) => operation.admit(
                tool.clone(),
                terms.consent(&turn.sender),
                turn.sender.source,
                &mut self.changes,
            )?,
            Err(message) if turn.is_direct() => {
                let message = message.into();
                return Err(Error::Invalid { field: "action_request", reason: "invalid_action", message });
            }
            Err(reason) => operation.refuse(reason, &mut self.changes).map(|()| None)?,
        };
        self.operations.push(operation);
        Ok(event)
    }

    fn validate<'a>(
        &self,
        turn: &Turn,
        position: i64,
        CheckedCall { call, digest, verdict }: &'a CheckedCall,
        context: &ProposalContext,
    ) -> Result<&'a (Tool, Terms), &'a str> {
        if turn.run().is_some_and(|run| run.stop_requested) {
            return Err("The member stopped the turn.");
        }
        if !turn.is_direct() && context.calls_made + position >= context.max_calls {
            return Err("This turn may call no more tools. Answer with what you have.");
        }
        let allowed @ (tool, terms) = verdict.as_ref().map_err(String::as_str)?;
        if context.sender_role < Some(Role::Member) {
            return Err("The member who asked has left the conversation.");
        }

        let is_write = tool.effect == ToolEffect::Write;
        // An interrupt in this same command may have cut a call off.
        let mut just_cut_off = self.operations.iter().filter(|it| it.status() == Status::Reconciling);
        if is_write
            && (context.reconciling.contains(digest)
                || just_cut_off.any(|it| CallDigest::of(&it.call) == *digest))
        {
            return Err(
                "The same call was made before, and may have taken effect. An operator must check that first.",
            );
        }
        // Also if it needs consent: a grant may give that, and a person may not know that they gave it before.
        if tool.effect != ToolEffect::ReadOnly && context.replaced.contains(digest) {
            return Err(ALREADY_MADE);
        }
        let blocked = self.operations.iter().filter(|it| it.is_blocked()).count();
        if (is_write || terms.needs_consent) && blocked >= limits::BLOCKED_OPERATIONS {
            return Err("Too many requests in this conversation are waiting for an answer.");
        }
        let unfinished =
            self.operations.iter().filter(|it| it.is_under_way()).map(|it| it.call.arguments.len());
        if unfinished.sum::<usize>() + call.arguments.len() > limits::UNFINISHED_ARGUMENT_BYTES {
            return Err("The calls that have not ended in this conversation are too large to add another.");
        }
        Ok(allowed)
    }
}

impl CheckedCall {
    /// The name of its tool, if it is fit to run and may change something.
    pub fn writing_tool(&self) -> Option<&str> {
        let writes = self.verdict.as_ref().is_ok_and(|(tool, _)| tool.effect != ToolEffect::ReadOnly);
        writes.then_some(self.call.capability.as_str())
    }
}

impl CallDigest {
    /// This parses the arguments, so it is best done before the lock.
    pub fn of(call: &Call) -> Self {
        let parsed = fits_a_tool_call(&call.arguments).then(|| serde_json::from_str(&call.arguments).ok());
        let sorted = parsed.flatten().map(|mut json: serde_json::Value| {
            json.sort_all_objects();
            json.to_string()
        });
        Self(hash::of_parts([&call.capability, sorted.as_ref().unwrap_or(&call.arguments)]))
    }
}
