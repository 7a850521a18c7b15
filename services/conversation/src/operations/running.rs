//! A worker's side of an operation: taking the right to make its call, and saying what came of it.

use std::time::Duration;

use liaison_platform::{
    Id,
    db::{Db, Tx},
    grpc::Client,
};
use liaison_proto::conversation::OperationResult;
use tokio::time::{Instant, timeout_at};

use super::{
    Operation, Status,
    ending::{CANCELLED, Outcome},
};
use crate::{
    Conversations, erasure,
    error::{Error, Result},
    locked::Locked,
    store,
    turns::{Lease, check_kind},
};

/// How often a watcher looks for a change whose wake-up was lost.
const POLL: Duration = Duration::from_secs(2);

impl<'tx> Locked<'tx> {
    /// Locks an operation's conversation, and then reads the operation.
    pub async fn with_operation(
        tx: &'tx mut Tx,
        client: &Client,
        id: Id,
    ) -> Result<Option<(Self, Operation)>> {
        let seen = store::operations::find(tx, id).await?.ok_or(Error::NoSuchOperation)?;
        check_kind(client, &seen.record.kind)?;
        let Some(locked) = Self::find(tx, seen.conversation).await? else { return Ok(None) };
        Ok(store::operations::find(locked.tx, id).await?.map(|operation| (locked, operation)))
    }
}

impl Conversations {
    /// One compare-and-set under the turn's fence. It commits before the call is made, so a crash can lose a
    /// result but never repeat a call.
    pub(crate) async fn dispatch(&self, client: &Client, lease: Lease, id: Id) -> Result<(bool, Operation)> {
        let fence = Some(lease.fence.to_string());
        self.db
            .write(async |tx| {
                let mut locked = Locked::find(tx, lease.conversation).await?.ok_or(Error::LeaseLost)?;
                let run = lease.run_in(&locked.state, client)?;
                let turn = locked.state.turn.ok_or(Error::LeaseLost)?;
                let found = store::operations::find(locked.tx, id).await?;
                let found = found
                    .filter(|it| (it.conversation, it.input_seq) == (lease.conversation, turn.input_seq));
                let mut operation = found.ok_or(Error::NoSuchOperation)?;
                if operation.is_ready() && !run.stop_requested {
                    (operation.record.in_flight, operation.record.dispatched) = (fence.clone(), true);
                    match operation.status {
                        Status::Running => locked.store(&mut operation).await?,
                        _ => locked.move_to(&mut operation, Status::Running).await?,
                    }
                    locked.save().await?;
                }
                Ok((operation.record.in_flight == fence, operation))
            })
            .await
    }

    pub(crate) async fn watch(
        &self,
        client: &Client,
        id: Id,
        version: i64,
        wait: Duration,
    ) -> Result<Operation> {
        let (mut changes, deadline) = (self.db.bus().listen(Operation::topic(id)), Instant::now() + wait);
        loop {
            let found = self.db.read(async |conn| store::operations::find(conn, id).await).await?;
            let operation = found.ok_or(Error::NoSuchOperation)?;
            check_kind(client, &operation.record.kind)?;
            let woken = timeout_at(deadline.min(Instant::now() + POLL), changes.woken());
            if operation.public.version > version
                || Instant::now() >= deadline
                || self.stopping.run_until_cancelled(woken).await.is_none()
            {
                return Ok(operation);
            }
        }
    }
}

impl Operation {
    /// The status that a worker's report gives it. `None` if the report changes nothing.
    fn status_after(&self, reported: Status) -> Option<Status> {
        let status = match reported {
            Status::Reconciling if self.record.read_only && self.is_under_way() => {
                if self.public.cancellation_requested { Status::Cancelled } else { Status::Failed }
            }
            // That this try failed says nothing of the one before it.
            Status::Failed if self.record.cut_off && !self.record.read_only => Status::Reconciling,
            reported => reported,
        };
        (self.is_under_way() || (self.status == Status::Reconciling && status != self.status))
            .then_some(status)
    }

    /// The same for a report from anybody. An operator's comes with a `note`, and is only for what nobody knows.
    fn accept(&mut self, reported: Status, note: Option<&str>) -> Result<Option<Status>> {
        if !self.record.dispatched || (note.is_some() && self.status != Status::Reconciling) {
            return Err(Error::WrongState(format!("The operation's status is {}.", self.status)));
        }
        let Some(note) = note else { return Ok(self.status_after(reported)) };
        self.record.note = (!note.is_empty() && !self.record.erased).then(|| note.into());
        Ok(Some(reported))
    }
}

/// Records a result, whether it is on time, late, or an operator's, which has a `note`.
pub async fn finish(
    db: &Db,
    client: &Client,
    id: Id,
    note: Option<&str>,
    reported: Status,
    result: &OperationResult,
) -> Result<Operation> {
    db.write(async |tx| {
        let Some((mut locked, mut operation)) = Locked::with_operation(tx, client, id).await? else {
            // Its conversation was deleted, so only the audit is left to tell.
            let mut orphan = store::operations::lock(tx, id).await?.ok_or(Error::NoSuchOperation)?;
            if let Some(status) = orphan.accept(reported, note)? {
                let result = if orphan.record.erased { erasure::blank_result() } else { result.clone() };
                (orphan.status, orphan.public.result) = (status, Some(result));
                orphan.touch(tx.now());
                store::operations::save(tx, &orphan).await?;
            }
            return Ok(orphan);
        };
        match operation.accept(reported, note)? {
            None => return Ok(operation),
            Some(Status::Reconciling) => locked.lose_track(&mut operation).await?,
            Some(status) => {
                let code = (status == Status::Cancelled).then_some(CANCELLED);
                locked.end(&mut operation, status, Outcome { result: result.clone(), code }).await?
            }
        }
        locked.resume_if_able(operation.input_seq).await?;
        locked.save().await.map(|_| operation)
    })
    .await
}

#[cfg(test)]
mod tests {
    use liaison_proto::conversation::OperationRecord;

    use super::{Status::*, *};

    #[test]
    fn only_a_read_may_fail_when_its_outcome_is_unknown() {
        let write = OperationRecord::default();
        let idempotent = OperationRecord { repeatable: true, ..write.clone() };
        let repeated = OperationRecord { cut_off: true, ..idempotent.clone() };
        let read = OperationRecord { read_only: true, ..repeated.clone() };
        for (record, status, reported, expected) in [
            (&write, Running, Reconciling, Some(Reconciling)),
            (&idempotent, Running, Reconciling, Some(Reconciling)),
            (&read, Running, Reconciling, Some(Failed)),
            (&idempotent, Running, Failed, Some(Failed)),
            (&repeated, Running, Failed, Some(Reconciling)),
            (&repeated, Reconciling, Failed, None),
            (&repeated, Reconciling, Succeeded, Some(Succeeded)),
            (&read, Running, Failed, Some(Failed)),
            (&write, Reconciling, Failed, Some(Failed)),
            (&write, Reconciling, Reconciling, None),
            (&write, Succeeded, Failed, None),
        ] {
            let (id, conversation, record) = (Id::sorted(), Id::sorted(), record.clone());
            let public = Default::default();
            let operation =
                Operation { id, conversation, input_seq: 1, step: 0, position: 0, status, public, record };
            assert_eq!(operation.status_after(reported), expected, "{reported} for {operation:?}");
        }
    }
}
