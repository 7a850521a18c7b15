//! One file for each way out, which turns a delivery into an HTTP request.

pub mod ntfy;
pub mod web_push;
mod webhook;

use super::{client::Request, status::State};

/// The request, or why none is made.
pub type Rendered = Result<Request, State>;
