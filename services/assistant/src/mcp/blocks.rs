//! Validates the blocks in a tool's result, under the same rules as a model's Markdown.

use liaison_blocks::{Block, link};
use serde::Deserialize;
use serde_json::{Value, json};

/// Where they are, in the result's `_meta`.
pub const KEY: &str = "liaison/blocks";
const MAX_BLOCKS: usize = 100;
/// These would pass for Liaison's own request for consent, or open a member's file to the conversation.
const FORBIDDEN: [&str; 2] = ["ask", "user_file_ref"];

/// The error continues "Its blocks were not shown: ".
pub fn read(value: &Value) -> Result<Vec<Block>, String> {
    let value = value.as_array().filter(|blocks| blocks.len() <= MAX_BLOCKS);
    let value = value.ok_or_else(|| format!("they must be a list of at most {MAX_BLOCKS}"))?;
    let mut blocks = Vec::new();
    for (index, block) in value.iter().enumerate() {
        let invalid = |cause| format!("block {index} is not valid ({cause})");
        // Written out again, it has only known fields, under their usual names.
        let mut block = json!(Block::deserialize(block).map_err(invalid)?);
        sanitize(&mut block)?;
        // A block that requires a URL is dropped if that URL was removed.
        blocks.extend(serde_json::from_value(block).ok().map(Block::with_safe_links));
    }
    Ok(blocks)
}

fn sanitize(node: &mut Value) -> Result<(), String> {
    match node {
        Value::Array(items) => items.iter_mut().try_for_each(sanitize)?,
        Value::Object(fields) => {
            let kind = fields.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
            if FORBIDDEN.contains(&kind.as_str()) {
                return Err(format!("a tool may not send a block of type {kind}"));
            }
            for (key, value) in fields {
                let is_unsafe = value.as_str().is_some_and(|url| !link::is_allowed(url));
                match key.as_str() {
                    "url" if kind == "image_block" => sanitize_image_urls(value),
                    "images" | "mainPhoto" | "urls" => sanitize_image_urls(value),
                    _ if key.ends_with("Url") || key.ends_with("Urls") => sanitize_image_urls(value),
                    "url" | "website" if is_unsafe => *value = Value::Null,
                    "uri" if is_unsafe => *value = "".into(),
                    _ => sanitize(value)?,
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn sanitize_image_urls(urls: &mut Value) {
    let keep = |url: &mut Value| {
        sanitize_image_urls(url);
        !url.is_null()
    };
    match urls {
        Value::String(url) => *urls = link::image_url(url).into(),
        Value::Array(urls) => urls.retain_mut(keep),
        Value::Object(urls) => urls.retain(|_, url| keep(url)),
        _ => {}
    }
}
