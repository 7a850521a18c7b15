//! The constructors, serialization and downgrade that all block types share.

use serde_json::value::RawValue;

use crate::render::compose;
use crate::{Block, Capabilities, PlainText, kinds, nodes};

impl Block {
    pub fn plain_text(text: impl Into<String>) -> Self {
        Self::PlainText(PlainText::new(text))
    }

    /// One line that shows `data` as it is, also to a client that reads `plain_text` as Markdown.
    pub fn literal(data: &str) -> Self {
        Self::plain_text(compose::line(vec![compose::text(data)]))
    }

    /// The stored form and the wire form, which are the same. `type` comes first.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a block has only string keys, so it always serializes")
    }
}

/// A stored block as a client with `caps` may see it.
///
/// When the client understands the type and all that it can hold, and `stored` came from [`Block::to_json`], the
/// bytes are checked to be JSON and copied; no tree is built.
pub fn downgrade_json(stored: &[u8], caps: Capabilities) -> Result<Box<RawValue>, serde_json::Error> {
    if leading_tag(stored).is_some_and(|tag| kinds::needs_no_downgrade(tag, caps)) {
        let json: Box<RawValue> = serde_json::from_slice(stored)?;
        if !nodes::need_downgrade(json.get(), caps) {
            return Ok(json);
        }
    }
    serde_json::value::to_raw_value(&serde_json::from_slice::<Block>(stored)?.downgrade(caps))
}

fn leading_tag(stored: &[u8]) -> Option<&[u8]> {
    stored.strip_prefix(br#"{"type":""#)?.split(|&byte| byte == b'"').next()
}
