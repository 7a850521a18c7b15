//! Pages of messages. Every filter is checked on every row, and the one likely to match fewest picks the index.

mod words;

use liaison_asks_api::{Decision, Kind, MessageId, ProjectId, RecipientId, SessionId, Status};
use liaison_platform::{
    budget::Share,
    db::{Arg, Conn, Db, Result, Row},
    search,
};
use liaison_types::Time;

use super::loading::{self, Measured, SMALL_BYTES, select_small};
use crate::{
    directory::names::ASSISTANTS_SLUG,
    messages::Message,
    paging::{self, Window},
    tenant::Tenant,
};

const SETTLED: [Status; 4] = [Status::Sent, Status::Answered, Status::Expired, Status::Cancelled];

pub struct Query {
    /// Only this person's inbox, which hides notices that have expired.
    pub recipient: Option<RecipientId>,
    pub project: Option<ProjectId>,
    /// An agent's slug, or empty for no agent.
    pub agent: Option<String>,
    pub session: Option<SessionId>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    /// Only the statuses in [`SETTLED`].
    pub settled: bool,
    /// In an inbox, only a decision that the recipient made.
    pub decision: Option<Decision>,
    pub words: Option<search::Query>,
    /// Created at or after `since`, and before `until`.
    pub since: Time,
    pub until: Time,
    /// Whether the asks of operations are listed.
    pub with_operations: bool,
}

impl Query {
    pub fn all() -> Self {
        let (recipient, project, agent, session, kind, status, decision, words) = Default::default();
        let (since, until) = (Time::from_unix_seconds(0), Time::from_unix_micros(i64::MAX));
        Self {
            recipient,
            project,
            agent,
            session,
            kind,
            status,
            decision,
            words,
            since,
            until,
            settled: false,
            with_operations: true,
        }
    }

    /// The statuses to read one at a time, where `None` is any. A kind is found by its statuses.
    fn statuses(&self) -> Vec<Option<Status>> {
        use Status::{
            Answered, Applied, Cancelled, Expired, Leased, Pending, Queued, Received, Rejected, Sent,
            Uncertain,
        };
        if self.decision.is_some() {
            let may_be_decided =
                matches!((self.kind, self.status), (None | Some(Kind::Ask), None | Some(Answered | Expired)));
            return Vec::from_iter(may_be_decided.then_some(self.status));
        }
        let of_kind: &[_] = match self.kind {
            Some(Kind::Notify) => &[Sent],
            Some(Kind::Ask) => &[Pending, Answered, Expired, Cancelled],
            Some(Kind::Steer) => &[Queued, Leased, Received, Applied, Rejected, Uncertain, Cancelled],
            None if self.settled => &SETTLED,
            None => return vec![self.status],
        };
        let possible = of_kind.iter().filter(|status| !self.settled || SETTLED.contains(status));
        let possible = possible.copied().map(Some);
        match self.status {
            Some(_) => possible.filter(|status| *status == self.status).collect(),
            None if self.session.is_some() && !self.settled => vec![None],
            None => possible.collect(),
        }
    }
}

#[derive(Default)]
pub struct MessagePage {
    pub messages: Vec<Message>,
    /// Where the next page starts, if there is one.
    pub next: Option<(Time, MessageId)>,
}

/// The query in each direction: newest first, and oldest first. A large message comes without its record and content,
/// since the page may end before it.
///
/// A column that both tables have is checked only in the `$first` to be read. Checked in both, it makes PostgreSQL
/// expect so few rows that it reads and sorts them all. A second bound on the time would make SQLite expect one row
/// from every index, and take the narrowest.
macro_rules! pages {
    ($lead:expr) => {
        pages!("ask_messages m", concat!($lead, " AND ($14 IS NULL OR m.decision = $14)"), "m", "m.id")
    };
    ($from:literal, $lead:expr, $first:literal, $id:literal) => {
        [pages!($from, $lead, $first, $id, "<", " DESC"), pages!($from, $lead, $first, $id, ">", "")]
    };
    ($from:literal, $lead:expr, $first:literal, $id:literal, $beyond:literal, $order:literal) => {
        select_small!(
            "$13",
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
              AND ($9 IS NULL OR p.key <> $9) AND (",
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

/// Reads a recipient's inbox first.
macro_rules! inbox {
    ($lead:expr) => {
        pages!(
            "ask_audience a CROSS JOIN ask_messages m",
            concat!(
                "a.recipient_id = $2 AND m.id = a.message_id AND ($14 IS NULL OR a.decision = $14) AND ",
                $lead
            ),
            "a",
            "a.message_id"
        )
    };
}

/// Reads the tenant's messages first, and keeps those that are to the recipient.
macro_rules! addressed {
    ($lead:literal) => {
        pages!(
            "ask_messages m CROSS JOIN ask_audience a",
            concat!(
                "a.recipient_id = $2 AND a.message_id = m.id AND ($14 IS NULL OR a.decision = $14) AND ",
                $lead
            ),
            "m",
            "m.id"
        )
    };
}

macro_rules! with_status {
    ($status:literal) => {
        (pages!(concat!("m.status = '", $status, "'")), inbox!(concat!("a.status = '", $status, "'")))
    };
}

/// For a tenant, and for an inbox. PostgreSQL plans once for all arguments, so with the status as one it would read a
/// rare status as it does the commonest.
fn by_status(status: Status) -> ([&'static str; 2], [&'static str; 2]) {
    match status {
        Status::Sent => with_status!("sent"),
        Status::Pending => with_status!("pending"),
        Status::Answered => with_status!("answered"),
        Status::Expired => with_status!("expired"),
        Status::Cancelled => with_status!("cancelled"),
        Status::Queued => with_status!("queued"),
        Status::Leased => with_status!("leased"),
        Status::Received => with_status!("received"),
        Status::Applied => with_status!("applied"),
        Status::Rejected => with_status!("rejected"),
        Status::Uncertain => with_status!("uncertain"),
    }
}

/// A partial index is used only by a query that repeats its condition.
fn sql(query: &Query, status: Option<Status>) -> [&'static str; 2] {
    let (by_session, by_project) = (query.session.is_some(), query.project.is_some());
    let (by_agent, is_pending) = (query.agent.is_some(), status == Some(Status::Pending));
    let is_other = status.is_some() && !is_pending;
    let by_both = by_project && by_agent && matches!(status, None | Some(Status::Answered | Status::Sent));
    // Of the statuses that steers can have, this is the one that asks have too.
    let by_steers = query.kind == Some(Kind::Steer) && status == Some(Status::Cancelled);
    // Most decisions are approvals, and few are an expiry's.
    let by_decision = status != Some(Status::Expired)
        && query.decision.is_some_and(|decision| decision != Decision::Approve || !(by_agent || by_project));
    match query.recipient {
        Some(_) if by_session => addressed!("m.session_id = $5"),
        Some(_) if by_steers => addressed!("m.kind = 'steer' AND m.status = 'cancelled'"),
        Some(_) if by_decision => inbox!("a.decision = $14"),
        Some(_) if by_both => inbox!("a.project_id = $3 AND a.agent_key = $4"),
        Some(_) if is_other && by_agent => {
            inbox!("a.agent_key = $4 AND a.status = $7 AND a.status <> 'pending'")
        }
        Some(_) if is_other && by_project => {
            inbox!("a.project_id = $3 AND a.status = $7 AND a.status <> 'pending'")
        }
        Some(_) if by_agent && !is_pending => inbox!("a.agent_key = $4"),
        Some(_) if by_project && !is_pending => inbox!("a.project_id = $3"),
        Some(_) => status.map_or(inbox!("TRUE"), |status| by_status(status).1),
        None if by_session => pages!("m.session_id = $5"),
        None if by_steers => pages!("m.kind = 'steer' AND m.status = 'cancelled'"),
        None if by_decision => pages!("m.decision = $14"),
        None if by_both => pages!("m.project_id = $3 AND m.agent_key = $4"),
        None if is_other && by_agent => {
            pages!("m.agent_key = $4 AND m.status = $7 AND m.status <> 'pending'")
        }
        None if is_other && by_project => {
            pages!("m.project_id = $3 AND m.status = $7 AND m.status <> 'pending'")
        }
        None if by_agent && !is_pending => pages!("m.agent_key = $4"),
        None if by_project && !is_pending => pages!("m.project_id = $3"),
        None if status == Some(Status::Answered) && !query.with_operations => {
            pages!("m.status = 'answered' AND NOT m.of_operation")
        }
        None if status.is_none() && !query.with_operations => pages!("NOT m.of_operation"),
        None => status.map_or(pages!("TRUE"), |status| by_status(status).0),
    }
}

/// The message `$15`, if it is one that [`sql`] would list.
fn sql_by_id(query: &Query) -> [&'static str; 2] {
    if query.recipient.is_some() { addressed!("m.id = $15") } else { pages!("m.id = $15") }
}

fn arguments<'a>(
    tenant: &'a Tenant,
    query: &'a Query,
    window: &'a Window,
    status: Option<Status>,
    only: Option<&'a str>,
) -> [Arg<'a>; 15] {
    let (time, id) = match window.oldest_first {
        true if window.time < query.since => (query.since, ""),
        false if window.time >= query.until => (query.until, ""),
        _ => (window.time, &*window.id),
    };
    [
        tenant.name().into(),
        query.recipient.into(),
        query.project.into(),
        query.agent.as_ref().into(),
        query.session.into(),
        query.kind.into(),
        status.into(),
        Time::now().into(),
        (!query.with_operations).then_some(ASSISTANTS_SLUG).into(),
        time.into(),
        id.into(),
        window.rows().into(),
        SMALL_BYTES.into(),
        query.decision.into(),
        only.into(),
    ]
}

struct Listed {
    position: (Time, MessageId),
    message: Measured,
}

impl Listed {
    fn read(row: Row) -> Result<Self> {
        Ok(Self { position: (row.get("created_at")?, row.get("id")?), message: Measured::read(row)? })
    }
}

/// The rows of the page, and at least one more if there are any.
async fn candidates(conn: &mut Conn, tenant: &Tenant, query: &Query, window: &Window) -> Result<Vec<Listed>> {
    let mut found = Vec::new();
    for status in query.statuses() {
        let args = arguments(tenant, query, window, status, None);
        for row in conn.all(sql(query, status)[usize::from(window.oldest_first)], &args).await? {
            found.push(Listed::read(row)?);
        }
    }
    found.retain(|it| (query.since..query.until).contains(&it.position.0));
    found.sort_by_key(|it| it.position);
    // Its status can have changed between two queries.
    found.dedup_by_key(|it| it.position);
    if !window.oldest_first {
        found.reverse();
    }
    Ok(found)
}

/// It ends early once it is large.
pub async fn page(
    db: &Db,
    share: &Share,
    tenant: &Tenant,
    query: &Query,
    window: &Window,
) -> Result<MessagePage> {
    let found = db.read(async |conn| match &query.words {
        Some(words) => Box::pin(words::candidates(conn, tenant, query, words, window)).await,
        None => candidates(conn, tenant, query, window).await,
    });
    let found = found.await?;
    let count = paging::count_fitting(found.iter().map(|it| it.message.bytes)).min(window.limit as usize);
    let next = (count < found.len()).then(|| found[count - 1].position);
    let found = found.into_iter().take(count).map(|it| it.message).collect();
    let (mut messages, _held) = loading::load_all(db, share, found).await?;
    messages.retain(|message| query.status.is_none_or(|status| status == message.status()));
    Ok(MessagePage { messages, next })
}

#[cfg(test)]
mod tests;
