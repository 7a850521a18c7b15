//! Starts runs of turns that are offered, and takes back those that reach no worker.

use liaison_platform::{
    db::{Db, Tx},
    jobs::Claim,
};
use liaison_types::Id;

use crate::{
    Conversations,
    domain::{
        conversation::{Conversation, Header},
        run::Lease,
        turn::{Failure, RunEnd, Turn},
    },
    error::{Error, Result},
    limits,
    store::{self, jobs::TURNS},
};

/// A run on its way to a worker. Dropped before it is [delivered](Self::delivered), as when a caller goes away, it is
/// offered again at once, and spends no attempt.
pub struct Claimed {
    pub header: Header,
    pub turn: Turn,
    pub lease: Lease,
    /// `None` once it is delivered.
    db: Option<Db>,
}

impl Claimed {
    pub fn new(db: &Db, conversation: &Conversation, turn: Turn, fence: Id) -> Self {
        let header = conversation.header().clone();
        Self { lease: Lease { conversation: header.id, fence }, header, turn, db: Some(db.clone()) }
    }

    pub fn delivered(mut self) {
        self.db = None;
    }

    /// For a turn that no worker can be given.
    pub async fn fail(mut self, reason: &str) -> Result<()> {
        let failure = Failure { reason: reason.into(), ..Failure::default() };
        let Some(db) = self.db.take() else { return Ok(()) };
        end_run(&db, self.lease, RunEnd::Failed(failure)).await
    }
}

impl Drop for Claimed {
    fn drop(&mut self) {
        if let (Some(db), lease, Ok(runtime)) =
            (self.db.take(), self.lease, tokio::runtime::Handle::try_current())
        {
            // If this fails, the lease runs out.
            runtime.spawn(async move { end_run(&db, lease, RunEnd::HandedOver).await });
        }
    }
}

async fn end_run(db: &Db, lease: Lease, end: RunEnd) -> Result<()> {
    let ended = db.write(async |tx| {
        let mut conversation = store::lock(tx, lease.conversation).await?.ok_or(Error::LeaseLost)?;
        let took_effect = store::operations::took_effect(tx, conversation.leased(lease.fence)?.0.id).await?;
        conversation.end_run(end.clone(), &took_effect)?;
        Ok(store::commit(tx, conversation).await.map(drop)?)
    });
    ended.await
}

/// Claims the offered turns of these conversations in one transaction. It passes over those that another has locked.
pub async fn claim(service: &Conversations, conversations: &[Id]) -> Result<Vec<Claimed>> {
    let claimed = service.db.write(async |tx| {
        let locked = store::lock_free(tx, conversations).await?;
        let chosen = fitting(tx, locked).await?;
        let ids = Vec::from_iter(chosen.iter().map(|(conversation, _)| conversation.header().id));
        let (jobs, mut claimed) = (TURNS.claim_all(tx, &ids, service.config.lease).await?, Vec::new());
        if jobs.iter().all(Option::is_none) {
            // As an error, so that nothing is committed.
            return Err(Error::LeaseLost);
        }
        for ((mut conversation, size), job) in chosen.into_iter().zip(jobs) {
            let Some(Claim { lease, attempt }) = job else { continue };
            let turn = conversation.claim(lease, attempt)?;
            if size > limits::RESUMED_BYTES {
                let reason = "Its tool calls are too large to go on from.".into();
                let took_effect = store::operations::took_effect(tx, turn.id).await?;
                conversation
                    .end_run(RunEnd::Failed(Failure { reason, ..Failure::default() }), &took_effect)?;
            } else {
                claimed.push(Claimed::new(&service.db, &conversation, turn, lease));
            }
            store::commit(tx, conversation).await?;
        }
        Ok(claimed)
    });
    match claimed.await {
        Err(Error::LeaseLost) => Ok(Vec::new()),
        claimed => claimed,
    }
}

/// Those with an offered turn, each with the bytes of its steps. A turn whose steps have no room beside the others'
/// waits for the next response.
async fn fitting(tx: &mut Tx, conversations: Vec<Conversation>) -> Result<Vec<(Conversation, i64)>> {
    let (mut fitting, mut room) = (Vec::new(), limits::RESUMED_BYTES);
    for conversation in conversations {
        let Some(turn) = conversation.active_turn().filter(|turn| turn.run().is_none()) else { continue };
        let size = if turn.steps == 0 { 0 } else { store::steps::size(tx, turn.id).await? };
        if size <= room {
            room -= size;
        } else if size <= limits::RESUMED_BYTES {
            continue;
        }
        fitting.push((conversation, size));
    }
    Ok(fitting)
}
