//! From a wish to use a tool to an operation. This is where it is decided who must consent.

use bytes::Bytes;
use liaison_asks_api::Arguments;
use liaison_platform::{Id, grpc::Client, text};
use liaison_proto::{
    conversation::{self as pb, OperationRecord, Role},
    worker::{Interruption, Step},
};
use liaison_threads_api::{Event, RequestStatus, RequestType};

use super::{Operation, Status, approvers::NO_APPROVER, capabilities, requests::Opening};
use crate::{
    Conversations, Policy,
    approval::{NotOffered, Terms},
    conversation::Turn,
    error::{Error, Result},
    locked::Locked,
    roles, store,
    store::{
        required,
        turns::{Door, Sender},
    },
    turns::Lease,
};

#[derive(Debug, Clone)]
pub struct Call {
    pub id: String,
    pub capability: String,
    pub arguments: Bytes,
    pub account: Option<String>,
    pub interruption: Option<Interruption>,
}

/// Where a call stands, and whose it is.
pub struct Proposal<'a> {
    pub policy: &'a Policy,
    pub turn: Turn,
    pub sender: &'a Sender,
    pub position: i64,
}

impl Conversations {
    /// A step and its operations commit together, before anything is dispatched.
    pub(crate) async fn add_step(
        &self,
        client: &Client,
        lease: Lease,
        index: i64,
        state: &[u8],
        calls: &[Call],
    ) -> Result<Step> {
        let (input_seq, asks) = self
            .db
            .write(async |tx| {
                let mut locked = Locked::find(tx, lease.conversation).await?.ok_or(Error::LeaseLost)?;
                let run = lease.run_in(&locked.state, client)?;
                let turn = locked.state.turn.ok_or(Error::LeaseLost)?;
                match index {
                    _ if index < turn.steps => return Ok((turn.input_seq, Vec::new())),
                    _ if turn.direct => return Err(Error::invalid("index", "must be 0 in a direct turn")),
                    _ if index > turn.steps => {
                        return Err(Error::invalid("index", format_args!("must be at most {}", turn.steps)));
                    }
                    _ => {}
                }
                let policy = self.policy(&locked.state.kind)?;
                let sender = store::turns::sender(locked.tx, lease.conversation, turn.input_seq).await?;
                let made =
                    store::operations::count_in_turn(locked.tx, lease.conversation, turn.input_seq).await?;
                let most = policy.limits.tool_calls_per_turn + crate::limits::CALLS_PER_STEP as i64;
                // A step with no calls is a checkpoint.
                if made > most || index > 2 * most {
                    return Err(Error::invalid("calls", "are past the limit for one turn"));
                }
                store::steps::insert(locked.tx, lease.conversation, turn.input_seq, index, state).await?;
                for (position, call) in (0..).zip(calls) {
                    let bar = match () {
                        () if run.stop_requested => Some("The member stopped the turn."),
                        () if made + position >= policy.limits.tool_calls_per_turn => {
                            Some("This turn may call no more tools. Answer with what you have.")
                        }
                        () => None,
                    };
                    locked.propose(Proposal { policy, turn, sender: &sender, position }, call, bar).await?;
                }
                locked.state.turn = Some(Turn { steps: index + 1, ..turn });
                let asks = std::mem::take(&mut locked.consents_to_sync);
                locked.save().await.map(|_| (turn.input_seq, asks))
            })
            .await?;
        self.sync_now(asks).await;
        let steps = self
            .db
            .snapshot(async |conn| crate::turns::steps(conn, lease.conversation, input_seq, index).await)
            .await?;
        steps.into_iter().next().ok_or(Error::LeaseLost)
    }
}

impl Locked<'_> {
    /// Makes the operation of a call. One that may not run is failed at once, with the reason for the model;
    /// a thread's own request is refused instead.
    pub async fn propose(
        &mut self,
        proposal: Proposal<'_>,
        call: &Call,
        bar: Option<&str>,
    ) -> Result<Option<Id>> {
        let Proposal { policy, turn, sender, position } = proposal;
        let mut operation = Operation {
            id: Id::sorted(),
            conversation: self.state.id,
            input_seq: turn.input_seq,
            step: turn.steps,
            position,
            status: Status::Queued,
            public: pb::Operation {
                call_id: call.id.clone(),
                capability: call.capability.clone(),
                arguments: call.arguments.clone(),
                account: call.account.clone(),
                requester: sender.member.clone(),
                org: self.state.org.clone(),
                create_time: Some(self.tx.now().into()),
                ..Default::default()
            },
            record: OperationRecord {
                input_id: turn.input_id.to_string(),
                kind: self.state.kind.clone(),
                proxy: sender.proxy.clone(),
                direct: turn.direct,
                interrupts: call.interruption.is_some(),
                fixed_arguments: call.interruption.as_ref().is_some_and(|it| !it.editable),
                ..Default::default()
            },
        };
        let vetted = match bar {
            Some(reason) => Err(reason.into()),
            None => self.vet(policy, &mut operation, call.interruption.as_ref()).await?,
        };
        let terms = match vetted {
            Ok(terms) => terms,
            Err(message) if turn.direct => {
                return Err(Error::Invalid { field: "action_request", reason: "invalid_action", message });
            }
            Err(reason) => {
                return self.end(&mut operation, Status::Failed, reason.into()).await.map(|()| None);
            }
        };

        operation.record.told = turn.direct || terms.needs_consent;
        operation.record.seeks_acceptance = operation.record.told && sender.door != Door::Chat;
        let mut event = None;
        if operation.record.told {
            let arguments = required(serde_json::from_slice(&call.arguments).ok(), "operation's arguments")?;
            let (capability_id, account_id) = (call.capability.clone(), call.account.clone());
            event = Some(
                self.tell(Event::ActionRequest {
                    capability_id,
                    arguments,
                    account_id,
                    operation_id: Some(operation.id.into()),
                })
                .await?,
            );
        }
        match terms.needs_consent {
            true => self.seek_consent(&mut operation, sender, &terms).await?,
            false if turn.direct => {
                let opening =
                    Opening { status: RequestStatus::Resolved, ..Opening::new(RequestType::Action) };
                self.open_request(&mut operation, opening).await?;
                self.move_to(&mut operation, Status::Queued).await?;
            }
            false => self.move_to(&mut operation, Status::Queued).await?,
        }
        Ok(event)
    }

    /// Checks all that can be checked before anybody is asked. The inner error is why it may not run.
    async fn vet(
        &mut self,
        policy: &Policy,
        operation: &mut Operation,
        interruption: Option<&Interruption>,
    ) -> Result<Result<Terms, String>> {
        let pb::Operation { capability: name, arguments, requester, .. } = &operation.public;
        let (capability, terms) =
            match capabilities::find(self.tx, policy, &self.state.kind, name, interruption).await? {
                Ok((capability, terms)) if !(capability.internal && operation.record.direct) => {
                    (capability, terms)
                }
                Err(NotOffered::Withheld) => {
                    return Ok(Err(
                        "This tool is off until the operator has mended its settings. It did not run.".into(),
                    ));
                }
                _ => return Ok(Err("There is no such tool.".into())),
            };
        let mut fits = capabilities::check_arguments(&capability.input_schema, arguments);
        if terms.needs_consent && fits.is_ok() {
            let shown = liaison_asks_api::read::<Arguments>(arguments);
            fits = shown
                .map(drop)
                .map_err(|fault| format!("cannot be put to a person: the object {}", fault.problem));
        }
        if let Err(problem) = fits {
            return Ok(Err(format!("The arguments {problem}. The tool did not run.")));
        }
        let repeatable = capability.read_only || capability.idempotent;
        if roles::role_of(&store::participants::all(self.tx, self.state.id).await?, requester)
            < Some(Role::Member)
        {
            return Ok(Err("The member who asked has left the conversation.".into()));
        }
        if !repeatable || terms.needs_consent {
            let open = store::operations::open(self.tx, self.state.id).await?;
            let json = |arguments: &[u8]| serde_json::from_slice::<serde_json::Value>(arguments).ok();
            let is_twin = |it: &Operation| {
                it.public.capability == *name && json(&it.public.arguments) == json(arguments)
            };
            if !repeatable && open.iter().any(|it| it.status == Status::Reconciling && is_twin(it)) {
                return Ok(Err("The same call was made before, and may have taken effect. An operator must check that first.".into()));
            }
            if open.iter().filter(|it| it.is_blocked()).count() >= crate::limits::BLOCKED_OPERATIONS {
                return Ok(Err("Too many requests in this conversation are waiting for an answer.".into()));
            }
        }
        let record = &mut operation.record;
        (record.repeatable, record.patience_seconds) = (repeatable, terms.patience.as_secs() as u32);
        (record.read_only, record.offers_grant) = (capability.read_only, terms.offers_grant);
        record.description = text::cut(&capability.description, crate::limits::SHOWN_DESCRIPTION).into();
        record.input_schema = capability.input_schema;
        Ok(Ok(terms))
    }

    async fn seek_consent(
        &mut self,
        operation: &mut Operation,
        sender: &Sender,
        terms: &Terms,
    ) -> Result<()> {
        let deciders = terms.deciders(&sender.member, sender.proxy.as_deref());
        if deciders.is_empty() {
            return self.withdraw(operation, NO_APPROVER.reason, Some(NO_APPROVER.code)).await;
        }
        let opening = if terms.approvers.is_empty() && sender.proxy.is_none() {
            Opening { to: deciders, ..Opening::new(RequestType::Action) }
        } else if sender.door == Door::Chat {
            operation.record.approvers = deciders;
            Opening::approval_of(operation)
        } else {
            // The caller confirms first. It is a program, or may not approve, so a person is asked after that.
            Opening::new(RequestType::Action)
        };
        self.open_request(operation, opening).await?;
        self.move_to(operation, Status::AwaitingConfirmation).await
    }
}
