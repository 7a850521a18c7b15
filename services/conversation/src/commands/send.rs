//! Stores a member's message, and queues the turn that answers it.

use liaison_auth::Caller;
use liaison_platform::{
    db::Tx,
    idempotency::{self, Key, KeyUse},
};
use liaison_proto::conversation::{OnBusy, Role};
use liaison_types::Id;

use super::{claim::Claimed, lock_as};
use crate::{
    Conversations, Limits,
    domain::{
        conversation::{Address, Admission, Conversation, Header, Submission},
        input::{self, Input},
        turn::TurnSource,
    },
    error::{Error, Result},
    files,
    idle_workers::Seat,
    queries::access,
    store,
};

/// A rejected message has effects of its own to commit, so it is no error until after the transaction.
enum Sent {
    Stored(Id),
    Rejected(Id),
}

/// Returns the message's id: that of the first send, if `key` repeats one.
pub async fn send(
    service: &Conversations,
    caller: &Caller,
    address: Address<'_>,
    mut input: Input,
    key: Option<&str>,
    on_busy: OnBusy,
) -> Result<Id> {
    let policy = service.config.policy(address.kind)?;
    let rejection =
        policy.safety.screen(&mut input, access::check_member(&service.db, caller, address)).await?;
    let files_are_usable = files::attach(&service.peers, caller, address.kind, &input.files()).await?;
    let blocks = input.to_json();

    let sent = service.db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Member).await?;
        let id = Id::sorted();
        if let Some(key) = key {
            let key =
                Key { scope: &liaison_proto::streams::conversation(address.id), caller: &caller.member, key };
            match idempotency::record(tx, key, &blocks, id).await? {
                KeyUse::First => {}
                KeyUse::Replay(first) => {
                    let seq = store::messages::seq_of(tx, address.id, first).await?;
                    return Ok((
                        if seq.is_some() { Sent::Stored(first) } else { Sent::Rejected(first) },
                        None,
                    ));
                }
                KeyUse::Conflict(first) => {
                    return Err(Error::Unsent(first, Error::IdempotencyConflict.into()));
                }
            }
        }
        let sent = match rejection {
            Some(rejection) => {
                conversation.reject(id, rejection.kind, &rejection.refusal.message, &rejection.refusal.reply);
                Sent::Rejected(id)
            }
            None if !files_are_usable => return Err(input::unknown_file()),
            None => {
                let admission = admission(tx, conversation.header(), caller, policy.limits).await?;
                let (input, source) = (&input, TurnSource::Chat);
                conversation.send(
                    &Submission { id, author: caller, input, source, proxy: None, on_busy },
                    &admission,
                )?;
                Sent::Stored(id)
            }
        };
        let handoff = hand_off(service, &mut conversation)?;
        store::commit(tx, conversation).await?;
        Ok((sent, handoff))
    });
    let (sent, handoff) = sent.await?;
    if let Some((seat, claimed)) = handoff {
        seat.send(claimed);
    }
    match sent {
        Sent::Stored(id) => Ok(id),
        Sent::Rejected(id) => {
            Err(Error::Unsent(id, Box::new(rejection.unwrap_or(policy.safety.default_rejection()).into())))
        }
    }
}

/// Starts the turn that was just offered, if a worker waits in this process. The seat is for after the commit.
fn hand_off(service: &Conversations, conversation: &mut Conversation) -> Result<Option<(Seat, Claimed)>> {
    let kind = &conversation.header().kind;
    let Some(seat) = conversation.offers_new_turn().then(|| service.idle_workers.reserve(kind)).flatten()
    else {
        return Ok(None);
    };
    let lease = Id::random();
    let turn = conversation.claim_at_once(lease, service.config.lease)?;
    Ok(Some((seat, Claimed::new(&service.db, conversation, turn, lease))))
}

pub(super) async fn admission(
    tx: &mut Tx,
    header: &Header,
    sender: &Caller,
    limits: Limits,
) -> Result<Admission> {
    // A prepared reply to a rejected message takes a seq too, so the first input may not be the first message.
    let is_first_input =
        header.last_seq == 0 || (header.title.is_none() && !store::turns::any(tx, header.id).await?);
    Ok(Admission {
        quota: store::quotas::reserve_turn(tx, header, &sender.member, limits).await?,
        is_first_input,
    })
}
