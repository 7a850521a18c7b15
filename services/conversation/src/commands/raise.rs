//! Records an event or a question that a provider raises while its operation runs.

use bytes::Bytes;
use liaison_platform::{
    grpc::Client,
    idempotency::{self, Key, Seen},
    log,
};
use liaison_proto::conversation as pb;
use liaison_types::Id;

use super::{finish::lock_operation, resolve};
use crate::{
    Conversations,
    domain::provider_event::Raised,
    error::{Error, Result},
    queries, store, view,
};

pub async fn raise(
    service: &Conversations,
    client: &Client,
    id: Id,
    key: &str,
    raised: &Raised,
    suspend_with: Option<&Bytes>,
) -> Result<pb::Operation> {
    let content = match raised {
        Raised::Event(event) => event.to_json().into(),
        Raised::Question(draft) => draft.clone(),
    };
    let asks = service.db.write(async |tx| {
        let mut conversation = lock_operation(tx, client, id).await?.ok_or(Error::NoSuchOperation)?;
        let scope = log::conversation_stream(conversation.header().id);
        let key = Key { scope: &scope, caller: &format!("operation {id}"), key };
        match idempotency::record(tx, key, &[&content], id).await? {
            Seen::Never => {}
            Seen::Before(_) => return Ok(Vec::new()),
            Seen::WithOtherContent(_) => return Err(Error::IdempotencyConflict),
        }
        conversation
            .update_operation(id, |operation, changes| operation.raise(raised, suspend_with, changes))?;
        Ok(store::commit(tx, conversation).await?)
    });
    resolve::try_sync_asks(service, asks.await?).await;
    view::operation(queries::operations::get(&service.db, client, id).await?)
}
