//! The `ask_recipients` table.

use liaison_asks_api::{Appearance, RecipientId};
use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_types::Time;

use crate::{directory::Recipient, paging::Window, tenant::Tenant};

fn read(row: Row) -> Result<Recipient> {
    Ok(Recipient {
        id: row.get("id")?,
        member: row.get("member")?,
        name: row.get_optional("name")?,
        appearance: super::appearance(&row)?,
        silent: row.get("silent")?,
        created_at: row.get("created_at")?,
    })
}

pub async fn find(conn: &mut Conn, tenant: &Tenant, id: RecipientId) -> Result<Option<Recipient>> {
    let sql = "SELECT id, member, name, appearance, silent, created_at FROM ask_recipients WHERE id = $1 AND space = $2";
    conn.optional(sql, args![id, tenant.name()]).await?.map(read).transpose()
}

pub async fn exist(conn: &mut Conn, tenant: &Tenant, ids: &[RecipientId]) -> Result<Vec<bool>> {
    let args: Vec<_> = ids.iter().map(|id| [Arg::from(*id), tenant.name().into()]).collect();
    let found =
        conn.all_for_each("SELECT id FROM ask_recipients WHERE id = $1 AND space = $2", &args).await?;
    Ok(found.iter().map(|rows| !rows.is_empty()).collect())
}

/// With the end of the longest refusal of all their tokens, as in `ended_access::refused_until`.
pub async fn find_with_refusal(
    conn: &mut Conn,
    tenant: &Tenant,
    id: RecipientId,
) -> Result<Option<(Recipient, Option<Time>)>> {
    let sql = "SELECT id, member, name, appearance, silent, created_at,
                      (SELECT MAX(refused_until) FROM ask_ended_access
                       WHERE recipient_id IN ($1, '') AND token_id = '') AS refused_until
               FROM ask_recipients WHERE id = $1 AND space = $2";
    let Some(row) = conn.optional(sql, args![id, tenant.name()]).await? else { return Ok(None) };
    let refused_until = row.get_optional("refused_until")?;
    Ok(Some((read(row)?, refused_until)))
}

/// Serialises changes to the recipient's passkeys, devices and grants.
pub async fn lock(tx: &mut Tx, id: RecipientId) -> Result<()> {
    tx.all("SELECT id FROM ask_recipients WHERE id = $1 FOR UPDATE", args![id]).await.map(drop)
}

pub async fn tenant_of(conn: &mut Conn, id: RecipientId) -> Result<Option<Tenant>> {
    let row = conn.optional("SELECT space FROM ask_recipients WHERE id = $1", args![id]).await?;
    row.map(|row| row.parse("space", Tenant::from_name)).transpose()
}

/// False if another transaction was quicker.
pub async fn insert(tx: &mut Tx, tenant: &Tenant, recipient: &Recipient) -> Result<bool> {
    let sql =
        "INSERT INTO ask_recipients (id, space, member, silent, created_at) VALUES ($1, $2, $3, FALSE, $4)
               ON CONFLICT DO NOTHING";
    Ok(tx.execute(sql, args![recipient.id, tenant.name(), &recipient.member, recipient.created_at]).await?
        > 0)
}

pub async fn list(conn: &mut Conn, tenant: &Tenant, window: &Window) -> Result<Vec<Recipient>> {
    let sql = super::paged!(
        "SELECT id, member, name, appearance, silent, created_at FROM ask_recipients r WHERE space = $4",
        "r"
    );
    let args = args![window.time, &window.id, window.rows(), tenant.name()];
    conn.all(sql[usize::from(window.oldest_first)], args).await?.into_iter().map(read).collect()
}

/// Changes what is given.
pub async fn update(
    tx: &mut Tx,
    id: RecipientId,
    name: Option<&str>,
    appearance: Option<&Appearance>,
    silent: Option<bool>,
) -> Result<()> {
    let sql = "UPDATE ask_recipients
               SET name = COALESCE($2, name), appearance = COALESCE($3, appearance), silent = COALESCE($4, silent)
               WHERE id = $1";
    tx.execute(sql, args![id, name, appearance.map(super::json).as_ref(), silent]).await.map(drop)
}

pub struct OwnedCounts {
    pub sessions: i64,
    pub devices: i64,
    pub passkeys: i64,
    pub grants: i64,
}

pub async fn count_owned(conn: &mut Conn, id: RecipientId) -> Result<OwnedCounts> {
    let sql = "SELECT (SELECT COUNT(*) FROM ask_sessions WHERE recipient_id = $1) AS sessions,
                      (SELECT COUNT(*) FROM ask_devices WHERE recipient_id = $1)
                      + (SELECT COUNT(*) FROM ask_push_subscriptions WHERE recipient_id = $1) AS devices,
                      (SELECT COUNT(*) FROM ask_passkeys WHERE recipient_id = $1) AS passkeys,
                      (SELECT COUNT(*) FROM ask_grants WHERE recipient_id = $1 AND expires_at > $2) AS grants";
    let row = conn.one(sql, args![id, Time::now()]).await?;
    Ok(OwnedCounts {
        sessions: row.get("sessions")?,
        devices: row.get("devices")?,
        passkeys: row.get("passkeys")?,
        grants: row.get("grants")?,
    })
}

/// With their passkeys and contacts.
pub async fn delete(tx: &mut Tx, id: RecipientId) -> Result<()> {
    for sql in [
        "DELETE FROM ask_passkeys WHERE recipient_id = $1",
        "DELETE FROM ask_passkey_challenges WHERE recipient_id = $1",
        "DELETE FROM ask_contacts WHERE recipient_id = $1",
        "DELETE FROM ask_recipients WHERE id = $1",
    ] {
        tx.execute(sql, args![id]).await?;
    }
    Ok(())
}
