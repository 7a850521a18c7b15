//! Polls once a second for streams whose last event the bus may have lost.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use liaison_types::Time;

use crate::{
    args,
    bus::Notice,
    db::{Db, Result},
};

const INTERVAL: Duration = Duration::from_secs(1);
/// A head is stamped before its commit, and by another machine's clock. Polls overlap by this much.
const OVERLAP: Duration = Duration::from_secs(10);

/// Tells this process's followers where recently changed streams stand. Idle streams cost nothing.
pub async fn poll_heads(db: Db) -> Infallible {
    poll_changes(db, "SELECT stream AS topic, position, changed_at FROM stream_heads WHERE changed_at > $1")
        .await
}

/// Wakes this process's listeners of each `topic` that `sql` finds changed since `$1`, once for each `position`
/// and `changed_at`.
pub async fn poll_changes(db: Db, sql: &'static str) -> Infallible {
    let mut polled_at = Time::now();
    let mut announced = HashMap::new();
    loop {
        tokio::time::sleep(INTERVAL).await;
        let started = Time::now();
        // After an outage the next poll covers all of it. The health check reports the outage itself.
        let Ok(heads) = changed_since(&db, sql, polled_at - OVERLAP).await else { continue };
        for (stream, head @ (position, changed_at)) in &heads {
            if announced.get(stream) != Some(head) {
                db.bus().notify(stream, Notice::Head(*position, *changed_at));
            }
        }
        (announced, polled_at) = (heads, started);
    }
}

async fn changed_since(db: &Db, sql: &'static str, since: Time) -> Result<HashMap<String, (i64, Time)>> {
    let rows = db.read(async |conn| conn.all(sql, args![since]).await).await?;
    rows.iter().map(|row| Ok((row.get("topic")?, (row.get("position")?, row.get("changed_at")?)))).collect()
}
