//! What a block type must provide, and what is derived from the list of them.

use crate::{Block, Capabilities, Capability};

pub trait Kind: Into<Block> {
    /// The block types that this one can hold.
    const NESTED_TYPES: &[Capability] = &[];

    fn to_markdown(&self) -> String;

    /// For a client that did not declare this type: a simpler block, which is downgraded in turn. Every chain
    /// must end at `plain_text`.
    fn fallback(self, _caps: Capabilities) -> Block {
        Block::plain_text(self.to_markdown())
    }

    /// For a client that declared this type: the block, holding nothing that the client did not declare.
    fn downgrade_nested(self, _caps: Capabilities) -> Block {
        self.into()
    }

    fn attribute(&mut self, _to: Attribution<'_>) {}
}

/// Where an embedded block came from.
#[derive(Clone, Copy)]
pub struct Attribution<'a> {
    pub artifact_uri: &'a str,
    pub tool_call_id: Option<&'a str>,
    pub prefer_type: Option<&'a str>,
}

macro_rules! registry {
    ($($tag:literal => $kind:ident($held:ty),)+) => {
        $crate::capability::capabilities! { blocks { $($kind = $tag,)+ } }

        /// One piece of a message. `type` says which kind it is.
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(tag = "type")]
        pub enum Block {
            $(#[serde(rename = $tag)] $kind($held),)+
        }

        $(impl From<$kind> for Block {
            fn from(block: $kind) -> Self {
                Self::$kind(block.into())
            }
        })+

        impl Block {
            /// The block's `type` on the wire.
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$kind(_) => $tag,)+
                }
            }

            /// The block as Markdown, with no trailing newline. A `plain_text` block gives its text unchanged.
            pub fn to_markdown(&self) -> String {
                match self {
                    $(Self::$kind(block) => block.to_markdown(),)+
                }
            }

            /// The first block along this one's chain of fallbacks that a client with `caps` understands.
            #[must_use]
            pub fn downgrade(self, caps: $crate::Capabilities) -> Self {
                match self {
                    $(Self::$kind(block) if caps.has(Capability::$kind) => block.downgrade_nested(caps),)+
                    $(Self::$kind(block) => block.fallback(caps).downgrade(caps),)+
                }
            }

            /// Records the artifact from which the block was embedded, on the types that have fields for it.
            pub fn attribute(&mut self, artifact_uri: &str, tool_call_id: Option<&str>, prefer_type: Option<&str>) {
                let to = Attribution { artifact_uri, tool_call_id, prefer_type };
                match self {
                    $(Self::$kind(block) => block.attribute(to),)+
                }
            }
        }

        /// Whether a client with `caps` understands every block whose `type` is `tag`.
        pub(crate) fn needs_no_downgrade(tag: &[u8], caps: $crate::Capabilities) -> bool {
            $((tag == $tag.as_bytes() && caps.has(Capability::$kind) && caps.has_all($kind::NESTED_TYPES)))||+
        }
    };
}
pub(super) use registry;
