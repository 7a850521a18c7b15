//! Deletes a deleted conversation's content, and has other services delete what they hold of it.

use std::{convert::Infallible, time::Duration};

use liaison_platform::jobs::Timing;
use liaison_proto::{artifact::PurgeConversationRequest, ask::ForgetConversationRequest};
use liaison_types::Id;

use crate::{
    Conversations,
    commands::delete::delete_content,
    error::Result,
    store::{self, jobs::PURGES},
};

/// Also how long a purge that failed waits for its next attempt.
const LEASE: Duration = Duration::from_secs(15);
const PAGE: i64 = 500;

pub async fn run(service: &Conversations) -> Infallible {
    PURGES.run(&service.db, Timing::with_lease(LEASE), |conversation, _| purge(service, conversation)).await
}

async fn purge(service: &Conversations, conversation: Id) -> Result<()> {
    let (db, conversation_id) = (&service.db, conversation.to_string());
    delete_content(db, conversation, usize::MAX).await?;
    let request = PurgeConversationRequest { conversation_id: conversation_id.clone() };
    service.peers.artifacts().purge_conversation(request).await?;

    let org = db.read(async |conn| store::conversations::org_of_deleted(conn, conversation).await).await?;
    let Some(org) = org else { return Ok(()) };
    // The asks of the operations that stayed for the audit stay too.
    let (mut kept_operation_ids, mut last) = (Vec::new(), None);
    loop {
        let page =
            db.read(async |conn| store::operations::outlines(conn, conversation, last.as_ref(), PAGE).await);
        let mut page = page.await?;
        kept_operation_ids.extend(page.iter().filter(|row| !row.record.erased).map(|row| row.id.to_string()));
        last = page.pop();
        if last.is_none() {
            let request = ForgetConversationRequest { org, conversation_id, kept_operation_ids };
            return Ok(service.peers.consents().forget_conversation(request).await.map(drop)?);
        }
    }
}
