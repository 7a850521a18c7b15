//! Acts on a lease or a request whose time has run out.

use liaison_platform::db::Db;
use liaison_types::Id;

use crate::{
    Conversations,
    domain::{
        changes::Wakeup,
        turn::{Failure, RunEnd},
    },
    error::{Error, Result},
    queries,
    store::{
        self,
        jobs::{ASK_SYNC_QUEUE, ASK_SYNCS, REQUEST_TIMERS, TURNS},
    },
};

/// Takes a turn away from a worker that has gone silent.
pub async fn expire_lease(service: &Conversations, id: Id) -> Result<()> {
    let open_text = queries::open_block::as_blocks(service, id).await?;
    let expired = service.db.write(async |tx| {
        let Some(mut conversation) = store::lock(tx, id).await? else { return Ok(false) };
        if !TURNS.revoke_overdue(tx, id).await? {
            return Ok(false);
        }
        let took_effect = match conversation.active_turn() {
            Some(turn) => store::operations::took_effect(tx, turn.id).await?,
            None => Vec::new(),
        };
        let failure =
            Failure { reason: "It stopped responding.".into(), retryable: true, ..Failure::default() };
        conversation.keep_open_text(open_text.as_ref());
        conversation.end_run(RunEnd::Failed(failure), &took_effect)?;
        conversation.changes.wakeups.insert(Wakeup::Worker);
        store::commit(tx, conversation).await?;
        Ok::<_, Error>(true)
    });
    if expired.await? {
        tracing::warn!(conversation = %id, "a turn's lease ran out");
    }
    Ok(())
}

pub async fn fire_timer(db: &Db, id: Id) -> Result<()> {
    db.write(async |tx| {
        let Some((mut conversation, request)) = store::lock_request(tx, id).await? else {
            // The conversation was deleted, perhaps while the request's ask was being opened.
            ASK_SYNCS.enqueue(tx, ASK_SYNC_QUEUE, id, 0).await?;
            return Ok(REQUEST_TIMERS.remove(tx, id).await?);
        };
        conversation.fire_timer(&request)?;
        Ok(store::commit(tx, conversation).await.map(drop)?)
    })
    .await
}
