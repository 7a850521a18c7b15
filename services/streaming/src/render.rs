//! Turns events into what a subscriber is sent: typed events, the public JSON frames, or those as server-sent events.

use std::sync::{Arc, Weak};

use liaison_assistant_api::Frame;
use liaison_blocks::{Capabilities, Capability};
use liaison_platform::log::Entry;
use liaison_proto::{
    conversation::{Event, event::Kind},
    streaming as pb,
};
use liaison_types::Id;
use parking_lot::Mutex;
use prost::{Message, bytes::Bytes};
use tokio::sync::OnceCell;

use crate::{
    cursor::{Cursor, EventIds},
    error::Result,
};

/// A larger event is rendered off the runtime's threads.
const IN_PLACE_BYTES: usize = 16 << 10;
/// Renderings that an event keeps. Clients choose their capabilities, so there could be any number.
const KEPT_RENDERINGS: usize = 4;

/// An event that all of a conversation's subscribers in this process share, so that it is decoded once, and
/// rendered once for each set of capabilities.
pub struct SharedEvent {
    pub kind: Kind,
    pub bytes: usize,
    rendered: Mutex<Vec<(Format, Option<Bytes>)>>,
    with_payload: Mutex<Weak<WithPayload>>,
}

/// An artifact's event once its payload is read, or `None` if its version is gone.
pub type WithPayload = OnceCell<Option<Arc<SharedEvent>>>;

/// What an event's text depends on: the capabilities, and the epoch in its id.
type Format = (Capabilities, i64);

impl SharedEvent {
    pub fn new(kind: Kind) -> Arc<Self> {
        let (rendered, with_payload) = Default::default();
        Arc::new(Self { bytes: kind.encoded_len(), kind, rendered, with_payload })
    }

    /// `None` for a kind that a later release added.
    pub fn of(entry: &Entry) -> Option<&Arc<Self>> {
        entry.view(|payload| Event::decode(payload).ok()?.kind.map(Self::new)).as_ref()
    }

    /// Subscribers who ask at the same time share one read. The event does not keep it.
    pub fn with_payload(&self) -> Arc<WithPayload> {
        let mut shared = self.with_payload.lock();
        let cell = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&cell);
        cell
    }

    fn rendering(&self, format: Format) -> Option<Option<Bytes>> {
        self.rendered.lock().iter().find(|(kept, _)| *kept == format).map(|(_, text)| text.clone())
    }
}

pub trait Renderer: Clone + Send + Sync + 'static {
    type Item: Message + 'static;

    /// `cursor` is where the subscriber stands after the event, if that is logged. Returns `None` if the subscriber
    /// is not sent this event.
    fn render(&self, cursor: Option<Cursor>, event: &SharedEvent) -> Result<Option<Self::Item>>;

    fn shows_artifacts(&self) -> bool;

    fn shows_deltas(&self) -> bool;

    /// Whether rendering is quick enough for the runtime's threads.
    fn is_quick(&self, event: &SharedEvent) -> bool {
        event.bytes <= IN_PLACE_BYTES
    }
}

#[derive(Clone)]
pub struct TypedEvents(pub EventIds);

impl Renderer for TypedEvents {
    type Item = pb::StreamEvent;

    fn render(&self, cursor: Option<Cursor>, event: &SharedEvent) -> Result<Option<Self::Item>> {
        let id = cursor.map(|cursor| self.0.write(cursor)).unwrap_or_default();
        Ok(match &event.kind {
            // It concerns one client's session, and not the conversation.
            Kind::SessionEnded(_) => None,
            kind => Some(pb::StreamEvent { id, event: Some(Event { kind: Some(kind.clone()) }) }),
        })
    }

    fn shows_artifacts(&self) -> bool {
        true
    }

    fn shows_deltas(&self) -> bool {
        true
    }
}

#[derive(Clone)]
pub struct JsonFrames {
    pub conversation: Id,
    pub ids: EventIds,
    pub capabilities: Capabilities,
}

impl Renderer for JsonFrames {
    type Item = pb::Frame;

    fn render(&self, cursor: Option<Cursor>, event: &SharedEvent) -> Result<Option<Self::Item>> {
        let conversation = self.conversation.to_string();
        let Some(frame) = Frame::of(&event.kind, &conversation, self.capabilities)? else { return Ok(None) };
        let id = cursor.map(|cursor| self.ids.write(cursor)).unwrap_or_default();
        Ok(Some(pb::Frame { id, json: frame.to_line()? }))
    }

    fn shows_artifacts(&self) -> bool {
        self.capabilities.has(Capability::ArtifactUpdates)
    }

    fn shows_deltas(&self) -> bool {
        self.capabilities.has(Capability::TextDeltas)
    }
}

/// Subscribers with the same capabilities get the same bytes.
#[derive(Clone)]
pub struct SseText(pub JsonFrames);

impl SseText {
    fn format(&self) -> Format {
        (self.0.capabilities, self.0.ids.epoch)
    }
}

impl Renderer for SseText {
    type Item = Bytes;

    fn render(&self, cursor: Option<Cursor>, event: &SharedEvent) -> Result<Option<Self::Item>> {
        if let Some(text) = event.rendering(self.format()) {
            return Ok(text);
        }
        let text = self.0.render(cursor, event)?.map(|frame| Bytes::from(pb::Frame::to_sse(&[frame])));
        let mut rendered = event.rendered.lock();
        if rendered.len() < KEPT_RENDERINGS && rendered.iter().all(|(kept, _)| *kept != self.format()) {
            rendered.push((self.format(), text.clone()));
        }
        Ok(text)
    }

    fn shows_artifacts(&self) -> bool {
        self.0.shows_artifacts()
    }

    fn shows_deltas(&self) -> bool {
        self.0.shows_deltas()
    }

    fn is_quick(&self, event: &SharedEvent) -> bool {
        self.0.is_quick(event) || event.rendering(self.format()).is_some()
    }
}

#[cfg(test)]
mod tests {
    use liaison_proto::conversation::TaskEnded;

    use super::*;

    #[test]
    fn subscribers_share_an_events_text_only_within_an_epoch() {
        let (conversation, capabilities) = (Id::sorted(), Capabilities::parse(&["plain_text:1".to_owned()]));
        let event = SharedEvent::new(Kind::TaskEnded(TaskEnded { task_id: "t".into() }));
        let [first, second, restored] = [1, 1, 2].map(|epoch| {
            let frames = JsonFrames { conversation, ids: EventIds::new(conversation, epoch), capabilities };
            SseText(frames).render(Some(Cursor::Event(7)), &event).unwrap().unwrap()
        });
        assert_eq!(first.as_ptr(), second.as_ptr());
        assert!(str::from_utf8(&restored).unwrap().contains("-2-7\nevent: message\ndata: {"));
    }
}
