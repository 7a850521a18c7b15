//! Ends the open asks and steers of a restored backup, since nobody knows what became of them after it was taken.

use liaison_asks_api::MessageId;
use liaison_types::Time;

use crate::{
    context::Context,
    error::{Error, Result},
    messages::{Effect, Message, ask, commit},
    sessions::steer,
    store,
};

const PAGE: i64 = 100;

/// Returns how many it withdrew.
pub async fn abandon_asks(cx: &Context) -> Result<usize> {
    let (mut total, mut after) = (0, None);
    loop {
        let page = cx.db.read(async |conn| store::restore::pending_asks(conn, after, PAGE).await).await?;
        let Some(last) = page.last() else { return Ok(total) };
        after = Some(*last);
        total += abandon_all(cx, &page, ask::withdraw_after_restore).await?;
    }
}

/// Returns how many it made uncertain.
pub async fn abandon_steers(cx: &Context) -> Result<usize> {
    let mut total = 0;
    for tenant in cx.db.read(async |conn| store::tenants::all(conn).await).await? {
        let mut after = None;
        loop {
            let page = cx
                .db
                .read(async |conn| store::restore::open_steers(conn, &tenant, after, PAGE).await)
                .await?;
            let Some(last) = page.last() else { break };
            after = Some(*last);
            total += abandon_all(cx, &page, steer::abandon).await?;
        }
    }
    Ok(total)
}

/// Returns how many changed.
async fn abandon_all(
    cx: &Context,
    ids: &[MessageId],
    abandon: fn(&mut Message, Time) -> Vec<Effect>,
) -> Result<usize> {
    cx.db
        .write_throttled(async |tx| {
            let mut count = 0;
            for id in ids {
                let Some(mut message) = store::messages::lock(tx, *id).await? else { continue };
                let effects = abandon(&mut message, tx.now());
                count += usize::from(!effects.is_empty());
                commit(cx, tx, &mut message, effects).await?;
            }
            Ok::<_, Error>(count)
        })
        .await
}
