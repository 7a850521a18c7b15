//! For whom a gRPC call is made: a member, an API key or an answer link.

use liaison_platform::grpc::invalid;
use liaison_proto::identity::ApiKey;
use liaison_types::Id;
use prost::Message;
use tonic::{Request, Status, metadata::MetadataValue};

use crate::Caller;

/// The record of a key that the gateway has resolved already, which saves the service a lookup.
const KEY: &str = "liaison-key-bin";
const LINK: &str = "liaison-link-bin";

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
        name.strip_prefix(Self::KEY_ID_PREFIX).is_some_and(|id| id.parse::<Id>().is_ok())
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
    pub fn split<T>(mut request: Request<T>) -> Result<(Self, T), Status> {
        // The guard leaves this here when it has resolved the metadata `liaison-api-key`.
        if let Some(key) = request.extensions_mut().remove::<Box<ApiKey>>() {
            liaison_platform::context::Context::set_tenant(&key.org);
            return Ok((Self::Key(key), request.into_inner()));
        }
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
