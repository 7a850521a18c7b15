//! The state machine of a steer, a person's instruction to a running agent. No I/O.
//!
//! ```text
//! Queued ──lease──▶ Leased ──acknowledge──▶ Received ──acknowledge──▶ Applied or Rejected
//!   │  ▲──time_out────┘                        └──time_out──▶ Uncertain
//!   └──cancel, erase──▶ Cancelled
//! ```
//!
//! A steer that was never acknowledged is offered again. One that was received is not, since the agent may have acted
//! on it. An agent may skip `Received`, and its late acknowledgement still counts after a time-out.

#[cfg(test)]
mod tests;

use liaison_asks_api::{Control, Draft, EventType, MessageId, SessionStatus, Status};
use liaison_types::{Time, bounded::Filled};

use super::Session;
use crate::{
    error::{Error, Result},
    messages::{Effect, Message, Party, State, SteerJob},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Steer {
    pub control: Option<Control>,
    pub state: SteerState,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SteerState {
    /// `last_consumer` is set if a lease has timed out.
    Queued {
        last_consumer: Option<String>,
    },
    Leased {
        consumer: String,
    },
    Received(Ack),
    Applied(Ack),
    Rejected(Ack),
    Uncertain {
        at: Time,
        last_consumer: Option<String>,
        received: Option<Ack>,
    },
    Cancelled {
        at: Time,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ack {
    pub consumer: Option<String>,
    pub note: Option<String>,
    pub at: Time,
}

/// What an agent can say of a steer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AckStatus {
    Received,
    Applied,
    Rejected,
}

impl From<AckStatus> for Status {
    fn from(said: AckStatus) -> Self {
        match said {
            AckStatus::Received => Self::Received,
            AckStatus::Applied => Self::Applied,
            AckStatus::Rejected => Self::Rejected,
        }
    }
}

#[derive(serde::Serialize)]
pub struct Instruction {
    pub text: Option<Filled<4000>>,
    pub control: Option<Control>,
}

impl SteerState {
    pub fn status(&self) -> Status {
        match self {
            Self::Queued { .. } => Status::Queued,
            Self::Leased { .. } => Status::Leased,
            Self::Received(_) => Status::Received,
            Self::Applied(_) => Status::Applied,
            Self::Rejected(_) => Status::Rejected,
            Self::Uncertain { .. } => Status::Uncertain,
            Self::Cancelled { .. } => Status::Cancelled,
        }
    }

    pub fn settled_at(&self) -> Option<Time> {
        match self {
            Self::Queued { .. } | Self::Leased { .. } | Self::Received(_) => None,
            Self::Applied(ack) | Self::Rejected(ack) => Some(ack.at),
            Self::Uncertain { at, .. } | Self::Cancelled { at } => Some(*at),
        }
    }

    /// Who holds or last held the lease.
    pub fn consumer(&self) -> Option<String> {
        match self {
            Self::Queued { last_consumer } | Self::Uncertain { last_consumer, .. } => last_consumer.clone(),
            Self::Leased { consumer } => Some(consumer.clone()),
            Self::Received(ack) | Self::Applied(ack) | Self::Rejected(ack) => ack.consumer.clone(),
            Self::Cancelled { .. } => None,
        }
    }

    /// The agent's latest acknowledgement.
    pub fn ack(&self) -> Option<(AckStatus, &Ack)> {
        match self {
            Self::Received(ack) | Self::Uncertain { received: Some(ack), .. } => {
                Some((AckStatus::Received, ack))
            }
            Self::Applied(ack) => Some((AckStatus::Applied, ack)),
            Self::Rejected(ack) => Some((AckStatus::Rejected, ack)),
            _ => None,
        }
    }
}

/// A queued steer from the session's person.
pub fn create(
    id: MessageId,
    session: &Session,
    sender: Option<Party>,
    instruction: &Instruction,
    now: Time,
) -> Result<(Message, Vec<Effect>)> {
    session.require_not_ended()?;
    let content = serde_json::json!({"title": session.content.title, "body": instruction.text});
    let steer = Message {
        session: Some(session.id),
        sender,
        to: vec![session.recipient],
        state: State::Steer(Steer {
            control: instruction.control,
            state: SteerState::Queued { last_consumer: None },
        }),
        ..Message::new(id, session.origin.clone(), Draft::parse(content.to_string().as_bytes())?, now)
    };
    Ok((steer, vec![Effect::Emit(EventType::MessageCreated), Effect::SteerJob(SteerJob::Enqueue)]))
}

/// Gives a queued steer to a consumer.
pub fn lease(steer: &mut Message, consumer: &str) -> Vec<Effect> {
    match state(steer) {
        Some(SteerState::Queued { .. }) => enter(steer, SteerState::Leased { consumer: consumer.into() }),
        _ => Vec::new(),
    }
}

/// Records what the agent says. A repeat changes nothing, nor does a `received` that comes after the end.
pub fn acknowledge(
    steer: &mut Message,
    session: &Session,
    said: AckStatus,
    note: Option<String>,
    now: Time,
) -> Result<Vec<Effect>> {
    use SteerState::{Applied, Leased, Queued, Received, Rejected, Uncertain};
    let Steer { control, state } = steer.steer().ok_or(Error::NotASteer)?;
    match (state, said) {
        (Received(_) | Applied(_) | Rejected(_) | Uncertain { .. }, AckStatus::Received)
        | (Applied(_), AckStatus::Applied)
        | (Rejected(_), AckStatus::Rejected) => return Ok(Vec::new()),
        (Queued { last_consumer: Some(_) } | Leased { .. } | Received(_) | Uncertain { .. }, _) => {}
        _ => {
            return Err(Error::WrongState(format!(
                "The steer is {}, so it cannot become {said}.",
                state.status()
            )));
        }
    }
    let session_status = match (said, control, session.status) {
        (AckStatus::Applied, Some(Control::Pause), SessionStatus::Running) => Some(SessionStatus::Paused),
        (AckStatus::Applied, Some(Control::Resume), SessionStatus::Paused) => Some(SessionStatus::Running),
        _ => None,
    };
    // An erased steer takes no new content.
    let ack = Ack { consumer: state.consumer(), note: note.filter(|_| steer.content.is_some()), at: now };
    let next = match said {
        AckStatus::Received => Received(ack),
        AckStatus::Applied => Applied(ack),
        AckStatus::Rejected => Rejected(ack),
    };
    let mut effects = enter(steer, next);
    effects.extend(
        session_status.map(|status| Effect::UpdateSession(Session { status, ..session.clone() }.into())),
    );
    Ok(effects)
}

/// For a steer whose lease has run out.
pub fn time_out(steer: &mut Message, session: &Session, now: Time) -> Vec<Effect> {
    match state(steer) {
        Some(leased @ SteerState::Leased { .. }) if !session.has_ended() && steer.content.is_some() => {
            let last_consumer = leased.consumer();
            enter(steer, SteerState::Queued { last_consumer })
        }
        _ => abandon(steer, now),
    }
}

/// Makes an open steer uncertain, because nobody knows whether the agent acted on it.
pub fn abandon(steer: &mut Message, now: Time) -> Vec<Effect> {
    let Some(open) = state(steer).filter(|state| state.settled_at().is_none()) else { return Vec::new() };
    let (last_consumer, received) = (open.consumer(), open.ack().map(|(_, ack)| ack.clone()));
    enter(steer, SteerState::Uncertain { at: now, last_consumer, received })
}

/// Cancels a queued steer. One that an agent has taken cannot be called back.
pub fn cancel(steer: &mut Message, now: Time) -> Vec<Effect> {
    match state(steer) {
        Some(SteerState::Queued { .. }) => enter(steer, SteerState::Cancelled { at: now }),
        _ => Vec::new(),
    }
}

/// The steer's part of [`Message::erase`]: it is cancelled if it is queued, and loses the agent's note.
pub fn erase(steer: &mut Message, now: Time) -> Vec<Effect> {
    use SteerState::{Applied, Received, Rejected, Uncertain};
    if let State::Steer(Steer { state, .. }) = &mut steer.state
        && let Received(ack) | Applied(ack) | Rejected(ack) | Uncertain { received: Some(ack), .. } = state
    {
        ack.note = None;
    }
    cancel(steer, now)
}

fn state(steer: &Message) -> Option<&SteerState> {
    steer.steer().map(|steer| &steer.state)
}

/// Every transition ends here, so a steer has a job exactly while it is open.
fn enter(steer: &mut Message, next: SteerState) -> Vec<Effect> {
    let (job, event) = match next {
        SteerState::Queued { .. } => (SteerJob::Enqueue, EventType::MessageUpdated),
        SteerState::Leased { .. } => (SteerJob::AwaitAck, EventType::MessageUpdated),
        SteerState::Received(_) => (SteerJob::AwaitOutcome, EventType::MessageUpdated),
        SteerState::Cancelled { .. } => (SteerJob::Remove, EventType::MessageCancelled),
        SteerState::Applied(_) | SteerState::Rejected(_) | SteerState::Uncertain { .. } => {
            (SteerJob::Remove, EventType::MessageUpdated)
        }
    };
    if let State::Steer(steer) = &mut steer.state {
        steer.state = next;
    }
    vec![Effect::SteerJob(job), Effect::Emit(event)]
}
