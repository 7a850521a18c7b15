//! Operations as tool calls, with what their rows do not hold: people's names, and whether their turns were replaced.

use liaison_platform::db::{Conn, Result};
use liaison_proto::conversation::ToolCall;

use super::{members, operations, turns};
use crate::{
    domain::{changes::RowChange, conversation::Conversation, operation::Operation},
    limits,
};

pub async fn of(conn: &mut Conn, operation: &Operation, replaced: bool) -> Result<ToolCall> {
    let mut call = operation.tool_call(replaced);
    members::name(conn, &operation.origin.org, &mut call.waiting_for).await?;
    Ok(call)
}

/// Adds an event for each call that a command changes. To precede the writing of its rows.
pub(super) async fn announce(conn: &mut Conn, conversation: &mut Conversation) -> Result<()> {
    let mut calls = replaced_now(conn, conversation).await?;
    for operation in conversation.changed_calls() {
        let replaced = match conversation.turns.iter().find(|turn| turn.id == operation.origin.turn) {
            Some(turn) => turn.replaced,
            None => turns::get(conn, operation.origin.turn).await?.is_some_and(|turn| turn.replaced),
        };
        calls.push(of(conn, operation, replaced).await?);
    }
    conversation.announce_calls(calls);
    Ok(())
}

/// Those of which nothing changes but that the command replaces their turns.
async fn replaced_now(conn: &mut Conn, conversation: &Conversation) -> Result<Vec<ToolCall>> {
    let (changes, mut calls) = (&conversation.changes, Vec::new());
    for row in &changes.rows {
        let RowChange::ReplaceTurns { from_seq } = *row else { continue };
        let rows =
            operations::current_from(conn, changes.header.id, from_seq, limits::REPLACED_CALLS).await?;
        for row in rows.into_iter().rev().filter(|row| !changes.operations.contains_key(&row.id)) {
            let request = conversation.operation(row.id).ok().and_then(Operation::blocking_request).cloned();
            calls.push(of(conn, &row.into_operation(request)?, true).await?);
        }
    }
    Ok(calls)
}
