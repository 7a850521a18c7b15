//! Steers: a person's instructions to a running agent.
//!
//! Each is a leased job in its session's queue until the agent says what came of it. One that was never
//! acknowledged is offered again. One that was received is not, since the agent may have acted on it.
//! The session's lock is taken before a steer's.

use std::time::Duration;

use liaison_asks_api::{Control, Draft, EventType, Kind, MessageId, SessionId, Status};
use liaison_platform::{
    bounded::{Filled, Text},
    db::Tx,
    jobs::Family,
};
use liaison_proto::ask as pb;
use tokio::time::Instant;

use crate::{
    Asks,
    actor::Actor,
    error::{Error, Result, damaged},
    limits,
    message::Message,
    outbox::record_session,
    session::SessionStatus,
    sessions, store,
    tenant::IdempotentRequest,
};

pub const STEERS: Family = Family("steer");
/// What an agent can say of a steer.
pub const ACKS: [Status; 3] = [Status::Received, Status::Applied, Status::Rejected];
/// A wake-up can be lost.
const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(serde::Serialize)]
pub struct Instruction {
    pub text: Option<Filled<4000>>,
    pub control: Option<Control>,
}

impl Asks {
    pub(crate) async fn steer(
        &self,
        actor: &Actor,
        session: SessionId,
        instruction: &Instruction,
        idempotency_key: Option<&str>,
    ) -> Result<Message> {
        let (id, queue) = (MessageId::fresh(), session.to_string());
        let request = serde_json::json!(instruction).to_string();
        let once = IdempotentRequest {
            tenant: actor.tenant(),
            caller: &queue,
            key: idempotency_key,
            request: &[&request],
        };
        self.db
            .write(async |tx| {
                let session = sessions::lock(tx, actor, session).await?;
                if let Some(earlier) = once.earlier(tx, id.0).await? {
                    return self.lock(tx, actor, MessageId(earlier)).await;
                }
                let session = session.unless_ended()?;
                if instruction.control == Some(Control::Stop) {
                    self.cancel_queued_steers(tx, session.id).await?;
                }
                if STEERS.ready(tx, &queue, limits::QUEUED_STEERS).await?.len() as i64
                    == limits::QUEUED_STEERS
                {
                    return Err(Error::Quota(limits::QUEUED_STEERS, "queued steers"));
                }
                let person = store::recipients::find(tx, actor.tenant(), session.recipient).await?;
                let content = serde_json::json!({"title": session.record.title, "body": instruction.text});
                let content = Draft::parse(content.to_string().as_bytes())?;
                let mut steer = Message::new(id, Kind::Steer, session.origin, content, tx.now());
                steer.session = Some(session.id);
                steer.record.sender = person.map(|person| person.actor());
                steer.record.to = vec![session.recipient.to_string()];
                steer.record.control = instruction.control.map(|control| control.to_string());
                self.record_new(tx, &mut steer).await?;
                STEERS.enqueue(tx, &queue, id.0, 0).await?;
                Ok(steer)
            })
            .await
    }

    pub(crate) async fn wait_for_steers(
        &self,
        actor: &Actor,
        session: SessionId,
        consumer: &str,
        max_wait: Duration,
    ) -> Result<Vec<Message>> {
        let (_permit, deadline, queue) =
            (self.admit_waiter()?, Instant::now() + max_wait, session.to_string());
        let mut listener = STEERS.listen(self.db.bus(), &queue);
        loop {
            let ended = self.find_session(actor, session).await?.status == SessionStatus::Ended;
            if !self.db.read(async |conn| STEERS.ready(conn, &queue, 1).await).await?.is_empty() {
                let leased =
                    self.db.write(async |tx| self.take_queued(tx, actor, session, consumer).await).await?;
                if !leased.is_empty() {
                    return Ok(leased);
                }
            }
            let woken = tokio::time::timeout_at(deadline.min(Instant::now() + LOOK_EVERY), listener.woken());
            if ended || Instant::now() >= deadline || self.stopping.run_until_cancelled(woken).await.is_none()
            {
                return Ok(Vec::new());
            }
        }
    }

    async fn take_queued(
        &self,
        tx: &mut Tx,
        actor: &Actor,
        session: SessionId,
        consumer: &str,
    ) -> Result<Vec<Message>> {
        sessions::lock(tx, actor, session).await?;
        let mut steers = queued(tx, session).await?;
        for steer in &mut steers {
            STEERS.claim(tx, steer.id.0, self.config.asks.steer_lease()).await?;
            (steer.status, steer.record.consumer) = (Status::Leased, Some(consumer.into()));
            self.record(tx, steer, EventType::MessageUpdated).await?;
        }
        Ok(steers)
    }

    /// A late word still counts, for a steer that was queued again or given up on. A repeat changes nothing.
    pub(crate) async fn acknowledge(
        &self,
        actor: &Actor,
        id: MessageId,
        said: Status,
        note: Option<Text<2000>>,
    ) -> Result<Message> {
        use Status::{Applied, Leased, Queued, Received, Rejected, Uncertain};
        let session =
            Some(self.find(actor, id).await?).filter(|it| it.kind == Kind::Steer).and_then(|it| it.session);
        let session = session.ok_or_else(|| Error::WrongState("Only a steer can be acknowledged.".into()))?;
        self.db
            .write(async |tx| {
                let mut session = sessions::lock(tx, actor, session).await?;
                let mut steer = self.lock(tx, actor, id).await?;
                match steer.status {
                    now if now == said
                        || (said == Received && matches!(now, Applied | Rejected | Uncertain)) =>
                    {
                        return Ok(steer);
                    }
                    Leased | Received | Uncertain => {}
                    Queued if steer.record.consumer.is_some() => {}
                    now => {
                        return Err(Error::WrongState(format!(
                            "The steer is {now}, so it cannot become {said}."
                        )));
                    }
                }
                if said == Received {
                    STEERS.hold(tx, &session.id.to_string(), id.0, self.config.asks.steer_outcome()).await?;
                    steer.status = Received;
                } else {
                    STEERS.remove(tx, id.0).await?;
                    steer.settle(said, tx.now());
                }
                let note = note.clone().map(String::from).filter(|_| steer.content.is_some());
                let (consumer, at) = (steer.record.consumer.clone(), Some(tx.now().into()));
                steer.record.ack = Some(pb::SteerAck { status: said.to_string(), note, consumer, at });
                self.record(tx, &mut steer, EventType::MessageUpdated).await?;

                let control = steer.record.control.as_deref().map(str::parse::<Control>).transpose();
                let status = match (said, session.status, control.map_err(|_| damaged("control of a steer"))?)
                {
                    (Applied, SessionStatus::Running, Some(Control::Pause)) => SessionStatus::Paused,
                    (Applied, SessionStatus::Paused, Some(Control::Resume)) => SessionStatus::Running,
                    _ => return Ok(steer),
                };
                session.status = status;
                record_session(tx, &mut session, EventType::SessionUpdated).await?;
                Ok(steer)
            })
            .await
    }

    /// Deals with a steer whose lease has run out.
    pub(crate) async fn reclaim_steer(&self, id: MessageId) -> Result<()> {
        self.db
            .write(async |tx| {
                let session = match store::messages::find(tx, id).await?.and_then(|steer| steer.session) {
                    Some(session) => store::sessions::lock(tx, session).await?,
                    None => None,
                };
                let Some((session, mut steer)) = session.zip(store::messages::lock(tx, id).await?) else {
                    return Ok(STEERS.remove(tx, id.0).await?);
                };
                if !STEERS.revoke_overdue(tx, id.0).await? {
                    return Ok(());
                }
                if steer.status == Status::Leased
                    && session.status != SessionStatus::Ended
                    && steer.content.is_some()
                {
                    STEERS.enqueue(tx, &session.id.to_string(), id.0, 0).await?;
                    steer.status = Status::Queued;
                } else {
                    STEERS.remove(tx, id.0).await?;
                    steer.settle(Status::Uncertain, tx.now());
                }
                Ok(self.record(tx, &mut steer, EventType::MessageUpdated).await?)
            })
            .await
    }

    pub(crate) async fn cancel_queued_steers(&self, tx: &mut Tx, session: SessionId) -> Result<()> {
        for mut steer in queued(tx, session).await? {
            self.cancel_steer(tx, &mut steer).await?;
        }
        Ok(())
    }

    /// Does nothing to a steer that is not queued.
    pub(crate) async fn cancel_steer(&self, tx: &mut Tx, steer: &mut Message) -> Result<()> {
        if steer.status == Status::Queued {
            STEERS.remove(tx, steer.id.0).await?;
            steer.settle(Status::Cancelled, tx.now());
            self.record(tx, steer, EventType::MessageCancelled).await?;
        }
        Ok(())
    }
}

/// Locked, and oldest first. One that was queued again keeps its place.
async fn queued(tx: &mut Tx, session: SessionId) -> Result<Vec<Message>> {
    let mut steers = Vec::new();
    for id in STEERS.ready(tx, &session.to_string(), i64::MAX).await? {
        steers.extend(
            store::messages::lock(tx, MessageId(id)).await?.filter(|steer| steer.status == Status::Queued),
        );
    }
    steers.sort_by_key(|steer| (steer.created_at, steer.id));
    Ok(steers)
}
