//! Gives a worker the right to make an operation's call.

use liaison_auth::Client;
use liaison_platform::db::Db;
use liaison_proto::worker::DispatchOperationResponse;
use liaison_types::Id;

use super::lock_leased;
use crate::{domain::run::Lease, error::Result, store, view};

pub async fn dispatch(db: &Db, client: &Client, lease: Lease, id: Id) -> Result<DispatchOperationResponse> {
    db.write(async |tx| {
        let mut conversation = lock_leased(tx, client, lease).await?;
        store::include_operation(tx, &mut conversation, id).await?;
        let dispatched = conversation.dispatch(lease.fence, id)?;
        let operation = Some(view::operation(conversation.operation(id)?.clone().into())?);
        store::commit(tx, conversation).await?;
        Ok(DispatchOperationResponse { dispatched, operation })
    })
    .await
}
