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

#[derive(Clone, Copy)]
pub enum WhichTurn<'a> {
    Active,
    OfInput(Id),
    /// The latest version of the exchange with the message that the caller sent under this name, or that has it as its id.
    Named(&'a str),
}

pub async fn progress(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    which: WhichTurn<'_>,
) -> Result<Option<TurnProgress>> {
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let Some(turn) = find(conn, caller, address.id, which).await? else { return Ok(None) };
        let mut progress = TurnProgress {
            input_id: turn.input_id.to_string(),
            input_seq: turn.input_seq,
            last_reply_seq: store::messages::last_reply(conn, address.id, &turn).await?,
            in_progress: !matches!(turn.state, TurnState::Parked | TurnState::Ended(_)),
            failed: matches!(turn.state, TurnState::Ended(TurnOutcome::Failed)),
            approvals: Vec::new(),
            version: turn.version,
            replaced: turn.replaced,
        };
        add_asks(conn, caller, &turn, &mut progress).await?;
        Ok(Some(progress))
    })
    .await
}

async fn find(
    conn: &mut Conn,
    caller: &Caller,
    conversation: Id,
    which: WhichTurn<'_>,
) -> Result<Option<Turn>> {
    match which {
        WhichTurn::OfInput(input) => Ok(store::turns::of_input(conn, conversation, input).await?),
        WhichTurn::Named(name) => {
            let named = store::names::find_message(conn, conversation, &caller.member, name).await?;
            let Some(input) = named.or(name.parse().ok()) else { return Ok(None) };
            let Some(turn) = store::turns::of_input(conn, conversation, input).await? else {
                return Ok(None);
            };
            Ok(store::turns::of_exchange(conn, conversation, turn.first_seq, i64::MAX).await?)
        }
        WhichTurn::Active => {
            let header = store::conversations::find(conn, conversation).await?;
            let Some(active) = header.and_then(|(header, _)| header.active_turn) else { return Ok(None) };
            match store::turns::get(conn, active).await? {
                // Its worker is stopping, and nothing of it is shown.
                Some(turn) if turn.replaced => Ok(store::turns::next_in_line(conn, conversation).await?),
                turn => Ok(turn),
            }
        }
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
