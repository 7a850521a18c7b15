//! Stops the turn that answers a message.

use liaison_auth::Caller;
use liaison_platform::db::Db;
use liaison_proto::conversation::Role;
use liaison_types::Id;

use super::lock_as;
use crate::{
    domain::conversation::Address,
    error::{Error, Result},
    store,
};

/// `input` is `None` for a malformed id. That is reported only after membership is checked.
pub async fn cancel(db: &Db, caller: &Caller, address: Address<'_>, input: Option<Id>) -> Result<Id> {
    let unknown = || Error::Invalid {
        field: "input_id",
        reason: "unknown_input",
        message: "This conversation has no message with that id.".into(),
    };
    db.write(async |tx| {
        let mut conversation = lock_as(tx, caller, address, Role::Member).await?;
        let input = input.ok_or_else(unknown)?;
        store::messages::seq_of(tx, address.id, input).await?.ok_or_else(unknown)?;
        conversation.cancel(input)?;
        store::commit(tx, conversation).await?;
        Ok(input)
    })
    .await
}
