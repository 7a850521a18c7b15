//! After a restore, nobody knows which steers were delivered since the backup, which asks were answered, or which
//! grants were ended. So none of them stands.

mod store;

use liaison_asks_api::{EventType, Status};
use liaison_platform::db::{Db, Error, Result, Tx};

use crate::{
    Asks,
    steers::STEERS,
    store::{messages, scanning},
};

const PAGE: i64 = 100;
const CANCEL_REASON: &str = "The server was restored from a backup. This may have been answered since, so check before you ask again.";

impl Asks {
    /// Whether any ask or steer is open.
    pub async fn has_unfinished_work(db: &Db) -> Result<bool> {
        db.read(async |conn| store::has_unsettled(conn).await).await
    }

    /// Returns how many there were.
    pub async fn end_all_grants(tx: &mut Tx) -> Result<u64> {
        store::delete_grants(tx).await
    }

    /// Cancels every pending ask of an API key, and returns how many those were. An operation withdraws its own.
    /// One that is overdue is cancelled too, since its default answer may not be the one that was given.
    pub async fn give_up_asks(&self) -> Result<usize> {
        let (mut total, mut after) = (0, None);
        loop {
            let pending = self.db.read(async |conn| store::pending_asks(conn, after, PAGE).await).await?;
            let Some(last) = pending.last() else { return Ok(total) };
            after = Some(*last);
            let given_up = self.db.write_in_turn(async |tx| {
                let mut count = 0;
                for id in &pending {
                    let ask = messages::lock(tx, *id).await?;
                    let ask = ask.filter(|it| it.status == Status::Pending && it.record.operation.is_none());
                    let Some(mut ask) = ask else { continue };
                    ask.settle(Status::Cancelled, tx.now());
                    ask.record.cancel_reason = Some(CANCEL_REASON.into());
                    self.record(tx, &mut ask, EventType::MessageCancelled).await?;
                    count += 1;
                }
                Ok::<_, Error>(count)
            });
            total += given_up.await?;
        }
    }

    /// Makes every steer that has not ended `uncertain`, and returns how many those were.
    pub async fn give_up_steers(&self) -> Result<usize> {
        let mut total = 0;
        for tenant in self.db.read(async |conn| scanning::tenants(conn).await).await? {
            let mut after = None;
            loop {
                let open = self.db.read(async |conn| scanning::open_steers(conn, &tenant, after, PAGE).await);
                let open = open.await?;
                let Some(last) = open.last() else { break };
                after = Some(*last);
                let given_up = self.db.write_in_turn(async |tx| {
                    let mut count = 0;
                    for id in &open {
                        let steer = messages::lock(tx, *id).await?;
                        let Some(mut steer) = steer.filter(|it| it.settled_at.is_none()) else { continue };
                        STEERS.remove(tx, id.0).await?;
                        steer.settle(Status::Uncertain, tx.now());
                        self.record(tx, &mut steer, EventType::MessageUpdated).await?;
                        count += 1;
                    }
                    Ok::<_, Error>(count)
                });
                total += given_up.await?;
            }
        }
        Ok(total)
    }
}
