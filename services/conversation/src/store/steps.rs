//! The `turn_steps` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};

use crate::domain::turn::TurnId;

pub(super) async fn insert(tx: &mut Tx, turn: TurnId, step: i64, state: &str) -> Result<()> {
    let sql = "INSERT INTO turn_steps (turn_id, step, state) VALUES ($1, $2, $3)";
    tx.defer(sql, args![turn, step, state.as_bytes()]).await
}

/// The states of the steps from `first` on, in order.
pub async fn states(conn: &mut Conn, turn: TurnId, first: i64) -> Result<Vec<Vec<u8>>> {
    let sql = "SELECT state FROM turn_steps WHERE turn_id = $1 AND step >= $2 ORDER BY step";
    conn.all(sql, args![turn, first]).await?.iter().map(|row| row.get("state")).collect()
}

/// The bytes of a turn's steps, with their operations.
pub async fn size(conn: &mut Conn, turn: TurnId) -> Result<i64> {
    let sql = "SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) AS size FROM (
                   SELECT LENGTH(state) AS size FROM turn_steps WHERE turn_id = $1
                   UNION ALL
                   SELECT LENGTH(record) + LENGTH(arguments) + COALESCE(LENGTH(result), 0)
                   FROM operations WHERE turn_id = $1
               ) AS sizes";
    conn.one(sql, args![turn]).await?.get("size")
}

pub(super) async fn delete(tx: &mut Tx, turn: TurnId) -> Result<()> {
    tx.defer("DELETE FROM turn_steps WHERE turn_id = $1", args![turn]).await
}
