//! Turns a reply into pieces as it arrives: its tags, and the blocks of the Markdown between them.

use std::mem;

use super::after_tag::IndentAfterTag;
use super::prose::ProseBuffer;
use crate::Piece;
use crate::tags::{Scanner, TagName, Token};

/// Turns Markdown that arrives in chunks into blocks and embeds.
///
/// Every decision is made at a fixed place in the text, so how the text was cut cannot affect the pieces.
#[derive(Debug, Default)]
pub struct MarkdownStream {
    /// A `\n` that comes next completes a line ending that has been counted.
    after_cr: bool,
    scanner: Scanner,
    sink: TokenSink,
}

impl MarkdownStream {
    /// Adds text, and returns the pieces that it closed.
    pub fn push(&mut self, text: &str) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut emit = |token: Token<'_>| self.sink.accept(token, &mut pieces);
        for part in text.split_inclusive(['\r', '\n', '\0']) {
            if mem::replace(&mut self.after_cr, part.ends_with('\r')) && part == "\n" {
                continue;
            }
            let content = part.trim_end_matches(['\r', '\0']);
            self.scanner.push(content, &mut emit);
            if content.len() < part.len() {
                self.scanner.push(if part.ends_with('\r') { "\n" } else { "\u{FFFD}" }, &mut emit);
            }
        }
        pieces
    }

    /// The Markdown received but not yet given out, without leading blank lines or a half-written tag. Line
    /// endings and NUL are normalized. Until [`push`](Self::push) returns a piece, it only grows by appending.
    pub fn open_text(&self) -> &str {
        self.sink.prose.open_text()
    }

    /// Ends the text, and returns the remaining pieces.
    pub fn finish(mut self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.scanner.flush(&mut |token| self.sink.accept(token, &mut pieces));
        let mut blocks = Vec::new();
        self.sink.prose.finish(&mut blocks);
        pieces.extend(blocks.into_iter().map(Piece::Block));
        pieces
    }
}

/// Turns the scanner's tokens into pieces.
#[derive(Debug, Default)]
struct TokenSink {
    prose: ProseBuffer,
    /// The latest tag, until a closing tag for it comes.
    unclosed: Option<TagName>,
    after_tag: IndentAfterTag,
}

impl TokenSink {
    fn accept(&mut self, token: Token<'_>, pieces: &mut Vec<Piece>) {
        let (mut blocks, mut tag) = (Vec::new(), None);
        match token {
            Token::Tag(name, piece, _) if self.prose.allows_tag() => {
                self.after_tag.reset(self.prose.item_indent());
                self.prose.interrupt(&mut blocks);
                (tag, self.unclosed) = (Some(piece), Some(name));
            }
            Token::ClosingTag(name, _) if self.unclosed == Some(name) && self.prose.allows_tag() => {
                self.unclosed = None;
            }
            Token::Text(text) | Token::Tag(_, _, text) | Token::ClosingTag(_, text) => {
                self.after_tag.adjust(text, |text| self.prose.push(text, &mut blocks));
            }
        }
        pieces.extend(blocks.into_iter().map(Piece::Block).chain(tag));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: usize = 1 << 20;

    /// Feeds about 1 MB a character at a time, and returns how many blocks came out before `finish`.
    fn assert_linear(head: &str, unit: &str, tail: &str) -> usize {
        let text = [head, &unit.repeat(SIZE / unit.len()), tail].concat();
        let mut stream = MarkdownStream::default();
        let blocks = text.chars().map(|c| stream.push(c.encode_utf8(&mut [0; 4])).len()).sum();
        let parsed = stream.sink.prose.bytes_parsed;
        assert!(parsed <= 8 * text.len(), "{unit:?}: parsed {parsed} bytes");
        blocks
    }

    #[test]
    fn a_huge_element_costs_linear_work_and_still_closes_on_time() {
        for (head, unit, tail) in [
            ("", "a line of a long paragraph\n", "\n"),
            ("", "one line ", "\n\n"),
            ("```\n", "let some = code;\n\n", "```\n"),
            ("", "- an item of a loose list\n\n", "A"),
            ("1. one item\n\n", "   with many paragraphs\n\n", "A"),
            ("", "> a line of a long quotation\n>\n", "\n"),
            ("| a | b |\n|---|---|\n", "| a first cell | a second cell |\n", "\n"),
            ("", "    indented code goes on\n\n", "A"),
        ] {
            assert_eq!(assert_linear(head, unit, tail), 1, "{unit:?}");
        }
    }

    #[test]
    fn lines_that_only_look_like_closers_cost_linear_work() {
        assert_eq!(assert_linear("", "#this is not a heading, and it goes on\n", "\n"), 1);
        assert_eq!(assert_linear("> quote\n", "lazy continuation of the quotation\n", "\n"), 1);
        assert_eq!(assert_linear("- item\n", "lazy continuation of the list item\n", "\nA"), 1);
        assert_eq!(assert_linear("<pre>\n", "blank lines do not end this HTML\n\n", ""), 0);
        assert_eq!(assert_linear("", "[label]: https://example.com/a/definition\n", ""), 0);
    }

    #[test]
    fn formulas_and_links_that_never_close_cost_linear_work() {
        assert!(assert_linear("$$\n", "a line of no formula at all\n\n", "") > 30_000);
        assert!(assert_linear("", "[a link][undefined] in a long paragraph\n\n", "") > 20_000);
    }

    #[test]
    fn dense_text_is_not_parsed_past_a_fixed_size() {
        let mut stream = MarkdownStream::default();
        assert_eq!(stream.push(&"*a* ".repeat(SIZE)), []);
        assert_eq!(stream.push("<artifact uri='art://a'/>\n\n# More\n"), []);
        assert_eq!(stream.sink.prose.bytes_parsed, 0);
        assert_eq!(stream.finish().len(), 1);
    }

    #[test]
    fn tags_cost_linear_work_wherever_they_stand() {
        let tag = "<artifact uri='art://a'/>";
        assert_eq!(assert_linear("", &format!("text {tag}"), ""), 2 * (SIZE / 30));
        assert_eq!(assert_linear("", &format!("`{tag}` "), "\n\n"), 1);
        assert_eq!(assert_linear("```\n", &format!("{tag}\n"), &format!("```\n{tag}")), 2);
        assert_eq!(assert_linear("- ```\n", &format!("  {tag}\n"), "\nA"), 1);
        assert_eq!(assert_linear("a ", "<choices items='> > > ", "\n\n"), 1);
    }
}
