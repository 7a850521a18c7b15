//! The Asks API's documents: their validation, the judging of answers, digests and protobuf forms. No I/O.
//!
//! The ask service, the gateway and the command line all read them here, which is why they agree.

mod action;
mod answer;
mod appearance;
pub mod digest;
mod draft;
mod fault;
mod form;
mod json;
mod judge;
mod passkey;
mod profile;
mod proto;
mod question;
mod receipt;
pub mod view;
mod vocabulary;

pub use action::{Action, Arguments};
pub use answer::{Answer, Response};
pub use appearance::Appearance;
pub use draft::{AttachmentRef, Block, Draft, Field, Voice};
pub use fault::{Fault, read, without_position};
pub use judge::Verdict;
pub use passkey::{Assertion, CredentialId, PasskeyName};
pub use question::{Choice, Question, Quiz};
pub use receipt::Receipt;
pub use vocabulary::*;
