//! Edits a message, or answers one again. Each reads the stored message, and then takes the way of any send.

use liaison_auth::Caller;
use liaison_platform::{
    cpu,
    db::{Conn, Db},
};
use liaison_proto::conversation::Role;
use liaison_types::Id;

use super::send::{Intent, send};
use crate::{
    Conversations,
    domain::{context::Context, conversation::Address, input::Input, replacement::Target},
    error::{Error, Result},
    limits,
    queries::access::authorize,
    store::{self, required},
};

/// A member's message, as it is stored.
struct Original {
    id: Id,
    input: Input,
    /// Whether its exchange is the conversation's first.
    is_first: bool,
}

/// Returns the id of the new message.
pub async fn edit(
    service: &Conversations,
    caller: &Caller,
    address: Address<'_>,
    replaces: &str,
    input: Input,
    key: Option<&str>,
) -> Result<Id> {
    let original = original(&service.db, caller, address, "replaces", replaces).await?;
    let given_title = original.is_first.then(|| original.input.title());
    send(service, caller, address, input, key, Intent::Edit { replaces: original.id, given_title }).await
}

/// Returns the id of the member's message.
pub async fn regenerate(
    service: &Conversations,
    caller: &Caller,
    address: Address<'_>,
    input_id: &str,
    claims: Context,
    key: Option<&str>,
) -> Result<Id> {
    let Original { id, mut input, .. } = original(&service.db, caller, address, "input_id", input_id).await?;
    input.claims = claims;
    send(service, caller, address, input, key, Intent::Regenerate(id)).await
}

/// It may have been replaced, perhaps by the request that this one repeats.
async fn original(
    db: &Db,
    caller: &Caller,
    address: Address<'_>,
    field: &'static str,
    id: &str,
) -> Result<Original> {
    let unknown = || Error::Invalid {
        field,
        reason: "unknown_input",
        message: "This conversation has no member's message with that id.".into(),
    };
    let stored = db.snapshot(async |conn| {
        authorize(conn, caller, address, Role::Member).await?;
        let id = id.parse().map_err(|_| unknown())?;
        let turn = store::turns::of_input(conn, address.id, id).await?.ok_or_else(unknown)?;
        turn.check_author(&caller.member)?;
        let blocks = store::messages::get(conn, address.id, turn.input_seq).await?.blocks;
        let context = store::turns::context(conn, &turn).await?.context.unwrap_or_default();
        Ok::<_, Error>((
            id,
            blocks,
            context,
            !store::turns::any_before(conn, address.id, turn.first_seq).await?,
        ))
    });
    let (id, blocks, context, is_first) = stored.await?;
    let input =
        cpu::offload(blocks.iter().map(String::len).sum(), move || Input::stored(&blocks, &context)).await?;
    Ok(Original { id, input, is_first })
}

/// For a transaction that holds the conversation's lock.
pub(super) async fn target(
    conn: &mut Conn,
    caller: &Caller,
    address: Address<'_>,
    input: Id,
) -> Result<Target> {
    let turn = required(store::turns::of_input(conn, address.id, input).await?, "turn")?;
    let limit = limits::REPLACED_MESSAGES as i64 + 1;
    let messages = store::replacements::current_from(conn, address.id, turn.input_seq, limit).await?;
    Ok(Target { turn, messages, role: store::participants::role(conn, caller, address).await? })
}
