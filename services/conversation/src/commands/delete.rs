//! Deletes a conversation. The operations that were dispatched stay for the audit, with their asks.
//!
//! One small transaction puts it out of everybody's reach. Its content then goes in pages, under a job.

use liaison_auth::Caller;
use liaison_platform::{
    db::{Db, Tx},
    idempotency,
    jobs::Backlog,
    log, search,
};
use liaison_proto::{BUILT_IN, conversation::Role, streams};
use liaison_types::Id;

use super::lock_as;
use crate::{
    domain::conversation::{Address, Conversation},
    erasure,
    error::{Error, Result},
    store::{self, jobs::*, records::OperationRow},
};

/// Pages that a deletion waits for. They hold all of an ordinary conversation.
const FIRST_PAGES: usize = 2;
/// Operations in one page. Each can hold megabytes.
const OPERATIONS_PER_PAGE: i64 = 16;

pub async fn delete(db: &Db, caller: &Caller, address: Address<'_>) -> Result<()> {
    db.write(async |tx| {
        let conversation = lock_as(tx, caller, address, Role::Owner).await?;
        delete_locked(tx, conversation).await
    })
    .await?;
    // The conversation is gone whatever comes of this.
    if let Err(error) = delete_content(db, address.id, FIRST_PAGES).await {
        tracing::debug!(%error, "a deleted conversation's content is left to its job");
    }
    Ok(())
}

pub async fn delete_locked(tx: &mut Tx, mut conversation: Conversation) -> Result<()> {
    conversation.delete()?;
    let header = conversation.header().clone();
    store::commit(tx, conversation).await?;
    tx.stream(streams::conversation(header.id)).close();
    Ok(store::conversations::delete(tx, &header).await?)
}

/// Deletes up to `pages` pages of a deleted conversation's content. Any number of callers may do so at once.
pub async fn delete_content(db: &Db, conversation: Id, pages: usize) -> Result<()> {
    let (stream, mut last_operation) = (streams::conversation(conversation), None);
    for _ in 0..pages {
        let deleted = db.write_throttled(async |tx| {
            // Otherwise a page that another caller has just deleted would look like the end.
            log::lock_closed(tx, &stream).await?;
            let pruned = prune_operations(tx, conversation, last_operation.as_ref()).await?;
            let had_media = store::files::has_assets(tx, conversation).await?;
            let had_rows = store::remains::delete_page(tx, conversation).await?;
            let has_words = search::remove_page(tx, &conversation.to_string(), search::ALL_PARTS).await?;
            let had_keys = idempotency::forget_page(tx, &stream).await?;
            let has_events = log::erase_page(tx, &stream).await? == Backlog::More;
            if had_media {
                MEDIA_HOLDS.enqueue(tx, MEDIA_HOLD_QUEUE, conversation, 0).await?;
            }
            Ok::<_, Error>((pruned, had_rows || has_words || had_keys || has_events))
        });
        match deleted.await? {
            (None, false) => break,
            (pruned, _) => last_operation = pruned.or(last_operation),
        }
    }
    Ok(())
}

/// Prunes the page of operations that follows `after`, and returns the last of them.
async fn prune_operations(
    tx: &mut Tx,
    conversation: Id,
    after: Option<&OperationRow>,
) -> Result<Option<OperationRow>> {
    let mut page = store::operations::outlines(tx, conversation, after, OPERATIONS_PER_PAGE).await?;
    let Some(first) = page.first() else { return Ok(None) };
    let mut built_in = store::capabilities::names(tx, &first.record.kind).await?;
    built_in.retain(|tool| tool.source == BUILT_IN);
    for row in &page {
        let is_built_in = built_in.iter().any(|tool| tool.name == row.fields.capability);
        if !row.record.dispatched {
            store::operations::delete(tx, row.id).await?;
        } else if is_built_in
            && row.fields.receipt.is_none()
            && let Some(mut row) = store::operations::lock(tx, row.id).await?
        {
            // It reached nothing outside, and its arguments are the conversation's own documents and questions.
            erasure::blank_content(&mut row);
            store::operations::save(tx, &row).await?;
        }
    }
    Ok(page.pop())
}
