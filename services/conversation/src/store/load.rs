//! Loads the aggregate under its row lock, which every change to a conversation takes first.

use liaison_platform::db::{Result, Tx};
use liaison_types::Id;

use super::{conversations, operations, requests, required, turns};
use crate::domain::{changes::Changes, conversation::Conversation, request::Request, turn::TurnState};

pub async fn lock(tx: &mut Tx, id: Id) -> Result<Option<Conversation>> {
    let Some((header, run)) = conversations::lock(tx, id).await? else { return Ok(None) };
    let mut turns = turns::unfinished(tx, id).await?;
    if let Some(active) = header.active_turn {
        let turn = required(turns.iter_mut().find(|turn| turn.id == active), "active turn")?;
        turn.state = run.map_or(TurnState::Offered, TurnState::Running);
    }

    let mut operations = Vec::new();
    // Only an unfinished turn with a step can have an operation under way.
    if turns.iter().any(|turn| turn.steps > 0) {
        let rows = operations::under_way(tx, id).await?;
        let is_blocked = rows.iter().any(|row| row.is_blocked());
        let pending = if is_blocked { requests::blocking(tx, id).await? } else { Vec::new() };
        for row in rows {
            let request = pending.iter().find(|request| request.operation == row.id).cloned();
            operations.push(row.into_operation(request)?);
        }
    }
    Ok(Some(Conversation { turns, operations, changes: Changes::new(header, tx.now()) }))
}

/// Adds an operation that is not under way to the aggregate, if the conversation has it.
pub async fn include_operation(tx: &mut Tx, conversation: &mut Conversation, id: Id) -> Result<()> {
    if conversation.operation(id).is_err()
        && let Some(row) = operations::find(tx, id).await?
        && row.conversation == conversation.header().id
    {
        let pending = requests::pending(tx, row.conversation, id).await?;
        conversation.operations.push(row.into_operation(pending)?);
    }
    Ok(())
}

/// Locks a request's conversation, and then reads the request.
pub async fn lock_request(tx: &mut Tx, id: Id) -> Result<Option<(Conversation, Request)>> {
    let Some(seen) = requests::find(tx, id).await? else { return Ok(None) };
    let Some(conversation) = lock(tx, seen.conversation).await? else { return Ok(None) };
    Ok(requests::find(tx, id).await?.map(|request| (conversation, request)))
}
