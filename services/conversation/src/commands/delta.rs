//! Publishes the text of an open block. A delta needs no commit: a checkpoint saves many together, later.

use liaison_auth::Client;
use liaison_platform::{bus::Publication, log};
use liaison_proto::{
    conversation::{Event, TextDelta, event::Kind},
    streams,
    worker::Delta,
};

use crate::{
    Conversations,
    domain::run::{Lease, Run},
    error::{Error, Result},
    open_replies::OpenBlock,
    queries::access,
};

/// The block that the run is writing, or `None` if it has not begun its reply. This takes a query only if the process
/// has not seen the write that brought the run to `outputs`.
pub async fn open_block(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    outputs: i64,
) -> Result<Option<OpenBlock>> {
    if let Some(block) = service.open_replies.get(lease, outputs) {
        return access::check_kind(client, &block.kind).map(|()| Some(block));
    }
    // The head first, so that it is never newer than the run.
    let head = service
        .db
        .read(async |conn| log::head(conn, &streams::conversation(lease.conversation)).await)
        .await?;
    let (header, run) = access::leased(&service.db, client, lease).await?;
    Ok(remember(service, lease, header.kind, &run, head.ok_or(Error::LeaseLost)?.position))
}

/// Notes where the run's deltas go, now that its stream is at `after`.
pub fn remember(
    service: &Conversations,
    lease: Lease,
    kind: String,
    run: &Run,
    after: i64,
) -> Option<OpenBlock> {
    let delta = run.reply.as_ref()?.text_delta(&Delta::default());
    let block = OpenBlock { kind, outputs: run.outputs, stop_requested: run.stop_requested, delta, after };
    service.open_replies.set(service.db.bus(), lease, block.clone());
    Some(block)
}

pub fn publish(service: &Conversations, lease: Lease, block: OpenBlock, Delta { offset, text }: Delta) {
    let delta = TextDelta { offset, text, ..block.delta };
    service.unsaved_text.add(lease.conversation, &delta);
    let event = Event { kind: Some(Kind::TextDelta(delta)) };
    service.db.bus().publish(Publication::transient(
        streams::conversation(lease.conversation),
        block.after,
        &event,
    ));
}

/// Publishes a delta, unless its block is no longer open.
pub async fn write_delta(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    outputs: i64,
    delta: Delta,
) -> Result<()> {
    match open_block(service, client, lease, outputs).await {
        Ok(Some(block)) if block.outputs == outputs => publish(service, lease, block, delta),
        Ok(_) | Err(Error::LeaseLost) => {}
        Err(error) => return Err(error),
    }
    Ok(())
}
