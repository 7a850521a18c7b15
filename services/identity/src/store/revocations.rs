//! The `revocations` table, and the head that numbers its changes.

use liaison_auth::{Revocation, Target};
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};

fn read(row: &Row) -> Result<(Target, Revocation)> {
    let revocation = Revocation {
        cutoff: row.get("cutoff")?,
        blocked: row.get("blocked")?,
        expires_at: row.get_optional("expires_at")?,
    };
    Ok((Target(row.get("target")?), revocation))
}

/// Makes every other change wait for this transaction, and returns a number above all earlier ones. It is at least
/// the time, so that readers also see what follows a failover that lost the last commits.
pub async fn lock(tx: &mut Tx) -> Result<i64> {
    let sql = "INSERT INTO revocation_head (id, number) VALUES (1, $1) ON CONFLICT (id) DO UPDATE
               SET number = CASE WHEN revocation_head.number < $1 THEN $1 ELSE revocation_head.number + 1 END
               RETURNING number";
    let now = tx.now();
    tx.one(sql, args![now]).await?.get("number")
}

pub async fn find(conn: &mut Conn, target: &Target) -> Result<Option<Revocation>> {
    let sql = "SELECT target, cutoff, blocked, expires_at FROM revocations WHERE target = $1";
    conn.optional(sql, args![&target.0]).await?.map(|row| Ok(read(&row)?.1)).transpose()
}

/// Also deletes the revocations that have expired.
pub async fn save(tx: &mut Tx, target: &Target, revocation: Revocation) -> Result<()> {
    let (number, now) = (lock(tx).await?, tx.now());
    tx.execute("DELETE FROM revocations WHERE expires_at <= $1", args![now]).await?;
    let sql =
        "INSERT INTO revocations (target, number, cutoff, blocked, expires_at) VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (target) DO UPDATE SET number = $2, cutoff = $3, blocked = $4, expires_at = $5";
    let Revocation { cutoff, blocked, expires_at } = revocation;
    tx.execute(sql, args![&target.0, number, cutoff, blocked, expires_at]).await.map(drop)
}

/// Up to `limit` revocations that changed after `number`, and the number to go on from.
pub async fn after(conn: &mut Conn, number: i64, limit: i64) -> Result<(Vec<(Target, Revocation)>, i64)> {
    let sql = "SELECT target, number, cutoff, blocked, expires_at FROM revocations
               WHERE number > $1 ORDER BY number LIMIT $2";
    let rows = conn.all(sql, args![number, limit]).await?;
    let last = rows.last().map_or(Ok(number), |row| row.get("number"))?;
    Ok((rows.iter().map(read).collect::<Result<_>>()?, last))
}
