//! Escapes the characters of a text that would be read as Markdown, and leaves the rest readable.

use std::ops::Range;

use super::tokens::Token;
use crate::markdown::{
    formulas::{self, Formulas},
    opaque::Opaque,
};

/// Where a run of inline text stands, which decides what its edges could be mistaken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Paragraph,
    Heading,
    Cell,
}

/// How a character of text is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Encoding {
    Plain,
    Backslash,
    /// For what a backslash cannot protect: white space and letters.
    Entity,
}

pub fn write(tokens: &[Token], container: Container) -> String {
    let encoding = |token: &Token| {
        if matches!(token, Token::Text('\r' | '\n')) { Encoding::Entity } else { Encoding::Plain }
    };
    let mut escaper = Escaper { tokens, encodings: tokens.iter().map(encoding).collect() };
    escaper.protect_lines(container);
    escaper.keep_delimiters_flanking();
    for symbol in ['*', '_', '~'] {
        escaper.protect_delimiter_lookalikes(symbol);
    }
    escaper.protect_punctuation();
    escaper.protect_dollars();

    let mut out = String::with_capacity(tokens.len());
    for (token, encoding) in tokens.iter().zip(escaper.encodings) {
        push(&mut out, token.char(), encoding);
    }
    out
}

/// Escapes a link target, a title or a fence's language, in which `special` would end it.
pub fn attribute(text: &str, special: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let encoding = match c {
            '\r' | '\n' => Encoding::Entity,
            '&' if continues_entity(text[at + 1..].chars()) => Encoding::Backslash,
            _ if c == '\\' || special.contains(&c) => Encoding::Backslash,
            _ => Encoding::Plain,
        };
        push(&mut out, c, encoding);
    }
    out
}

fn push(out: &mut String, c: char, encoding: Encoding) {
    match encoding {
        Encoding::Plain => out.push(c),
        Encoding::Backslash => out.extend(['\\', c]),
        Encoding::Entity => out.push_str(&format!("&#{};", u32::from(c))),
    }
}

fn continues_entity(after_ampersand: impl Iterator<Item = char>) -> bool {
    let mut rest = after_ampersand.take(33).enumerate();
    rest.find(|&(_, c)| !c.is_ascii_alphanumeric() && c != '#').is_some_and(|(at, c)| at > 0 && c == ';')
}

struct Escaper<'a> {
    tokens: &'a [Token],
    encodings: Vec<Encoding>,
}

impl Escaper<'_> {
    /// Guards against white space being trimmed, and against a line being read as the start of another block.
    fn protect_lines(&mut self, container: Container) {
        let mut start = 0;
        for line in self.tokens.split(|&token| token == Token::Newline) {
            let text: String = line.iter().map(|token| token.char()).collect();
            let content = line.iter().rposition(|&token| token != Token::Syntax(' ')).unwrap_or(0);
            for edge in [0, content] {
                if line.get(edge).is_some_and(|token| matches!(token.char(), ' ' | '\t' | '\x0B' | '\x0C')) {
                    self.escape_at(start + edge, Encoding::Entity);
                }
            }
            let marker = match container {
                Container::Paragraph => block_marker(&text),
                Container::Heading => {
                    let rest = text.trim_end_matches('#');
                    let closes = rest.len() < text.len() && (rest.is_empty() || rest.ends_with([' ', '\t']));
                    closes.then(|| rest.chars().count())
                }
                Container::Cell => None,
            };
            if let Some(at) = marker {
                self.escape_at(start + at, Encoding::Backslash);
            }
            start += line.len() + 1;
        }
    }

    /// A delimiter only works with the right neighbours. An entity counts as punctuation, which always suits.
    fn keep_delimiters_flanking(&mut self) {
        for run in self.runs(|token| matches!(token, Token::Open(_) | Token::Close(_))) {
            let (before, after) = (run.start.wrapping_sub(1), run.end);
            let token = self.tokens[run.start];
            let (outer, inner) =
                if matches!(token, Token::Open(_)) { (before, after) } else { (after, before) };
            if self.written(inner).is_whitespace() {
                self.escape_at(inner, Encoding::Entity);
            }
            let needs_boundary = token.char() == '_' || self.written(inner).is_ascii_punctuation();
            if needs_boundary && self.written(outer).is_alphanumeric() {
                self.escape_at(outer, Encoding::Entity);
            }
        }
    }

    /// Escapes the runs of `symbol` that could pair with another run, or merge with a real delimiter.
    fn protect_delimiter_lookalikes(&mut self, symbol: char) {
        let mut runs = self.runs(|token| token.char() == symbol && !matches!(token, Token::Syntax(_)));
        // A lone tilde strikes nothing out.
        let is_tilde = |at: usize| self.tokens.get(at).is_some_and(|token| token.char() == '~');
        runs.retain(|run| {
            symbol != '~' || run.len() > 1 || is_tilde(run.end) || is_tilde(run.start.wrapping_sub(1))
        });
        let roles: Vec<(bool, bool)> = runs
            .iter()
            .map(|run| {
                let (before, after) = (self.written(run.start.wrapping_sub(1)), self.written(run.end));
                let inert = symbol == '_' && before.is_alphanumeric() && after.is_alphanumeric();
                (!inert && !after.is_whitespace(), !inert && !before.is_whitespace())
            })
            .collect();
        let first_opener = roles.iter().position(|&(opens, _)| opens);
        let last_closer = roles.iter().rposition(|&(_, closes)| closes);
        for (index, (run, (opens, closes))) in runs.into_iter().zip(roles).enumerate() {
            let pairs = (opens && last_closer.is_some_and(|closer| index < closer))
                || (closes && first_opener.is_some_and(|opener| opener < index));
            // Escaping part of a run would change the neighbours of the rest.
            if pairs || self.encodings[run.start] != Encoding::Plain {
                run.for_each(|at| self.escape_at(at, Encoding::Backslash));
            }
        }
    }

    /// Prices stay as they are, unless some of the text's dollars would enclose a formula.
    fn protect_dollars(&mut self) {
        if !self.tokens.contains(&Token::Text('$')) {
            return;
        }
        let (mut line, mut dollars) = (String::new(), Vec::new());
        for (at, (token, encoding)) in self.tokens.iter().zip(&self.encodings).enumerate() {
            dollars.extend((*token == Token::Text('$')).then_some((line.len(), at)));
            push(&mut line, token.char(), *encoding);
        }
        let Formulas { closed, open } = formulas::find(&line, &Opaque::default());
        let mut ends = closed.iter().flat_map(|it| [it.range.start, it.range.end - 1]).chain(open);
        if ends.any(|end| dollars.binary_search_by_key(&end, |(offset, _)| *offset).is_ok()) {
            dollars.into_iter().for_each(|(_, at)| self.escape_at(at, Encoding::Backslash));
        }
    }

    fn protect_punctuation(&mut self) {
        let has = |c| self.tokens.iter().any(|token| token.char() == c);
        let may_hold_address = has('@') && has('>');
        let may_define = self.tokens.windows(2).any(|pair| pair[0].char() == ']' && pair[1].char() == ':');
        // Backwards, because a character's form depends on how the next one is written.
        for (at, token) in self.tokens.iter().enumerate().rev() {
            let next = self.written(at + 1);
            let encoding = match token.char() {
                '`' => Encoding::Backslash,
                '\\' if next.is_ascii_punctuation() || self.tokens.get(at + 1) == Some(&Token::Newline) => {
                    Encoding::Backslash
                }
                '&' if continues_entity(self.tokens[at + 1..].iter().map(|token| token.char())) => {
                    Encoding::Backslash
                }
                '<' if next.is_ascii_alphabetic() || matches!(next, '/' | '!' | '?') => Encoding::Backslash,
                '<' if may_hold_address && !next.is_whitespace() => Encoding::Backslash,
                '[' if (at == 0 && may_define) || next == '^' => Encoding::Backslash,
                // Alone it is text, but a client may join it to text that defines its label, and load an image.
                '[' if at > 0 && self.tokens[at - 1] == Token::Text('!') => Encoding::Backslash,
                '(' if at > 0 && self.tokens[at - 1] == Token::Text(']') => Encoding::Backslash,
                '!' if self.tokens.get(at + 1) == Some(&Token::Syntax('[')) => Encoding::Backslash,
                _ => Encoding::Plain,
            };
            self.escape_at(at, encoding);
        }
    }

    /// The maximal runs of equal tokens that are `wanted`.
    fn runs(&self, wanted: impl Fn(Token) -> bool) -> Vec<Range<usize>> {
        let mut end = 0;
        let runs = self.tokens.chunk_by(|a, b| a == b).filter_map(|run| {
            end += run.len();
            wanted(run[0]).then(|| end - run.len()..end)
        });
        runs.collect()
    }

    /// The character that a neighbour sees at `at`. Beyond either end it sees the edge of a line.
    fn written(&self, at: usize) -> char {
        match self.encodings.get(at) {
            None => '\n',
            Some(Encoding::Plain) => self.tokens[at].char(),
            Some(Encoding::Backslash) => '\\',
            Some(Encoding::Entity) => '&',
        }
    }

    fn escape_at(&mut self, at: usize, encoding: Encoding) {
        if let Some(Token::Text(_)) = self.tokens.get(at) {
            self.encodings[at] = self.encodings[at].max(encoding);
        }
    }
}

/// The position of the character that would make `line` something other than a line of a paragraph.
fn block_marker(line: &str) -> Option<usize> {
    let ends_marker = |rest: &str| rest.chars().next().is_none_or(char::is_whitespace);
    let first = line.chars().next()?;
    let is_marker = match first {
        '0'..='9' => {
            let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
            return rest.strip_prefix(['.', ')']).is_some_and(ends_marker).then(|| line.len() - rest.len());
        }
        '>' => true,
        '#' => ends_marker(line.trim_start_matches('#')),
        '~' => line.starts_with("~~~"),
        '-' | '+' | '*' if ends_marker(&line[1..]) => true,
        // A rule, a heading's underline or a table's delimiter row.
        '-' | '*' | '_' | '=' | '|' | ':' => line.chars().all(|c| "-*_=|:".contains(c) || c.is_whitespace()),
        _ => false,
    };
    is_marker.then_some(0)
}
