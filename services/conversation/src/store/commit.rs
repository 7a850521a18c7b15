//! Writes what a command decided: rows, then jobs, then the stream, which is the order of their locks.

use liaison_platform::{
    db::{Result, Tx},
    jobs::{Claim, FairJob},
};
use liaison_proto::conversation::{Event, event::Kind};
use liaison_types::Id;

use super::{jobs::*, records::OperationRow, *};
use crate::domain::{
    changes::{Changes, FenceChange, JobChange, RowChange},
    conversation::{Conversation, Header},
    reply::BlockOrigin,
    turn::Turn,
};

/// Returns the requests whose asks are out of date. Each has a job too, so the command need not see to them.
pub async fn commit(tx: &mut Tx, mut conversation: Conversation) -> Result<Vec<Id>> {
    tool_calls::announce(tx, &mut conversation).await?;
    conversations::save(tx, conversation.header(), conversation.active_turn().and_then(Turn::run)).await?;
    if conversation.changes.moves_in_lists() {
        participants::copy_header(tx, conversation.header()).await?;
    }
    let sender = conversation.active_turn().map_or(String::new(), |turn| turn.sender.member.clone());
    let index = search::Update::of(&conversation.changes);
    let Changes { header, rows, operations, requests, mut jobs, wakeups, events, delta, fence, asks, .. } =
        conversation.changes;
    for row in rows {
        write_row(tx, &header, row).await?;
    }
    // Boxed, or its size would be added to every command's future.
    Box::pin(index.apply(tx, &header)).await?;
    for operation in operations.into_values() {
        operations::save(tx, &OperationRow::from(operation)).await?;
    }
    for request in requests.values() {
        requests::save(tx, request).await?;
    }
    if !requests.is_empty() {
        participants::copy_attention(tx, header.id).await?;
    }
    // The job runner locks syncs in the order of their ids. The sort is stable, so other jobs keep their order.
    jobs.sort_by_key(|job| if let JobChange::SyncAsk(id) = job { Some(*id) } else { None });
    for job in jobs {
        write_job(tx, &header, &sender, job).await?;
    }
    for wakeup in wakeups {
        tx.wake(topics::of(header.id, wakeup));
    }

    if !events.is_empty() || delta.is_some() || fence.is_some() {
        let stream = tx.stream(liaison_proto::streams::conversation(header.id));
        for kind in events {
            stream.append(&Event { kind: Some(kind) });
        }
        if let Some(delta) = delta {
            stream.append_transient(&Event { kind: Some(Kind::TextDelta(delta)) });
        }
        match fence {
            Some(FenceChange::Set(lease)) => stream.set_fence(Some(lease)),
            Some(FenceChange::Clear) => stream.set_fence(None),
            None => {}
        }
    }
    Ok(asks)
}

async fn write_row(tx: &mut Tx, header: &Header, row: RowChange) -> Result<()> {
    let conversation = header.id;
    match row {
        RowChange::SetParticipant(participant) => participants::set(tx, header, &participant).await,
        RowChange::RemoveParticipant(member) => participants::remove(tx, header, Some(&member)).await,
        RowChange::InsertMessage { message, thread_number } => {
            messages::insert(tx, conversation, &message, thread_number).await?;
            blocks::insert(tx, conversation, message.seq, 0, &message.blocks, BlockOrigin::WRITTEN).await
        }
        RowChange::InsertBlocks { seq, first, blocks, origin } => {
            blocks::insert(tx, conversation, seq, first, &blocks, origin).await
        }
        RowChange::AdoptBlock { seq, shown_seq, block_seq } => {
            blocks::adopt(tx, conversation, seq, shown_seq, block_seq).await
        }
        RowChange::CompleteMessage { seq, bytes, finish, thread_number } => {
            messages::complete(tx, conversation, seq, bytes, &finish, thread_number).await
        }
        RowChange::RemoveMessage { seq } => messages::delete(tx, conversation, seq).await,
        RowChange::ReplaceMessages { seqs, replaced_seq } => {
            replacements::mark_messages(tx, conversation, seqs, replaced_seq).await
        }
        RowChange::ReplaceTurns { from_seq } => replacements::mark_turns(tx, conversation, from_seq).await,
        RowChange::ShareFile(file) => files::share(tx, conversation, file).await,
        RowChange::NameAsset { file, kind, name } => {
            files::name_asset(tx, conversation, file, kind, &name).await
        }
        RowChange::InsertThreadEvent { id, number, event } => {
            threads::insert_event(tx, conversation, number, id, &event).await
        }
        RowChange::InsertTurn { turn, input_bytes, context } => {
            turns::insert(tx, conversation, &turn, input_bytes, &context).await
        }
        RowChange::UpdateTurn { turn, transcript } => turns::update(tx, &turn, &transcript).await,
        RowChange::InsertStep { turn, index, state } => steps::insert(tx, turn, index, &state).await,
        RowChange::RemoveSteps(turn) => steps::delete(tx, turn).await,
        RowChange::InsertTask { id, title } => tasks::insert(tx, conversation, &id, &title).await,
        RowChange::RemoveTask(id) => tasks::delete(tx, conversation, &id).await,
        RowChange::ChargeTokens { member, tokens } => quotas::add_tokens(tx, header, &member, tokens).await,
    }
}

/// `sender` is the member whose turn is active.
async fn write_job(tx: &mut Tx, header: &Header, sender: &str, job: JobChange) -> Result<()> {
    let turn = FairJob { queue: &header.kind, subject: header.id, tenant: &header.org, owner: sender };
    match job {
        JobChange::OfferTurn { attempts_spent } => TURNS.offer(tx, turn, attempts_spent).await,
        JobChange::GrantTurn { lease, duration } => {
            TURNS.grant(tx, turn, Claim { lease, attempt: 1 }, duration).await
        }
        JobChange::RemoveTurn => TURNS.remove(tx, header.id).await,
        JobChange::SyncAsk(request) => ASK_SYNCS.enqueue(tx, ASK_SYNC_QUEUE, request, 0).await,
        JobChange::SetTimer { request, after } => {
            REQUEST_TIMERS.enqueue_leased(tx, REQUEST_TIMER_QUEUE, request, after).await
        }
        JobChange::ClearTimer(request) => REQUEST_TIMERS.remove(tx, request).await,
        JobChange::HoldMedia => MEDIA_HOLDS.enqueue(tx, MEDIA_HOLD_QUEUE, header.id, 0).await,
        JobChange::Purge => PURGES.enqueue(tx, PURGE_QUEUE, header.id, 0).await,
    }
}
