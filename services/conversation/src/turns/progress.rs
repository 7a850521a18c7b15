//! How far a turn has come, for clients that show one turn at a time.

use liaison_platform::{Id, db::Conn, grpc::Caller};
use liaison_proto::conversation::{Approval, Role, TurnProgress};
use liaison_threads_api::{RequestStatus, RequestType};

use crate::{
    Conversations,
    conversation::Address,
    error::Result,
    locked::authorize,
    store::{self, turns::Outcome},
};

impl Conversations {
    /// With no `input`, the active turn.
    pub(crate) async fn progress(
        &self,
        caller: &Caller,
        address: Address<'_>,
        input: Option<Id>,
    ) -> Result<Option<TurnProgress>> {
        self.db
            .snapshot(async |conn| {
                authorize(conn, caller, address, Role::Member).await?;
                let input = match input {
                    Some(input) => Some(input),
                    None => store::conversations::find(conn, address.id)
                        .await?
                        .and_then(|it| Some(it.turn?.input_id)),
                };
                let Some(input) = input else { return Ok(None) };
                let Some((input_seq, outcome)) = store::turns::standing(conn, address.id, input).await?
                else {
                    return Ok(None);
                };
                let mut progress = TurnProgress {
                    input_id: input.to_string(),
                    input_seq,
                    last_reply_seq: store::messages::last_reply(conn, address.id, input, input_seq).await?,
                    under_way: outcome.is_none(),
                    failed: outcome == Some(Outcome::Failed),
                    approvals: Vec::new(),
                };
                add_asks(conn, caller, address.id, &mut progress).await?;
                Ok(Some(progress))
            })
            .await
    }
}

async fn add_asks(
    conn: &mut Conn,
    caller: &Caller,
    conversation: Id,
    progress: &mut TurnProgress,
) -> Result<()> {
    for operation in store::operations::of_turn(conn, conversation, progress.input_seq, 0).await? {
        if operation.public.request_id.is_none() {
            continue;
        }
        let requests = store::requests::of_operation(conn, conversation, operation.id).await?;
        for request in requests.iter().filter(|it| it.has_ask()) {
            let pending = request.status == RequestStatus::Pending;
            progress.under_way |= pending && request.record.shown_in.is_none();
            if request.kind != RequestType::Question && request.record.to.contains(&caller.member) {
                let operation = Some(operation.clone().outline());
                progress.approvals.push(Approval { ask_id: request.ask_id(), pending, operation });
            }
        }
    }
    Ok(())
}
