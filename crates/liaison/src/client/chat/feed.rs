//! The conversation's frames, resumed through every disconnection without a gap or a repeat.

use std::time::Duration;

use anyhow::Result;
use eventsource_stream::{Event, Eventsource};
use futures_util::{StreamExt, stream::BoxStream};
use reqwest::StatusCode;

use liaison_assistant_api::Received as Frame;

use super::api::{Conversation, error_for_status};

/// Keeps a stream that ends at once from being asked for in a tight loop.
const RECONNECT_DELAY: Duration = Duration::from_millis(100);

pub enum FeedEvent {
    Frame(Frame),
    Disconnected,
}

pub struct Feed<'a> {
    conversation: &'a Conversation,
    capabilities: &'static [&'static str],
    session: String,
    last_event_id: Option<String>,
    /// An item of `None` is a broken connection.
    events: Option<BoxStream<'static, Option<Event>>>,
}

impl<'a> Feed<'a> {
    /// All blocks but asks are asked for as plain text, which is their Markdown.
    pub async fn open(conversation: &'a Conversation, deltas: bool) -> Result<Self> {
        let capabilities: &[_] =
            if deltas { &["plain_text:1", "ask:1", "text_deltas:1"] } else { &["plain_text:1", "ask:1"] };
        let session = conversation.initialize(capabilities).await?;
        let mut feed = Self { conversation, capabilities, session, last_event_id: None, events: None };
        feed.connect().await?;
        Ok(feed)
    }

    pub async fn next(&mut self) -> Result<FeedEvent> {
        loop {
            let Some(events) = &mut self.events else {
                tokio::time::sleep(RECONNECT_DELAY).await;
                self.connect().await?;
                continue;
            };
            let Some(event) = events.next().await.flatten() else {
                self.events = None;
                return Ok(FeedEvent::Disconnected);
            };
            if !event.id.is_empty() {
                self.last_event_id = Some(event.id);
            }
            // Frames that the chat has no use for do not parse.
            if let Ok(frame) = serde_json::from_str(&event.data) {
                return Ok(FeedEvent::Frame(frame));
            }
        }
    }

    async fn connect(&mut self) -> Result<()> {
        let mut response = self.conversation.subscribe(&self.session, self.last_event_id.as_deref()).await?;
        if response.status() == StatusCode::NOT_FOUND {
            // The session has expired. An event id is good on any session; seq 0 stands for "everything".
            self.session = self.conversation.initialize(self.capabilities).await?;
            let from = self.last_event_id.as_deref().unwrap_or("0");
            response = self.conversation.subscribe(&self.session, Some(from)).await?;
        }
        self.events =
            Some(error_for_status(response).await?.bytes_stream().eventsource().map(Result::ok).boxed());
        Ok(())
    }
}
