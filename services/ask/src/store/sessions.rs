//! The `ask_sessions` table.

use liaison_asks_api::SessionId;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use prost::Message as _;

use crate::{
    actor::Actor,
    paging::Window,
    session::{Session, SessionStatus},
};

/// Sessions of a deleted project are left out.
macro_rules! select {
    ($($rest:expr),*) => {
        concat!(
            "SELECT s.id, s.space, s.project_id, p.name AS project_name, p.key AS project_key, s.agent_id, s.agent_key,
                    s.recipient_id, s.status, s.created_at, s.record
             FROM ask_sessions s CROSS JOIN ask_projects p WHERE p.id = s.project_id AND p.deleted_at IS NULL AND ", $($rest),*
        )
    };
}

/// The query in each direction: newest first, and oldest first. `$lead` picks the index.
macro_rules! pages {
    ($lead:literal) => {
        [pages!($lead, "<", " DESC"), pages!($lead, ">", "")]
    };
    ($lead:literal, $beyond:literal, $order:literal) => {
        select!(
            $lead,
            concat!(
                " AND s.space = $1 AND ($2 IS NULL OR s.project_id = $2) AND ($3 IS NULL OR s.agent_key = $3)
                  AND ($4 IS NULL OR s.status = $4) AND ($5 IS NULL OR s.external_id = $5)
                  AND ($6 IS NULL OR s.recipient_id = $6) AND (s.created_at, s.id) ",
                $beyond,
                " ($7, $8)
                  ORDER BY s.created_at",
                $order,
                ", s.id",
                $order,
                " LIMIT $9"
            )
        )
    };
}

fn read(row: Row) -> Result<Session> {
    Ok(Session {
        id: row.get("id")?,
        origin: super::origin(&row)?,
        recipient: row.get("recipient_id")?,
        status: row.get("status")?,
        created_at: row.get("created_at")?,
        record: row.message("record")?.unwrap_or_default(),
    })
}

pub async fn find(conn: &mut Conn, id: SessionId) -> Result<Option<Session>> {
    conn.optional(select!("s.id = $1"), args![id]).await?.map(read).transpose()
}

pub async fn lock(tx: &mut Tx, id: SessionId) -> Result<Option<Session>> {
    tx.optional(select!("s.id = $1 FOR UPDATE OF s"), args![id]).await?.map(read).transpose()
}

pub async fn list(
    conn: &mut Conn,
    actor: &Actor,
    status: Option<SessionStatus>,
    external_id: Option<&str>,
    window: &Window,
) -> Result<Vec<Session>> {
    let (recipient, project, agent) = match actor {
        Actor::Key(key) if key.api.project.is_some() && key.project.is_none() => return Ok(Vec::new()),
        Actor::Key(key) => (None, key.project, key.agent()),
        Actor::Person(person) => (Some(person.recipient), None, None),
    };
    let sql = match () {
        () if external_id.is_some() => pages!("s.external_id = $5"),
        () if status.is_some_and(|status| status != SessionStatus::Ended) => pages!("s.status = $4"),
        () if recipient.is_some() => pages!("s.recipient_id = $6"),
        () if project.is_some() => pages!("s.project_id = $2"),
        () => pages!("TRUE"),
    }[usize::from(window.oldest_first)];
    let (tenant, agent, rows) = (actor.tenant().name(), agent.as_ref(), window.rows());
    let args = args![tenant, project, agent, status, external_id, recipient, window.time, &window.id, rows];
    conn.all(sql, args).await?.into_iter().map(read).collect()
}

pub async fn save(tx: &mut Tx, session: &Session) -> Result<()> {
    let Session { id, recipient, status, created_at, .. } = *session;
    let sql = "INSERT INTO ask_sessions (id, space, project_id, agent_id, agent_key, recipient_id, external_id, status,
                                         created_at, record)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (id) DO UPDATE SET status = $8, record = $10";
    let (origin, external_id, record) =
        (&session.origin, session.record.external_id.as_ref(), session.record.encode_to_vec());
    let (tenant, project, agent, key) =
        (origin.tenant.name(), origin.project, origin.agent, &origin.agent_key);
    tx.execute(
        sql,
        args![id, tenant, project, agent, key, recipient, external_id, status, created_at, &record],
    )
    .await
    .map(drop)
}

pub async fn forget_external_id(tx: &mut Tx, id: SessionId) -> Result<()> {
    tx.execute("UPDATE ask_sessions SET external_id = NULL WHERE id = $1", args![id]).await.map(drop)
}
