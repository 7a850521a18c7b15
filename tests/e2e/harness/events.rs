//! An open SSE stream, and the frames that it has brought.

use eventsource_stream::{Event, Eventsource};
use futures_util::{StreamExt, stream::BoxStream};
use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::Value;

use super::in_time;

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The stream's last event id, as of this frame.
    pub id: String,
    pub method: String,
    pub params: Value,
    /// The JSON as it was sent.
    pub data: String,
}

impl Frame {
    /// The method, with an indicator's status or a block's text.
    pub fn label(&self) -> String {
        let detail = self.params["status"].as_str().or(self.params["block"]["text"].as_str());
        detail.map_or(self.method.clone(), |detail| format!("{} {detail}", self.method))
    }
}

pub struct Events {
    pub headers: HeaderMap,
    pub frames: Vec<Frame>,
    /// The frames that say that a turn waits for a worker. They are kept apart, since a busy machine can cause them.
    pub waits: Vec<Frame>,
    source: BoxStream<'static, Option<Event>>,
}

impl Events {
    pub async fn open(request: RequestBuilder) -> Self {
        let response = in_time("a stream", request.send()).await.unwrap();
        assert_eq!(response.status(), 200);
        let headers = response.headers().clone();
        Self {
            headers,
            frames: Vec::new(),
            waits: Vec::new(),
            source: response.bytes_stream().eventsource().map(Result::ok).boxed(),
        }
    }

    /// `None` once the stream has ended.
    pub async fn next(&mut self) -> Option<Frame> {
        loop {
            if let Some(frame) = self.read().await? {
                return Some(frame);
            }
        }
    }

    pub async fn until_waiting(&mut self) {
        while self.waits.is_empty() {
            self.read().await.expect("the stream ended before its turn was said to wait");
        }
    }

    async fn read(&mut self) -> Option<Option<Frame>> {
        let Event { event, data, id, .. } = in_time("a frame", self.source.next()).await??;
        let mut json: Value = serde_json::from_str(&data).unwrap();
        assert_eq!((event.as_str(), json["jsonrpc"].as_str()), ("message", Some("2.0")));
        let frame = Frame {
            id,
            method: json["method"].as_str().unwrap().into(),
            params: json["params"].take(),
            data,
        };
        if frame.params["taskId"] == "queued" {
            self.waits.push(frame);
            return Some(None);
        }
        Some(Some(self.frames.push_mut(frame).clone()))
    }

    pub async fn until(&mut self, method: &str) -> Frame {
        loop {
            match self.next().await {
                Some(frame) if frame.method == method => return frame,
                Some(_) => {}
                None => panic!("the stream ended before {method}, after {:?}", self.labels()),
            }
        }
    }

    pub async fn until_complete(&mut self) -> Frame {
        self.until("message/streamComplete").await
    }

    /// Reads until the server ends the stream.
    pub async fn end(&mut self) {
        while self.next().await.is_some() {}
    }

    pub fn labels(&self) -> Vec<String> {
        self.frames.iter().map(Frame::label).collect()
    }

    pub fn params(&self, method: &str) -> impl Iterator<Item = &Value> {
        self.frames.iter().filter(move |frame| frame.method == method).map(|frame| &frame.params)
    }

    pub fn blocks(&self) -> Value {
        self.params("message/block").map(|params| params["block"].clone()).collect()
    }

    /// The texts of the `plain_text` blocks.
    pub fn texts(&self) -> Vec<&str> {
        self.params("message/block").map(|params| params["block"]["text"].as_str().unwrap()).collect()
    }
}
