//! Loads the aggregate under its row lock, which every change to a conversation takes first.

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Error, Result, Row, Tx},
};
use liaison_proto::conversation::Role;
use liaison_types::Id;

use super::{conversations, operations, participants, requests, required, turns};
use crate::domain::{
    changes::Changes,
    conversation::{Address, Conversation},
    request::Request,
    turn::TurnState,
};

pub async fn lock(tx: &mut Tx, id: Id) -> Result<Option<Conversation>> {
    let [row, turns] = tx.batch([(conversations::LOCK, args![id]), (turns::UNFINISHED, args![id])]).await?;
    load(tx, row, turns).await
}

/// With the caller's role in it, which is read once the lock is won.
pub async fn lock_with_role(
    tx: &mut Tx,
    caller: &Caller,
    Address { kind, id }: Address<'_>,
) -> Result<(Option<Conversation>, Option<Role>)> {
    let of_caller = args![id, &caller.member, &caller.org, kind];
    let queries: [(_, &[_]); _] =
        [(conversations::LOCK, args![id]), (turns::UNFINISHED, args![id]), (participants::ROLE, of_caller)];
    let [row, turns, role] = tx.batch(queries).await?;
    let role = participants::read_role(&role)?;
    Ok((if role.is_some() { load(tx, row, turns).await? } else { None }, role))
}

/// Locks those of the conversations that no other transaction has locked. One that is damaged is left out, so that it
/// cannot hold up the others.
pub async fn lock_free(tx: &mut Tx, ids: &[Id]) -> Result<Vec<Conversation>> {
    let args = Vec::from_iter(ids.iter().map(|id| [(*id).into()]));
    let rows = tx.all_for_each(conversations::LOCK_IF_FREE, &args).await?;
    let (turns, mut locked) = (tx.all_for_each(turns::UNFINISHED, &args).await?, Vec::new());
    for ((row, turns), id) in rows.into_iter().zip(turns).zip(ids) {
        match load(tx, row, turns).await {
            Err(Error::Internal(cause)) => {
                tracing::error!(conversation = %id, cause, "a conversation cannot be read")
            }
            loaded => locked.extend(loaded?),
        }
    }
    Ok(locked)
}

async fn load(tx: &mut Tx, row: Vec<Row>, turns: Vec<Row>) -> Result<Option<Conversation>> {
    let Some((header, run)) = conversations::read_with_run(tx, row).await? else { return Ok(None) };
    let (id, mut turns) = (header.id, turns.into_iter().map(turns::read).collect::<Result<Vec<_>>>()?);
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
