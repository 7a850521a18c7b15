//! Finds tags in streamed text, buffering whatever may be the start of one.

use super::{Piece, TagName, attributes};

const MAX_TAG_BYTES: usize = 16 * 1024;
/// Any `>` may end a tag, and trying one costs a reading of the whole tag.
const MAX_ATTEMPTS: usize = 32;

pub enum Token<'a> {
    Text(&'a str),
    /// A well-formed tag, and its source. The scanner does not know whether it is inside code.
    Tag(TagName, Piece, &'a str),
    ClosingTag(TagName, &'a str),
}

#[derive(Debug, Default)]
pub struct Scanner {
    /// Empty, or starts with `<`.
    buffer: String,
    /// Known once white space has followed it. With the offset of the attributes.
    name: Option<(TagName, usize)>,
    attempts: usize,
}

impl Scanner {
    /// Every line ending in `text` is `\n`.
    pub fn push(&mut self, mut text: &str, emit: &mut impl FnMut(Token<'_>)) {
        while let Some(c) = text.chars().next() {
            let taken;
            if self.buffer.is_empty() && c != '<' {
                (taken, text) = text.split_at(text.find('<').unwrap_or(text.len()));
                emit(Token::Text(taken));
            } else {
                (taken, text) = text.split_at(c.len_utf8());
                self.buffer.push_str(taken);
                match self.name {
                    None => self.read_name(c, emit),
                    Some((name, start)) => self.read_attributes(name, start, c, emit),
                }
            }
        }
    }

    /// Emits the buffer as text.
    pub fn flush(&mut self, emit: &mut impl FnMut(Token<'_>)) {
        self.flush_to(self.buffer.len(), emit);
    }

    fn read_name(&mut self, last: char, emit: &mut impl FnMut(Token<'_>)) {
        let closing = self.buffer.starts_with("</");
        let written = &self.buffer[1 + usize::from(closing)..];
        let is_start =
            |word: &str| word.get(..written.len()).is_some_and(|start| start.eq_ignore_ascii_case(written));
        if TagName::ALL.iter().any(|(_, word)| is_start(word)) {
            return;
        }
        let written = written.strip_suffix(last).unwrap_or(written);
        match TagName::ALL.iter().find(|(_, word)| word.eq_ignore_ascii_case(written)) {
            Some(&(name, _)) if closing && last == '>' => {
                emit(Token::ClosingTag(name, &self.buffer));
                *self = Self::default();
            }
            Some(&(name, _)) if !closing && last.is_ascii_whitespace() => {
                self.name = Some((name, self.buffer.len()))
            }
            _ => self.flush_to(self.buffer.len() - usize::from(last == '<'), emit),
        }
    }

    fn read_attributes(&mut self, name: TagName, start: usize, last: char, emit: &mut impl FnMut(Token<'_>)) {
        let before = &self.buffer[..self.buffer.len() - last.len_utf8()];
        if last == '>' {
            let text = before[start..].trim_end();
            self.attempts += 1;
            match attributes::parse(text.strip_suffix('/').unwrap_or(text)).map(|found| name.piece(&found)) {
                Some(Some(piece)) => {
                    emit(Token::Tag(name, piece, &self.buffer));
                    *self = Self::default();
                }
                None if self.attempts < MAX_ATTEMPTS => {}
                _ => self.flush(emit),
            }
        } else if let Some((next, at)) = opening_at_end(before).filter(|_| last.is_ascii_whitespace()) {
            // A tag that was never closed must not swallow the next one.
            self.flush_to(at, emit);
            self.name = Some((next, self.buffer.len()));
        } else if self.buffer.len() > MAX_TAG_BYTES
            || (last == '\n' && before.trim_end_matches([' ', '\t']).ends_with('\n'))
        {
            self.flush(emit);
        }
    }

    fn flush_to(&mut self, end: usize, emit: &mut impl FnMut(Token<'_>)) {
        emit(Token::Text(&self.buffer[..end]));
        self.buffer.drain(..end);
        (self.name, self.attempts) = (None, 0);
    }
}

/// The name that `text` ends with, after a `<`, and the offset of that `<`.
fn opening_at_end(text: &str) -> Option<(TagName, usize)> {
    TagName::ALL.iter().find_map(|&(name, word)| {
        let at = text.len().checked_sub(word.len() + 1)?;
        text.get(at..)?.strip_prefix('<')?.eq_ignore_ascii_case(word).then_some((name, at))
    })
}
