//! Keeps the search index in step with messages. A message's text is indexed for its tenant's keys and for each
//! recipient, and its answer for the keys and for whoever gave it.

use liaison_asks_api::{MessageId, RecipientId};
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
    search::{self, ALL_PARTS, Part, Scope, Terms},
};

use super::{message_row, messages};
use crate::{
    messages::{Message, searchable},
    tenant::Tenant,
};

const CONTENT: i64 = 0;
const ANSWER: i64 = 1;
/// A transaction of the backlog ends once it has indexed this many terms.
const BACKLOG_TERMS: usize = 8192;

pub(super) fn scope_of_keys(tenant: &Tenant) -> Scope {
    Scope::new(&["asks", tenant.name()])
}

pub(super) fn scope_of_inbox(recipient: RecipientId) -> Scope {
    Scope::new(&["inbox", &recipient.to_string()])
}

/// Returns how many terms it indexed.
pub async fn insert(tx: &mut Tx, message: &Message) -> Result<usize> {
    let content = add(tx, message, CONTENT, &searchable::content(message), &message.to).await?;
    Ok(content + add_answer(tx, message).await?)
}

/// Content never changes, except that it can be erased.
pub async fn update(tx: &mut Tx, message: &Message) -> Result<()> {
    match message.content {
        Some(_) => add_answer(tx, message).await.map(drop),
        None => remove(tx, message.id).await,
    }
}

/// The answer goes too, since an erased recipient's is redacted. [`update`] puts back what is left of it.
pub async fn remove_reader(tx: &mut Tx, id: MessageId, recipient: RecipientId) -> Result<()> {
    search::remove(tx, &id.to_string(), CONTENT..=CONTENT, Some(scope_of_inbox(recipient))).await?;
    search::remove(tx, &id.to_string(), ANSWER..=ANSWER, None).await
}

pub async fn remove(tx: &mut Tx, id: MessageId) -> Result<()> {
    search::remove(tx, &id.to_string(), ALL_PARTS, None).await
}

async fn add_answer(tx: &mut Tx, message: &Message) -> Result<usize> {
    let responder = message.answered_by().filter(|id| message.to.contains(id));
    add(tx, message, ANSWER, &searchable::answer(message), responder.as_slice()).await
}

async fn add(
    tx: &mut Tx,
    message: &Message,
    number: i64,
    text: &str,
    readers: &[RecipientId],
) -> Result<usize> {
    let mut scopes = vec![scope_of_keys(&message.origin.tenant)];
    scopes.extend(readers.iter().copied().map(scope_of_inbox));
    let subject = message.id.to_string();
    let part = Part { subject: &subject, number, created_at: message.created_at };
    search::add(tx, &scopes, part, &Terms::of(text), &[]).await
}

/// The newest of the messages that are not indexed yet.
pub async fn backlog(conn: &mut Conn, limit: i64) -> Result<Vec<MessageId>> {
    let sql = "SELECT message_id FROM ask_search_backlog ORDER BY message_id DESC LIMIT $1";
    conn.all(sql, args![limit]).await?.iter().map(|row| row.get("message_id")).collect()
}

/// Indexes the first of these, and takes them off the backlog.
pub async fn catch_up(tx: &mut Tx, ids: &[MessageId]) -> Result<()> {
    let mut terms = 0;
    for id in ids {
        match messages::lock_row(tx, *id).await?.map(message_row::read) {
            Some(Ok(message)) => {
                messages::copy_decision(tx, &message).await?;
                terms += insert(tx, &message).await?;
            }
            // It must not hold up the others.
            Some(Err(error)) => tracing::warn!(ask = %id, %error, "a damaged message is not indexed"),
            None => {}
        }
        tx.defer("DELETE FROM ask_search_backlog WHERE message_id = $1", args![*id]).await?;
        if terms >= BACKLOG_TERMS {
            break;
        }
    }
    Ok(())
}
