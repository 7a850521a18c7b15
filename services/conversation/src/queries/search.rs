//! The caller's conversations whose title and messages have some words, in the order of their list.

use std::collections::HashMap;

use liaison_auth::Caller;
use liaison_platform::{
    cpu,
    db::{Conn, Db},
    search::{self, Finder, Query},
};
use liaison_proto::conversation::{self as pb, Role};
use liaison_types::Id;

use crate::{
    domain::conversation::Header,
    error::Result,
    limits,
    store::{
        self,
        message_text::{self, MessageText},
        participants::Listed,
        search::TITLE,
    },
    view,
};

/// Conversations that are checked in one step.
const STEP: usize = 128;
/// Messages that are held at once, for their excerpts.
const EXCERPTS_AT_ONCE: usize = 16;

struct Found {
    id: Id,
    /// The message that brought the last of the words. `None` if only the title has them.
    seq: Option<i64>,
}

pub async fn search(
    db: &Db,
    caller: &Caller,
    kind: &str,
    query: &Query,
    offset: usize,
    limit: usize,
) -> Result<pb::ListConversationsResponse> {
    let wanted = offset.saturating_add(limit).max(limits::SEARCH_TOTAL).saturating_add(1);
    db.snapshot(async |conn| {
        let mut found = find(conn, caller, kind, query, wanted).await?;
        found.truncate(wanted);
        let total = found.len() as i64;
        let page = Vec::from_iter(found.into_iter().skip(offset).take(limit));
        let ids = Vec::from_iter(page.iter().map(|it| it.id));
        let mut matches = excerpts(conn, &page, query).await?;
        let summary = |(header, participants): (Header, _)| pb::Conversation {
            r#match: matches.remove(&header.id),
            ..view::conversation(header, participants)
        };
        let conversations = store::conversations::with_participants(conn, &ids).await?;
        Ok(pb::ListConversationsResponse {
            conversations: conversations.into_iter().map(summary).collect(),
            total,
        })
    })
    .await
}

/// At least the first `wanted`, if there are so many.
async fn find(
    conn: &mut Conn,
    caller: &Caller,
    kind: &str,
    query: &Query,
    wanted: usize,
) -> Result<Vec<Found>> {
    let mut finder = Finder::new(store::search::scope(&caller.org, kind, &caller.member), query);
    let (mut found, mut reached, mut is_sparse) = (Vec::new(), None, true);
    // The index comes first, because checking for a word that is not there reads all the words of a conversation.
    let candidates = loop {
        if is_sparse && let Some(candidates) = finder.narrow(conn).await? {
            break Vec::from_iter(candidates.into_iter().map(|it| it.subject));
        }
        let listed = store::participants::list(conn, caller, kind, reached, STEP).await?;
        let matches = check(conn, &finder, &listed).await?;
        (reached, is_sparse) = (listed.last().copied(), search::is_sparse(matches.len(), STEP));
        found.extend(matches);
        if found.len() >= wanted || listed.len() < STEP {
            return Ok(found);
        }
    };

    let mut rest = store::participants::listed(conn, caller, kind, &candidates).await?;
    rest.retain(|it| reached.is_none_or(|reached| *it < reached));
    for listed in rest.chunks(STEP) {
        found.extend(check(conn, &finder, listed).await?);
        if found.len() >= wanted {
            break;
        }
    }
    Ok(found)
}

async fn check(conn: &mut Conn, finder: &Finder, listed: &[Listed]) -> Result<Vec<Found>> {
    let ids = Vec::from_iter(listed.iter().map(|it| it.id.to_string()));
    let matches = finder.check(conn, &ids).await?;
    let found = listed.iter().zip(&ids).filter_map(|(it, id)| {
        let seq = matches.get(id)?.iter().copied().filter(|part| *part != TITLE).max();
        (seq.is_none() || it.role >= Role::Member).then_some(Found { id: it.id, seq })
    });
    Ok(found.collect())
}

async fn excerpts(conn: &mut Conn, page: &[Found], query: &Query) -> Result<HashMap<Id, pb::SearchMatch>> {
    let wanted = Vec::from_iter(page.iter().filter_map(|it| Some((it.id, it.seq?))));
    let mut matches = HashMap::new();
    for wanted in wanted.chunks(EXCERPTS_AT_ONCE) {
        let args = Vec::from_iter(wanted.iter().map(|(id, seq)| message_text::arguments(*id, *seq)));
        let mut messages = Vec::new();
        for (place, rows) in wanted.iter().copied().zip(conn.all_for_each(message_text::SQL, &args).await?) {
            messages.extend(MessageText::read(&rows)?.map(|message| (place, message)));
        }
        let (bytes, query) = (messages.iter().map(|(_, message)| message.bytes()).sum(), query.clone());
        let excerpt = move |((id, seq), message): ((Id, i64), MessageText)| {
            let excerpt = search::excerpt(&message.text(), &query);
            (id, pb::SearchMatch { message_id: message.id.to_string(), seq, excerpt })
        };
        matches.extend(cpu::offload(bytes, move || Vec::from_iter(messages.into_iter().map(excerpt))).await);
    }
    Ok(matches)
}
