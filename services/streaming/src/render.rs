//! Turns events into what a subscriber is sent: typed events, or the public JSON frames.

use liaison_assistant_api::Frame;
use liaison_blocks::Capabilities;
use liaison_platform::log::Entry;
use liaison_proto::{
    conversation::{Event, event::Kind},
    streaming as pb,
};
use parking_lot::Mutex;
use prost::Message;

use crate::error::Result;

/// An event that all of a conversation's subscribers in this process share, so that it is decoded once, and
/// rendered once for each set of capabilities.
pub struct SharedEvent {
    pub kind: Kind,
    rendered: Mutex<Vec<(Capabilities, Option<String>)>>,
}

impl SharedEvent {
    pub fn new(kind: Kind) -> Self {
        Self { kind, rendered: Mutex::default() }
    }

    /// `None` for a kind that a later release added.
    pub fn of(entry: &Entry) -> Option<&Self> {
        entry.view(|payload| Event::decode(payload).ok()?.kind.map(Self::new)).as_ref()
    }

    fn json(&self, conversation_id: &str, capabilities: Capabilities) -> Result<Option<String>> {
        let mut rendered = self.rendered.lock();
        if let Some((_, json)) = rendered.iter().find(|(rendered_for, _)| *rendered_for == capabilities) {
            return Ok(json.clone());
        }
        let json = Frame::of(&self.kind, conversation_id, capabilities)?.map(Frame::to_line).transpose()?;
        rendered.push((capabilities, json.clone()));
        Ok(json)
    }
}

pub trait Renderer {
    type Item: Message;

    /// `None` if the subscriber is not sent this event.
    fn render(&self, id: String, event: &SharedEvent) -> Result<Option<Self::Item>>;
}

pub struct TypedEvents;

impl Renderer for TypedEvents {
    type Item = pb::StreamEvent;

    fn render(&self, id: String, event: &SharedEvent) -> Result<Option<Self::Item>> {
        Ok(match &event.kind {
            // It concerns one client's session, and not the conversation.
            Kind::SessionEnded(_) => None,
            kind => Some(pb::StreamEvent { id, event: Some(Event { kind: Some(kind.clone()) }) }),
        })
    }
}

pub struct JsonFrames {
    pub conversation_id: String,
    pub capabilities: Capabilities,
}

impl Renderer for JsonFrames {
    type Item = pb::Frame;

    fn render(&self, id: String, event: &SharedEvent) -> Result<Option<Self::Item>> {
        Ok(event.json(&self.conversation_id, self.capabilities)?.map(|json| pb::Frame { id, json }))
    }
}
