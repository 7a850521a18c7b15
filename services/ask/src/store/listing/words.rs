//! A page of the messages that have some words, and that meet the other filters.

use liaison_platform::{
    db::{Conn, Result},
    search::{self, Candidate, Finder},
};

use super::{Listed, Query, arguments, sql_by_id};
use crate::{
    paging::Window,
    store::search::{scope_of_inbox, scope_of_keys},
    tenant::Tenant,
};

/// The fewest messages to look at in one step.
const STEP: i64 = 32;

/// The rows of the page, and at least one more if there are any.
///
/// It reads the list while that is rich in the words, which also suits a rare filter. Then it turns to the index.
pub(super) async fn candidates(
    conn: &mut Conn,
    tenant: &Tenant,
    query: &Query,
    words: &search::Query,
    window: &Window,
) -> Result<Vec<Listed>> {
    let scope = query.recipient.map_or_else(|| scope_of_keys(tenant), scope_of_inbox);
    let (mut finder, mut found) = (Finder::new(scope, words), Vec::new());
    let mut step = Window { limit: window.limit.max(STEP - 1), id: window.id.clone(), ..*window };
    let (wanted, rows) = (window.rows() as usize, step.rows() as usize);

    let mut rest = loop {
        let mut listed = super::candidates(conn, tenant, query, &step).await?;
        // Of several statuses, only this many rows are known to have no gaps.
        listed.truncate(rows);
        let last = listed.get(rows - 1).map(|it| it.position);
        let ids = Vec::from_iter(listed.iter().map(|it| it.position.1.to_string()));
        let matches = finder.check(conn, &ids).await?;
        found.extend(listed.into_iter().filter(|it| matches.contains_key(&it.position.1.to_string())));
        let Some((time, id)) = last.filter(|_| found.len() < wanted) else { return Ok(found) };
        step.advance(time, id);
        if search::is_sparse(matches.len(), rows)
            && let Some(candidates) = finder.narrow(conn).await?
        {
            break candidates;
        }
    };

    let reached = Candidate { created_at: step.time, subject: step.id.clone() };
    rest.retain(|it| (query.since..query.until).contains(&it.created_at));
    rest.retain(|it| if step.oldest_first { *it > reached } else { *it < reached });
    rest.sort_unstable_by(|a, b| if step.oldest_first { a.cmp(b) } else { b.cmp(a) });
    let ids = Vec::from_iter(rest.into_iter().map(|it| it.subject));
    let statuses = if query.settled { query.statuses() } else { vec![query.status] };
    for ids in ids.chunks(rows) {
        let matches = finder.check(conn, ids).await?;
        let matching = ids.iter().filter(|id| matches.contains_key(*id));
        let mut args = Vec::new();
        for id in matching {
            args.extend(
                statuses.iter().map(|status| arguments(tenant, query, &step, *status, Some(id.as_str()))),
            );
        }
        let sql = sql_by_id(query)[usize::from(step.oldest_first)];
        for row in conn.all_for_each(sql, &args).await?.into_iter().flatten() {
            found.push(Listed::read(row)?);
        }
        if found.len() >= wanted {
            break;
        }
    }
    Ok(found)
}
