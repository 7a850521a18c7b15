//! Sets or clears a member's feedback on one of the assistant's messages.

use liaison_auth::Caller;
use liaison_platform::db::Db;
use liaison_proto::conversation::{Feedback, MessageKind, MessageState, Role};
use liaison_types::Id;

use super::lock_as;
use crate::{
    domain::conversation::Address,
    error::{Error, Result},
    store,
};

/// `message` is `None` for a malformed id. That is reported only after membership is checked.
pub async fn set_feedback(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    message: Option<Id>,
    feedback: Option<&Feedback>,
) -> Result<()> {
    db.write(async |tx| {
        // The lock keeps a deletion or an erasure from leaving the row behind.
        lock_as(tx, caller, address, Role::Member).await?;
        let message = store::messages::outline(tx, address.id, message.ok_or(Error::NoSuchMessage)?).await?;
        let message = message.ok_or(Error::NoSuchMessage)?;
        match feedback {
            None => Ok(store::feedback::clear(tx, address.id, message.seq, &caller.member).await?),
            // An open message may yet be removed.
            Some(_) if message.kind() == MessageKind::User || message.state() == MessageState::Pending => {
                Err(Error::NotRateable)
            }
            Some(feedback) => Ok(store::feedback::set(tx, address.id, message.seq, caller, feedback).await?),
        }
    })
    .await
}
