//! A text that arrives in pieces, which may overlap, come out of order or never come.

use std::collections::BTreeMap;

use super::cut;

/// Offsets count characters.
#[derive(Debug, Default)]
pub struct PartialText {
    start: String,
    chars: usize,
    /// The pieces that follow a gap, by their offsets.
    ahead: BTreeMap<usize, String>,
    ahead_bytes: usize,
}

/// What a piece at `offset` adds to `held` characters. `None` if it adds nothing, or would leave a gap.
pub fn unseen(offset: usize, piece: &str, held: usize) -> Option<&str> {
    piece.char_indices().nth(held.checked_sub(offset)?).map(|(at, _)| &piece[at..])
}

impl PartialText {
    /// Nothing past this is kept.
    pub const MAX_CHARS: usize = 256 << 10;

    pub fn add(&mut self, offset: usize, piece: &str) {
        let piece = cut(piece, Self::MAX_CHARS.saturating_sub(offset));
        if offset > self.chars {
            let is_new = piece.len() > self.ahead.get(&offset).map_or(0, String::len);
            if is_new && self.ahead_bytes < Self::MAX_CHARS {
                self.ahead_bytes += piece.len();
                self.ahead_bytes -= self.ahead.insert(offset, piece.into()).map_or(0, |old| old.len());
            }
            return;
        }
        self.append(offset, piece);
        while let Some(next) = self.ahead.first_entry().filter(|next| *next.key() <= self.chars) {
            let (offset, piece) = next.remove_entry();
            self.ahead_bytes -= piece.len();
            self.append(offset, &piece);
        }
    }

    fn append(&mut self, offset: usize, piece: &str) {
        if let Some(new) = unseen(offset, piece, self.chars) {
            self.chars += new.chars().count();
            self.start += new;
        }
    }

    /// The text up to its first gap.
    pub fn start(&self) -> &str {
        &self.start
    }

    /// The length of that.
    pub fn chars(&self) -> usize {
        self.chars
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_join_in_any_order_and_none_is_shown_past_a_gap() {
        let mut text = PartialText::default();
        let mut add = |offset, piece| {
            text.add(offset, piece);
            text.start().to_owned()
        };
        assert_eq!([add(5, "👩 g"), add(0, "äb"), add(0, "ä"), add(9, "z")], ["", "äb", "äb", "äb"]);
        assert_eq!([add(1, "bçde👩"), add(8, "h")], ["äbçde👩 g", "äbçde👩 ghz"]);
    }

    #[test]
    fn it_keeps_a_bounded_amount() {
        let (mut text, long) = (PartialText::default(), "é".repeat(PartialText::MAX_CHARS));
        [1, 2, 3, usize::MAX].into_iter().for_each(|offset| text.add(offset, &long));
        assert_eq!(text.ahead.len(), 1);
        text.add(0, "ab");
        assert_eq!((text.chars(), text.ahead_bytes), (PartialText::MAX_CHARS, 0));
    }
}
