//! Appends a caller's event to a thread, which it may start.

use std::collections::HashMap;

use liaison_platform::{
    db::{Db, Tx},
    idempotency::{self, Key, KeyUse},
    log,
};
use liaison_proto::conversation::{OnBusy, Role, SendEventResponse};
use liaison_types::{Id, hash};

use super::{
    confirm,
    create::{self, NewConversation},
    lock_as,
    record_step::{digest_reconciling, proposal_context},
    send::admission,
    sync_ask,
};
use crate::{
    Conversations, Policy,
    domain::{
        conversation::{Address, Conversation, Submission},
        input::{self, Input},
        operation::{Call, Operation},
        policy::Approvers,
        proposal::{CallDigest, CheckedCall, ProposedCall},
        reply,
        request::Confirmation,
        turn::TurnSource,
    },
    error::{Error, Result},
    files,
    party::Party,
    queries, store,
};

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Thread(Id),
    /// A new thread with an assistant of this kind.
    New(&'a str),
}

/// What a caller may send.
pub enum CallerEvent {
    Message(Input),
    Action(Call),
    Confirmation(Confirmation),
    Cancellation(Id),
}

/// The same, after the checks and calls that come before the lock.
enum Prepared {
    Message(Input),
    /// With the message that shows it in the chat, and the digests of the thread's `reconciling` calls.
    Action(Input, Box<CheckedCall>, HashMap<Id, CallDigest>),
    Confirmation(Confirmation, Approvers),
    Cancellation(Id),
}

/// What makes a send safe to repeat.
struct IdempotentRequest<'a> {
    scope: String,
    caller: &'a str,
    key: &'a str,
    content: Vec<u8>,
}

impl IdempotentRequest<'_> {
    fn key(&self) -> Key<'_> {
        Key { scope: &self.scope, caller: self.caller, key: self.key }
    }

    /// The event that an earlier send made.
    async fn earlier_event(&self, db: &Db) -> Result<Option<Id>> {
        match db.read(async |conn| idempotency::find(conn, self.key(), &[&self.content]).await).await? {
            KeyUse::First => Ok(None),
            KeyUse::Replay(event) => Ok(Some(event)),
            KeyUse::Conflict(_) => Err(Error::IdempotencyConflict),
        }
    }

    /// Fails if a racing send was quicker, which undoes the transaction.
    async fn record(&self, tx: &mut Tx, event: Id) -> Result<()> {
        match idempotency::record(tx, self.key(), &[&self.content], event).await? {
            KeyUse::First => Ok(()),
            KeyUse::Replay(_) | KeyUse::Conflict(_) => Err(Error::IdempotencyConflict),
        }
    }
}

/// `encoded` is the request as it came, by which a repeat is recognised.
pub async fn send_event(
    service: &Conversations,
    party: &Party,
    target: Target<'_>,
    key: &str,
    encoded: &[u8],
    event: CallerEvent,
) -> Result<SendEventResponse> {
    let db = &service.db;
    let (scope, kind) = match target {
        Target::Thread(id) => {
            (liaison_proto::streams::conversation(id), queries::threads::find(db, party, id).await?.0.kind)
        }
        Target::New(kind) => (format!("threads/{}", party.caller.org), kind.into()),
    };
    let request =
        IdempotentRequest { scope, caller: &party.caller.member, key, content: hash::of_parts([encoded]) };
    let event = match request.earlier_event(db).await? {
        Some(earlier) => earlier,
        None => match append(service, party, target, &kind, &request, event).await {
            Ok(event) => event,
            // A racing send with the same key may be why this one was refused.
            Err(error) => request.earlier_event(db).await?.ok_or(error)?,
        },
    };
    db.read(async |conn| {
        let (thread, number) = store::threads::place_of(conn, event).await?.ok_or(Error::NoAccess)?;
        let epoch = log::epoch(conn).await?;
        Ok(SendEventResponse { thread_id: thread.to_string(), event_id: event.to_string(), number, epoch })
    })
    .await
}

async fn append(
    service: &Conversations,
    party: &Party,
    target: Target<'_>,
    kind: &str,
    request: &IdempotentRequest<'_>,
    event: CallerEvent,
) -> Result<Id> {
    let policy = service.config.policy(kind)?;
    let prepared = prepare(service, party, target, kind, request.key, event).await?;
    let appended = service.db.write(async |tx| {
        let id = match target {
            Target::Thread(id) => id,
            Target::New(kind) => {
                let new = NewConversation::plain(kind);
                create::insert(tx, &service.config, &party.caller, &new).await.map(|_| new.id)?
            }
        };
        let mut conversation = lock_as(tx, &party.caller, Address { kind, id }, Role::Member).await?;
        let event = decide(tx, &mut conversation, party, policy, &prepared).await?;
        conversation.unarchive();
        request.record(tx, event).await?;
        Ok::<_, Error>((event, store::commit(tx, conversation).await?))
    });
    let (event, asks) = appended.await?;
    sync_ask::try_sync_asks(service, asks).await;
    Ok(event)
}

async fn prepare(
    service: &Conversations,
    party: &Party,
    target: Target<'_>,
    kind: &str,
    key: &str,
    event: CallerEvent,
) -> Result<Prepared> {
    let policy = service.config.policy(kind)?;
    match (event, target) {
        (CallerEvent::Message(mut input), _) => {
            if let Some(rejection) = policy.safety.screen(&mut input, async { Ok(()) }).await? {
                return Err(rejection.into());
            }
            let files_are_usable = match party.default_to {
                None => files::attach(&service.peers, &party.caller, kind, &input.files()).await?,
                Some(_) => files::attach_media(&service.peers, &party.principal, &input.files()).await?,
            };
            if files_are_usable { Ok(Prepared::Message(input)) } else { Err(input::unknown_file()) }
        }
        (CallerEvent::Action(call), _) => {
            policy.safety.screen_arguments(&call.arguments).await?;
            let input = Input::parse(&[reply::text_block(&format!("Run {}", call.capability))])?;
            let call = ProposedCall { call, interruption: None };
            let checked = queries::capabilities::check_call(service, kind, &call, TurnSource::Direct).await?;
            let digests = match target {
                Target::Thread(thread) => digest_reconciling(&service.db, thread).await?,
                Target::New(_) => HashMap::new(),
            };
            Ok(Prepared::Action(input, checked.into(), digests))
        }
        (CallerEvent::Confirmation(confirmation), Target::Thread(thread)) => {
            let approvers = confirm::prepare(service, party, policy, thread, confirmation, key).await?;
            Ok(Prepared::Confirmation(confirmation, approvers))
        }
        (CallerEvent::Cancellation(operation), Target::Thread(_)) => Ok(Prepared::Cancellation(operation)),
        (_, Target::New(_)) => {
            Err(Error::invalid("event", "must be a message or an action_request in a new thread"))
        }
    }
}

/// Loads what the event needs besides the aggregate, and hands it to the domain. Returns the thread's event.
async fn decide(
    tx: &mut Tx,
    conversation: &mut Conversation,
    party: &Party,
    policy: &Policy,
    prepared: &Prepared,
) -> Result<Id> {
    let (thread, author, id) = (conversation.header().id, &party.caller, Id::sorted());
    let submission = |input, source| Submission {
        id,
        author,
        input,
        source,
        proxy: party.proxy(policy),
        on_busy: OnBusy::Enqueue,
    };
    match prepared {
        Prepared::Message(input) => {
            let admission = admission(tx, conversation.header(), author, policy.limits).await?;
            conversation.send(&submission(input, TurnSource::Thread), &admission).map(|()| id)
        }
        Prepared::Action(input, call, digests) => {
            let admission = admission(tx, conversation.header(), author, policy.limits).await?;
            let context = proposal_context(tx, thread, policy, &author.member, 0, digests).await?;
            conversation.request_action(&submission(input, TurnSource::Direct), &admission, call, &context)
        }
        Prepared::Confirmation(confirmation, approvers) => {
            let request = confirm::find_request(tx, thread, confirmation.request).await?;
            store::include_operation(tx, conversation, request.operation).await?;
            conversation.confirm(&request, *confirmation, party.confirmer(policy), approvers)
        }
        Prepared::Cancellation(operation) => {
            store::include_operation(tx, conversation, *operation).await?;
            conversation.update_operation(*operation, Operation::request_cancellation)
        }
    }
}
