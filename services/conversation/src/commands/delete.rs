//! Deletes a conversation. The operations that were dispatched stay for the audit, with their asks.

use liaison_auth::Caller;
use liaison_platform::{
    db::{Db, Tx},
    idempotency,
};
use liaison_proto::{BUILT_IN, conversation::Role};
use liaison_types::Id;

use super::lock_as;
use crate::{
    domain::{
        changes::JobChange,
        conversation::{Address, Conversation},
    },
    erasure,
    error::Result,
    store,
};

const PAGE: i64 = 500;

pub async fn delete(db: &Db, caller: &Caller, address: Address<'_>) -> Result<()> {
    db.write(async |tx| {
        let conversation = lock_as(tx, caller, address, Role::Owner).await?;
        delete_locked(tx, conversation).await
    })
    .await
}

pub async fn delete_locked(tx: &mut Tx, mut conversation: Conversation) -> Result<()> {
    let (id, kind) = (conversation.header().id, conversation.header().kind.clone());
    let has_media = !store::files::assets(tx, id).await?.is_empty();
    conversation.delete()?;
    conversation.changes.jobs.extend(has_media.then_some(JobChange::HoldMedia));
    store::commit(tx, conversation).await?;

    prune_operations(tx, id, &kind).await?;
    let stream = liaison_proto::streams::conversation(id);
    idempotency::forget(tx, &stream).await?;
    tx.stream(stream).close();
    Ok(store::conversations::delete(tx, id).await?)
}

/// A page at a time, since a conversation can have any number.
async fn prune_operations(tx: &mut Tx, conversation: Id, kind: &str) -> Result<()> {
    let mut built_in = store::capabilities::names(tx, kind).await?;
    built_in.retain(|tool| tool.source == BUILT_IN);
    let mut page = store::operations::outlines(tx, conversation, None, PAGE).await?;
    while !page.is_empty() {
        for row in &mut page {
            let is_built_in = built_in.iter().any(|tool| tool.name == row.fields.capability);
            if !row.record.dispatched {
                store::operations::delete(tx, row.id).await?;
            } else if is_built_in && row.fields.receipt.is_none() {
                // It reached nothing outside, and its arguments are the conversation's own documents and questions.
                erasure::blank_content(row);
                store::operations::save(tx, row).await?;
            }
        }
        page = store::operations::outlines(tx, conversation, page.last(), PAGE).await?;
    }
    Ok(())
}
