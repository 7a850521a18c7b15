//! The JSON that the API returns and that webhooks carry, made from what the ask service sends.

mod directory;
mod event;
mod media;
mod message;
mod resolution;
mod session;

pub use directory::{Agent, Org, Project, Recipient};
pub use event::{Event, WebhookEvent};
use liaison_proto::{
    ask as pb,
    convert::{InvalidField, field},
    files::SignedUrl,
};
pub use media::Media;
pub use message::Message;
use schemars::JsonSchema;
use serde::Serialize;
pub use session::{Progress, Session};

use crate::ActorType;

/// Makes a URL that the reader can open.
pub type Resolve<'a> = &'a (dyn Fn(SignedUrl) -> String + Sync);

#[derive(Debug, Serialize, JsonSchema)]
pub struct Actor {
    /// `agent`, `human` or `system`.
    #[schemars(with = "String")]
    r#type: ActorType,
    id: String,
    name: Option<String>,
}

impl TryFrom<Option<pb::Actor>> for Actor {
    type Error = InvalidField;

    fn try_from(actor: Option<pb::Actor>) -> Result<Self, InvalidField> {
        let pb::Actor { r#type, id, name } = actor.ok_or_else(InvalidField::missing)?;
        Ok(Self { r#type: field("type", r#type)?, id, name })
    }
}
