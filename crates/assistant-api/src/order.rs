//! The two orders of a message's blocks: as they were shown, and as they were placed.
//!
//! They differ only in a message with provisional blocks, which are shown first and placed later.

use liaison_blocks::{Capabilities, Capability};
use liaison_proto::conversation::Message;

/// How a client handles provisional blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProvisionalSupport {
    /// It gets them as ordinary blocks, and so keeps the order shown.
    Unknown,
    /// It knows the frames, but keeps the order shown.
    Pinned,
    /// It moves each to its place.
    Placed,
}

impl ProvisionalSupport {
    pub fn of(capabilities: Capabilities) -> Self {
        if capabilities.has(Capability::ProvisionalBlocks2) {
            Self::Placed
        } else if capabilities.has(Capability::ProvisionalBlocks1) {
            Self::Pinned
        } else {
            Self::Unknown
        }
    }

    /// The `blockSeq` that this client knows a block by.
    pub fn seq(self, block_seq: i64, shown_seq: i64) -> i64 {
        if self == Self::Placed { block_seq } else { shown_seq }
    }

    /// A message's blocks in this client's order. Those that wait for a place come last.
    pub fn arrange(self, message: &Message) -> Vec<&String> {
        if self != Self::Placed {
            return message.blocks.iter().collect();
        }
        let waiting =
            message.provisional.iter().zip(&message.blocks).filter(|(block, _)| block.block_seq.is_none());
        let placed = placed_order(message).into_iter().map(|shown| &message.blocks[shown]);
        placed.chain(waiting.map(|(_, block)| block)).collect()
    }
}

/// The indexes in `message.blocks` of the blocks that have a final position, in that order.
pub fn placed_order(message: &Message) -> Vec<usize> {
    let mut adopted: Vec<_> = message
        .provisional
        .iter()
        .zip(0..)
        .filter_map(|(block, shown)| Some((block.block_seq?, shown)))
        .collect();
    adopted.sort_unstable();
    let (mut adopted, mut others) =
        (adopted.into_iter().peekable(), message.provisional.len()..message.blocks.len());
    (0..)
        .map_while(|place| {
            adopted.next_if(|(seq, _)| *seq == place).map(|(_, shown)| shown).or_else(|| others.next())
        })
        .collect()
}
