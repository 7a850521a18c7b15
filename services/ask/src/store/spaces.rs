//! The `ask_spaces` table.

use liaison_asks_api::Appearance;
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};

use crate::space::Space;

/// `None` if the space has not been used yet.
pub async fn appearance(conn: &mut Conn, space: &Space) -> Result<Option<Appearance>> {
    let row =
        conn.optional("SELECT appearance FROM ask_spaces WHERE space = $1", args![space.name()]).await?;
    row.as_ref().map(super::appearance).transpose()
}

/// False if another transaction was quicker.
pub async fn insert(tx: &mut Tx, space: &Space) -> Result<bool> {
    Ok(tx
        .execute("INSERT INTO ask_spaces (space) VALUES ($1) ON CONFLICT DO NOTHING", args![space.name()])
        .await?
        > 0)
}

pub async fn lock(tx: &mut Tx, space: &Space) -> Result<()> {
    tx.all("SELECT space FROM ask_spaces WHERE space = $1 FOR UPDATE", args![space.name()]).await.map(drop)
}

pub async fn set_appearance(tx: &mut Tx, space: &Space, appearance: &Appearance) -> Result<()> {
    let sql = "UPDATE ask_spaces SET appearance = $2 WHERE space = $1";
    tx.execute(sql, args![space.name(), &super::json(appearance)]).await.map(drop)
}
