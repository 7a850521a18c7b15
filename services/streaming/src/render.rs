//! Turns events into frames, once for each set of capabilities and not once for each client.

use bytes::Bytes;
use liaison_assistant_api::Frame;
use liaison_blocks::Capabilities;
use liaison_platform::log::Entry;
use liaison_proto::conversation::{Event, event::Kind};
use parking_lot::Mutex;
use prost::Message;

use crate::error::Result;

/// An entry as all of a conversation's subscribers in this process share it.
pub struct SharedEvent {
    /// `None` for a kind that a later release added.
    pub kind: Option<Kind>,
    lines: Mutex<Vec<(Capabilities, Option<Bytes>)>>,
}

impl SharedEvent {
    pub fn of(entry: &Entry) -> &Self {
        entry.view(|payload| Self {
            kind: Event::decode(payload).ok().and_then(|event| event.kind),
            lines: Mutex::default(),
        })
    }

    pub fn line(&self, conversation: &str, capabilities: Capabilities) -> Result<Option<Bytes>> {
        let Some(kind) = &self.kind else { return Ok(None) };
        let mut lines = self.lines.lock();
        if let Some((_, line)) = lines.iter().find(|(rendered_for, _)| *rendered_for == capabilities) {
            return Ok(line.clone());
        }
        let line = line(kind, conversation, capabilities)?;
        lines.push((capabilities, line.clone()));
        Ok(line)
    }
}

/// The JSON that a client gets for an event, if it gets any.
pub fn line(event: &Kind, conversation: &str, capabilities: Capabilities) -> Result<Option<Bytes>> {
    Ok(Frame::of(event, conversation, capabilities)?.map(Frame::to_line).transpose()?.map(Bytes::from))
}
