//! Storing, listing and revoking session grants. `messages::ask` decides when one is given, and which asks it
//! covers. `store::grants` finds those that still hold.

use liaison_asks_api::{Action, GrantId, MessageId, RecipientId, SessionId};
use liaison_platform::db::{Conn, Db, Tx};
use liaison_types::Time;

use crate::{
    auth::revocation,
    error::{Error, Result, damaged},
    messages::{Message, Resolution, ask},
    paging::Window,
    store,
};

/// A session grant approves later asks with the same session, sender and action.
#[derive(Debug, Clone, PartialEq)]
pub struct GrantKey {
    pub session: SessionId,
    /// The id of the agent, or of the API key.
    pub sender: String,
    pub action_digest: String,
}

#[derive(Debug)]
pub struct NewGrant {
    pub key: GrantKey,
    pub ask: MessageId,
    pub recipient: RecipientId,
    pub expires_at: Time,
    /// Without its answer and receipt.
    pub resolution: Resolution,
}

/// A grant as the recipient who gave it sees it.
pub struct SessionGrant {
    /// An ask gives one grant at most, so its id is also the grant's.
    pub ask: MessageId,
    pub action: Action,
    pub sender_name: Option<String>,
    pub session: SessionId,
    pub created_at: Time,
    pub expires_at: Time,
}

impl SessionGrant {
    fn given_by(ask: Message) -> Option<Self> {
        let resolution = ask.resolution()?;
        Some(Self {
            ask: ask.id,
            created_at: resolution.responded_at,
            expires_at: resolution.grant.as_ref()?.expires_at?,
            session: ask.session?,
            sender_name: ask.sender?.name,
            action: ask.content?.action?,
        })
    }
}

pub async fn save(tx: &mut Tx, grant: &NewGrant) -> Result<()> {
    revocation::require_not_just_ended(tx, grant.recipient, None).await?;
    Ok(store::grants::save(tx, grant).await?)
}

/// The answers that gave the active grants under a message's key.
pub async fn active_for(conn: &mut Conn, message: &Message) -> Result<Vec<Resolution>> {
    match ask::grant_key(message) {
        Some(key) => Ok(store::grants::active(conn, &key).await?),
        None => Ok(Vec::new()),
    }
}

pub async fn list(db: &Db, recipient: RecipientId, window: &Window) -> Result<Vec<SessionGrant>> {
    let asks = db.read(async |conn| store::grants::page(conn, recipient, window).await).await?;
    Ok(asks.into_iter().map(SessionGrant::given_by).collect::<Option<_>>().ok_or_else(|| damaged("grant"))?)
}

pub async fn revoke(db: &Db, recipient: RecipientId, id: GrantId) -> Result<()> {
    let existed = db.write(async |tx| store::grants::delete(tx, recipient, MessageId(id.0)).await).await?;
    if existed { Ok(()) } else { Err(Error::NotFound("grant")) }
}
