//! The `message_blocks` table.

use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{Message, Provisional};
use liaison_types::Id;

use crate::domain::reply::{BlockOrigin, EmbeddedBlock};

pub(super) async fn insert(
    tx: &mut Tx,
    conversation: Id,
    seq: i64,
    first: i64,
    blocks: &[String],
    origin: BlockOrigin,
) -> Result<()> {
    let BlockOrigin { artifact, provisional } = origin;
    let rows: Vec<[Arg; 6]> = (first..)
        .zip(blocks)
        .map(|(n, block)| {
            [
                conversation.into(),
                seq.into(),
                n.into(),
                block.as_bytes().into(),
                artifact.into(),
                provisional.into(),
            ]
        })
        .collect();
    tx.insert(
        "message_blocks (conversation_id, message_seq, shown_seq, block, artifact_id, provisional)",
        &rows,
    )
    .await
}

/// The blocks of a message that show an artifact, in order.
pub(super) async fn embedded(conn: &mut Conn, conversation: Id, seq: i64) -> Result<Vec<EmbeddedBlock>> {
    let sql = "SELECT shown_seq, artifact_id, provisional AND adopted_seq IS NULL AS unplaced FROM message_blocks
               WHERE conversation_id = $1 AND message_seq = $2 AND artifact_id IS NOT NULL ORDER BY shown_seq";
    let read = |row: &Row| {
        Ok(EmbeddedBlock {
            artifact: row.get("artifact_id")?,
            shown_seq: row.get("shown_seq")?,
            unplaced: row.get("unplaced")?,
        })
    };
    conn.all(sql, args![conversation, seq]).await?.iter().map(read).collect()
}

pub(super) async fn adopt(
    tx: &mut Tx,
    conversation: Id,
    seq: i64,
    shown_seq: i64,
    block_seq: i64,
) -> Result<()> {
    let sql = "UPDATE message_blocks SET adopted_seq = $4
               WHERE conversation_id = $1 AND message_seq = $2 AND shown_seq = $3";
    tx.defer(sql, args![conversation, seq, shown_seq, block_seq]).await
}

/// The blocks of conversation `$1`, from message `$2` to message `$3`.
pub(super) const OF_MESSAGES: &str = "SELECT message_seq, block, provisional, adopted_seq FROM message_blocks
    WHERE conversation_id = $1 AND message_seq BETWEEN $2 AND $3 ORDER BY message_seq, shown_seq";

/// Fills in the blocks of `messages`, which are in order.
pub async fn load(conn: &mut Conn, conversation: Id, messages: &mut [Message]) -> Result<()> {
    // A query for each run of seqs, since any number of replaced messages may lie in a gap.
    let runs = messages.chunk_by(|one, next| one.seq + 1 == next.seq);
    let ranges = Vec::from_iter(
        runs.map(|run| [conversation.into(), run[0].seq.into(), run[run.len() - 1].seq.into()]),
    );
    conn.all_for_each(OF_MESSAGES, &ranges).await?.iter().try_for_each(|rows| fill(messages, rows))
}

pub(super) fn fill(messages: &mut [Message], rows: &[Row]) -> Result<()> {
    for row in rows {
        let seq: i64 = row.get("message_seq")?;
        let Ok(at) = messages.binary_search_by_key(&seq, |message| message.seq) else { continue };
        messages[at].blocks.push(row.utf8("block")?);
        if row.get("provisional")? {
            messages[at].provisional.push(Provisional { block_seq: row.get_optional("adopted_seq")? });
        }
    }
    Ok(())
}
