//! The rules, as synchronous state machines that do no I/O and collect what they decide in [`changes::Changes`].
//!
//! | File | Decides |
//! |---|---|
//! | `conversation` | What a message, a change of participants, an ask's outcome or a deletion does to the whole |
//! | `turn` | Every transition of a turn: its order, stopping, retrying, parking and resuming |
//! | `replacement` | Who may edit or regenerate, and what that replaces |
//! | `run` | What a worker may write in one attempt: outputs, tasks and indicators |
//! | `reply`, `open_text` | The blocks of an assistant's message, and what a stopped one keeps after a crash |
//! | `proposal` | Whether a tool call may become an operation |
//! | `policy` | Who must consent to it |
//! | `operation` | Every transition of an operation: consent, dispatch, results and crashes |
//! | `request`, `settlement`, `draft` | What an operation waits for, what an answer means, and what a person is shown |
//! | `provider_event` | Which events a running tool may raise |
//! | `tool_call` | What members see of an operation |
//! | `roles`, `invitation`, `quota`, `input` | Who may act, whom they invite, how much, and with what content |

pub mod changes;
pub mod context;
pub mod conversation;
pub mod draft;
pub mod input;
pub mod invitation;
pub mod open_text;
pub mod operation;
pub mod policy;
pub mod proposal;
pub mod provider_event;
pub mod quota;
pub mod replacement;
pub mod reply;
pub mod request;
pub mod roles;
pub mod run;
pub mod schema;
pub mod settlement;
pub mod tool_call;
pub mod turn;

#[cfg(test)]
mod tests;
