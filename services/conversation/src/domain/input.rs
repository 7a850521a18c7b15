//! What a member may send, and the title that a first message gives.

use liaison_blocks::{Block, UserFileRef};
use liaison_threads_api::AssetType;
use liaison_types::{
    Id,
    text::{self, InvalidText},
};

use super::context::{Context, TurnContext};
use crate::{
    error::{Error, Result},
    limits,
};

/// Characters in a title that is taken from a message, the ellipsis included.
const DERIVED_TITLE: usize = 60;

/// The blocks of a member's message, checked.
#[derive(Default)]
pub struct Input {
    blocks: Vec<Block>,
    pub context: Context,
    pub claims: Context,
    pub redacted: bool,
    /// What a thread called its files.
    pub assets: Vec<(Id, AssetType, String)>,
}

impl Input {
    pub fn parse(blocks: &[String]) -> Result<Self> {
        if blocks.len() > limits::INPUT_BLOCKS {
            let most = limits::INPUT_BLOCKS;
            return Err(invalid_blocks("block_count", format!("A message has at most {most} blocks.")));
        }
        let blocks = blocks.iter().map(|json| block(json)).collect::<Result<Vec<_>>>()?;
        if blocks.iter().all(|block| matches!(block, Block::PlainText(plain) if plain.text.trim().is_empty()))
        {
            return Err(invalid_blocks("empty_message", "The message is empty.".into()));
        }
        Ok(Self { blocks, ..Self::default() })
    }

    /// A message that was stored. Its masks may have taken it past the limits of a new one.
    pub fn stored(blocks: &[String], context: &str) -> Result<Self> {
        let blocks = blocks.iter().map(|json| serde_json::from_str(json)).collect::<Result<_, _>>();
        let blocks = blocks.map_err(|_| Error::damaged("block"))?;
        Ok(Self { blocks, context: Context::stored(context)?, ..Self::default() })
    }

    /// For screening the context that a conversation starts with.
    pub fn of_context(context: Context) -> Self {
        Self { context, ..Self::default() }
    }

    pub fn turn_context(&self) -> TurnContext {
        TurnContext { context: self.context.to_json(), claims: self.claims.to_json() }
    }

    pub fn size(&self) -> i64 {
        super::reply::size(&self.to_json())
    }

    /// All that the member wrote, for safety rules to read and change.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let in_blocks = self.blocks.iter_mut().filter_map(|block| match block {
            Block::PlainText(plain) => Some(&mut plain.text),
            Block::UserFileRef(file) => Some(&mut file.alt),
            _ => None,
        });
        in_blocks.chain(self.context.texts())
    }

    pub fn joined_texts(&mut self) -> String {
        self.texts().map(|text| text.as_str()).collect::<Vec<_>>().join("\n")
    }

    pub fn text_bytes(&mut self) -> usize {
        self.texts().map(|text| text.len()).sum()
    }

    /// A mask can be longer than what it hides.
    pub fn fit_alts(&mut self) {
        for block in &mut self.blocks {
            if let Block::UserFileRef(file) = block {
                file.alt = text::cut(&file.alt, UserFileRef::MAX_ALT_CHARS).into();
            }
        }
    }

    pub fn files(&self) -> Vec<Id> {
        let id = |block: &Block| match block {
            Block::UserFileRef(file) => file.file_id()?.parse().ok(),
            _ => None,
        };
        self.blocks.iter().filter_map(id).collect()
    }

    /// Encoded anew, so that equal messages are equal bytes however they were written.
    pub fn to_json(&self) -> Vec<String> {
        self.blocks.iter().map(|block| block.to_json()).collect()
    }

    /// The first words of the text or, if there is none, what the message refers to.
    pub fn title(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::PlainText(plain) => Some(plain.text.clone()),
            _ => None,
        });
        let references = self.blocks.iter().filter_map(|block| match block {
            Block::UserFileRef(file) if file.alt.trim().is_empty() => Some("A file".into()),
            Block::UserFileRef(file) => Some(file.alt.clone()),
            Block::ListingRef(listing) => Some(format!("Listing {}", listing.listing_id()?)),
            _ => None,
        });
        let mut titles = std::iter::once(texts.collect::<Vec<_>>().join(" ")).chain(references);
        title_from(titles.find(|text| !text.trim().is_empty()).unwrap_or_default().split_whitespace())
    }
}

fn block(json: &str) -> Result<Block> {
    let wrong_type = || {
        invalid_blocks("block_type", "Members send plain_text, user_file_ref and listing_ref blocks.".into())
    };
    let block = serde_json::from_str(json).map_err(|_| wrong_type())?;
    match &block {
        Block::PlainText(plain) => text::check(&plain.text, limits::PLAIN_TEXT).map_err(|problem| {
            let too_long = matches!(problem, InvalidText::TooLong(_));
            invalid_blocks(
                if too_long { "plain_text_length" } else { "invalid_text" },
                format!("A text {problem}."),
            )
        })?,
        Block::UserFileRef(file) => {
            file.check().map_err(|problem| invalid_blocks("invalid_ref", problem.to_string()))?;
            text::check(&file.alt, limits::PLAIN_TEXT)
                .map_err(|problem| invalid_blocks("invalid_text", format!("An alt text {problem}.")))?;
            if file.file_id().is_none_or(|id| id.parse::<Id>().is_err()) {
                return Err(unknown_file());
            }
        }
        Block::ListingRef(listing) => {
            listing.check().map_err(|problem| invalid_blocks("invalid_ref", problem.to_string()))?
        }
        _ => return Err(wrong_type()),
    }
    Ok(block)
}

pub fn unknown_file() -> Error {
    invalid_blocks("unknown_file", "A file is not yours, not completely uploaded, or deleted.".into())
}

fn invalid_blocks(reason: &'static str, message: String) -> Error {
    Error::Invalid { field: "blocks", reason, message }
}

/// The first words, on one line. A long text is cut between words, if it has a space in its second half.
fn title_from<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let spaced = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut title: Vec<char> = spaced.take(DERIVED_TITLE + 1).collect();
    if title.len() > DERIVED_TITLE {
        let space =
            title[..DERIVED_TITLE].iter().rposition(|c| *c == ' ').filter(|at| *at >= DERIVED_TITLE / 2);
        title.truncate(space.unwrap_or(DERIVED_TITLE - 1));
        title.push('…');
    }
    title.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn title(text: &str) -> String {
        Input::parse(&[Block::plain_text(text).to_json()]).unwrap().title()
    }

    #[test]
    fn a_title_is_one_line() {
        assert_eq!(title("\r\n  A house\r\n\r\nby\tthe sea "), "A house by the sea");
    }

    #[test]
    fn a_long_title_is_cut_between_words_or_else_between_characters() {
        assert_eq!(title(&"seven77 ".repeat(20)), format!("{}…", ["seven77"; 7].join(" ")));
        assert_eq!(title(&"家".repeat(61)), format!("{}…", "家".repeat(59)));
        assert_eq!(title(&"家".repeat(60)), "家".repeat(60));
    }
}
