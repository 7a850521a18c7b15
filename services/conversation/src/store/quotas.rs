//! The `quotas` table.

use liaison_platform::{
    args,
    db::{Result, Tx},
};
use liaison_types::Time;

use super::required;
use crate::domain::{
    conversation::Header,
    quota::{Limits, Quota},
};

/// Counts a turn, in a new window if the last has closed. A refusal rolls the count back.
///
/// This locks the member's row, so their sends in different conversations are counted one after another.
pub async fn reserve_turn(tx: &mut Tx, of: &Header, member: &str, limits: Limits) -> Result<Quota> {
    let sql = "INSERT INTO quotas (org, member, kind, turns, tokens, reset_at) VALUES ($1, $2, $3, 1, 0, $5)
               ON CONFLICT (org, member, kind) DO UPDATE SET
                   turns = CASE WHEN quotas.reset_at > $4 THEN quotas.turns + 1 ELSE 1 END,
                   tokens = CASE WHEN quotas.reset_at > $4 THEN quotas.tokens ELSE 0 END,
                   reset_at = CASE WHEN quotas.reset_at > $4 THEN quotas.reset_at ELSE $5 END
               RETURNING turns, tokens, reset_at";
    let now = tx.now();
    // On a whole second, so that the time that a client is told is exact.
    let closes = Time::from_unix_seconds((now + limits.quota_window).unix_seconds() + 1);
    // The other conversations of the same assistant in which a message of the member's waits for its answer.
    let elsewhere = "SELECT COUNT(*) AS others
                     FROM (SELECT DISTINCT conversation_id FROM turns WHERE member = $2 AND outcome IS NULL AND $5) AS busy
                     WHERE conversation_id <> $4
                       AND (SELECT org = $1 AND kind = $3 FROM conversations WHERE id = conversation_id)";
    let is_limited = limits.concurrent_conversations.is_some();
    let [row, busy] = tx
        .batch([
            (sql, args![&of.org, member, &of.kind, now, closes]),
            (elsewhere, args![&of.org, member, &of.kind, of.id, is_limited]),
        ])
        .await?;
    let row = required(row.first(), "quota")?;
    let (turns, tokens, reset_at) = (row.get("turns")?, row.get("tokens")?, row.get("reset_at")?);
    let busy_conversations = required(busy.first(), "quota")?.get("others")?;
    Ok(Quota { limits, turns, tokens, reset_at, busy_conversations })
}

pub(super) async fn add_tokens(tx: &mut Tx, of: &Header, member: &str, tokens: i64) -> Result<()> {
    let sql = "UPDATE quotas SET tokens = tokens + $4 WHERE org = $1 AND kind = $2 AND member = $3";
    tx.defer(sql, args![&of.org, &of.kind, member, tokens]).await
}

pub async fn forget(tx: &mut Tx, org: &str, member: &str) -> Result<()> {
    tx.defer("DELETE FROM quotas WHERE org = $1 AND member = $2", args![org, member]).await
}
