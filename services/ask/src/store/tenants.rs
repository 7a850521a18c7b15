//! The `ask_spaces` table.

use liaison_asks_api::Appearance;
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};

use crate::tenant::Tenant;

/// `None` if the tenant has not been used yet.
pub async fn appearance(conn: &mut Conn, tenant: &Tenant) -> Result<Option<Appearance>> {
    let row =
        conn.optional("SELECT appearance FROM ask_spaces WHERE space = $1", args![tenant.name()]).await?;
    row.as_ref().map(super::appearance).transpose()
}

/// False if another transaction was quicker.
pub async fn insert(tx: &mut Tx, tenant: &Tenant) -> Result<bool> {
    Ok(tx
        .execute("INSERT INTO ask_spaces (space) VALUES ($1) ON CONFLICT DO NOTHING", args![tenant.name()])
        .await?
        > 0)
}

pub async fn lock(tx: &mut Tx, tenant: &Tenant) -> Result<()> {
    tx.all("SELECT space FROM ask_spaces WHERE space = $1 FOR UPDATE", args![tenant.name()]).await.map(drop)
}

pub async fn set_appearance(tx: &mut Tx, tenant: &Tenant, appearance: &Appearance) -> Result<()> {
    let sql = "UPDATE ask_spaces SET appearance = $2 WHERE space = $1";
    tx.execute(sql, args![tenant.name(), &super::json(appearance)]).await.map(drop)
}

pub async fn all(conn: &mut Conn) -> Result<Vec<Tenant>> {
    let rows = conn.all("SELECT space FROM ask_spaces", &[]).await?;
    rows.iter().map(|row| row.parse("space", Tenant::from_name)).collect()
}
