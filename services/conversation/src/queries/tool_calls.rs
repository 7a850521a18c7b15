//! A conversation's tool calls, for its members.

use liaison_auth::Caller;
use liaison_platform::db::Db;
use liaison_proto::conversation::{ListToolCallsResponse, Role};

use super::access::authorize;
use crate::{
    domain::conversation::Address,
    error::Result,
    limits,
    store::{self, operations::SeqRange},
};

pub async fn list(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    range: SeqRange,
) -> Result<ListToolCallsResponse> {
    db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let mut rows =
            store::operations::in_range(conn, address.id, range, limits::CALLS_PER_PAGE + 1).await?;
        let has_more = rows.len() as i64 > limits::CALLS_PER_PAGE;
        rows.truncate(limits::CALLS_PER_PAGE as usize);
        let is_blocked = rows.iter().any(|(row, _)| row.is_blocked());
        let pending =
            if is_blocked { store::requests::blocking(conn, address.id).await? } else { Vec::new() };

        let mut tool_calls = Vec::new();
        for (row, replaced) in rows {
            let request = pending.iter().find(|it| it.operation == row.id).cloned();
            tool_calls.push(store::tool_calls::of(conn, &row.into_operation(request)?, replaced).await?);
        }
        Ok(ListToolCallsResponse { tool_calls, has_more })
    })
    .await
}
