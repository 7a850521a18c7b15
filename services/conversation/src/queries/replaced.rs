//! What was done in replaced turns. A worker is told of it, and may not do the same again.
//!
//! Every replaced turn lies between the start of a current exchange and the start of the next, and belongs to the
//! former: that exchange's edit or regeneration replaced it.

use liaison_platform::{
    cpu,
    db::{Conn, Db},
};
use liaison_proto::{
    conversation::{self as pb, OperationResult},
    worker::{MessageContext, ReplacedWork},
};
use liaison_types::Id;

use super::history::{cut_operation, outline};
use crate::{
    domain::{
        conversation::Header,
        operation::Status,
        proposal::{CallDigest, CheckedCall},
    },
    error::Result,
    store::{self, operations::of_replaced_turns, records::OperationRow, replacements::next_start, required},
};

/// Operations that are read at once, without their content.
const PAGE: i64 = 500;
/// The operations that a worker is told of, and the bytes of their arguments and results.
const CALLS: usize = 50;
const CALL_BYTES: usize = 32 << 10;
/// The transcripts that a worker is given, and the bytes that they may always have.
const TRANSCRIPTS: i64 = 16;
const MIN_TRANSCRIPT_BYTES: i64 = 64 << 10;
const ONLY_READ: &str =
    "This call only read, so its arguments and result are left out. It may be made again.";

/// Where a current exchange began.
#[derive(Clone, Copy)]
pub struct Start {
    pub seq: i64,
    /// Whether it was edited or answered again.
    pub has_replaced: bool,
}

type Exchanges<'a> = [(Start, &'a mut MessageContext)];

/// Gives each of a history's exchanges, which are in order, the work that it replaced. The last is that of `input_seq`.
pub async fn add_work(
    conn: &mut Conn,
    conversation: Id,
    input_seq: i64,
    mut exchanges: Vec<(Start, &mut MessageContext)>,
    transcript_bytes: Option<i64>,
) -> Result<()> {
    let Some(&(oldest, _)) = exchanges.iter().find(|(start, _)| start.has_replaced) else { return Ok(()) };
    for (start, context) in &mut exchanges {
        context.replaced = start.has_replaced.then(ReplacedWork::default);
    }

    let seqs = oldest.seq..next_start(conn, conversation, input_seq).await?;
    let mut rows = of_replaced_turns(conn, conversation, &seqs, None, PAGE).await?;
    rows.retain(|row| row.record.dispatched);
    rows.sort_by_key(|row| row.record.read_only);
    rows.truncate(CALLS);
    rows.sort_by_key(|row| row.id);
    let max_bytes = CALL_BYTES / rows.iter().filter(|row| !row.record.read_only).count().max(1);
    for row in rows {
        if let Some(work) = work_at(&mut exchanges, row.input_seq) {
            work.operations.push(describe(conn, row, max_bytes).await?);
        }
    }

    let Some(max_bytes) = transcript_bytes.map(|bytes| bytes.max(MIN_TRANSCRIPT_BYTES)) else {
        return Ok(());
    };
    for (seq, transcript) in
        store::replacements::transcripts(conn, conversation, &seqs, TRANSCRIPTS, max_bytes).await?
    {
        if let Some(work) = work_at(&mut exchanges, seq) {
            work.transcripts.extend(String::from_utf8(transcript));
        }
    }
    Ok(())
}

fn work_at<'a>(exchanges: &'a mut Exchanges<'_>, seq: i64) -> Option<&'a mut ReplacedWork> {
    exchanges.iter_mut().rfind(|(start, _)| start.seq <= seq)?.1.replaced.as_mut()
}

async fn describe(conn: &mut Conn, row: OperationRow, max_bytes: usize) -> Result<pb::Operation> {
    // Its content would bring back what the member replaced, and it changed nothing that the model must know of.
    if row.record.read_only {
        let result = Some(OperationResult { text: ONLY_READ.into(), ..Default::default() });
        return Ok(pb::Operation { arguments: "{}".into(), edited: false, result, ..outline(row)? });
    }
    let row = required(store::operations::find(conn, row.id).await?, "operation")?;
    let bytes = row.arguments.len() + row.result.as_ref().map_or(0, |it| it.text.len() + it.data.len());
    cpu::offload(bytes, move || outline(row).map(|operation| cut_operation(operation, max_bytes))).await
}

/// The calls of the same tools as `calls` that the active turn replaced, unless they are known to have had no effect.
///
/// This needs no lock: a turn runs only once those that it replaced have ended, and no call of theirs starts then.
pub async fn digests(db: &Db, header: &Header, calls: &[CheckedCall]) -> Result<Vec<CallDigest>> {
    let tools = Vec::from_iter(calls.iter().filter_map(CheckedCall::writing_tool));
    let (mut digests, mut last) = (Vec::new(), None);
    let Some(turn) = header.active_turn.filter(|_| !tools.is_empty()) else { return Ok(digests) };
    let turn = db.read(async |conn| store::turns::get(conn, turn).await).await?;
    let Some(turn) = turn.filter(|turn| turn.version > 1) else { return Ok(digests) };
    let seqs =
        turn.first_seq..db.read(async |conn| next_start(conn, header.id, turn.input_seq).await).await?;
    loop {
        let mut page = db
            .read(async |conn| of_replaced_turns(conn, header.id, &seqs, last.as_ref(), PAGE).await)
            .await?;
        let took_effect = |row: &&OperationRow| matches!(row.status, Status::Succeeded | Status::Reconciling);
        for row in page.iter().filter(took_effect) {
            if tools.contains(&row.fields.capability.as_str())
                && let Some(row) = db.read(async |conn| store::operations::find(conn, row.id).await).await?
            {
                digests.extend(cpu::offload(row.arguments.len(), move || row.digests()).await);
            }
        }
        if (page.len() as i64) < PAGE {
            return Ok(digests);
        }
        last = page.pop();
    }
}
