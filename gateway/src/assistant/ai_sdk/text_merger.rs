//! Joins deltas and blocks into one text that only grows.
//!
//! Deltas are the Markdown that the model wrote, and stop short of a block's end. The block has the same words in
//! Liaison's own Markdown. So deltas are passed on up to a letter, for as long as the two spellings agree,
//! and the block supplies what follows that letter. A digit is no letter, since a list may be numbered afresh.
//!
//! The two never join inside code, except in a fence that starts the block. Elsewhere they may spell its edges
//! differently, and a client would then read the code as Markdown, and load the images in it.

use std::mem;

/// The block puts a bare URL in brackets.
const URL_STARTS: [&str; 3] = ["https://", "http://", "www."];

#[derive(Default)]
pub struct TextMerger {
    has_begun: bool,
    /// How many letters were passed on that no block has covered yet.
    letters_sent: usize,
    open: OpenBlock,
}

/// The deltas since the last block.
#[derive(Default)]
struct OpenBlock {
    chars: usize,
    letters: usize,
    /// The end of the deltas, while it may be the start of a URL.
    undecided: String,
    /// What has come since the last letter.
    gap: String,
    /// Whether `gap` ends inside a code span, whose letters wait with it.
    in_span: bool,
    in_fence: bool,
    /// On the line that opens a fence, of which a block keeps the first word.
    in_info: bool,
    /// No more deltas are passed on: the rest of the text comes with the finished block.
    is_deferred: bool,
}

impl TextMerger {
    /// Returns the text to add.
    pub fn delta(&mut self, offset: usize, text: &str) -> String {
        let mut added = String::new();
        self.open.is_deferred |= offset != self.open.chars;
        self.open.chars += text.chars().count();
        let text = mem::take(&mut self.open.undecided) + text;
        for (at, c) in text.char_indices() {
            let mut url_starts = URL_STARTS.iter().filter(|_| !self.open.in_fence && !self.open.in_span);
            self.open.is_deferred |= url_starts.clone().any(|start| text[at..].starts_with(start));
            if self.open.is_deferred {
                break;
            }
            if url_starts.any(|start| start.starts_with(&text[at..])) {
                self.open.undecided = text[at..].into();
                break;
            }
            if !c.is_alphabetic() || self.open.in_span {
                self.open.extend_gap(c);
                continue;
            }
            let Some(gap) = self.open.close_gap() else {
                self.open.is_deferred = true;
                break;
            };
            if self.open.letters > self.letters_sent {
                added.extend([self.separator(), &gap]);
                added.push(c);
                self.letters_sent = self.open.letters;
            }
        }
        added
    }

    /// Returns the text to add.
    pub fn block(&mut self, markdown: &str) -> String {
        self.open = OpenBlock::default();
        let markdown = markdown.trim_end();
        let letters = markdown.char_indices().filter(|(_, c)| c.is_alphabetic());
        let Some(last_sent) = self.letters_sent.checked_sub(1) else {
            return format!("{}{markdown}", self.separator());
        };
        match letters.clone().nth(last_sent) {
            Some((at, letter)) => {
                self.letters_sent = 0;
                markdown[at + letter.len_utf8()..].into()
            }
            // The deltas had reached the next block before this one closed.
            None => {
                self.letters_sent -= letters.count();
                String::new()
            }
        }
    }

    fn separator(&mut self) -> &'static str {
        if mem::replace(&mut self.has_begun, true) && self.letters_sent == 0 { "\n\n" } else { "" }
    }
}

impl OpenBlock {
    fn extend_gap(&mut self, c: char) {
        if c == '`' && !self.in_fence {
            self.in_span = !self.in_span && !self.gap.ends_with('`');
        }
        self.gap.push(c);
    }

    /// The gap as the block will spell it, or `None` if that is not known yet.
    fn close_gap(&mut self) -> Option<String> {
        let (gap, is_first) = (mem::take(&mut self.gap), self.letters == 0);
        self.letters += 1 + gap.chars().filter(|c| c.is_alphabetic()).count();
        let mut spelled = String::new();
        for (n, line) in gap.split_inclusive('\n').enumerate() {
            let (content, starts_line) = (line.trim_start_matches([' ', '>']), is_first || n > 0);
            let is_fence = is_first && n == 0 && line.starts_with("```");
            let rest = if is_fence { &line[3..] } else { line };
            let may_bound_code = match (is_fence || self.in_info, self.in_fence) {
                (true, _) => rest.contains('`'),
                (false, true) => rest.contains("```"),
                (false, false) => !has_only_plain_spans(rest) || (starts_line && rest.contains("~~~")),
            };
            if may_bound_code || (self.in_info && !line.ends_with('\n')) {
                return None;
            }
            self.in_fence |= is_fence;
            self.in_info = is_fence && !line.ends_with('\n');
            let may_be_indented_code = starts_line && (line.contains("    ") || line.contains('\t'));
            let may_be_respelled = line.contains(['[', '<', '|', '\\'])
                || may_start_formula(line)
                || line.ends_with('&')
                || line.contains("&#");
            let is_outside_spans = |mark| line.split('`').step_by(2).any(|text| text.contains(mark));
            let may_be_emphasis = is_outside_spans('_') && (starts_line || line != "_");
            if !self.in_fence && (may_be_indented_code || may_be_respelled || may_be_emphasis) {
                return None;
            }
            match content
                .strip_prefix(['*', '+'])
                .filter(|rest| rest.starts_with(' ') && !rest.starts_with(" *") || rest.starts_with(" **"))
            {
                Some(item) if starts_line && !self.in_fence => {
                    spelled.extend([&line[..line.len() - content.len()], "-", item])
                }
                _ => spelled.push_str(line),
            }
        }
        Some(spelled)
    }
}

/// A price is written as it came.
fn may_start_formula(line: &str) -> bool {
    line.split('$').skip(1).any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether each backtick in `line` is the start or the end of a code span.
fn has_only_plain_spans(line: &str) -> bool {
    !line.contains("``") && !line.contains("\\`") && line.matches('`').count().is_multiple_of(2)
}

#[cfg(test)]
mod tests {
    use liaison_blocks::{MarkdownStream, Piece, parse};

    use super::*;

    /// What a client is shown of a reply that comes in pieces of `size` characters, and how much of that came early.
    fn shown(reply: &str, size: usize) -> (String, usize) {
        let (mut stream, mut merger) = (MarkdownStream::default(), TextMerger::default());
        let (mut shown, mut early, mut offset) = (String::new(), 0, 0);
        let close = |merger: &mut TextMerger, pieces: Vec<Piece>| -> String {
            let markdown =
                |piece| if let Piece::Block(block) = piece { block.to_markdown() } else { unreachable!() };
            pieces.into_iter().map(|piece| merger.block(&markdown(piece))).collect()
        };
        for piece in reply.chars().collect::<Vec<_>>().chunks(size) {
            let closed = stream.push(&String::from_iter(piece));
            offset *= usize::from(closed.is_empty());
            shown += &close(&mut merger, closed);
            let delta: String = stream.open_text().chars().skip(offset).collect();
            let added = merger.delta(offset, &delta);
            (offset, early) = (offset + delta.chars().count(), early + added.len());
            shown += &added;
        }
        (shown + &close(&mut merger, stream.finish()), early)
    }

    #[test]
    fn however_a_reply_is_cut_the_client_reads_the_same_blocks() {
        for reply in [
            "Héllo, **bold** and *slanted* wörld!\n\nQ & A: 3 * 4 = 12, snake_case.\n\n---\n\n# Next\n\nThe end…",
            "Steps:\n\n* one\n* **two**\n  + deep\n* `three`\n\n1. a\n1. b\n\nDone.",
            "Run:\n\n```sh\nls [a]* _x <y\n\n* z\n```\n\nThen\n\n~~~\nmore\n~~~\n\n    indented\n\nText",
            "See [the docs](https://example.com/a_b) or <https://example.com>, _this_, __that__ &amp; more.",
            "| a | b |\n|---|--:|\n| 1 | two |\n\n> quoted\n> * item\n\n* * *\n\nAfter",
            "```js title=\"x\"\nlet a;\n```\n\nThen\n\n```c++\nint b;\n```\n\nEnd",
            "| a |\n|---|\n| b | extra |\n\nAfter\n\nc | d\n--|--\ne | f | g\n\nEnd",
            "Use `snake_case` or `b`, and\n\n- `c d` e\n\n```\nf `g` ``` h\n```\n\nEnd",
            "Go to https://example.com/a_b, or www.example.com with it.\n\nSo \\(a_1\\) is $2x$ for $5.\n\n\\[\nb\n=\nc\n\\]\n\nEnd",
            "See [the survey][1].\n\nMore words.\n\n[1]: https://example.com/s\n\nEnd",
            // Nothing here is an image, and nothing may become one.
            "`` a ![x](https://a.b/c) `` d\n\n`e ``![x](https://a.b/c)`` f\n\n\\`g `![x](https://a.b/c)` h",
            "-   ```\n    a\n    ![x](https://a.b/c)\n    ```\n\n```a`\nb ``![x](https://a.b/c)`` d",
            "-   ~~~\n    a\n    ![x](https://a.b/c)\n    ~~~\n\n- b `c\n- d` e ![x](https://a.b/c)` f",
            "- a\n\n      b\n      ![x](https://a.b/c)\n\n>     d\n>     ![x](https://a.b/c)",
            "9. a\n1. b\n1. c\n\nIn 2026, &#39;4x4&#39; v1_2.",
        ] {
            for size in 1..=reply.len() {
                let (shown, _) = shown(reply, size);
                assert_eq!(parse(&shown), parse(reply), "in pieces of {size}: {shown:?}");
            }
        }
    }

    #[test]
    fn plain_words_do_not_wait_for_their_block() {
        assert_eq!(shown("One, two and **three**.", 1), ("One, two and **three**.".into(), 20));
    }

    #[test]
    fn after_a_missed_delta_the_text_waits_for_its_block() {
        let mut merger = TextMerger::default();
        assert_eq!(
            [merger.delta(0, "One "), merger.delta(8, "three"), merger.block("One two three.")],
            ["One", "", " two three."]
        );
    }
}
