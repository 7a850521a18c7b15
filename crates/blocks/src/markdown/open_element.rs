//! Guesses whether a new line closes the open element, so that most lines need no parse.

use super::line::{self, Marker};

/// The top-level element that was open at the last parse.
#[derive(Debug, Clone, Copy, Default)]
pub enum OpenElement {
    Paragraph,
    Table,
    Quote,
    IndentedCode,
    Fence {
        symbol: char,
        length: usize,
    },
    /// With the marker of its latest item.
    List(Marker),
    /// Nothing, raw HTML or link definitions.
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MayClose {
    No,
    Possibly,
    Likely,
}

impl OpenElement {
    pub fn advance(&mut self, line: &str, after_blank: bool) -> MayClose {
        let blank = line::is_blank(line);
        let (indent, text) = line::split_indent(line);
        match self {
            Self::Fence { symbol, length } => {
                let rest = text.trim_start_matches(*symbol);
                let closing = indent < 4 && text.len() - rest.len() >= *length && line::is_blank(rest);
                if closing { MayClose::Likely } else { MayClose::No }
            }
            Self::IndentedCode if blank || indent >= 4 => MayClose::No,
            Self::IndentedCode => MayClose::Likely,
            Self::List(item) if blank || indent >= item.content => MayClose::No,
            Self::List(item) => match Marker::of(line) {
                Some(next) if next.symbol == item.symbol && indent < 4 && !may_be_rule(text) => {
                    *item = next;
                    MayClose::No
                }
                _ if after_blank => MayClose::Likely,
                _ => MayClose::Possibly,
            },
            _ if blank => MayClose::Likely,
            Self::Quote if indent < 4 && text.starts_with('>') => MayClose::No,
            Self::Table if text.starts_with('|') && !line::is_blank(&text[1..]) => MayClose::No,
            Self::Paragraph | Self::Table if text.starts_with(char::is_alphabetic) => MayClose::No,
            _ => MayClose::Possibly,
        }
    }

    /// Whether the element outlasts a blank line, to be closed by the next text at the margin.
    pub fn ends_at_margin(self) -> bool {
        matches!(self, Self::List(_) | Self::IndentedCode)
    }
}

fn may_be_rule(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '-' | '*') || c.is_whitespace())
}
