//! What becomes of a deleted conversation's operations, and of what other services hold of it.
//!
//! What was dispatched stays for the audit, with its asks. The rest goes.

use std::{convert::Infallible, time::Duration};

use liaison_platform::{
    Id,
    db::{Db, Tx},
    jobs::Family,
};
use liaison_proto::{BUILT_IN, artifact::PurgeConversationRequest, ask::ForgetConversationRequest};

use crate::{
    Conversations, erasure,
    error::Result,
    locked::Locked,
    store::{self, operations::Position},
};

/// A job's subject is a conversation that was deleted.
const PURGES: Family = Family("purge");
const PURGE_QUEUE: &str = "artifacts";
/// Also how long a purge that failed waits for its next try.
const PURGE_LEASE: Duration = Duration::from_secs(15);
const PAGE: i64 = 500;

pub async fn queue_purge(tx: &mut Tx, conversation: Id) -> Result<()> {
    Ok(PURGES.enqueue(tx, PURGE_QUEUE, conversation, 0).await?)
}

/// The deleted conversations whose artifacts may still be there.
pub async fn awaiting_purge(db: &Db) -> Result<Vec<Id>> {
    Ok(db.read(async |conn| PURGES.subjects(conn).await).await?)
}

impl Locked<'_> {
    /// None of the operations is under way any more.
    pub async fn keep_what_ran(&mut self) -> Result<()> {
        let (id, mut after) = (self.state.id, Position::START);
        let mut built_in = store::capabilities::names(self.tx, &self.state.kind).await?;
        built_in.retain(|tool| tool.source == BUILT_IN);
        loop {
            let page = store::operations::outlines(self.tx, id, after, PAGE).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = Position::of(last);
            for mut operation in page {
                let is_built_in = built_in.iter().any(|tool| tool.name == operation.public.capability);
                if !operation.record.dispatched {
                    store::operations::delete(self.tx, operation.id).await?;
                } else if is_built_in && operation.public.receipt.is_none() {
                    // It reached nothing outside, and its arguments are the conversation's own documents and questions.
                    erasure::blank_content(&mut operation);
                    store::operations::save(self.tx, &operation).await?;
                }
            }
        }
    }
}

impl Conversations {
    /// It may run on every replica at once.
    pub async fn purge_artifacts(self) -> Infallible {
        PURGES.drive(&self.db, PURGE_QUEUE, PURGE_LEASE, |conversation| self.purge(conversation)).await
    }

    async fn purge(&self, conversation: Id) -> Result<()> {
        let request = PurgeConversationRequest { conversation_id: conversation.to_string() };
        self.artifacts().purge_conversation(request).await?;
        self.forget_asks(conversation).await
    }

    async fn forget_asks(&self, conversation: Id) -> Result<()> {
        let org = self.db.read(async |conn| store::conversations::org_of_deleted(conn, conversation).await);
        let Some(org) = org.await? else { return Ok(()) };
        let (mut kept_operation_ids, mut after) = (Vec::new(), Position::START);
        loop {
            let page =
                self.db.read(async |conn| store::operations::outlines(conn, conversation, after, PAGE).await);
            let page = page.await?;
            let Some(last) = page.last() else { break };
            after = Position::of(last);
            kept_operation_ids.extend(page.iter().filter(|it| !it.record.erased).map(|it| it.id.to_string()));
        }
        let request =
            ForgetConversationRequest { org, conversation_id: conversation.to_string(), kept_operation_ids };
        Ok(self.consents().forget_conversation(request).await.map(drop)?)
    }
}
