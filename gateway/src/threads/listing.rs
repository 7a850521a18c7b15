//! `list_threads` and `archive_thread`.

use liaison_assistant_api::Timestamp;
use liaison_proto::conversation as pb;
use liaison_threads_api::Handle;
use liaison_types::bounded::{Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Caller, ThreadProblem};

const DEFAULT_LIMIT: i64 = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Filters {
    /// Only the threads with this assistant.
    target_agent: Option<Handle>,
    /// Only those with a pending request, or only those without.
    needs_attention: Option<bool>,
    /// The archived threads, in place of the others.
    archived: Option<bool>,
    /// That of the page before.
    cursor: Option<Text<250>>,
    /// 20 by default.
    limit: Option<Within<1, 100>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ThreadList")]
pub struct Threads {
    /// Newest first.
    threads: Vec<Summary>,
    /// Null on the last page.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadSummary")]
struct Summary {
    thread: String,
    target_agent: String,
    archived: bool,
    needs_attention: bool,
    created_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ThreadArchived")]
pub struct Archived {
    thread: String,
    archived: bool,
}

pub async fn list(caller: &Caller, filters: Filters) -> Result<Threads, ThreadProblem> {
    let request = pb::ListThreadsRequest {
        kind: filters.target_agent.map(|agent| caller.kind_of(&agent)).transpose()?,
        needs_attention: filters.needs_attention,
        archived: filters.archived.unwrap_or_default(),
        cursor: filters.cursor.map(String::from),
        limit: filters.limit.map_or(DEFAULT_LIMIT, |limit| limit.0),
    };
    let page = caller.threads(0).list_threads(caller.request(request)).await?.into_inner();
    let threads = page.threads.into_iter().map(|thread| Summary {
        thread: thread.id,
        target_agent: thread.kind,
        archived: thread.archived,
        needs_attention: thread.needs_attention,
        created_at: thread.create_time.into(),
    });
    Ok(Threads { threads: threads.collect(), cursor: page.next_cursor })
}

pub async fn archive(caller: &Caller, thread: &str) -> Result<Archived, ThreadProblem> {
    let request = pb::ArchiveThreadRequest { thread_id: thread.into() };
    caller.threads(0).archive_thread(caller.request(request)).await?;
    Ok(Archived { thread: thread.into(), archived: true })
}
