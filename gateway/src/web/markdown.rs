//! `POST /markdown`: converts Markdown to blocks, so that a client needs no parser to show a document.

use axum::{
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use liaison_blocks::Block;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::{
    assistant::{Body, Problem, RequestContext},
    openapi::{Describe, Operation},
};

/// The size of the largest artifact.
const MAX_BYTES: usize = 512 << 10;
/// Bounds the threads and memory that conversions use at once.
static CONVERSIONS: Semaphore = Semaphore::const_new(2);

#[derive(Deserialize, JsonSchema)]
pub struct ParseMarkdownBody {
    /// At most 512 KiB.
    markdown: String,
}

#[derive(Serialize, JsonSchema)]
struct ParseMarkdownResponse {
    /// The blocks that a reply with this text would have, without embeds and with no downgrade.
    blocks: Vec<Block>,
}

/// A serialized [`ParseMarkdownResponse`].
pub struct Parsed(Vec<u8>);

pub async fn parse(_: RequestContext, Body(body): Body<ParseMarkdownBody>) -> Result<Parsed, Problem> {
    if body.markdown.len() > MAX_BYTES {
        let detail = format!("The Markdown must be at most {} KiB.", MAX_BYTES >> 10);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    let permit = CONVERSIONS.acquire().await.map_err(|_| Problem::internal())?;
    let converted = tokio::task::spawn_blocking(move || {
        // The task holds the permit, because it runs on if the client disconnects.
        let _permit = permit;
        serde_json::to_vec(&ParseMarkdownResponse { blocks: liaison_blocks::parse(&body.markdown) }).ok()
    });
    converted.await.ok().flatten().map(Parsed).ok_or_else(Problem::internal)
}

impl IntoResponse for Parsed {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}

impl Describe for Parsed {
    fn describe(operation: &mut Operation) {
        operation.responds::<ParseMarkdownResponse>(StatusCode::OK);
    }
}
