//! Buffers the Markdown between tags, and gives out each block once it is closed.

use std::{mem, ops::Range};

use super::budget::ReparseBudget;
use super::open_element::{MayClose, OpenElement};
use super::outline::{Input, outline};
use super::references::References;
use super::{line, literal, tree, verbatim};
use crate::Block;

/// The most text that waits for the definition of a link in it.
const MAX_HELD_BYTES: usize = 32 << 10;

/// Every decision is made at a fixed place in the text, so how the text was cut cannot affect the blocks.
#[derive(Debug, Default)]
pub struct ProseBuffer {
    /// The text since the last block, with `\n` for every line ending and no leading blank line.
    source: String,
    /// The length of the start of `source` that is converted already, but made no block (link definitions).
    converted: usize,
    /// Pieces within that start whose blocks wait for the definitions of `undefined`, since sources are listed last.
    held: Vec<Range<usize>>,
    undefined: Vec<String>,
    line: Line,
    open: OpenElement,
    /// A line may have closed `open`, but the budget did not allow a parse.
    parse_deferred: bool,
    /// The open text became too dense to parse, so it and all that follows make one block.
    is_verbatim: bool,
    budget: ReparseBudget,
    /// Separate from `budget`: exhausting that only delays a block, while exhausting this leaves a tag as text.
    tag_budget: ReparseBudget,
    references: References,
    #[cfg(test)]
    pub bytes_parsed: usize,
}

/// The line being received.
#[derive(Debug, Default)]
struct Line {
    start: usize,
    has_text: bool,
    after_blank: bool,
}

impl ProseBuffer {
    /// Adds text in which every line ending is `\n`, and appends the blocks that it closed.
    pub fn push(&mut self, text: &str, blocks: &mut Vec<Block>) {
        self.tag_budget.credit(text.len());
        for piece in text.split_inclusive('\n') {
            let content = piece.trim_end_matches('\n');
            self.extend_line(content, blocks);
            if content.len() < piece.len() {
                self.end_line(blocks);
            }
        }
    }

    pub fn open_text(&self) -> &str {
        // Leading white space is held back: it may turn out to be a blank line.
        if self.line.start == 0 && !self.line.has_text { "" } else { &self.source }
    }

    /// Whether a tag that comes next counts as one. In code it does not, nor in a table row, which it would break.
    pub fn allows_tag(&mut self) -> bool {
        let in_fence = matches!(self.open, OpenElement::Fence { .. }) && !self.parse_deferred;
        if in_fence || self.tag_budget.is_exhausted() || !self.can_parse(self.source.len()) {
            return false;
        }
        let text = &self.source[self.converted..];
        self.tag_budget.charge(text.len());
        #[cfg(test)]
        {
            self.bytes_parsed += text.len();
        }
        !self.source[self.line.start..].trim_start().starts_with('|') && !literal::at_end(text)
    }

    /// The indentation of the top-level list item to which the line being received belongs.
    pub fn item_indent(&self) -> Option<usize> {
        let text = &self.source[self.line.start..];
        match self.open {
            OpenElement::List(item) if line::split_indent(text).0 >= item.content => Some(item.content),
            _ => line::Marker::of(text).map(|item| item.content),
        }
    }

    /// Closes all that is open, before a tag. A bullet or the like that led only to the tag is dropped.
    pub fn interrupt(&mut self, blocks: &mut Vec<Block>) {
        if line::is_only_markers(&self.source[self.line.start..]) {
            self.source.truncate(self.line.start);
        }
        self.close(blocks);
    }

    /// Closes all that is open. Link definitions still serve the text that follows.
    pub fn close(&mut self, blocks: &mut Vec<Block>) {
        if self.line.start < self.source.len() {
            self.source.push('\n');
            self.line.start = self.source.len();
        }
        if self.can_parse(self.line.start) {
            let cuts = outline(self.pending(), Input::Complete).cuts;
            self.convert(&cuts, blocks);
            self.release(blocks);
        } else {
            self.release(blocks);
            blocks.push(verbatim::block(self.pending()));
        }
        self.source.clear();
        (self.converted, self.line, self.open, self.parse_deferred, self.is_verbatim) = Default::default();
    }

    /// Ends the text.
    pub fn finish(mut self, blocks: &mut Vec<Block>) {
        self.close(blocks);
        blocks.extend(self.references.unused());
    }

    fn extend_line(&mut self, content: &str, blocks: &mut Vec<Block>) {
        let was_at_margin = line::starts_at_margin(&self.source[self.line.start..]);
        self.source.push_str(content);
        self.line.has_text |= !line::is_blank(content);

        // The paragraph after a list can be long, and its first characters are enough to close the list.
        if self.line.after_blank
            && self.open.ends_at_margin()
            && !was_at_margin
            && line::starts_at_margin(&self.source[self.line.start..])
            && !self.budget.is_exhausted()
            && self.can_parse(self.line.start)
        {
            // A letter stands in for the unfinished line, which might look closed when it is not.
            let cuts = outline(&format!("{}x", self.pending()), Input::Partial).cuts;
            self.open = OpenElement::Other;
            self.convert(&cuts, blocks);
        }
    }

    fn end_line(&mut self, blocks: &mut Vec<Block>) {
        if self.open_text().is_empty() {
            self.source.clear();
            return;
        }
        self.source.push('\n');
        let next = Line { start: self.source.len(), has_text: false, after_blank: !self.line.has_text };
        let ended = mem::replace(&mut self.line, next);
        let text = &self.source[ended.start..];
        self.budget.credit(text.len());

        // A first line that starts with a letter opens a paragraph, and can close nothing.
        if ended.start == 0 && text.starts_with(char::is_alphabetic) {
            self.open = OpenElement::Paragraph;
        }
        let closes = self.open.advance(text, ended.after_blank);
        self.parse_deferred |= closes != MayClose::No;
        let affordable = match closes {
            MayClose::Likely => !self.budget.is_exhausted(),
            MayClose::Possibly | MayClose::No => self.budget.covers(self.pending().len()),
        };
        if self.parse_deferred && affordable && self.can_parse(self.line.start) {
            let outline = outline(self.pending(), Input::Partial);
            self.open = outline.open;
            self.parse_deferred = false;
            self.convert(&outline.cuts, blocks);
        }
    }

    /// Whether the text that is not converted yet may be parsed, up to `end`.
    fn can_parse(&mut self, end: usize) -> bool {
        self.is_verbatim =
            self.is_verbatim || verbatim::is_too_dense_to_parse(&self.source[self.converted..end]);
        !self.is_verbatim
    }

    /// The complete lines that are not converted yet.
    fn pending(&self) -> &str {
        &self.source[self.converted..self.line.start]
    }

    /// Converts the pending text up to each of the `cuts`, and charges the budget for what stays open.
    fn convert(&mut self, cuts: &[usize], blocks: &mut Vec<Block>) {
        #[cfg(test)]
        {
            self.bytes_parsed += self.pending().len() + cuts.last().unwrap_or(&0);
        }
        let (base, given) = (self.converted, blocks.len());
        for cut in cuts {
            let piece = mem::replace(&mut self.converted, base + cut)..base + cut;
            let converted = tree::convert(&self.source[piece.clone()], &mut self.references);
            if self.held.is_empty() && converted.undefined.is_empty() {
                blocks.extend(converted.blocks);
                continue;
            }
            self.held.push(piece);
            self.undefined.extend(converted.undefined);
            while self.undefined.pop_if(|label| self.references.get(label).is_some()).is_some() {}
            if self.undefined.is_empty() || self.converted - self.held[0].start > MAX_HELD_BYTES {
                self.release(blocks);
            }
        }
        self.budget.charge(self.pending().len());

        if blocks.len() > given {
            self.forget_given_text();
        }
    }

    fn forget_given_text(&mut self) {
        let given = self.held.first().map_or(self.converted, |piece| piece.start);
        let lines = self.source[given..self.line.start].split_inclusive('\n');
        let spent = given + lines.take_while(|text| line::is_blank(text)).map(str::len).sum::<usize>();
        self.source.drain(..spent);
        self.line.start -= spent;
        self.converted = self.converted.saturating_sub(spent);
        self.held.iter_mut().for_each(|piece| *piece = piece.start.saturating_sub(spent)..piece.end - spent);
    }

    fn release(&mut self, blocks: &mut Vec<Block>) {
        self.undefined.clear();
        for piece in mem::take(&mut self.held) {
            blocks.extend(tree::convert(&self.source[piece], &mut self.references).blocks);
        }
    }
}
