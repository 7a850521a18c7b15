//! `POST /markdown`: converts Markdown to blocks, so that a client needs no parser to show a document.

use axum::http::StatusCode;
use liaison_blocks::{Block, Capabilities, Capability, MarkdownStream, Piece};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    assistant::{
        Body, Problem, RequestContext,
        params::{Capabilities as Declared, Header},
    },
    json::Rendered,
};

/// The size of the largest artifact.
const MAX_BYTES: usize = 512 << 10;
const MAX_BLOCK_BYTES: usize = 8 << 20;
/// Dense Markdown makes this many bytes of JSON from each of its own.
const EXPANSION: usize = 16;

#[derive(Deserialize, JsonSchema)]
pub struct ParseMarkdownBody {
    /// At most 512 KiB.
    markdown: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ParseMarkdownResponse {
    /// The blocks that a reply with this text would have, without embeds. Formulas and citations fall back unless
    /// `X-Anvil-Node-Capabilities` declares them.
    #[schemars(with = "Vec<Block>")]
    blocks: Vec<Box<RawValue>>,
}

pub async fn parse(
    context: RequestContext,
    declared: Header<Declared>,
    Body(body): Body<ParseMarkdownBody>,
) -> Result<Rendered<ParseMarkdownResponse>, Problem> {
    if body.markdown.len() > MAX_BYTES {
        let detail = format!("The Markdown must be at most {} KiB.", MAX_BYTES >> 10);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    let bytes = body.markdown.len() * EXPANSION;
    context.reserve(bytes)?;
    let always = Capabilities::ALL.without(Capability::Math).without(Capability::Citation);
    let capabilities = always.union(Capabilities::parse(declared.value()));
    Rendered::new(bytes, move || convert(&body.markdown, capabilities)).await
}

/// Line by line, so that few blocks are held as trees at a time.
fn convert(markdown: &str, capabilities: Capabilities) -> Result<ParseMarkdownResponse, Problem> {
    let (mut stream, mut blocks, mut bytes) = (MarkdownStream::default(), Vec::new(), 0);
    let mut add = |pieces: Vec<Piece>| {
        for block in pieces.into_iter().filter_map(Piece::into_block) {
            let json = to_raw_value(&block.downgrade(capabilities))?;
            bytes += json.get().len();
            if bytes > MAX_BLOCK_BYTES {
                let detail = format!("The Markdown makes more than {} MiB of blocks.", MAX_BLOCK_BYTES >> 20);
                return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
            }
            blocks.push(json);
        }
        Ok(())
    };
    markdown.split_inclusive(['\n', '\r']).try_for_each(|line| add(stream.push(line)))?;
    add(stream.finish())?;
    Ok(ParseMarkdownResponse { blocks })
}
