//! Every ask, with who sent it and who settled it.

use std::collections::HashMap;

use liaison_asks_api::{Kind, MessageId, Status};
use liaison_platform::db::{Db, Error, Result};
use liaison_proto::storage::ask::MessageRecord;
use liaison_types::Time;

use crate::{error::damaged, store};

const PAGE: i64 = 100;

pub struct Audited {
    pub id: MessageId,
    pub org: String,
    pub livemode: bool,
    pub project: String,
    pub status: Status,
    pub created_at: Time,
    pub settled_at: Option<Time>,
    pub record: MessageRecord,
    /// The member behind each of its recipients' ids, unless they were erased.
    pub members: HashMap<String, String>,
    /// The JSON of what was asked, unless it was erased.
    pub content: Option<Vec<u8>>,
}

/// The asks among the next messages after `after`, oldest first, and where to go on. `wanted` is given an ask's
/// org, and when it was sent and settled.
pub async fn audit(
    db: &Db,
    after: Option<MessageId>,
    wanted: impl Fn(&str, Time, Option<Time>) -> bool,
) -> Result<(Vec<Audited>, Option<MessageId>)> {
    db.read(async |conn| {
        let messages = store::audit::page(conn, after, PAGE).await?;
        let (last, mut asks) = (messages.last().map(|last| last.id), Vec::new());
        let mut known = HashMap::new();
        for ask in messages.into_iter().filter(|it| it.kind == Kind::Ask) {
            let tenant = &ask.tenant;
            if !wanted(tenant.org(), ask.created_at, ask.settled_at) {
                continue;
            }
            let mut members = HashMap::new();
            for to in &ask.record.to {
                if !known.contains_key(to) {
                    let id = to.parse().map_err(|_| damaged("recipient of an ask"))?;
                    known.insert(to.clone(), store::recipients::find(conn, tenant, id).await?);
                }
                members
                    .extend(known.get(to).and_then(Option::as_ref).map(|it| (to.clone(), it.member.clone())));
            }
            asks.push(Audited {
                id: ask.id,
                org: tenant.org().into(),
                livemode: tenant.is_live(),
                project: ask.project_name,
                status: ask.status,
                created_at: ask.created_at,
                settled_at: ask.settled_at,
                content: ask.content.as_ref().map(store::json),
                record: ask.record,
                members,
            });
        }
        Ok::<_, Error>((asks, last))
    })
    .await
}
