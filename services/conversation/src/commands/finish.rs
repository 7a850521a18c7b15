//! Records what came of a call. This needs no lease, since a result is true whenever it comes.

use liaison_auth::Client;
use liaison_platform::db::{Db, Tx};
use liaison_proto::conversation as pb;
use liaison_types::Id;

use crate::{
    domain::{conversation::Conversation, operation::Report},
    error::{Error, Result},
    queries::access,
    store::{self, records::OperationRow},
    view,
};

pub async fn finish(db: &Db, client: &Client, id: Id, report: &Report) -> Result<pb::Operation> {
    let finished = db.write(async |tx| {
        let Some(mut conversation) = lock_operation(tx, client, id).await? else {
            return finish_orphan(tx, id, report).await;
        };
        conversation.update_operation(id, |operation, changes| operation.finish(report, changes))?;
        let operation = conversation.operation(id)?.clone();
        store::commit(tx, conversation).await?;
        Ok(operation.into())
    });
    view::operation(finished.await?)
}

/// Its conversation was deleted, so only the audit gets the result.
async fn finish_orphan(tx: &mut Tx, id: Id, report: &Report) -> Result<OperationRow> {
    let mut row = store::operations::lock(tx, id).await?.ok_or(Error::NoSuchOperation)?;
    // Deleting a conversation drops the results of its built-in tools.
    row.result.get_or_insert_with(crate::erasure::blank_result);
    let mut operation = row.into_operation(None)?;
    operation.finish_orphan(report, tx.now())?;
    let row = OperationRow::from(operation);
    store::operations::save(tx, &row).await?;
    Ok(row)
}

/// Locks an operation's conversation, and loads it with the operation. `None` if the conversation was deleted.
pub(super) async fn lock_operation(tx: &mut Tx, client: &Client, id: Id) -> Result<Option<Conversation>> {
    let seen = store::operations::outline(tx, id).await?.ok_or(Error::NoSuchOperation)?;
    access::check_kind(client, &seen.record.kind)?;
    let Some(mut conversation) = store::lock(tx, seen.conversation).await? else { return Ok(None) };
    store::include_operation(tx, &mut conversation, id).await?;
    Ok(Some(conversation))
}
