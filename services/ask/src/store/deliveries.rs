//! The `ask_deliveries` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_types::Id;

use crate::delivery::{Delivery, DeliveryId, Target};

fn read(row: Row) -> Result<Delivery> {
    let target = Target::from_parts(
        row.get("channel")?,
        &row.get::<String>("target")?,
        row.get_optional("subscription_id")?,
    );
    Ok(Delivery {
        id: row.get("id")?,
        slot: row.get("slot")?,
        target: super::records::required("target of a delivery", target)?,
        message: row.get("message_id")?,
        event: row.get("event")?,
        version: row.get("version")?,
        created_at: row.get("created_at")?,
    })
}

/// The two oldest of a slot.
pub async fn next_two(conn: &mut Conn, slot: Id) -> Result<Vec<Delivery>> {
    let sql = "SELECT id, slot, channel, target, subscription_id, message_id, event, version, created_at
               FROM ask_deliveries WHERE slot = $1 ORDER BY version, id LIMIT 2";
    conn.all(sql, args![slot]).await?.into_iter().map(read).collect()
}

pub async fn insert(tx: &mut Tx, delivery: &Delivery) -> Result<()> {
    let Delivery { id, slot, target, message, event, version, created_at } = *delivery;
    let (channel, subscription, target) = (target.channel(), target.subscription(), &target.id());
    let sql = "INSERT INTO ask_deliveries (id, slot, channel, target, subscription_id, message_id, event, version, created_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
    tx.defer(sql, args![id, slot, channel, target, subscription, message, event, version, created_at]).await
}

pub async fn delete(tx: &mut Tx, id: DeliveryId) -> Result<()> {
    tx.execute("DELETE FROM ask_deliveries WHERE id = $1", args![id]).await.map(drop)
}
