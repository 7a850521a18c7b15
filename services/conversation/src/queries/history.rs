//! The earlier turns that a worker is sent with a turn, within the bytes that it asked for.

use liaison_blocks::Block;
use liaison_platform::{cpu, db::Conn};
use liaison_proto::{conversation as pb, worker::Exchange};
use liaison_types::{
    Id,
    text::{CUT_MARK, abridge, abridge_object, budget_shares, fair_cap},
};

use super::replaced::Start;
use crate::{
    domain::turn::{TurnId, TurnOutcome, TurnState},
    error::{Error, Result},
    limits,
    store::{
        self,
        earlier_turns::{self, Calls, EarlierTurn},
        records::OperationRow,
        required,
    },
    view,
};

/// About what an operation takes besides its arguments and its result.
const OUTLINE_BYTES: usize = 256;
/// The operations that are sent of a turn that is cut.
const MAX_CUT_CALLS: i64 = 200;
/// How many bytes of blocks are read for each byte of their Markdown that has room.
const JSON_PER_BYTE: usize = 8;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub exchanges: Vec<Exchange>,
    /// One for each of them.
    pub starts: Vec<Start>,
    /// Whether there are older ones.
    pub truncated: bool,
}

/// An earlier turn, and what it would take to send it whole.
struct Candidate {
    turn: EarlierTurn,
    calls: Calls,
    /// Whether its transcript may not know what came of its calls.
    is_outdated: bool,
}

pub async fn history(conn: &mut Conn, conversation: Id, seq: i64, budget: usize) -> Result<History> {
    let limit = if budget == 0 { 0 } else { limits::HISTORY_TURNS };
    let mut turns = earlier_turns::before(conn, conversation, seq, limit + 1).await?;
    let known = turns.len();
    turns.truncate(limit as usize);
    // Calls only add to a turn's size, so they need not be counted for turns that have no room without them.
    turns.truncate(budget_shares(turns.iter().map(|it| it.input_bytes + it.transcript_bytes), budget).len());
    let candidates = candidates(conn, conversation, seq, turns).await?;
    let shares = budget_shares(candidates.iter().map(Candidate::size), budget);
    let chosen: Vec<_> = candidates.iter().zip(shares).rev().collect();

    let mut history = History { truncated: chosen.len() < known, ..History::default() };
    let Some((oldest, _)) = chosen.first() else { return Ok(history) };
    let mut stored =
        earlier_turns::exchanges(conn, conversation, oldest.turn.seq..seq, budget as i64).await?;
    for (candidate, share) in chosen {
        let mut exchange = required(stored.remove(&candidate.turn.seq), "turn's message")?;
        if share < candidate.size() {
            candidate.cut(conn, conversation, &mut exchange, share).await?;
        } else if candidate.turn.transcript_bytes > 0 && exchange.transcript.is_empty() {
            exchange.reply = Some(reply(conn, conversation, &candidate.turn, share).await?);
            exchange.operations = cut_operations(conn, candidate.turn.id, share).await?;
        } else if candidate.is_outdated {
            let operations = store::operations::of_turn(conn, candidate.turn.id, 0).await?;
            exchange.operations = operations.into_iter().map(outline).collect::<Result<_>>()?;
        }
        let EarlierTurn { seq, first_seq, .. } = candidate.turn;
        history.starts.push(Start { seq: first_seq.unwrap_or(seq), has_replaced: first_seq.is_some() });
        history.exchanges.push(exchange);
    }
    Ok(history)
}

async fn candidates(
    conn: &mut Conn,
    conversation: Id,
    before: i64,
    turns: Vec<EarlierTurn>,
) -> Result<Vec<Candidate>> {
    let (calls, with_notices) = match turns.iter().rfind(|turn| turn.has_steps) {
        Some(oldest) => (
            earlier_turns::calls(conn, conversation, oldest.seq..before).await?,
            earlier_turns::with_notices(conn, conversation, oldest.seq).await?,
        ),
        None => Default::default(),
    };
    let candidate = |turn: EarlierTurn| {
        let calls = calls.get(&turn.seq).copied().unwrap_or_default();
        // An outcome that comes late, from the tool or from an operator, is announced in a notice.
        let is_up_to_date = matches!(turn.state, TurnState::Ended(TurnOutcome::Answered))
            && turn.transcript_bytes > 0
            && calls.all_reported
            && !with_notices.contains(&turn.input_id);
        Candidate { is_outdated: calls.count > 0 && !is_up_to_date, turn, calls }
    };
    Ok(turns.into_iter().map(candidate).collect())
}

impl Candidate {
    /// The sizes of its input, its transcript and its operations.
    fn parts(&self, with_calls: bool) -> [usize; 3] {
        let calls = if with_calls { self.calls.bytes + self.calls.count * OUTLINE_BYTES } else { 0 };
        [self.turn.input_bytes, self.turn.transcript_bytes, calls]
    }

    fn size(&self) -> usize {
        self.parts(self.is_outdated).iter().sum()
    }

    /// Cuts the largest parts until all fit in `share`. A transcript is its worker's own, and cannot be cut, so the
    /// reply and the operations stand in for it.
    async fn cut(
        &self,
        conn: &mut Conn,
        conversation: Id,
        exchange: &mut Exchange,
        share: usize,
    ) -> Result<()> {
        let is_readable = self.turn.transcript_bytes == 0 || !exchange.transcript.is_empty();
        let keeps_transcript =
            is_readable && self.turn.transcript_bytes <= fair_cap(self.parts(self.is_outdated), share);
        let with_calls = self.is_outdated || !keeps_transcript;
        let cap = fair_cap(self.parts(with_calls), share);
        cut_input(&mut exchange.input_blocks, cap)?;
        for input in exchange.input_context.iter_mut().filter(|input| input.context.len() > cap) {
            input.context.clear();
        }
        if !keeps_transcript {
            exchange.transcript = String::new();
            exchange.reply = Some(reply(conn, conversation, &self.turn, cap).await?);
        }
        if with_calls && self.calls.count > 0 {
            exchange.operations = cut_operations(conn, self.turn.id, cap).await?;
        }
        Ok(())
    }
}

fn cut_input(blocks: &mut [String], max_bytes: usize) -> Result<()> {
    let cap = fair_cap(blocks.iter().map(String::len), max_bytes);
    for json in blocks.iter_mut().filter(|json| json.len() > cap) {
        if let Block::PlainText(plain) = block(json)? {
            // Escapes make the JSON longer than its text.
            let max_bytes = plain.text.len() * cap / json.len();
            *json = Block::plain_text(abridge(&plain.text, max_bytes)).to_json();
        }
    }
    Ok(())
}

async fn reply(conn: &mut Conn, conversation: Id, turn: &EarlierTurn, max_bytes: usize) -> Result<String> {
    let json_bytes = (max_bytes * JSON_PER_BYTE) as i64;
    let (blocks, has_more) = earlier_turns::reply_blocks(conn, conversation, turn, json_bytes).await?;
    let converting = cpu::offload(blocks.iter().map(String::len).sum(), move || {
        let mut blocks = blocks.iter().map(|json| block(json)).collect::<Result<Vec<_>>>()?;
        blocks.retain(|block| !matches!(block, Block::Reasoning(_)));
        let texts = Vec::from_iter(blocks.iter().map(Block::to_markdown));
        let markdown = texts.join("\n\n") + if has_more { CUT_MARK } else { "" };
        Ok(abridge(&markdown, max_bytes).into_owned())
    });
    converting.await
}

async fn cut_operations(conn: &mut Conn, turn: TurnId, max_bytes: usize) -> Result<Vec<pb::Operation>> {
    let sizes = earlier_turns::call_sizes(conn, turn, MAX_CUT_CALLS).await?;
    let room = max_bytes.saturating_sub(sizes.len() * OUTLINE_BYTES);
    let cap = fair_cap(sizes.iter().map(|(_, size)| *size), room);
    let mut operations = Vec::new();
    // One at a time, since each can hold megabytes until it is cut.
    for (id, size) in sizes {
        let operation = required(store::operations::find(conn, id).await?, "operation")?;
        operations
            .push(cpu::offload(size, move || outline(operation).map(|it| cut_operation(it, cap))).await?);
    }
    Ok(operations)
}

pub(super) fn cut_operation(mut operation: pb::Operation, max_bytes: usize) -> pb::Operation {
    let result_bytes = operation.result.as_ref().map_or(0, |result| result.text.len() + result.data.len());
    let cap = fair_cap([operation.arguments.len(), result_bytes], max_bytes);
    operation.arguments = abridge_object(&operation.arguments, cap).into_owned();
    if let Some(result) = operation.result.as_mut().filter(|_| result_bytes > cap) {
        let all = format!("{}\n{}", result.text, result.data);
        (result.text, result.data) = (abridge(all.trim(), cap).into_owned(), String::new());
    }
    operation
}

pub(super) fn outline(row: OperationRow) -> Result<pb::Operation> {
    Ok(pb::Operation { receipt: None, ..view::outline(row)? })
}

fn block(json: &str) -> Result<Block> {
    serde_json::from_str(json).map_err(|_| Error::damaged("block"))
}
