//! Pages of messages. Every filter is checked on every row, and the one likely to match fewest picks the index.

use liaison_asks_api::{Kind, ProjectId, RecipientId, SessionId, Status};
use liaison_platform::{
    args,
    db::{Conn, Result},
};
use liaison_types::Time;

use super::{message_row::read, messages::select};
use crate::{directory::names::ASSISTANTS_SLUG, messages::Message, paging::Window, tenant::Tenant};

pub struct Query {
    /// Only this person's inbox, which hides notices that have expired.
    pub recipient: Option<RecipientId>,
    pub project: Option<ProjectId>,
    /// An agent's slug, or empty for no agent.
    pub agent: Option<String>,
    pub session: Option<SessionId>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub since: Time,
    /// Whether the asks of operations are listed.
    pub with_operations: bool,
}

impl Query {
    pub fn all() -> Self {
        let (recipient, project, agent, session, kind, status) = Default::default();
        let since = Time::from_unix_seconds(0);
        Self { recipient, project, agent, session, kind, status, since, with_operations: true }
    }
}

/// The query in each direction: newest first, and oldest first. A column that both tables have is checked only in the
/// `$first` to be read. Checked in both, it makes PostgreSQL expect so few rows that it reads and sorts them all.
macro_rules! pages {
    ($lead:literal) => {
        pages!("ask_messages m", $lead, "m", "m.id")
    };
    (inbox $lead:literal) => {
        pages!(
            "ask_audience a CROSS JOIN ask_messages m",
            concat!("a.recipient_id = $2 AND m.id = a.message_id", $lead),
            "a",
            "a.message_id"
        )
    };
    (addressed $lead:literal) => {
        pages!(
            "ask_messages m CROSS JOIN ask_audience a",
            concat!("a.recipient_id = $2 AND a.message_id = m.id AND ", $lead),
            "m",
            "m.id"
        )
    };
    ($from:literal, $lead:expr, $first:literal, $id:literal) => {
        [pages!($from, $lead, $first, $id, "<", " DESC"), pages!($from, $lead, $first, $id, ">", "")]
    };
    ($from:literal, $lead:expr, $first:literal, $id:literal, $beyond:literal, $order:literal) => {
        select!(
            $from,
            "AND m.space = $1 AND ",
            $lead,
            " AND ($3 IS NULL OR ",
            $first,
            ".project_id = $3) AND ($4 IS NULL OR ",
            $first,
            ".agent_key = $4)
              AND ($5 IS NULL OR m.session_id = $5) AND ($6 IS NULL OR m.kind = $6) AND ($7 IS NULL OR ",
            $first,
            ".status = $7)
              AND ($2 IS NULL OR m.kind <> 'notify' OR m.expires_at IS NULL OR m.expires_at > $8)
              AND ($13 IS NULL OR p.key <> $13)
              AND ",
            $first,
            ".created_at >= $9 AND (",
            $first,
            ".created_at, ",
            $id,
            ") ",
            $beyond,
            " ($10, $11)
              ORDER BY ",
            $first,
            ".created_at",
            $order,
            ", ",
            $id,
            $order,
            " LIMIT $12"
        )
    };
}

pub async fn page(conn: &mut Conn, tenant: &Tenant, query: &Query, window: &Window) -> Result<Vec<Message>> {
    let Query { recipient, project, session, kind, status, since, .. } = *query;
    let is_rare = status.is_some_and(|status| !matches!(status, Status::Answered | Status::Sent));
    let by_agent = query.agent.as_ref().is_some_and(|key| !key.is_empty() || project.is_none());
    let sql = match recipient {
        Some(_) if session.is_some() => pages!(addressed "m.session_id = $5"),
        Some(_) if is_rare => pages!(inbox " AND a.status = $7"),
        Some(_) if kind == Some(Kind::Steer) => pages!(addressed "m.kind = $6"),
        Some(_) if by_agent => pages!(inbox " AND a.agent_key = $4"),
        Some(_) if project.is_some() => pages!(inbox " AND a.project_id = $3"),
        Some(_) if status.is_some() => pages!(inbox " AND a.status = $7"),
        Some(_) => pages!(inbox ""),
        None if session.is_some() => pages!("m.session_id = $5"),
        None if is_rare => pages!("m.status = $7"),
        None if by_agent => pages!("m.agent_key = $4"),
        None if project.is_some() => pages!("m.project_id = $3"),
        None if status.is_some() => pages!("m.status = $7"),
        None if kind.is_some() => pages!("m.kind = $6"),
        None => pages!("TRUE"),
    }[usize::from(window.oldest_first)];
    let (tenant, agent, now) = (tenant.name(), query.agent.as_ref(), Time::now());
    let args = args![
        tenant,
        recipient,
        project,
        agent,
        session,
        kind,
        status,
        now,
        since,
        window.time,
        &window.id,
        window.rows(),
        (!query.with_operations).then_some(ASSISTANTS_SLUG)
    ];
    conn.all(sql, args).await?.into_iter().map(read).collect()
}
