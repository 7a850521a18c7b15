//! Turns a diff, a log or a command into a block. If it is cut or altered, the block says so and the original is attached.

use anyhow::Result;
use console::AnsiCodeIterator;
use liaison_asks_api::Block;

use super::source::Source;
use crate::client::decode;

/// Enough to fill a block, even where most of the bytes are colour codes.
const WINDOW_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A diff. Its start is shown.
    Diff,
    /// A log. Its end is shown.
    Log,
    /// A diff that is about to be applied. An escape code in it is part of the change.
    Change,
    /// Text in this language that is about to be acted on.
    Code(&'static str),
}

pub struct Excerpt {
    pub block: Block,
    /// The block refers to the source, which must be attached.
    pub needs_source: bool,
}

impl Excerpt {
    pub fn of(source: &Source, kind: Kind) -> Result<Self> {
        let (noun, part, room) = match kind {
            Kind::Diff | Kind::Change => ("diff", "start", 16_000),
            Kind::Code(_) => ("text", "start", 8000),
            Kind::Log => ("log", "end", 8000),
        };
        let (text, is_altered) = clean(&window(source, kind)?, kind);
        let attached = format!("The whole {noun} is attached as {}.", source.name);
        let altered = format!("[Some bytes are not text, and are shown as symbols. {attached}]\n");
        let whole = if is_altered { altered + &text } else { text.clone() };

        let fits = source.size <= WINDOW_BYTES && whole.chars().count() <= room;
        let shown = match fits {
            true if whole.trim().is_empty() => format!("[The {noun} is empty.]"),
            true => whole,
            false => {
                let notice = format!("[This is only the {part} of {} bytes. {attached}]\n", source.size);
                let kept = cut(&text, room - notice.chars().count(), kind);
                notice + kept
            }
        };
        let block = match kind {
            Kind::Diff | Kind::Change => Block::Diff { path: None, text: shown.try_into()? },
            Kind::Code(language) => {
                Block::Code { language: Some(language.to_owned().try_into()?), text: shown.try_into()? }
            }
            Kind::Log => Block::Code { language: None, text: shown.try_into()? },
        };
        Ok(Self { block, needs_source: is_altered || !fits })
    }
}

fn window(source: &Source, kind: Kind) -> Result<String> {
    let offset = if kind == Kind::Log { source.size.saturating_sub(WINDOW_BYTES) } else { 0 };
    // The end of a UTF-16 file can be read only with the mark at its start.
    let mut bytes = source.read(0, 2)?;
    if offset == 0 || !matches!(bytes[..], [0xff, 0xfe] | [0xfe, 0xff]) {
        bytes.clear();
    }
    bytes.extend(source.read(offset, WINDOW_BYTES)?);
    Ok(decode(&bytes))
}

/// Drops colours and a log's cursor moves, and makes other control characters visible, so that none can hide text
/// from the person who approves. Also returns whether any symbol stands for something else.
fn clean(text: &str, kind: Kind) -> (String, bool) {
    let is_output = matches!(kind, Kind::Diff | Kind::Log);
    // A diff's own lines start with a sign or a space. So unless one starts with a code, every code is in the change.
    let is_coloured = text.lines().any(|line| line.starts_with("\x1b["));
    let is_styling = |code: &str| match kind {
        Kind::Log => code.starts_with("\x1b[") || code.starts_with("\x1b("),
        Kind::Diff => is_coloured && code.starts_with("\x1b[") && code.ends_with('m'),
        Kind::Change | Kind::Code(_) => false,
    };
    let parts = AnsiCodeIterator::new(text).filter(|(part, is_code)| !(*is_code && is_styling(part)));
    let mut text: String = parts.map(|(part, _)| part).collect();
    // Where only some lines of a diff end in CR, that may be the very change.
    if kind == Kind::Log || (is_output && text.matches("\r\n").count() == text.matches('\n').count()) {
        text = text.replace("\r\n", "\n");
    }
    let (mut shown, mut is_altered) = (String::with_capacity(text.len()), false);
    for c in text.chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            // A progress bar's next state.
            '\r' if kind == Kind::Log => shown.push('\n'),
            '\r' => shown.push('␍'),
            _ => match symbol(c) {
                Some(symbol) => {
                    shown += &symbol;
                    is_altered = true;
                }
                None => shown.push(c),
            },
        }
    }
    (shown, is_altered)
}

fn symbol(c: char) -> Option<String> {
    match c {
        // Unicode's Control Pictures are in the order of the characters that they stand for.
        ..' ' => char::from_u32(0x2400 + u32::from(c)).map(String::from),
        // The last two ranges reorder the text around them.
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            Some(format!("<U+{:04X}>", u32::from(c)))
        }
        char::REPLACEMENT_CHARACTER => Some(c.into()),
        _ => None,
    }
}

/// At most `room` characters, in whole lines unless that would waste over half of them.
fn cut(text: &str, room: usize, kind: Kind) -> &str {
    let (kept, lines) = match kind {
        Kind::Diff | Kind::Change | Kind::Code(_) => {
            let kept = &text[..text.char_indices().nth(room).map_or(text.len(), |(at, _)| at)];
            (kept, kept.rfind('\n').map(|at| &kept[..=at]))
        }
        Kind::Log => {
            let kept = &text[text.char_indices().nth_back(room - 1).map_or(0, |(at, _)| at)..];
            (kept, kept.split_once('\n').map(|(_, lines)| lines))
        }
    };
    lines.filter(|lines| lines.len() > kept.len() / 2).unwrap_or(kept)
}
