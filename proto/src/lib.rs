//! Code generated from Liaison's gRPC definitions.

mod codec;
pub mod convert;
mod sse;

#[allow(clippy::all, reason = "generated code")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/packages.rs"));
}

pub use generated::liaison::{
    artifact::v1 as artifact, ask::v1 as ask, conversation::v1 as conversation, files::v1 as files,
    identity::v1 as identity, streaming::v1 as streaming, worker::v1alpha1 as worker,
};

/// The records that services store. They are no part of the API, which can change without them.
pub mod storage {
    pub use crate::generated::liaison::storage::{ask::v1 as ask, conversation::v1 as conversation};
}

/// The names of event streams that several services use.
pub mod streams {
    /// Where the ask service announces that an operation's ask has settled. Appending locks a stream's head, so the
    /// asks are spread over several.
    pub fn all_settled_consents() -> impl Iterator<Item = String> {
        "0123456789abcdef".chars().map(settled_consents_ending_in)
    }

    /// The one of them for this ask.
    pub fn settled_consents(ask: liaison_types::Id) -> String {
        settled_consents_ending_in(ask.to_string().pop().unwrap_or('0'))
    }

    /// The first also holds whatever release 0.1.0 announced.
    fn settled_consents_ending_in(digit: char) -> String {
        if digit == '0' { "asks/operations".into() } else { format!("asks/operations/{digit}") }
    }

    pub fn conversation(id: liaison_types::Id) -> String {
        format!("conversation/{id}")
    }
}

/// What takes the place of erased data.
pub mod erased {
    pub const MEMBER: &str = "(erased)";
    pub const TEXT: &str = "(This was erased.)";
}

/// The encoded `FileDescriptorSet` of every package, for server reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// The source under which Liaison's worker declares its built-in tools. No MCP server can have this name.
pub const BUILT_IN: &str = "(built in)";

impl worker::Layout {
    /// Reads the name that blocks and tags use.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Map, Self::List, Self::Carousel].into_iter().find(|layout| layout.name() == Some(name))
    }

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Unspecified => None,
            Self::Map => Some("map"),
            Self::List => Some("list"),
            Self::Carousel => Some("carousel"),
        }
    }
}

impl files::SignedUrl {
    /// The path under which a gateway takes tickets.
    pub const TICKETS: &str = "/blobs";

    /// The URL for a client that reaches a gateway at `base`.
    pub fn resolve(self, base: &str) -> String {
        match self.target {
            Some(files::signed_url::Target::Ticket(ticket)) => format!("{base}{}/{ticket}", Self::TICKETS),
            Some(files::signed_url::Target::Url(url)) => url,
            None => String::new(),
        }
    }
}

/// The name under which a source's tool is declared when another source has its own.
pub fn qualified_tool_name(source: &str, name: &str) -> String {
    format!("{source}:{name}").chars().take(200).collect()
}
