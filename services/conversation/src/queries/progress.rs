//! How far a turn has come, for clients that show one turn at a time.

use liaison_auth::Caller;
use liaison_platform::db::{Conn, Db};
use liaison_proto::conversation::{Approval, Role, TurnProgress};
use liaison_threads_api::{RequestStatus, RequestType};
use liaison_types::Id;

use super::access::authorize;
use crate::{
    domain::{
        conversation::Address,
        turn::{Turn, TurnOutcome, TurnState},
    },
    error::Result,
    store, view,
};

/// With no `input`, that of the active turn.
pub async fn progress(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    input: Option<Id>,
) -> Result<Option<TurnProgress>> {
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let Some(turn) = find(conn, address.id, input).await? else { return Ok(None) };
        let mut progress = TurnProgress {
            input_id: turn.input_id.to_string(),
            input_seq: turn.input_seq,
            last_reply_seq: store::messages::last_reply(conn, address.id, turn.input_id, turn.input_seq)
                .await?,
            in_progress: !matches!(turn.state, TurnState::Parked | TurnState::Ended(_)),
            failed: matches!(turn.state, TurnState::Ended(TurnOutcome::Failed)),
            approvals: Vec::new(),
        };
        add_asks(conn, caller, &turn, &mut progress).await?;
        Ok(Some(progress))
    })
    .await
}

async fn find(conn: &mut Conn, conversation: Id, input: Option<Id>) -> Result<Option<Turn>> {
    if let Some(input) = input {
        return Ok(store::turns::of_input(conn, conversation, input).await?);
    }
    match store::conversations::find(conn, conversation).await?.and_then(|(header, _)| header.active_turn) {
        Some(active) => Ok(store::turns::get(conn, active).await?),
        None => Ok(None),
    }
}

async fn add_asks(conn: &mut Conn, caller: &Caller, turn: &Turn, progress: &mut TurnProgress) -> Result<()> {
    let operations = store::operations::of_turn(conn, turn.id, 0).await?;
    for row in operations.iter().filter(|row| row.fields.request_id.is_some()) {
        let requests = store::requests::of_operation(conn, row.conversation, row.id).await?;
        for request in requests.iter().filter(|it| it.has_ask()) {
            let pending = request.status == RequestStatus::Pending;
            progress.in_progress |= pending && request.shown_in.is_none();
            if request.kind != RequestType::Question && request.to.contains(&caller.member) {
                let operation = Some(view::outline(row.clone())?);
                progress.approvals.push(Approval { ask_id: request.ask_id(), pending, operation });
            }
        }
    }
    Ok(())
}
