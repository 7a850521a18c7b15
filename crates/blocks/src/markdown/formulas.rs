//! Finds TeX between `$`, `$$`, `\(` and `\[`, and tells it from prices, shell variables and escaped brackets.

use std::ops::Range;

use super::{line, opaque::Opaque};

const MAX_BYTES: usize = 8 << 10;
/// The most that the markers of lists and quotes take before a formula that starts its line.
const MAX_PREFIX_BYTES: usize = 64;

#[derive(Debug)]
pub struct Formula {
    /// With its delimiters.
    pub range: Range<usize>,
    pub tex: String,
    pub display: bool,
}

#[derive(Default)]
pub struct Formulas {
    pub closed: Vec<Formula>,
    /// Where a displayed one starts that more lines could close.
    pub open: Option<usize>,
}

pub fn may_be_in(source: &str) -> bool {
    source.contains('$') || source.contains("\\(") || source.contains("\\[")
}

pub fn find(source: &str, opaque: &Opaque) -> Formulas {
    let (mut found, mut at, mut line_start) = (Formulas::default(), 0, 0);
    while let Some(rest) = source.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        let (opener, closer) = match rest {
            [b'$', b'$', b'$', ..] => {
                at += rest.iter().take_while(|byte| **byte == b'$').count();
                continue;
            }
            [b'$', b'$', ..] => ("$$", "$$"),
            [b'$', ..] => ("$", "$"),
            [b'\\', b'(', ..] => ("\\(", "\\)"),
            [b'\\', b'[', ..] if !opaque.is_in_link(at) => ("\\[", "\\]"),
            _ => {
                line_start = if rest[0] == b'\n' { at + 1 } else { line_start };
                at += if matches!(rest, [b'\\', next, ..] if *next != b'\n') { 2 } else { 1 };
                continue;
            }
        };
        let candidate = Candidate { source, prefix: &source[line_start..at], start: at, opener, closer };
        at += opener.len();
        if opaque.is_literal(candidate.start) {
            continue;
        }
        match candidate.find_closer() {
            Search::Found(end) => {
                if let Some(formula) = candidate.formula(end, opaque) {
                    at = formula.range.end;
                    line_start = source[candidate.start..at]
                        .rfind('\n')
                        .map_or(line_start, |n| candidate.start + n + 1);
                    found.closed.push(formula);
                }
            }
            Search::Unfinished => found.open = found.open.or(Some(candidate.start)),
            Search::Absent => {}
        }
    }
    found
}

struct Candidate<'a> {
    source: &'a str,
    /// What its line has before it.
    prefix: &'a str,
    start: usize,
    opener: &'static str,
    closer: &'static str,
}

enum Search {
    Found(usize),
    Unfinished,
    Absent,
}

impl Candidate<'_> {
    fn is_display(&self) -> bool {
        matches!(self.opener, "$$" | "\\[")
    }

    fn starts_line(&self) -> bool {
        self.prefix.len() <= MAX_PREFIX_BYTES && line::is_only_markers(self.prefix)
    }

    fn ends_line(&self, at: usize) -> bool {
        self.source[at..].trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| c == '\n')
    }

    fn is_alone(&self) -> bool {
        self.starts_line() && self.ends_line(self.start + self.opener.len())
    }

    /// The search ends at the next delimiter of the same kind, so that all searches together are linear.
    fn find_closer(&self) -> Search {
        let (bytes, from) = (self.source.as_bytes(), self.start + self.opener.len());
        let spans_lines = self.is_display() && (self.starts_line() || self.ends_line(from));
        let (is_alone, mut at) = (self.is_alone(), from);
        while at < bytes.len() {
            match &bytes[at..] {
                _ if at - from > MAX_BYTES => return Search::Absent,
                rest if rest.starts_with(self.closer.as_bytes()) => return Search::Found(at),
                rest if rest.starts_with(self.opener.as_bytes()) => return Search::Absent,
                [b'`', ..] | [b'!', b'[', ..] => return Search::Absent,
                [b'\n', ..] if !spans_lines => return Search::Absent,
                [b'\n', _, ..] if !is_alone && self.ends_line(at + 1) => return Search::Absent,
                [b'\\', next, ..] if *next != b'\n' => at += 2,
                _ => at += 1,
            }
        }
        if spans_lines { Search::Unfinished } else { Search::Absent }
    }

    fn formula(&self, closer_at: usize, opaque: &Opaque) -> Option<Formula> {
        let (content, end) =
            (&self.source[self.start + self.opener.len()..closer_at], closer_at + self.closer.len());
        let (before, after) = (self.prefix.chars().next_back(), self.source[end..].chars().next());
        let is_in_row = self.prefix.len() <= MAX_BYTES && self.prefix.trim_start().starts_with('|');
        let has_tex = content.contains(['\\', '^', '_', '=', '{']);
        let fills_lines = self.starts_line() && self.ends_line(end);
        let is_meant = match self.opener {
            _ if !content.contains(char::is_alphanumeric) && !has_tex => false,
            _ if is_in_row && content.contains(" | ") && self.opener.starts_with('$') => false,
            _ if opaque.is_literal(closer_at) && !self.is_alone() => false,
            "$" => is_between_dollars(content, has_tex, before, after),
            "$$" if content.contains('\n') => {
                let last_line = content.rsplit('\n').next().unwrap_or_default();
                let closes_alone = last_line.trim_matches([' ', '\t', '>']).is_empty();
                after != Some('$') && (closes_alone || (has_tex && self.starts_line()))
            }
            "$$" => after != Some('$') && (has_tex || fills_lines || content.trim() == content),
            "\\(" => has_tex || !before.is_some_and(|c| c.is_ascii_alphanumeric()),
            _ => has_tex || (content.trim() != content) || (fills_lines && content.contains(['+', '-', '/'])),
        };
        let tex = || if is_in_row { self.tex(content).replace("\\|", "|") } else { self.tex(content) };
        is_meant.then(|| Formula { range: self.start..end, tex: tex(), display: self.is_display() })
    }

    /// Its later lines lose the indentation and the marks of the lists and quotes around it.
    fn tex(&self, content: &str) -> String {
        let quotes = self.prefix.bytes().take(MAX_PREFIX_BYTES).take_while(|byte| b"> \t".contains(byte));
        let depth = quotes.filter(|byte| *byte == b'>').count();
        let unquoted = |line| {
            (0..depth)
                .fold(str::trim_start(line), |line, _| line.strip_prefix('>').unwrap_or(line).trim_start())
        };
        let mut lines = content.split('\n');
        let lines =
            lines.next().into_iter().chain(lines.map(unquoted)).map(str::trim).filter(|it| !it.is_empty());
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn is_between_dollars(content: &str, has_tex: bool, before: Option<char>, after: Option<char>) -> bool {
    let is_glued = |c: char| c.is_ascii_alphanumeric() || c == '$';
    let is_amount_and_words = content.starts_with(|c: char| c.is_ascii_digit())
        && (content.contains("**")
            || !content.is_ascii()
            || content
                .split(' ')
                .skip(1)
                .any(|word| word.bytes().take_while(u8::is_ascii_alphabetic).count() > 1));
    !before.is_some_and(is_glued)
        && !after.is_some_and(|c| is_glued(c) || c == '{')
        && !content.starts_with(|c: char| c.is_whitespace() || "/),.;".contains(c))
        && !content.ends_with(|c: char| c.is_whitespace() || "(/:".contains(c))
        && (has_tex || !is_amount_and_words)
}
