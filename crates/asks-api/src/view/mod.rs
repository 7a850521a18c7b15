//! The JSON that the API returns and that webhooks carry, made from what the ask service sends.

mod directory;
mod event;
mod media;
mod message;
mod resolution;
mod session;

pub use directory::{Agent, Org, Project, Recipient};
pub use event::{Event, WebhookEvent};
use liaison_proto::{ask as pb, files::SignedUrl};
pub use media::Media;
pub use message::Message;
use schemars::JsonSchema;
use serde::Serialize;
pub use session::{Progress, Session};

/// Makes a URL that the reader can open.
pub type Resolve<'a> = &'a (dyn Fn(SignedUrl) -> String + Sync);

#[derive(Debug, Serialize, JsonSchema)]
pub struct Actor {
    /// `agent`, `human` or `system`.
    r#type: String,
    id: String,
    name: Option<String>,
}

impl From<Option<pb::Actor>> for Actor {
    fn from(actor: Option<pb::Actor>) -> Self {
        let pb::Actor { r#type, id, name } = actor.unwrap_or_default();
        Self { r#type, id, name }
    }
}
