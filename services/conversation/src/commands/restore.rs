//! Ends the work that was under way when a backup was taken.

use liaison_platform::db::Db;

use crate::{
    domain::turn::EndedByRestore,
    error::{Error, Result},
    store::{self, first_id, operations::busy_conversations},
};

const PAGE: i64 = 200;

/// Whether any turn or operation has not ended.
pub async fn has_unfinished_work(db: &Db) -> Result<bool> {
    Ok(!db.read(async |conn| busy_conversations(conn, first_id(), 1).await).await?.is_empty())
}

/// Takes every lease away, fails every unfinished turn, and makes every unfinished operation `reconciling`.
pub async fn reconcile_after_restore(db: &Db, mut progress: impl FnMut(u64)) -> Result<EndedByRestore> {
    let (mut total, mut after) = (EndedByRestore::default(), first_id());
    loop {
        let page = db.read(async |conn| busy_conversations(conn, after, PAGE).await).await?;
        let Some(last) = page.last() else { return Ok(total) };
        after = *last;
        for id in page {
            let reconciled = db.write_throttled(async |tx| {
                let Some(mut conversation) = store::lock(tx, id).await? else {
                    return Ok(EndedByRestore::default());
                };
                let reconciled = conversation.reconcile_after_restore()?;
                store::commit(tx, conversation).await?;
                Ok::<_, Error>(reconciled)
            });
            let EndedByRestore { turns, operations } = reconciled.await?;
            total = EndedByRestore { turns: total.turns + turns, operations: total.operations + operations };
            progress(1);
        }
    }
}
