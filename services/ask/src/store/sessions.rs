//! The `ask_sessions` table.

use liaison_asks_api::{SessionId, SessionStatus};
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::storage::ask::SessionRecord;
use prost::Message as _;

use super::records::required;
use crate::{
    auth::Actor,
    directory::Visibility,
    paging::Window,
    sessions::{Session, SessionContent},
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
    let record: SessionRecord = super::record(&row)?;
    let SessionRecord { title, external_id, headline, progress, outcome, summary, .. } = record;
    Ok(Session {
        id: row.get("id")?,
        origin: super::origin(&row)?,
        recipient: row.get("recipient_id")?,
        status: row.get("status")?,
        created_at: row.get("created_at")?,
        sender: required("sender of a session", record.sender)?.try_into()?,
        content: SessionContent { title, external_id, headline, progress, outcome, summary },
        version: record.version,
        updated_at: required("time of a session", record.updated_at)?.into(),
        ended_at: record.ended_at.map(Into::into),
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
    let Some(Visibility { recipient, project, agent, .. }) = Visibility::of(actor) else {
        return Ok(Vec::new());
    };
    let sql = match () {
        () if external_id.is_some() => pages!("s.external_id = $5"),
        () if status.is_some_and(|status| status != SessionStatus::Ended) => pages!("s.status = $4"),
        () if recipient.is_some() => pages!("s.recipient_id = $6"),
        () if agent.is_some() => pages!("s.agent_key = $3"),
        () if project.is_some() => pages!("s.project_id = $2"),
        () if status.is_some() => pages!("s.status = $4"),
        () => pages!("TRUE"),
    }[usize::from(window.oldest_first)];
    let (tenant, agent, rows) = (actor.tenant().name(), agent.as_ref(), window.rows());
    let args = args![tenant, project, agent, status, external_id, recipient, window.time, &window.id, rows];
    conn.all(sql, args).await?.into_iter().map(read).collect()
}

pub async fn save(tx: &mut Tx, session: &Session) -> Result<()> {
    let Session { id, ref origin, recipient, status, created_at, .. } = *session;
    let SessionContent { title, external_id, headline, progress, outcome, summary } = session.content.clone();
    let record = SessionRecord {
        sender: Some(session.sender.clone().into()),
        version: session.version,
        title,
        external_id,
        headline,
        progress,
        outcome,
        summary,
        updated_at: Some(session.updated_at.into()),
        ended_at: session.ended_at.map(Into::into),
    };
    let sql = "INSERT INTO ask_sessions (id, space, project_id, agent_id, agent_key, recipient_id, external_id, status,
                                         created_at, record)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
               ON CONFLICT (id) DO UPDATE SET external_id = $7, status = $8, record = $10";
    let (tenant, project, agent, slug) =
        (origin.tenant.name(), origin.project, origin.agent, &origin.agent_slug);
    let (external_id, record) = (record.external_id.as_ref(), record.encode_to_vec());
    let args = args![id, tenant, project, agent, slug, recipient, external_id, status, created_at, &record];
    tx.execute(sql, args).await.map(drop)
}
