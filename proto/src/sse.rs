//! Frames as server-sent events.

use crate::streaming::Frame;

impl Frame {
    /// A frame with no JSON only sets the client's `Last-Event-ID`.
    pub fn to_sse(frames: &[Self]) -> String {
        let mut text =
            String::with_capacity(frames.iter().map(|frame| frame.id.len() + frame.json.len() + 32).sum());
        for Self { id, json } in frames {
            if !id.is_empty() {
                text.extend(["id: ", id, "\n"]);
            }
            if !json.is_empty() {
                text.extend(["event: message\ndata: ", json, "\n"]);
            }
            text.push('\n');
        }
        text
    }
}
