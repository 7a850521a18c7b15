//! Client sessions, and the fan-out of conversation events.
//!
//! A session is a row, and a cursor travels in each frame's id, so any replica serves any client.

mod access;
mod artifacts;
mod cursor;
mod deltas;
mod erasure;
mod error;
mod grpc;
mod open_blocks;
mod presence;
mod render;
mod replay;
mod responses;
mod session_limit;
mod sessions;
mod store;
mod subscription;

use std::{collections::HashMap, num::NonZeroU32, sync::Arc};

pub use erasure::erase_member;
use liaison_platform::{
    budget::Budget,
    db::{Db, Schema},
    grpc::{MAX_MESSAGE_BYTES, Peer},
};
use liaison_proto::conversation::conversation_service_client::ConversationServiceClient;
use tokio_util::sync::CancellationToken;

use crate::{open_blocks::OpenBlocks, presence::Presence};

pub const SCHEMA: Schema =
    Schema { owner: "streaming", migrations: &[include_str!("../migrations/0001_sessions.sql")] };

/// What all streams may hold for their clients: events and stored messages, and the payloads of artifacts.
const EVENT_MEMORY_BYTES: usize = 256 << 20;
const PAYLOAD_MEMORY_BYTES: usize = 128 << 20;

/// The services that this one calls.
pub struct Peers {
    pub artifact: Peer,
    pub conversation: Peer,
}

/// Two budgets, because a stream holds events while it waits for room for a payload.
struct Memory {
    events: Budget,
    payloads: Budget,
}

#[derive(Clone)]
pub struct Streaming {
    db: Db,
    peers: Arc<Peers>,
    memory: Arc<Memory>,
    /// How many sessions a member may have at once, for each kind of assistant that has a limit.
    session_limits: Arc<HashMap<String, NonZeroU32>>,
    presence: Arc<Presence>,
    open_blocks: Arc<OpenBlocks>,
    /// Ends every stream, so that clients move to another replica.
    stopping: CancellationToken,
}

impl Streaming {
    pub fn new(
        db: Db,
        peers: Peers,
        session_limits: HashMap<String, NonZeroU32>,
        stopping: CancellationToken,
    ) -> Self {
        Self {
            db,
            peers: peers.into(),
            memory: Memory {
                events: Budget::new(EVENT_MEMORY_BYTES),
                payloads: Budget::new(PAYLOAD_MEMORY_BYTES),
            }
            .into(),
            session_limits: Arc::new(session_limits),
            presence: Arc::default(),
            open_blocks: Arc::default(),
            stopping,
        }
    }

    fn conversations(&self) -> ConversationServiceClient<Peer> {
        ConversationServiceClient::new(self.peers.conversation.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}
