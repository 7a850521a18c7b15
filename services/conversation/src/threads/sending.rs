//! A caller's events: starting a thread, messages, action requests and requests to cancel.

use liaison_blocks::Block;
use liaison_platform::{
    Id,
    db::{Conn, Tx},
    hash,
    idempotency::{self, Key, Seen},
};
use liaison_proto::conversation::{OnBusy, Role, SendEventResponse};
use liaison_threads_api::Event;

use super::{Confirmation, Party};
use crate::{
    Conversations, Policy,
    conversation::{Address, Turn},
    conversations::NewConversation,
    error::{Error, Result},
    input::{self, Input},
    locked::Locked,
    operations::{Call, Proposal},
    store::{
        self,
        turns::{Door, Sender},
    },
};

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Thread(Id),
    /// A new thread with an assistant of this kind.
    New(&'a str),
}

/// One of the six events that a caller may send.
pub enum Sent {
    Message(Input),
    Action(Call),
    Confirmation(Confirmation),
    Cancellation(Id),
}

/// What makes a send safe to repeat.
pub struct Once<'a> {
    party: &'a Party,
    scope: String,
    pub key: &'a str,
    request: Vec<u8>,
}

impl Once<'_> {
    fn key(&self) -> Key<'_> {
        Key { scope: &self.scope, caller: &self.party.caller.member, key: self.key }
    }

    /// The event that an earlier send made.
    pub async fn earlier(&self, conn: &mut Conn) -> Result<Option<Id>> {
        Self::event(idempotency::find(conn, self.key(), &[&self.request]).await?)
    }

    /// False if a racing send was quicker, in which case the transaction must be undone.
    pub async fn record(&self, tx: &mut Tx, event: Id) -> Result<bool> {
        Ok(Self::event(idempotency::record(tx, self.key(), &[&self.request], event).await?)?.is_none())
    }

    fn event(seen: Seen) -> Result<Option<Id>> {
        match seen {
            Seen::Never => Ok(None),
            Seen::Before(event) => Ok(Some(event)),
            Seen::WithOtherContent(_) => Err(Error::IdempotencyConflict),
        }
    }
}

impl Conversations {
    /// `request` is the send as it came, by which a repeat is recognised.
    pub(crate) async fn append_event(
        &self,
        party: &Party,
        target: Target<'_>,
        key: &str,
        request: &[u8],
        sent: Sent,
    ) -> Result<SendEventResponse> {
        let (scope, kind) = match target {
            Target::Thread(id) => {
                (liaison_platform::log::conversation_stream(id), self.thread(party, id).await?.0.kind)
            }
            Target::New(kind) => (format!("threads/{}", party.caller.org), kind.into()),
        };
        let once = Once { party, scope, key, request: hash::of_parts([request]) };
        let event = match self.db.read(async |conn| once.earlier(conn).await).await? {
            Some(earlier) => earlier,
            None => match self.accept(party, target, &kind, &once, sent).await {
                Ok(event) => event,
                // What refused this send may be the work of its twin.
                Err(error) => self.db.read(async |conn| once.earlier(conn).await).await?.ok_or(error)?,
            },
        };
        self.db
            .read(async |conn| {
                let (thread, number) = store::threads::place_of(conn, event).await?.ok_or(Error::NoAccess)?;
                let epoch = liaison_platform::log::epoch(conn).await?;
                Ok(SendEventResponse {
                    thread_id: thread.to_string(),
                    event_id: event.to_string(),
                    number,
                    epoch,
                })
            })
            .await
    }

    async fn accept(
        &self,
        party: &Party,
        target: Target<'_>,
        kind: &str,
        once: &Once<'_>,
        mut sent: Sent,
    ) -> Result<Id> {
        let policy = self.policy(kind)?;
        match (&mut sent, target) {
            (Sent::Message(input), _) => self.admit(party, policy, kind, input).await?,
            (&mut Sent::Confirmation(confirmation), Target::Thread(thread)) => {
                self.answer_ask(party, policy, thread, confirmation, once.key).await?;
            }
            (Sent::Action(call), _) => policy.safety.screen_arguments(&call.arguments)?,
            (_, Target::Thread(_)) => {}
            (_, Target::New(_)) => {
                return Err(Error::invalid(
                    "event",
                    "must be a message or an action_request in a new thread",
                ));
            }
        }
        let (event, asks) = self
            .db
            .write(async |tx| {
                let id = match target {
                    Target::Thread(id) => id,
                    Target::New(kind) => {
                        self.insert(tx, &party.caller, &NewConversation::plain(kind)).await?.conversation.id
                    }
                };
                let mut locked =
                    Locked::for_caller(tx, &party.caller, Address { kind, id }, Role::Member).await?;
                let sender = |door| Sender {
                    member: party.caller.member.clone(),
                    proxy: party.person_behind(policy),
                    door,
                };
                let event = match &sent {
                    Sent::Message(input) => {
                        let limits = &policy.limits;
                        let turn = locked
                            .take_input(&party.caller, Id::sorted(), input, OnBusy::Enqueue, limits, true)
                            .await?;
                        locked
                            .queue(turn, &sender(Door::Thread), input.size())
                            .await
                            .map(|()| turn.input_id)?
                    }
                    Sent::Action(call) => {
                        locked.request_action(party, policy, &sender(Door::Direct), call).await?
                    }
                    &Sent::Confirmation(confirmation) => {
                        locked.confirm_request(party, policy, confirmation).await?
                    }
                    &Sent::Cancellation(operation) => locked.cancel_operation(operation).await?,
                };
                if !once.record(locked.tx, event).await? {
                    return Err(Error::IdempotencyConflict);
                }
                locked.state.archived = false;
                let asks = std::mem::take(&mut locked.consents_to_sync);
                locked.save().await.map(|_| (event, asks))
            })
            .await?;
        self.sync_now(asks).await;
        Ok(event)
    }

    /// The same checks as a message gets in a chat.
    async fn admit(&self, party: &Party, policy: &Policy, kind: &str, input: &mut Input) -> Result<()> {
        if let Some(rejection) = policy.safety.screen(input, async { Ok(()) }).await? {
            return Err(rejection.into());
        }
        let usable = match party.proxy {
            None => self.attach_files(&party.caller, kind, &input.files()).await?,
            Some(_) => self.attach_media(&party.principal, &input.files()).await?,
        };
        if usable { Ok(()) } else { Err(input::unknown_file()) }
    }
}

impl Locked<'_> {
    /// Makes a turn with one operation and no model in it. The chat shows it as a message.
    async fn request_action(
        &mut self,
        party: &Party,
        policy: &Policy,
        sender: &Sender,
        call: &Call,
    ) -> Result<Id> {
        let input = Input::parse(&[Block::plain_text(format!("Run {}", call.capability)).to_json().into()])?;
        let turn = self
            .take_input(&party.caller, Id::sorted(), &input, OnBusy::Enqueue, &policy.limits, false)
            .await?;
        let turn = Turn { direct: true, ..turn };
        let event = self.propose(Proposal { policy, turn, sender, position: 0 }, call, None).await?;
        self.queue_parked(Turn { steps: 1, shown_steps: 1, ..turn }, sender, input.size()).await?;
        event.ok_or_else(|| Error::invalid("action_request", "was not accepted"))
    }

    async fn cancel_operation(&mut self, id: Id) -> Result<Id> {
        let found = store::operations::find(self.tx, id).await?.filter(|it| it.conversation == self.state.id);
        let mut operation = found.ok_or(Error::NoSuchOperation)?;
        if !operation.is_under_way() && operation.status != crate::operations::Status::Reconciling {
            return Err(Error::WrongState(format!("The operation is already {}.", operation.status)));
        }
        operation.record.told = true;
        let event = self.tell(Event::CancellationRequest { operation_id: id.into() }).await?;
        self.request_cancellation(&mut operation).await.map(|()| event)
    }
}
