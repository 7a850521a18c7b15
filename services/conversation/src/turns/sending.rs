//! A member's side of a turn: sending a message, and stopping the answer.

use liaison_platform::{
    Id,
    grpc::Caller,
    idempotency::{self, Key, Seen},
    log,
};
use liaison_proto::conversation::{
    MemberAuthor, Message, MessageKind, MessageRejected, MessageState, OnBusy, Role, event::Kind,
    message::Author,
};

use crate::{
    Conversations, Limits,
    conversation::{Address, Turn},
    error::{Error, Result},
    input::{self, Input},
    limits,
    locked::Locked,
    safety::Rejection,
    store::{
        self,
        turns::{Door, Sender},
    },
};

impl Conversations {
    /// Returns the message's id: that of the first send, if `key` repeats one.
    pub(crate) async fn send(
        &self,
        caller: &Caller,
        address: Address<'_>,
        mut input: Input,
        key: Option<&str>,
        on_busy: OnBusy,
    ) -> Result<Id> {
        let policy = self.policy(address.kind)?;
        let rejection = policy.safety.screen(&mut input, self.check(caller, address)).await?;
        let files_are_usable = self.attach_files(caller, address.kind, &input.files()).await?;
        let blocks = input.to_json();
        // The inner `Err` is the id of a rejected message, which has effects of its own to commit.
        let stored = self.db.write(async |tx| {
            let mut locked = Locked::for_caller(tx, caller, address, Role::Member).await?;
            let id = Id::sorted();
            if let Some(key) = key {
                let key = Key { scope: &log::conversation_stream(address.id), caller: &caller.member, key };
                match idempotency::record(locked.tx, key, &blocks, id).await? {
                    Seen::Never => {}
                    Seen::Before(first) => {
                        let seq = store::messages::seq_of(locked.tx, address.id, first).await?;
                        return Ok(seq.map(|_| first).ok_or(first));
                    }
                    Seen::WithOtherContent(first) => {
                        return Err(Error::Unsent(first, Error::IdempotencyConflict.into()));
                    }
                }
            }
            if let Some(rejection) = rejection {
                return reject(locked, id, rejection).await.map(|()| Err(id));
            }
            if !files_are_usable {
                return Err(input::unknown_file());
            }
            let turn = locked.take_input(caller, id, &input, on_busy, &policy.limits, true).await?;
            let sender = Sender { member: caller.member.clone(), proxy: None, door: Door::Chat };
            locked.queue(turn, &sender, store::blocks::size(&blocks)).await?;
            locked.save().await?;
            Ok(Ok(id))
        });
        stored.await?.map_err(|id| {
            Error::Unsent(id, Box::new(rejection.unwrap_or(policy.safety.usual_rejection()).into()))
        })
    }

    pub(crate) async fn cancel(
        &self,
        caller: &Caller,
        address: Address<'_>,
        input_id: Option<Id>,
    ) -> Result<Id> {
        let unknown = || Error::Invalid {
            field: "input_id",
            reason: "unknown_input",
            message: "This conversation has no message with that id.".into(),
        };
        self.db
            .write(async |tx| {
                let mut locked = Locked::for_caller(tx, caller, address, Role::Member).await?;
                let input_id = input_id.ok_or_else(unknown)?;
                if locked.state.turn.is_some_and(|active| active.input_id == input_id) {
                    locked.stop_active().await?;
                } else {
                    let seq = store::messages::seq_of(locked.tx, address.id, input_id)
                        .await?
                        .ok_or_else(unknown)?;
                    match store::turns::parked(locked.tx, address.id, seq).await? {
                        Some(parked) => locked.stop_idle(parked).await?,
                        None => locked.stop_waiting(|turn| turn.input_seq == seq).await?,
                    }
                }
                locked.save().await?;
                Ok(input_id)
            })
            .await
    }
}

/// Tells the conversation that a message was refused, and gives the prepared reply if there is one.
async fn reject(
    mut locked: Locked<'_>,
    input_id: Id,
    Rejection { kind, refusal }: Rejection<'_>,
) -> Result<()> {
    locked.emit(Kind::MessageRejected(MessageRejected {
        input_id: input_id.to_string(),
        kind: kind.into(),
        user_message: refusal.message.clone(),
    }));
    if !refusal.reply.is_empty() {
        locked.say(MessageKind::Response, input_id, &refusal.reply).await?;
    }
    locked.save().await.map(drop)
}

impl Locked<'_> {
    /// Stores a member's message, and returns its turn for the caller to queue. Only with `in_thread` is the
    /// message also an event of the thread.
    pub async fn take_input(
        &mut self,
        caller: &Caller,
        id: Id,
        input: &Input,
        on_busy: OnBusy,
        limits: &Limits,
        in_thread: bool,
    ) -> Result<Turn> {
        make_room(self, on_busy).await?;
        self.spend_turn(&caller.member, limits).await?;
        self.state.archived = false;
        let event = in_thread.then(|| self.next_event());
        add_input(self, caller, id, input, event).await.map(|seq| Turn::new(id, seq))
    }
}

async fn make_room(locked: &mut Locked<'_>, on_busy: OnBusy) -> Result<()> {
    match (locked.state.turn, on_busy) {
        (Some(_), OnBusy::Reject) => Err(Error::TurnInProgress),
        (Some(_), OnBusy::Interrupt) => {
            // A turn that was approved and waits to go on is not what the member means to cut short.
            locked.stop_waiting(|turn| turn.steps == 0).await?;
            locked.stop_active().await
        }
        _ if locked.state.waiting_turns >= limits::WAITING_TURNS => Err(Error::TooManyWaiting),
        _ => Ok(()),
    }
}

async fn add_input(
    locked: &mut Locked<'_>,
    caller: &Caller,
    id: Id,
    input: &Input,
    event: Option<i64>,
) -> Result<i64> {
    let now = locked.tx.now();
    let seq = locked.state.add_message(now);
    // Only the first message names the conversation, so a title that was cleared stays so.
    if locked.state.title.is_none() && (seq == 1 || !store::turns::any(locked.tx, locked.state.id).await?) {
        locked.state.title = Some(input.title());
    }
    for file in input.files() {
        store::files::share(locked.tx, locked.state.id, file).await?;
    }
    for (file, kind, name) in &input.assets {
        store::files::name_asset(locked.tx, locked.state.id, *file, *kind, name).await?;
    }
    let author = MemberAuthor { member: caller.member.clone(), display_name: caller.display_name.clone() };
    let message = Message {
        id: id.to_string(),
        conversation_id: locked.state.id.to_string(),
        seq,
        kind: MessageKind::User.into(),
        state: MessageState::Complete.into(),
        author: Some(Author::Member(author)),
        blocks: input.to_json(),
        provisional: Vec::new(),
        redacted: input.redacted,
        input_id: None,
        stopped: false,
        finish_reason: None,
        create_time: Some(now.into()),
        complete_time: Some(now.into()),
    };
    store::messages::insert(locked.tx, locked.state.id, &message, event).await?;
    locked.emit(Kind::MessageCreated(message));
    Ok(seq)
}
