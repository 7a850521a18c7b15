//! Records an event or a question that a provider raises while its operation runs.

use liaison_auth::Client;
use liaison_platform::idempotency::{self, Key, KeyUse};
use liaison_proto::conversation as pb;
use liaison_types::Id;

use super::{finish::lock_operation, sync_ask};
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
    suspend_with: Option<&str>,
) -> Result<pb::Operation> {
    let content = match raised {
        Raised::Event(event) => event.to_json(),
        Raised::Question(draft) => draft.clone().into_bytes(),
    };
    let asks = service.db.write(async |tx| {
        let mut conversation = lock_operation(tx, client, id).await?.ok_or(Error::NoSuchOperation)?;
        let scope = liaison_proto::streams::conversation(conversation.header().id);
        let key = Key { scope: &scope, caller: &format!("operation {id}"), key };
        match idempotency::record(tx, key, &[&content], id).await? {
            KeyUse::First => {}
            KeyUse::Replay(_) => return Ok(Vec::new()),
            KeyUse::Conflict(_) => return Err(Error::IdempotencyConflict),
        }
        conversation
            .update_operation(id, |operation, changes| operation.raise(raised, suspend_with, changes))?;
        Ok(store::commit(tx, conversation).await?)
    });
    sync_ask::try_sync_asks(service, asks.await?).await;
    view::operation(queries::operations::get(&service.db, client, id).await?)
}
