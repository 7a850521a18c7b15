//! Checks that a member may follow a conversation.

use liaison_auth::Caller;
use liaison_platform::{
    budget::{Budget, Share},
    log::{self, Head},
};
use liaison_proto::conversation::{CheckAccessRequest, ConversationRef};
use liaison_types::Id;

use crate::{
    Streaming,
    cursor::EventIds,
    error::{Error, Result},
};

/// A member's right to read a conversation, as of `head`.
pub struct Access {
    pub caller: Caller,
    pub kind: String,
    pub conversation: Id,
    pub head: Head,
}

impl Access {
    pub fn event_ids(&self) -> EventIds {
        EventIds::new(self.conversation, self.head.epoch)
    }

    pub fn share_of(&self, budget: &Budget) -> Share {
        budget.share(&self.caller.org, &self.caller.member)
    }

    pub fn conversation_ref(&self) -> ConversationRef {
        ConversationRef { kind: self.kind.clone(), id: self.conversation.to_string() }
    }
}

impl Streaming {
    /// The head is read before access is checked. A removal that the check missed therefore comes after the head,
    /// where a subscription will see it.
    pub(crate) async fn authorize(
        &self,
        caller: Caller,
        reference: Option<ConversationRef>,
    ) -> Result<Access> {
        let mut access = None;
        if let Some(ConversationRef { kind, id }) = &reference
            && let Ok(conversation) = id.parse()
        {
            let stream = liaison_proto::streams::conversation(conversation);
            let head = self.db.read(async |conn| log::head(conn, &stream).await).await?;
            access =
                head.map(|head| Access { caller: caller.clone(), kind: kind.clone(), conversation, head });
        }
        // Also for a conversation that was not found, so that the conversation service words every such error.
        self.conversations()
            .check_access(caller.request(CheckAccessRequest { conversation: reference }))
            .await?;
        access.ok_or(Error::NoSession)
    }
}
