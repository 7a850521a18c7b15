//! The `file_owners` table.

use liaison_platform::{
    args,
    db::{Result, Tx},
};
use liaison_types::Time;

use crate::file::Owner;

/// Locks the owner, and gives the creation time of their next file.
///
/// Clients page by that time alone, and JavaScript keeps only milliseconds of it. So it is a whole
/// millisecond, and later than that of any file before.
pub async fn next_creation(tx: &mut Tx, owner: &Owner) -> Result<Time> {
    let sql = "INSERT INTO file_owners (org, owner, newest_at) VALUES ($1, $2, $3 / 1000 * 1000)
               ON CONFLICT (org, owner) DO UPDATE SET newest_at = CASE
                   WHEN excluded.newest_at > file_owners.newest_at THEN excluded.newest_at
                   ELSE file_owners.newest_at + 1000 END
               RETURNING newest_at";
    let now = tx.now();
    tx.one(sql, args![&owner.org, &owner.principal, now]).await?.get("newest_at")
}

pub async fn delete(tx: &mut Tx, org: &str, principal: &str) -> Result<()> {
    tx.execute("DELETE FROM file_owners WHERE org = $1 AND owner = $2", args![org, principal]).await.map(drop)
}
