//! The tables of sessions, and of the streams that are open on them.

use liaison_blocks::Capabilities;
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_types::{Id, Time};

use crate::{session_limit::OwnerKey, sessions::Session};

pub async fn insert(tx: &mut Tx, member: &str, owner: &OwnerKey, session: &Session) -> Result<()> {
    let sql = "INSERT INTO sessions
                   (id, conversation_id, member, owner, capabilities, epoch, position, reserved_until, expires_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
    let Session { id, conversation, capabilities, epoch, position, reserved_until, expires_at } = *session;
    let capabilities = capabilities.names().collect::<Vec<_>>().join(",");
    let args =
        args![id, conversation, member, owner, &capabilities, epoch, position, reserved_until, expires_at];
    tx.execute(sql, args).await.map(drop)
}

pub async fn find(conn: &mut Conn, id: Id, conversation: Id, member: &str) -> Result<Option<Session>> {
    let sql = "SELECT capabilities, epoch, position, reserved_until, expires_at FROM sessions
               WHERE id = $1 AND conversation_id = $2 AND member = $3 AND expires_at > $4";
    let Some(row) = conn.optional(sql, args![id, conversation, member, Time::now()]).await? else {
        return Ok(None);
    };
    Ok(Some(Session {
        id,
        conversation,
        capabilities: Capabilities::parse([row.get::<String>("capabilities")?]),
        epoch: row.get("epoch")?,
        position: row.get("position")?,
        reserved_until: row.get("reserved_until")?,
        expires_at: row.get("expires_at")?,
    }))
}

pub async fn extend(tx: &mut Tx, id: Id, until: Time) -> Result<()> {
    tx.execute("UPDATE sessions SET expires_at = $2 WHERE id = $1", args![id, until]).await.map(drop)
}

pub async fn delete(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM sessions WHERE id = $1", args![id]).await.map(drop)
}

pub async fn delete_owned(tx: &mut Tx, owner: &OwnerKey) -> Result<()> {
    tx.execute("DELETE FROM sessions WHERE owner = $1", args![owner]).await.map(drop)
}

/// Deletes up to `limit` expired sessions, and returns how many those were.
pub async fn delete_expired(tx: &mut Tx, limit: i64) -> Result<i64> {
    let sql = "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE expires_at <= $1 LIMIT $2)";
    Ok(tx.execute(sql, args![Time::now(), limit]).await? as i64)
}

/// Counts the owner's sessions that count towards the limit, other than `session`. No other count of them runs until
/// the transaction ends.
pub async fn lock_and_count(tx: &mut Tx, owner: &OwnerKey, session: Id) -> Result<i64> {
    let sql = "INSERT INTO session_locks (prefix) VALUES ($1)
               ON CONFLICT (prefix) DO UPDATE SET prefix = excluded.prefix";
    tx.execute(sql, args![&owner[..2]]).await?;
    let sql = "SELECT COUNT(*) AS taken FROM (
                   SELECT id FROM sessions WHERE owner = $1 AND reserved_until > $2
                   UNION
                   SELECT sessions.id FROM session_streams
                   JOIN streaming_replicas ON streaming_replicas.id = replica_id
                   JOIN sessions ON sessions.id = session_id
                   WHERE session_streams.owner = $1 AND alive_until > $2
               ) AS places WHERE id <> $3";
    tx.one(sql, args![owner, Time::now(), session]).await?.get("taken")
}

pub async fn reserve(tx: &mut Tx, id: Id, until: Time) -> Result<()> {
    tx.execute("UPDATE sessions SET reserved_until = $2 WHERE id = $1", args![id, until]).await.map(drop)
}

/// Ends the reservation that expires at `until`. A later one was made for another stream, and stays.
pub async fn end_reservation(tx: &mut Tx, id: Id, until: Time) -> Result<()> {
    let sql = "UPDATE sessions SET reserved_until = 0 WHERE id = $1 AND reserved_until = $2";
    tx.execute(sql, args![id, until]).await.map(drop)
}

pub async fn insert_stream(tx: &mut Tx, replica: Id, session: Id, owner: &OwnerKey) -> Result<()> {
    let sql = "INSERT INTO session_streams (replica_id, session_id, owner) VALUES ($1, $2, $3)
               ON CONFLICT DO NOTHING";
    tx.execute(sql, args![replica, session, owner]).await.map(drop)
}

pub async fn delete_stream(tx: &mut Tx, replica: Id, session: Id) -> Result<()> {
    let sql = "DELETE FROM session_streams WHERE replica_id = $1 AND session_id = $2";
    tx.execute(sql, args![replica, session]).await.map(drop)
}

/// Returns whether the replica was known before. If it was not, neither are any of its streams.
pub async fn keep_alive(tx: &mut Tx, replica: Id, until: Time) -> Result<bool> {
    let args = args![replica, until];
    let known = tx.execute("UPDATE streaming_replicas SET alive_until = $2 WHERE id = $1", args).await? > 0;
    if !known {
        tx.execute("INSERT INTO streaming_replicas (id, alive_until) VALUES ($1, $2)", args).await?;
    }
    Ok(known)
}

/// Deletes the replicas whose heartbeat expired before `time`, and their streams.
pub async fn delete_dead_replicas(tx: &mut Tx, time: Time) -> Result<()> {
    tx.execute("DELETE FROM streaming_replicas WHERE alive_until < $1", args![time]).await.map(drop)
}
