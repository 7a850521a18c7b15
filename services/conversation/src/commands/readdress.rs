//! Takes a pending ask away from those who may not approve it under the present rules.

use liaison_threads_api::RequestStatus;

use super::sync_ask;
use crate::{
    Conversations,
    domain::{operation::Status, policy::Approvers, request::Request},
    error::{Error, Result},
    queries, store,
};

pub async fn readdress(service: &Conversations, request: &Request) -> Result<()> {
    let approvers =
        service.db.read(async |conn| match store::operations::outline(conn, request.operation).await? {
            Some(row) if row.status == Status::AwaitingConfirmation => {
                queries::capabilities::approvers(conn, &service.config, &row).await.map(Some)
            }
            _ => Ok(None),
        });
    // A tool that is not on offer may come back before anybody answers.
    let Some(Approvers::Members(members)) = approvers.await? else { return Ok(()) };
    if request.to.iter().all(|member| members.contains(member)) {
        return Ok(());
    }

    let asks = service.db.write(async |tx| {
        let found = store::lock_request(tx, request.id).await?;
        let Some((mut conversation, _)) = found.filter(|(_, it)| it.status == RequestStatus::Pending) else {
            return Ok(Vec::new());
        };
        conversation.update_operation(request.operation, |operation, changes| {
            operation.readdress(&members, changes)
        })?;
        Ok::<_, Error>(store::commit(tx, conversation).await?)
    });
    sync_ask::try_sync_asks(service, asks.await?).await;
    Ok(())
}
