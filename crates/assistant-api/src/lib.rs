//! The Assistant API's JSON for messages and stream frames.
//!
//! The gateway's history and the streaming service's frames are both made here, which is why they agree.

mod feedback;
mod frame;
mod line;
mod message;
mod order;
mod received;
mod scalar;
mod tool_call;

pub use feedback::Feedback;
pub use frame::{Frame, Notification};
pub use line::one_line;
pub use message::Message;
pub use order::placed_order;
pub use received::Received;
pub use scalar::{JsonRpcVersion, Timestamp};
pub use tool_call::ToolCall;
