//! Operations and steps, as their worker reads them.

use std::time::Duration;

use liaison_auth::Client;
use liaison_platform::db::{Conn, Db};
use liaison_proto::{conversation as pb, worker::Step};
use liaison_types::Id;
use tokio::time::{Instant, timeout_at};

use super::access::check_kind;
use crate::{
    Conversations,
    domain::turn::TurnId,
    error::{Error, Result},
    store::{self, records::OperationRow},
    view,
};

/// How often a watcher looks for a change whose wake-up was lost.
const POLL: Duration = Duration::from_secs(2);

pub async fn get(db: &Db, client: &Client, id: Id) -> Result<OperationRow> {
    let row =
        db.read(async |conn| store::operations::find(conn, id).await).await?.ok_or(Error::NoSuchOperation)?;
    check_kind(client, &row.record.kind).map(|()| row)
}

/// Waits until the operation is past `version`, or `wait` is over.
pub async fn watch(
    service: &Conversations,
    client: &Client,
    id: Id,
    version: i64,
    wait: Duration,
) -> Result<pb::Operation> {
    let (mut changes, deadline) =
        (service.db.bus().listen(store::topics::operation(id)), Instant::now() + wait);
    loop {
        let row = get(&service.db, client, id).await?;
        let woken = timeout_at(deadline.min(Instant::now() + POLL), changes.woken());
        if row.fields.version > version
            || Instant::now() >= deadline
            || service.stopping.run_until_cancelled(woken).await.is_none()
        {
            return view::operation(row);
        }
    }
}

/// A turn's steps from `first` on, each with its operations.
pub async fn steps(conn: &mut Conn, turn: TurnId, first: i64) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for state in store::steps::states(conn, turn, first).await? {
        let state = String::from_utf8(state).map_err(|_| Error::StateIsNotText)?;
        steps.push(Step { state, operations: Vec::new() });
    }
    for row in store::operations::of_turn(conn, turn, first).await? {
        str::from_utf8(&row.fields.continuation).map_err(|_| Error::StateIsNotText)?;
        if let Some(step) = steps.get_mut((row.step - first) as usize) {
            step.operations.push(view::operation(row)?);
        }
    }
    Ok(steps)
}
