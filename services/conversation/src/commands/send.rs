//! Stores a member's message, and queues the turn that answers it. Edits and regenerations come this way too.

use liaison_auth::Caller;
use liaison_platform::{
    db::Tx,
    idempotency::{self, Key, KeyUse},
};
use liaison_proto::conversation::{OnBusy, RejectionKind, Role};
use liaison_types::Id;

use super::{claim::Claimed, lock_as, replace::target};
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

const NEEDS_REDACTION: &str =
    "A safety rule would now take something out of this message. Edit it, and send it again.";

pub enum Intent<'a> {
    /// `name` is the client's own for the message.
    New { on_busy: OnBusy, name: Option<&'a str> },
    /// `given_title` is set if the replaced message is the one that names a conversation.
    Edit { replaces: Id, given_title: Option<String> },
    /// The input is this stored message.
    Regenerate(Id),
}

impl Intent<'_> {
    /// What a repeat under the same key must have too.
    fn fingerprint(&self, input: &Input) -> Vec<String> {
        match self {
            Self::New { .. } => input.to_json(),
            Self::Edit { replaces, .. } => [input.to_json(), vec![replaces.to_string()]].concat(),
            Self::Regenerate(input) => vec![input.to_string()],
        }
    }
}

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
    intent: Intent<'_>,
) -> Result<Id> {
    let policy = service.config.policy(address.kind)?;
    let rejection =
        policy.safety.screen(&mut input, access::check_member(&service.db, caller, address)).await?;
    // A stored message has shared its files already, and is answered even if they have been deleted.
    let files_are_usable = matches!(intent, Intent::Regenerate(_))
        || files::attach(&service.peers, caller, address.kind, &input.files()).await?;
    let fingerprint = intent.fingerprint(&input);

    let sent = service.db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Member).await?;
        let id = match (&intent, rejection) {
            (Intent::Regenerate(input), None) => *input,
            _ => Id::sorted(),
        };
        if let Some(key) = key {
            let key =
                Key { scope: &liaison_proto::streams::conversation(address.id), caller: &caller.member, key };
            match idempotency::record(tx, key, &fingerprint, id).await? {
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
                let submission =
                    |on_busy| Submission { id, author: caller, input, source, proxy: None, on_busy };
                match &intent {
                    &Intent::New { on_busy, name } => {
                        conversation.send(&submission(on_busy), &admission)?;
                        if let Some(name) = name {
                            store::names::name_message(tx, address.id, &caller.member, name, id).await?;
                        }
                    }
                    Intent::Edit { replaces, given_title } => {
                        let target = target(tx, caller, address, *replaces).await?;
                        let (submission, title) = (submission(OnBusy::Enqueue), given_title.as_deref());
                        conversation.edit(&target, &submission, &admission.quota, title)?;
                    }
                    Intent::Regenerate(_) if input.redacted => {
                        return Err(Error::Rejected {
                            kind: RejectionKind::PersonalData,
                            message: NEEDS_REDACTION.into(),
                        });
                    }
                    Intent::Regenerate(_) => {
                        let target = target(tx, caller, address, id).await?;
                        conversation.regenerate(&target, &caller.member, input, &admission.quota)?;
                    }
                }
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
    let is_first_input = header.last_seq == 0
        || (header.title.is_none() && !store::turns::any_before(tx, header.id, i64::MAX).await?);
    Ok(Admission {
        quota: store::quotas::reserve_turn(tx, header, &sender.member, limits).await?,
        is_first_input,
    })
}
