//! For whom a call is made, where that need not be a member.

use liaison_proto::identity::ApiKey;
use prost::Message;
use tonic::{Request, Status, metadata::MetadataValue};

use super::{Caller, invalid};

const KEY: &str = "liaison-key-bin";
const LINK: &str = "liaison-link-bin";

crate::words! {
    /// Something that an API key may do.
    pub enum Scope {
        MessagesRead = "messages:read",
        MessagesWrite = "messages:write",
        MessagesUrgent = "messages:urgent",
        ResponsesDelegate = "responses:delegate",
        ThreadsWrite = "threads:write",
        WebhooksWrite = "webhooks:write",
        OrgWrite = "org:write",
        OperationsRead = "operations:read",
    }
}

impl Scope {
    /// Whether a key gets it when no scopes are named.
    pub fn is_default(self) -> bool {
        !matches!(
            self,
            Self::MessagesUrgent | Self::ResponsesDelegate | Self::OrgWrite | Self::OperationsRead
        )
    }

    pub fn is_held_by(self, key: &ApiKey) -> bool {
        key.scopes.iter().any(|scope| scope == self.as_str())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Principal {
    Member(Caller),
    /// A program. It never counts as a person.
    Key(Box<ApiKey>),
    /// Whoever holds an answer link. The ask service, which signed it, has yet to check it.
    Link(String),
}

impl Principal {
    /// What the token of an API key starts with.
    pub const KEY_PREFIX: &str = "lia_";
    /// What the id of an API key starts with.
    pub const KEY_ID_PREFIX: &str = "key_";
    /// What the token of an answer link starts with.
    pub const LINK_PREFIX: &str = "lnk_";

    /// In a conversation a key goes by its id, so no member may have a name of that form.
    pub fn is_key_id(name: &str) -> bool {
        name.strip_prefix(Self::KEY_ID_PREFIX).is_some_and(|id| id.parse::<crate::Id>().is_ok())
    }

    /// A request on this principal's behalf.
    pub fn request<T>(&self, message: T) -> Request<T> {
        let (name, value) = match self {
            Self::Member(caller) => return caller.request(message),
            Self::Key(key) => (KEY, MetadataValue::from_bytes(&key.encode_to_vec())),
            Self::Link(token) => (LINK, MetadataValue::from_bytes(token.as_bytes())),
        };
        let mut request = Request::new(message);
        request.metadata_mut().insert_bin(name, value);
        request
    }

    /// Takes a request apart into its principal and its message.
    pub fn split<T>(request: Request<T>) -> Result<(Self, T), Status> {
        let read = |name| request.metadata().get_bin(name).map(|value| value.to_bytes().ok());
        let principal = match (read(KEY), read(LINK)) {
            (Some(key), _) => key.and_then(|key| ApiKey::decode(key).ok()).map(Box::new).map(Self::Key),
            (_, Some(link)) => link.and_then(|link| String::from_utf8(link.into()).ok()).map(Self::Link),
            _ => return Caller::split(request).map(|(caller, message)| (Self::Member(caller), message)),
        };
        let damaged =
            || invalid(KEY, "invalid_caller", "The metadata that names the key or the link is not usable.");
        Ok((principal.ok_or_else(damaged)?, request.into_inner()))
    }
}
