//! Finds where Markdown can be cut so that no later text could change what comes before the cut.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::dialect;
use super::formulas::{self, Formulas};
use super::line::{self, Marker};
use super::opaque::Opaque;
use super::open_element::OpenElement;

pub struct Outline {
    /// Offsets of line starts, ascending: one after each closed element.
    pub cuts: Vec<usize>,
    /// What follows the last cut.
    pub open: OpenElement,
}

/// A top-level element.
struct Extent {
    /// `None` for headings and rules, which no line can continue.
    kind: Option<OpenElement>,
    end: usize,
    last_table: Option<usize>,
}

/// Whether more lines may follow a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Partial,
    Complete,
}

/// Outlines `source`, which starts at a cut.
pub fn outline(source: &str, input: Input) -> Outline {
    let mut outline = by_elements(source, input);
    if source.contains("$$") || source.contains("\\[") {
        // The lines of a formula can look like headings and lists.
        let Formulas { closed, open } = formulas::find(source, &Opaque::of(source));
        let open = open.filter(|_| input == Input::Partial);
        let mut closed = closed.iter().map(|formula| &formula.range).peekable();
        outline.cuts.retain(|cut| {
            while closed.next_if(|range| range.end <= *cut).is_some() {}
            closed.peek().is_none_or(|range| *cut <= range.start) && open.is_none_or(|start| *cut <= start)
        });
        if open.is_some() {
            outline.open = OpenElement::Other;
        }
    }
    outline
}

fn by_elements(source: &str, input: Input) -> Outline {
    let complete = input == Input::Complete;
    let mut cuts = Vec::new();
    let mut from = 0;
    let last_blank = last_blank_line(source);
    for Extent { kind, end, last_table } in extents(source) {
        if !complete {
            if let Some(open) = kind.filter(|&open| !is_closed(open, &source[end..])) {
                return Outline { cuts, open };
            }
            // Up to the next blank line, a table may yet prove to be part of a multi-line link definition.
            let after_bracket = last_table.is_some_and(|at| source.as_bytes()[from..=at].contains(&b'['));
            if after_bracket && last_blank < last_table {
                return Outline { cuts, open: OpenElement::Other };
            }
        }
        from = line_boundary(source, end);
        cuts.push(from);
    }
    // Only link definitions can be left, and a blank line ends them.
    if from < source.len() && (complete || last_blank == Some(source.len())) {
        cuts.push(source.len());
    }
    Outline { cuts, open: OpenElement::Other }
}

fn is_closed(open: OpenElement, following: &str) -> bool {
    if open.ends_at_margin() { !following.trim_start().is_empty() } else { !following.is_empty() }
}

fn extents(source: &str) -> Vec<Extent> {
    let mut extents = Vec::new();
    let mut depth = 0_usize;
    for (event, range) in Parser::new_ext(source, dialect::options(source)).into_offset_iter() {
        let text = &source[range.start..];
        if depth == 0 {
            extents.push(Extent { kind: kind_of(&event, text), end: range.end, last_table: None });
        }
        match (&event, extents.last_mut()) {
            (Event::Start(Tag::Item), Some(list)) if depth == 1 => {
                // The range of a list can take in link definitions that follow it; that of its last item cannot.
                list.end = range.end;
                list.kind = Marker::of(first_line(text)).map(OpenElement::List).or(list.kind);
            }
            (Event::Start(Tag::Table(_)), Some(extent)) => extent.last_table = Some(range.start),
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    extents
}

fn kind_of(event: &Event<'_>, text: &str) -> Option<OpenElement> {
    let Event::Start(tag) = event else { return None };
    Some(match tag {
        Tag::Heading { .. } => return None,
        Tag::Paragraph => OpenElement::Paragraph,
        Tag::Table(_) => OpenElement::Table,
        Tag::BlockQuote(_) => OpenElement::Quote,
        Tag::List(_) => OpenElement::List(Marker { symbol: '-', content: 2 }),
        Tag::FootnoteDefinition(_) => OpenElement::List(Marker { symbol: '^', content: 4 }),
        Tag::CodeBlock(CodeBlockKind::Indented) => OpenElement::IndentedCode,
        Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
            let symbol = if text.starts_with('~') { '~' } else { '`' };
            OpenElement::Fence { symbol, length: text.len() - text.trim_start_matches(symbol).len() }
        }
        _ => OpenElement::Other,
    })
}

fn first_line(text: &str) -> &str {
    text.split_inclusive('\n').next().unwrap_or_default()
}

/// The first line start at or after `offset`.
fn line_boundary(source: &str, offset: usize) -> usize {
    if source[..offset].ends_with('\n') { offset } else { offset + first_line(&source[offset..]).len() }
}

/// The offset at which the last blank line ends.
fn last_blank_line(source: &str) -> Option<usize> {
    let mut end = source.len();
    for line in source.split_inclusive('\n').rev() {
        if line::is_blank(line) {
            return Some(end);
        }
        end -= line.len();
    }
    None
}
